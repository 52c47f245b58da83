"""Prints answers, and names the sources that they cite."""

from typing import TYPE_CHECKING

from cli.output.terminal import say

if TYPE_CHECKING:
    from schema.api.responses import Answer, Source


def show_answer(answer: "Answer") -> None:
    say(f"{answer.answer}\n" if answer.answered else answer.answer)
    for citation in answer.citations:
        approved = f" (approved by {citation.approval.reviewer})" if citation.approval else ""
        say(f"[{citation.n}] {source_label(citation.source)}{approved}")
    if answer.pages:
        say("Pages: " + ", ".join(f"{page.title} ({page.team}/{page.slug})" for page in answer.pages))


def source_label(source: "Source") -> str:
    if source.kind == "message":
        return f"{source.title}, {source.date}: {source.url}"
    return source.path + (f", page {source.page}" if source.page else "") + (f" ({source.date})" if source.date else "")
