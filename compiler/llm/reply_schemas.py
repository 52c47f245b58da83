"""The JSON that the model must reply with when it reads and links. Nothing in it is trusted."""

from typing import Literal

from pydantic import BaseModel, OnErrorOmit

from schema.derived import DocumentStatus


class ProposedSubject(BaseModel):
    name: str
    type: str
    description: str = ""
    aliases: list[str] = []
    former_names: list[str] = []


class About(BaseModel):
    subject: str
    section: str | None = None


class ProposedFact(BaseModel):
    lines: list[int]
    about: list[About] = []
    date: str | None = None
    starts: str | None = None
    ends: str | None = None
    changes: bool = False


class ProposedClaim(ProposedFact):
    text: str


class ProposedStatus(BaseModel):
    verdict: DocumentStatus
    line: int


class ProposedQuestion(BaseModel):
    line: int
    text: str


class DocumentReading(BaseModel):
    subjects: list[ProposedSubject]
    lead: str = ""
    status: ProposedStatus | None = None
    facts: list[ProposedFact]
    questions: list[OnErrorOmit[ProposedQuestion]] = []  # a malformed one must not cost the rest


class ConversationReading(BaseModel):
    n: int = 0
    subjects: list[ProposedSubject]
    claims: list[ProposedClaim]


class ChatReading(BaseModel):
    conversations: list[ConversationReading]


class Comparison(BaseModel):
    n: int
    verdict: Literal[
        "same", "different", "updates", "replaces", "amends", "exception", "conflicts", "adds", "unrelated"
    ]


class Linking(BaseModel):
    verdicts: list[Comparison]
