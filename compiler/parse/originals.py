"""Parses an original into a document, and redacts its credentials."""

from compiler.extract import corrections
from connectors.slack.messages import message
from parsers import formats
from parsers.options import DEFAULT_OPTIONS, Options
from parsers.redaction.documents import redact
from schema.documents import Document
from schema.errors import UnreadableError
from schema.events import CORRECTION, SLACK_MESSAGE

# Raise formats.VERSION with any change to a parser or to redaction: old parsed texts stay, new ones are made.
VERSION = formats.VERSION


def parse(media_type: str, content: bytes, options: Options = DEFAULT_OPTIONS) -> tuple[Document, int]:
    """Returns the document and how many credentials it held. It runs in this process: for files, use `FileReader`."""
    if media_type == CORRECTION:
        return redact(corrections.parse(content))
    if media_type != SLACK_MESSAGE:
        return redact(formats.parse(media_type, content, options))
    try:
        return redact(message.parse(content))
    except Exception as error:  # messages come in shapes that Slack does not document
        raise UnreadableError(f"a message has an unknown shape ({type(error).__name__})") from error
