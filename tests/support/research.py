"""Calls the research tools as the answering loop does, and checks what every result must keep to."""

from dataclasses import replace

from answers.request_context import RequestContext
from answers.retrieve.rankers import load_models
from answers.tools.registry import TOOLS
from answers.tools.results import result_tokens
from schema.errors import UsageError
from store.acl import access
from store.raw import parsed


class Researcher:
    def __init__(self, bible, who="eve", *, as_of=None, sending=False):
        with bible.store.reading() as db:
            outbound = access.outbound(db, bible.settings) if sending else None
            reader = replace(access.reader(db, f"{who}@example.com"), as_of=as_of, outbound=outbound)
        if "search_models" not in vars(bible):
            bible.search_models = load_models(bible.store)
        self.context = RequestContext(
            store=bible.store,
            models=bible.search_models,
            reader=reader,
            team=None,
            question="",
            full_question="",
            query="",
        )

    def call(self, tool, max_tokens=4000, **arguments):
        result = TOOLS[tool].run(self.context, TOOLS[tool].arguments(**arguments), max_tokens)
        assert result_tokens(result) <= max_tokens
        quotes = [quote for entry in entries(result) for quote in (*entry.quotes, *entry.superseded_by)]
        assert {quote.parsed_text for quote in quotes} <= result.parsed_texts
        with self.context.wiki() as wiki:
            assert wiki.can_cite(quotes)
            stored = parsed.stored(wiki.db, list(result.parsed_texts))
        assert all(stored[quote.parsed_text].text.startswith(quote.quote, quote.start) for quote in quotes)
        return result

    def shown(self, tool, **arguments):
        """All that a call reveals, as text."""
        try:
            return repr(self.call(tool, 20_000, **arguments))
        except UsageError as error:
            return str(error)

    def everything(self, *, words, handles, titles=(), people=()):
        """What each tool reveals when it is tried on all of these."""
        calls = {
            "search": [{"queries": words}, {"queries": words, "since": "2000-01-01"}],
            "read_page": [{"title": title} for title in titles],
            "open": [{"handle": handle} for handle in handles],
            "find": [{"strings": words}],
            "list": [
                *({"what": what} for what in ("pages", "folder", "channels", "tables")),
                *({"what": "person", "name": name} for name in people),
            ],
            "changes": [{"since": "2000-01-01"}, {"since": "2020-01-20", "until": "2020-12-31"}],
            "query_table": [{"table": handle} | more for handle in handles for more in ({}, {"sort": "none"})],
        }
        return {tool: "\n".join(self.shown(tool, **arguments) for arguments in calls[tool]) for tool in TOOLS}


def entries(result):
    return [entry for excerpt in result.excerpts for entry in excerpt.entries]


def texts(result):
    return [entry.text for entry in entries(result)]
