"""What a check finds. A warning or a failure always comes with its remedy."""

from collections.abc import Iterator

from pydantic import BaseModel

from schema.source_options import Finding

FindingStream = Iterator[Finding]


class Diagnosis(Finding):
    check: str


class DoctorReport(BaseModel):
    findings: list[Diagnosis]


def ok(text: str) -> Finding:
    return Finding(level="ok", text=text)


def warning(fault: str, remedy: str) -> Finding:
    return Finding(level="warning", text=f"{fault} {remedy}")


def failure(fault: str, remedy: str) -> Finding:
    return Finding(level="failure", text=f"{fault} {remedy}")
