"""The JSON that each step's model must reply with. Nothing in it is trusted."""

from typing import Literal

from pydantic import BaseModel, OnErrorOmit


class ProposedSubject(BaseModel):
    name: str
    type: str
    description: str = ""
    aliases: list[str] = []
    former_names: list[str] = []


class About(BaseModel):
    subject: str
    section: str | None = None


class ProposedClaim(BaseModel):
    quotes: list[str]
    text: str | None = None
    about: list[About] = []
    date: str | None = None
    corrects: bool = False


class ProposedQuestion(BaseModel):
    quote: str
    text: str


class Reading(BaseModel):
    subjects: list[ProposedSubject]
    claims: list[ProposedClaim]
    questions: list[OnErrorOmit[ProposedQuestion]] = []  # a malformed one must not cost the claims


class Identity(BaseModel):
    n: int
    verdict: Literal["same", "different"]


class Placing(BaseModel):
    verdicts: list[Identity]


class Agreement(BaseModel):
    n: int
    verdict: Literal["same", "conflicts", "corrects", "unrelated"]


class Reconciling(BaseModel):
    verdicts: list[Agreement]


class WrittenSentence(BaseModel):
    text: str
    claims: list[int]
    opens: Literal["paragraph", "bullet"] | None = None


class Writing(BaseModel):
    sentences: list[WrittenSentence]
