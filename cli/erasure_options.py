"""The options with which `erase` and `hold place` choose items."""

from typing import TYPE_CHECKING, Annotated

import typer

from schema.errors import UsageError, validated

if TYPE_CHECKING:
    from schema.api.erasure import Target

Items = Annotated[
    list[str] | None, typer.Option("--item", metavar="ID", help="Choose the item with this id or link. Repeatable.")
]
Source = Annotated[str | None, typer.Option(metavar="NAME", help="Choose everything that this source ever held.")]
Author = Annotated[
    str | None, typer.Option(metavar="EMAIL", help="Choose everything written by the person with this address or name.")
]
Mentions = Annotated[
    list[str] | None,
    typer.Option("--mention", metavar="WORDS", help="Choose everything that contains these words. Repeatable."),
]


def parse_target(
    items: list[str] | None, source: str | None, author: str | None, mentions: list[str] | None
) -> "Target":
    from schema.api.erasure import Target

    if sum(map(bool, (items, source, author, mentions))) != 1:
        raise UsageError("Give exactly one of --item, --source, --author and --mention.")
    return validated(Target, items=items or [], source=source, author=author, mentions=mentions or [])
