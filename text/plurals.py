"""Spells out counts and durations, for the wiki and the command line."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def span(seconds: float) -> str:
    sizes = (("day", 86_400), ("hour", 3600), ("minute", 60))
    return next((counted(int(seconds // size), unit) for unit, size in sizes if seconds >= size), "under a minute")
