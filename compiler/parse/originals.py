"""The parse step: from an original to a document with its credentials removed."""

from compiler.extract import corrections
from connectors.slack.messages import message
from parsers import formats
from parsers.options import PLAIN, Options
from parsers.redaction.documents import redact
from schema.documents import Document
from schema.errors import UnreadableError
from schema.events import CORRECTION, SLACK_MESSAGE

# Raise formats.VERSION with any change to a parser or to redaction: old renditions stay, new ones are made.
VERSION = formats.VERSION


def parse(media_type: str, content: bytes, options: Options = PLAIN) -> tuple[Document, int]:
    """In this process, so for a file use `file_reader`. Also returns how many credentials it held."""
    if media_type == CORRECTION:
        return redact(corrections.parse(content))
    if media_type != SLACK_MESSAGE:
        return redact(formats.parse(media_type, content, options))
    try:
        return redact(message.parse(content))
    except Exception as error:  # messages come in shapes that Slack does not document
        raise UnreadableError(f"a message has an unknown shape ({type(error).__name__})") from error
