"""`bible merge` merges two pages."""

from typing import Annotated

import typer

from cli.home import open_admin
from cli.options import Yes
from cli.output.terminal import confirm
from schema.errors import UsageError, validated


def merge(
    slug: Annotated[str, typer.Argument(help="The slug of the page that becomes a redirect.")],
    into: Annotated[str | None, typer.Argument(help="The slug of the page that stays.")] = None,
    team: Annotated[str, typer.Option(metavar="NAME", help="The team whose wiki has the pages.")] = "company",
    undo: Annotated[bool, typer.Option("--undo", help="Make SLUG a page of its own again.")] = False,
    yes: Yes = False,
) -> None:
    """Merge one page into another, and leave a redirect."""
    from cli.output import build_reports
    from schema.api.lint import Merge
    from services.admin import lint
    from services.lint import merge_pages

    if undo == bool(into):
        raise UsageError("Name the page to merge it into, or give --undo.")
    with open_admin() as staff:
        if undo:
            lint.unmerge(staff, team, slug)
        else:
            pages = validated(Merge, team=team, page=slug, into=into)
            redirected, kept = merge_pages.pages(staff.db, None, pages)
            confirm(f"Merge {redirected.title!r} into {kept.title!r}?", yes=yes)
            lint.merge(staff, pages)
        build_reports.commit_and_show(staff.store)
