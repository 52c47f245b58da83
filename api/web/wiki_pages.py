"""A team's wiki: its index, pages, links and past."""

from collections import defaultdict

from fastapi import APIRouter, Request, Response

from answers.browse import link_graph
from answers.history import recent_changes
from api.auth.sessions import SignedIn
from api.web import graph_layout, markdown, rendering
from schema.api.responses import Name

PER_SCREEN, RECENT = 600, 100
router = APIRouter()


@router.get("/wiki")
def teams(request: Request, _: SignedIn) -> Response:
    return rendering.show(request, "teams.html")


@router.get("/wiki/{team}")
def index(request: Request, visitor: SignedIn, team: Name, after: Name = "") -> Response:
    listing, groups = visitor.desk.pages(team, after, PER_SCREEN), defaultdict(list)
    with visitor.desk.catalog(team) as catalog:
        for page in sorted(listing.pages, key=lambda page: (page.type != "overview", page.type, page.title.casefold())):
            groups["Saved answers" if page.type == "answer" else catalog.conventions.template(page.type).plural].append(
                page
            )
    return rendering.show(request, "index.html", team=team, groups=groups, listing=listing)


@router.get("/wiki/{team}/{slug}")
def page(request: Request, visitor: SignedIn, team: Name, slug: Name) -> Response:
    found = visitor.desk.page(team, slug)
    article = markdown.article(found, f"/wiki/{team}", rendering.citation_link)
    return rendering.show(request, "page.html", team=team, page=found, article=article)


@router.get("/wiki/{team}/{slug}/history")
def past(request: Request, visitor: SignedIn, team: Name, slug: Name) -> Response:
    found, days = recent_changes.of_page(visitor.desk, team, slug)
    return rendering.show(request, "history.html", team=team, page=found, days=days)


@router.post("/wiki/{team}/{slug}/remove")
def unsave(visitor: SignedIn, team: Name, slug: Name) -> Response:
    visitor.desk.unsave(team, slug)
    return rendering.redirect(f"/wiki/{team}", "The saved answer is removed.")


@router.get("/graph/{team}")
def links(request: Request, visitor: SignedIn, team: Name, around: Name = "") -> Response:
    found = link_graph.of_team(visitor.desk, team, around or None)
    return rendering.show(request, "graph.html", team=team, graph=found, drawn=graph_layout.lay_out(found))


@router.get("/changes/{team}")
def changes(request: Request, visitor: SignedIn, team: Name) -> Response:
    return rendering.show(request, "changes.html", team=team, recent=recent_changes.recent(visitor.desk, team, RECENT))
