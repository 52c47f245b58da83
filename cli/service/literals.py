"""Cuts a message down to the words that stand in source code, which can be nobody's content or secret."""

import ast
from collections.abc import Collection
from functools import cache
from pathlib import Path

GAP = "[withheld]"
# A shorter literal might be someone's words by chance.
MIN_WORDS = 3
Literal = tuple[str, ...]  # a string's fixed parts; an f-string has more than one


def written(text: str, files: Collection[str]) -> str:
    """The literal of these files that `text` was made from. What was filled into it is treated alike."""
    literals = sorted((each for file in files for each in _literals(file)), key=lambda parts: -sum(map(len, parts)))
    return _reduced(text, literals, depth=3)


def _reduced(text: str, literals: list[Literal], depth: int) -> str:
    for parts in literals if depth else ():
        if (fillings := _fillings(text, parts)) is not None:
            rest = zip(fillings, parts[1:], strict=True)
            return parts[0] + "".join(_reduced(filling, literals, depth - 1) + part for filling, part in rest)
    return GAP if text else ""


def _fillings(text: str, parts: Literal) -> list[str] | None:
    if len(parts) == 1:
        return [] if text == parts[0] else None
    if not text.startswith(parts[0]):
        return None
    rest, found = text.removeprefix(parts[0]), []
    for part in parts[1:-1]:
        filling, seen, rest = rest.partition(part)
        if not seen:
            return None
        found.append(filling)
    return [*found, rest.removesuffix(parts[-1])] if rest.endswith(parts[-1]) else None


@cache
def _literals(file: str) -> list[Literal]:
    try:
        tree = ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):  # compiled code, or a template
        return []
    found = (_parts(node) for node in ast.walk(tree) if isinstance(node, ast.Constant | ast.JoinedStr))
    return [parts for parts in found if len(" ".join(parts).split()) >= MIN_WORDS]


def _parts(node: ast.Constant | ast.JoinedStr) -> Literal:
    parts = [""]
    for piece in node.values if isinstance(node, ast.JoinedStr) else [node]:
        if isinstance(piece, ast.Constant) and isinstance(piece.value, str):
            parts[-1] += piece.value
        elif parts[-1] or len(parts) == 1:  # two fillings in a row count as one
            parts.append("")
    return tuple(parts)
