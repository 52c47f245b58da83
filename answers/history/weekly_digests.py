"""Gives one reader the weekly digests of all their teams."""

from answers import audit_entries
from answers.reader_service import ReaderService
from compiler.pages import assemble_page
from compiler.pages.changes import digest
from compiler.pages.page_structure import AssembledPage


def of_teams(service: ReaderService) -> dict[str, AssembledPage]:
    """By team. Each is logged as a page that was read."""
    found, reads = {}, []
    for team in service.scope(None):
        with service.catalog(team) as catalog:
            for meta in catalog.kinds[digest.DigestPages.name].named({digest.KEY}):
                found[team] = assemble_page.page(catalog, meta)
                reads.append(
                    audit_entries.of_page("page.read", catalog, meta, service.present(catalog, found[team])[1])
                )
    for read in reads:
        service.log(read)
    return found
