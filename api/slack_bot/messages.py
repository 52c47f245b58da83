"""All that the bot says at any length."""

from collections.abc import Sequence
from urllib.parse import quote

from answers import conversations
from answers.feedback import correction_targets, corrections, ratings
from answers.feedback.corrections import NOTICE, Correction
from api.slack_bot.block_kit import Message, actions, button, context, escape, link, marked, plain, section, sections
from api.web.rendering import citation_link
from connectors.slack.fields import Record
from schema.api.responses import MAX_CHARACTERS, Answer, Citation, PageReference
from schema.settings import Settings
from text.words import clipped

QUOTE, MAX_CHOICES = 200, 12
HELP = (
    "Ask me a question here, with /bible, or by mentioning me in a channel. "
    "I answer from the sources that you can read, and cite them. Reply in an answer's thread to follow it up."
)
_SAVING = {
    "title": plain("Save to wiki"),
    "text": plain("Whoever can read its sources will see the page, and the question on it."),
    "confirm": plain("Save"),
    "deny": plain("Cancel"),
}


def answer(settings: Settings, reply: Answer, *, public: bool, heading: str = "") -> Message:
    text = reply.statement
    if not reply.answered:
        text = f"I don't know. The sources that {'everyone here' if public else 'you'} can read do not say."
    blocks = [*([context(plain(heading))] if heading else []), *sections(text)]
    for notice in reply.notices:
        blocks += sections("⚠️ " * (notice.kind == "disputed") + notice.text)
    if reply.answered:
        buttons = [button("Helpful", "helpful", reply.id), button("Wrong", "wrong", reply.id)]
        buttons.append(button("Save to wiki", "save", reply.id, confirm=_SAVING))
        blocks += [*_sources(settings, reply.citations), actions(buttons)]
    else:
        # A rule, not a report: whether this one was noted would tell a channel whether its asker got more.
        blocks.append(
            context(plain("A question that finds no answer is noted as a gap. Only the audit log names its asker."))
        )
        blocks.append(actions([button("I know the answer", "wrong", reply.id)]))
    return Message(summary=text, blocks=blocks)


def first_use(settings: Settings) -> Message:
    hosts = ", ".join(sorted({each.host for each in settings.endpoints}))
    lines = [
        "Before you start, this is what is kept, and who can see it:",
        f"• Your questions and their answers, for {conversations.DAYS} days, so that you can follow them up.",
        "• An audit log, for good, of when you asked, searched or read, and which sources you were shown. "
        "Compliance staff and admins can see it.",
        f"• In that log, the words of your questions and searches, for {settings.audit_text_days} days. "
        "Only whoever runs the server, and a compliance reviewer whom they grant it, can read those.",
        f"• A question with no answer, for {ratings.GAP_DAYS} days, without your name, for whoever runs the server. "
        "Those who can read the log's words can trace it to you.",
        "• Your corrections and saved answers, with your name. A correction goes to the team's owner.",
        "• A message that mentions me is never a source. Others in the channels that I read are.",
        *([f"• Questions and source text go to the model at {hosts}."] if hosts else []),
    ]
    return Message(summary="What Company Bible keeps", blocks=sections("\n".join(lines)))


def correction_form(turn: str) -> Record:
    field = {"type": "plain_text_input", "action_id": "text", "multiline": True, "max_length": MAX_CHARACTERS}
    return {
        "type": "modal",
        "callback_id": "correction",
        "private_metadata": turn,
        "title": plain("Correct this answer"),
        "submit": plain("Send"),
        "close": plain("Cancel"),
        "blocks": [
            {"type": "input", "block_id": "correction", "label": plain("What is right?"), "element": field},
            context(plain(NOTICE)),
        ],
    }


def correction(settings: Settings, found: Correction, citations: Sequence[Citation]) -> Message:
    proposal = found.proposal
    if found.own:
        summary = f"Your correction was {found.state} by {found.decider}."
    else:
        summary = f"{found.proposer} proposes a correction for {found.team}."
    blocks = sections(f"{summary}\n\nThe question: {proposal.question}")
    if proposal.answer and not found.own:
        blocks += [*sections(f"The answer: {proposal.answer}"), *_sources(settings, citations)]
    blocks += sections(f"The correction: {proposal.text}")
    if found.note:
        blocks += sections(f"Their note: {found.note}")
    if found.decidable:
        blocks += _choices(found)
    return Message(summary=summary, blocks=blocks)


def _choices(found: Correction) -> list[Record]:
    """A button's value is the correction's id, and after a colon the sentence that it replaces, or "none"."""
    accept = button("Accept", "accept", found.id, style="primary")
    if correction_targets.needs_choice(found.candidates):
        accept = button("Only add it", "accept", f"{found.id}:none")
    blocks = [*sections(corrections.effect(found)), actions([accept, button("Reject", "reject", found.id)])]
    meant = correction_targets.plainly_meant(found.candidates)
    for number, option in enumerate([other for other in found.candidates if other is not meant][:MAX_CHOICES], 1):
        lead = "an earlier correction: " if option.earlier else ""
        blocks += sections(f"Sentence {number}: {lead}“{clipped(option.sentence.quote, QUOTE)}”")
        blocks.append(actions([button(f"Replace sentence {number}", "accept", f"{found.id}:{option.id}")]))
    return blocks


def saved(settings: Settings, page: PageReference) -> Message:
    title = link(page.title, _web(settings, f"/wiki/{quote(page.team, safe='')}/{quote(page.slug, safe='')}"))
    text = f"Saved to the {escape(page.team)} wiki: {title}. It stays for as long as its evidence does."
    return Message(summary="Saved to the wiki.", blocks=[section(marked(text))])


def _sources(settings: Settings, citations: Sequence[Citation]) -> list[Record]:
    return [_source(settings, each) for each in citations]


def _source(settings: Settings, citation: Citation) -> Record:
    source = citation.source
    # A local file's own address is a route of the API, which a browser has no token for.
    local = source.url.startswith(f"{(settings.public_url or '').rstrip('/')}/v1/items/")
    title = link(source.title, _web(settings, citation_link(citation)) if local else source.url)
    facts = (source.page and f"page {source.page}", source.author, source.date, citation.approval and "approved")
    head = " · ".join([f"[{citation.n}] {title}", *(escape(clipped(each, 60)) for each in facts if each)])
    return context(marked(head), plain(f"“{clipped(citation.quote, QUOTE)}”"))


def _web(settings: Settings, path: str) -> str | None:
    return settings.public_url.rstrip("/") + path if settings.public_url else None
