"""The fixed instructions for reading, under the company's schema."""

from dataclasses import dataclass, replace

from compiler.llm.reply_schemas import ChatReading, DocumentReading
from compiler.verify import judge
from inference.llm.gateway import Gateway
from inference.llm.prompts import Prompt, prompt
from schema.conventions import Conventions, Template


@dataclass(frozen=True, kw_only=True)
class Instructions:
    conventions: Conventions
    document: Prompt[DocumentReading]
    chat: Prompt[ChatReading]

    def fingerprint(self, gateway: Gateway) -> str:
        """Changes with these instructions and with either model. A reworded judge's prompt costs no new reading."""
        return gateway.fingerprint(self.document, self.chat, replace(judge.instructions(), system=""))


def under(conventions: Conventions) -> Instructions:
    types = "\n".join(f"- {name}: {_in_short(template)}" for name, template in conventions.templates.items())
    shared = prompt(__package__, "subjects", DocumentReading, conventions=conventions.guidance, types=types).system
    return Instructions(
        conventions=conventions,
        document=prompt(__package__, "read_document", DocumentReading, shared=shared),
        chat=prompt(__package__, "read_chat", ChatReading, shared=shared),
    )


def _in_short(template: Template) -> str:
    """Only the writer needs the advice on each section."""
    return template.purpose + (f" [{'; '.join(template.own_sections)}]" if template.own_sections else "")


def described(template: Template) -> str:
    sections = [f"{heading} ({advice})" if advice else heading for heading, advice in template.own_sections.items()]
    return template.purpose + (f" Sections: {'; '.join(sections)}" if sections else "")
