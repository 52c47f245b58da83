"""Slack attaches a copy of a message to a forward of it, and to a link to it.

The copy is never stored or read. It would outlive an edit or a deletion, reach the readers of another channel, and
count as the forwarder's words. The message itself is an item of its own, if its channel is read.
"""

import re

from connectors.slack.fields import Record, string, timestamp

_MARKS = (
    *("is_share", "is_msg_unfurl", "is_reply_unfurl", "is_thread_root_unfurl"),
    *("message_blocks", "channel_id", "channel_name"),
)
_UNFURLED = ("from_url", "original_url", "app_unfurl_url")
_SITE = r"https://(?:[\w-]+\.)*slack(?:-gov)?\.com/"
_CONVERSATION = re.compile(_SITE + r"(?:archives|client|messages)/")
# By id only: old links hold the channel's name in its place.
_PERMALINK = re.compile(_SITE + r"archives/[A-Z][A-Z0-9]+/p\d+")


def is_copy(attachment: Record) -> bool:
    if any(map(attachment.get, _MARKS)) or any(_CONVERSATION.match(string(attachment.get(key))) for key in _UNFURLED):
        return True
    # An app that reposts a message gives the attachment that message's time, and links to it.
    ts = timestamp(attachment.get("ts")).replace(".", "")
    links = (string(attachment.get(key)) for key in ("title_link", "author_link", "footer"))
    return bool(ts) and any(_CONVERSATION.search(link) and f"/p{ts}" in link for link in links)


def permalink(copy: Record) -> str:
    """The link to the copied message. Empty if the copy does not give it."""
    links = (_PERMALINK.match(string(copy.get(key))) for key in _UNFURLED)
    return next((link[0] for link in links if link), "")


def without_copy(attachment: Record) -> Record:
    """Replaces a copy with just a link to the message. Other attachments stay as they are."""
    return {"is_share": True, "from_url": permalink(attachment)} if is_copy(attachment) else attachment
