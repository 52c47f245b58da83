"""`bible unsave` removes a saved answer."""

from cli.home import open_home, reader_service
from cli.options import As, PageTeam, Slug
from cli.output.terminal import say


def unsave(slug: Slug, team: PageTeam = "company", reader: As = None) -> None:
    """Remove a saved answer from the wiki."""
    with open_home() as store:
        reader_service(store, reader).unsave(team.lower(), slug)
    say(f"Removed {slug}. The next build removes it from git.")
