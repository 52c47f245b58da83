"""The public JSON of proposed pages. Fields may be added, never changed or removed."""

from pydantic import BaseModel, Field

from schema.api.admin import Request
from schema.api.responses import OptionalName


class PageProposal(BaseModel):
    id: str = Field(description="It changes if the wording does.")
    team: str
    question: str = Field(description="Without the words that only one person typed.")
    people: int = Field(description="How many different people asked it, or much the same.")
    has_gaps: bool = Field(description="Whether `…` stands for some of its words. Write it in full to accept it.")


class PageProposals(BaseModel):
    proposals: list[PageProposal]
    days: int = Field(description="The questions of this many days were counted.")


class ProposalAcceptance(Request):
    question: OptionalName = Field(default=None, description="Your own wording, in place of the proposal's.")
