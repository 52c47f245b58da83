"""A team's wiki: its index, pages, links and past."""

from collections import defaultdict

from fastapi import APIRouter, Request, Response

from answers import graph, history
from api.web import drawing, markdown, pages
from api.web.visitor import SignedIn
from schema.replies import Name

PER_SCREEN, RECENT = 600, 100
router = APIRouter()


@router.get("/wiki")
def teams(request: Request, _: SignedIn) -> Response:
    return pages.show(request, "teams.html")


@router.get("/wiki/{team}")
def index(request: Request, visitor: SignedIn, team: Name, after: Name = "") -> Response:
    listing, groups = visitor.desk.pages(team, after, PER_SCREEN), defaultdict(list)
    with visitor.desk.catalog(team) as catalog:
        for page in sorted(listing.pages, key=lambda page: (page.type != "overview", page.type, page.title.casefold())):
            groups["Saved answers" if page.type == "answer" else catalog.conventions.template(page.type).plural].append(
                page
            )
    return pages.show(request, "index.html", team=team, groups=groups, listing=listing)


@router.get("/wiki/{team}/{slug}")
def page(request: Request, visitor: SignedIn, team: Name, slug: Name) -> Response:
    found = visitor.desk.page(team, slug)
    article = markdown.article(found, f"/wiki/{team}", pages.citation_link)
    return pages.show(request, "page.html", team=team, page=found, article=article)


@router.get("/wiki/{team}/{slug}/history")
def past(request: Request, visitor: SignedIn, team: Name, slug: Name) -> Response:
    found, days = history.of_page(visitor.desk, team, slug)
    return pages.show(request, "history.html", team=team, page=found, days=days)


@router.post("/wiki/{team}/{slug}/remove")
def unsave(visitor: SignedIn, team: Name, slug: Name) -> Response:
    visitor.desk.unsave(team, slug)
    return pages.redirect(f"/wiki/{team}", "The saved answer is removed.")


@router.get("/graph/{team}")
def links(request: Request, visitor: SignedIn, team: Name, around: Name = "") -> Response:
    found = graph.of_team(visitor.desk, team, around or None)
    return pages.show(request, "graph.html", team=team, graph=found, drawn=drawing.lay_out(found))


@router.get("/changes/{team}")
def changes(request: Request, visitor: SignedIn, team: Name) -> Response:
    return pages.show(request, "changes.html", team=team, recent=history.recent(visitor.desk, team, RECENT))
