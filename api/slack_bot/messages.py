"""The bot's messages and forms."""

from collections.abc import Sequence
from urllib.parse import quote

from answers import conversations
from answers.feedback import answered_questions, correction_targets, corrections, ratings
from answers.feedback.corrections import NOTICE, VisibleCorrection
from api.slack_bot import rich_text
from api.slack_bot.block_kit import (
    BotMessage,
    actions,
    button,
    context,
    escape,
    link,
    marked,
    note,
    plain,
    section,
    sections,
)
from api.web.rendering import citation_link, source_link
from compiler.render.answer_layout import labelled, short_marks
from connectors.slack.fields import Record
from schema.api.answer_blocks import Working
from schema.api.responses import MAX_CHARACTERS, Answer, Citation, PageReference, Source
from schema.settings import Settings
from text.snippets import from_best_match
from text.words import clipped

MAX_QUOTE_LENGTH, MAX_CHOICES, MAX_SOURCES = 200, 12, 3
HELP = (
    "Ask me a question here, with /bible, or by mentioning me in a channel. "
    "I answer from the sources that you can read, and cite them. To ask a follow-up, reply in the answer's thread. "
    "Say “digest” for last week's news, and “digest on” to get it each Monday."
)
_SAVING = {
    "title": plain("Save to wiki"),
    "text": plain("Anyone who can read this answer's sources will see the page, including your question."),
    "confirm": plain("Save"),
    "deny": plain("Cancel"),
}


def answer(settings: Settings, reply: Answer, *, public: bool, heading: str = "") -> BotMessage:
    above = [context(plain(heading))] if heading else []
    below = _leads(settings, reply)
    for notice in reply.notices:
        below += sections(f"⚠️ {notice.text}" if notice.kind == "disputed" else notice.text)
    if reply.answered:
        below += _sources_and_buttons(settings, reply)
    elif reply.question_back:
        below.append(context(plain(f"Reply in this thread{', and mention me' if public else ''}.")))
    else:
        # This states the general rule. Saying whether this question was recorded would tell the channel whether
        # the asker got a better answer in private.
        rule = "Unanswered questions are recorded to show what the wiki lacks. Only the audit log says who asked."
        scope = f"I looked in the sources that {'everyone here' if public else 'you'} can read."
        below += [context(plain(f"{scope} {rule}")), actions([button("I know the answer", "wrong", reply.id)])]
    body = [shown for block in reply.blocks for shown in rich_text.blocks(block)]
    # Only the first block goes into a notification, where a table's bars would be noise.
    summary = (
        " ".join(labelled(sentence, sentence.text) for sentence in reply.blocks[0].sentences) or "Here is the answer."
    )
    text = reply.statement if reply.answered else summary
    fallback = BotMessage(summary=summary, blocks=[*above, *sections(text), *below])
    return BotMessage(summary=summary, blocks=[*above, *body, *below], fallback=fallback)


def all_sources(settings: Settings, citations: Sequence[Citation]) -> BotMessage:
    if not citations:
        return note("The sources of that answer have changed, or are not open to you. Please ask again.")
    title = "The sources of that answer that you can read now:"
    return BotMessage(summary=title, blocks=[*sections(title), *_sources(settings, citations)])


def working(figures: Sequence[Working]) -> BotMessage:
    text = "\n\n".join("\n    ".join([figure.text, *figure.calculations]) for figure in figures)
    return BotMessage(summary="The working", blocks=sections(f"How the figures were computed:\n\n{text}"))


def _sources_and_buttons(settings: Settings, reply: Answer) -> list[Record]:
    by_item: dict[str, list[Citation]] = {}
    for citation in reply.citations:
        by_item.setdefault(citation.source.id, []).append(citation)
    few = len(reply.citations) <= MAX_SOURCES
    shown = [[citation] for citation in reply.citations] if few else list(by_item.values())[:MAX_SOURCES]
    buttons = [] if few else [button("All sources", "sources", reply.id)]
    if reply.working:
        buttons.append(button("Show the working", "working", reply.id))
    buttons += [button("Helpful", "helpful", reply.id), button("Wrong", "wrong", reply.id)]
    buttons.append(button("Save to wiki", "save", reply.id, confirm=_SAVING))
    return [*(_cited(settings, citations) for citations in shown), actions(buttons)]


def _leads(settings: Settings, reply: Answer) -> list[Record]:
    """What may help where no answer was found."""
    blocks = sections(f"Searched for: {'; '.join(reply.searched)}") if reply.searched else []
    if reply.closest_pages:
        blocks.append(
            section(marked("Pages: " + ", ".join(_page_link(settings, page) for page in reply.closest_pages)))
        )
    if reply.closest:
        blocks += sections("Closest passages:")
    for result in reply.closest:
        path = source_link(result.sources[0], result.start, result.end)
        shown = from_best_match(result.body, " ".join(reply.searched), MAX_QUOTE_LENGTH)
        line = " · ".join(filter(None, (_source_line(settings, result.sources[0], path), result.warning)))
        blocks.append(context(marked(line), _quote(shown)))
    return blocks + (sections(f"Likely to know: {', '.join(reply.people_to_ask)}") if reply.people_to_ask else [])


def first_use(settings: Settings) -> BotMessage:
    """The privacy notice that each person gets once."""
    hosts = ", ".join(sorted({endpoint.host for endpoint in settings.endpoints}))
    lines = [
        "Before you start, here is what I keep and who can see it:",
        f"• Your questions and my answers are kept for {conversations.DAYS} days, so that you can follow them up.",
        "• A permanent audit log records when you asked, searched or read, and which sources you were shown. "
        "Compliance staff and admins can see it.",
        f"• That log keeps the text of your questions and searches for {settings.audit_text_days} days. "
        "Only the person who runs the server, and a compliance reviewer whom they authorise, can read that text.",
        f"• A question that I cannot answer is kept for {ratings.GAP_DAYS} days without your name, "
        "for the person who runs the server. "
        "Anyone who can read the text in the audit log can trace it to you.",
        f"• If {answered_questions.MIN_PEOPLE} people ask much the same question, the team's owner and admins see it "
        "as a proposed page. They see no names, and no words that only you typed.",
        "• Your corrections and saved answers are kept with your name. A correction goes to the team's owner.",
        "• I never use a message that mentions me as a source. I do use other messages in the channels that I read.",
        *([f"• Questions and source text are sent to the model at {hosts}."] if hosts else []),
    ]
    return BotMessage(summary="What Company Bible keeps", blocks=sections("\n".join(lines)))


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
            {
                "type": "input",
                "block_id": "correction",
                "label": plain("What is the correct answer?"),
                "element": field,
            },
            context(plain(NOTICE)),
        ],
    }


def correction(settings: Settings, found: VisibleCorrection, citations: Sequence[Citation]) -> BotMessage:
    """Asks a decider about a correction, or tells its proposer of the decision."""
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
    return BotMessage(summary=summary, blocks=blocks)


def _choices(found: VisibleCorrection) -> list[Record]:
    """A button's value is the correction's id, and after a colon the sentence that it replaces, or "none"."""
    accept = button("Accept", "accept", found.id, style="primary")
    if correction_targets.needs_choice(found.candidates):
        accept = button("Only add it", "accept", f"{found.id}:none")
    blocks = [*sections(corrections.effect(found)), actions([accept, button("Reject", "reject", found.id)])]
    meant = correction_targets.obvious_target(found.candidates)
    for number, option in enumerate([other for other in found.candidates if other is not meant][:MAX_CHOICES], 1):
        lead = "an earlier correction: " if option.earlier else ""
        blocks += sections(f"Sentence {number}: {lead}“{clipped(option.sentence.quote, MAX_QUOTE_LENGTH)}”")
        blocks.append(actions([button(f"Replace sentence {number}", "accept", f"{found.id}:{option.id}")]))
    return blocks


def _page_link(settings: Settings, page: PageReference) -> str:
    return link(page.title, _web(settings, f"/wiki/{quote(page.team, safe='')}/{quote(page.slug, safe='')}"))


def saved(settings: Settings, page: PageReference) -> BotMessage:
    title = _page_link(settings, page)
    text = f"Saved to the {escape(page.team)} wiki: {title}. The page is removed if its sources change."
    return BotMessage(summary="Saved to the wiki.", blocks=[section(marked(text))])


def _sources(settings: Settings, citations: Sequence[Citation]) -> list[Record]:
    return [_cited(settings, [citation]) for citation in citations]


def _cited(settings: Settings, citations: Sequence[Citation]) -> Record:
    """Names the one source of some citations, and quotes the first."""
    first, marks = citations[0], clipped(short_marks([citation.n for citation in citations]), 100)
    approved = " · approved" if all(citation.approval for citation in citations) else ""
    line = _source_line(settings, first.source, citation_link(first))
    return context(marked(f"{marks} {line}{approved}"), _quote(first.quote))


def source_line(settings: Settings, citation: Citation) -> str:
    """In mrkdwn, a link to a citation's source, with its author and date."""
    return _source_line(settings, citation.source, citation_link(citation))


def _source_line(settings: Settings, source: Source, web_path: str) -> str:
    # A local file's URL is an API route that needs a token, so link to the web app instead.
    local = source.url.startswith(f"{(settings.public_url or '').rstrip('/')}/v1/items/")
    title = link(source.title, _web(settings, web_path) if local or source.picture else source.url)
    facts = (source.page and f"page {source.page}", source.author, source.date)
    return " · ".join([title, *(escape(clipped(fact, 60)) for fact in facts if fact)])


def _quote(text: str) -> Record:
    return plain(f"“{clipped(text, MAX_QUOTE_LENGTH)}”")


def _web(settings: Settings, path: str) -> str | None:
    return settings.public_url.rstrip("/") + path if settings.public_url else None
