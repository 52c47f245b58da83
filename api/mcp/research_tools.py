"""Runs the answering model's research tools for an MCP client, and gives their results as JSON."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, create_model

from answers import audit_entries
from answers.reader_service import ReaderService
from answers.tools.tool import Tool, ToolResult
from api.mcp import tool_schemas
from compiler.verify.evidence import EvidenceEntry
from schema.derived import Evidence
from schema.errors import UsageError
from store.audit.audit_texts import ReadEvent


def input_of(tool: Tool) -> type[BaseModel]:
    """The tool's own arguments, and those that the answering loop sets for its model."""
    return create_model(tool.arguments.__name__, __base__=(tool_schemas.ResearchScope, tool.arguments))


def run(tool: Tool, service: ReaderService, asked: Any) -> tool_schemas.Findings:
    team = service.team_id(asked.team) if asked.team else None
    context = service.request_context("", replace(service.reader, as_of=asked.as_of), team)
    call = ReadEvent(action=f"tool.{tool.name}", shown=(), text=asked.model_dump_json(exclude_defaults=True))
    try:
        result = tool.run(context, asked, asked.max_tokens)
    except UsageError:
        service.log(call)
        raise
    quotes = [quote for entry in _entries(result) for quote in (*entry.quotes, *entry.superseded_by)]
    service.log(replace(call, shown=audit_entries.revisions(quotes), parsed_texts=result.parsed_texts))
    return _findings(service, result, quotes)


def _entries(result: ToolResult) -> list[EvidenceEntry]:
    return [entry for excerpt in result.excerpts for entry in excerpt.entries]


def _findings(service: ReaderService, result: ToolResult, quotes: Iterable[Evidence]) -> tool_schemas.Findings:
    """Each source is given once, since its record is longer than most sentences."""
    sources = {(quote.parsed_text, quote.page, quote.picture): quote for quote in quotes}
    positions = {key: position for position, key in enumerate(sources)}

    def spans(cited: Iterable[Evidence]) -> list[tool_schemas.Span]:
        return [
            tool_schemas.Span(
                source=positions[quote.parsed_text, quote.page, quote.picture],
                start=quote.start,
                end=quote.start + len(quote.quote),
            )
            for quote in cited
        ]

    def entry_of(entry: EvidenceEntry) -> tool_schemas.Entry:
        return tool_schemas.Entry(
            text=entry.text,
            kind=entry.kind,
            place=entry.place,
            spans=spans(entry.quotes),
            level=entry.level or None,
            number=entry.number,
            links=[link.url for link in entry.links] or None,
            working=entry.working or None,
            outdated=entry.quotes[0].source.outdated or None,
            superseded_by=spans(entry.superseded_by) or None,
        )

    return tool_schemas.Findings(
        excerpts=[
            tool_schemas.Excerpt(
                handle=excerpt.handle or None, note=excerpt.note or None, entries=[*map(entry_of, excerpt.entries)]
            )
            for excerpt in result.excerpts
        ],
        notes=list(result.notes),
        sources=[citation.source for citation in service.citations(sources.values())],
    )
