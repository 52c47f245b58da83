"""The screens of a team's wiki: its front page, areas, pages, link graph and history."""

from fastapi import APIRouter, Request, Response

from answers.browse import areas, link_graph
from answers.history import recent_changes
from api.auth.sessions import SignedIn
from api.web import graph_layout, markdown, rendering
from schema.api.navigation import AreaId
from schema.api.responses import Name

router = APIRouter()


@router.get("/wiki")
def teams(request: Request, _: SignedIn) -> Response:
    return rendering.show(request, "teams.html")


@router.get("/wiki/{team}")
def area(request: Request, user: SignedIn, team: Name, area: AreaId = "") -> Response:
    return rendering.show(request, "index.html", team=team, area=areas.area(user.reader_service, team, area))


@router.get("/wiki/{team}/{slug}")
def page(request: Request, user: SignedIn, team: Name, slug: Name) -> Response:
    found = user.reader_service.page(team, slug)
    article = markdown.article(found, f"/wiki/{team}", rendering.citation_link)
    around = areas.surroundings(user.reader_service, team, slug)
    return rendering.show(request, "page.html", team=team, page=found, article=article, around=around)


@router.get("/wiki/{team}/{slug}/history")
def history(request: Request, user: SignedIn, team: Name, slug: Name) -> Response:
    found, days = recent_changes.of_page(user.reader_service, team, slug)
    return rendering.show(request, "history.html", team=team, page=found, days=days)


@router.post("/wiki/{team}/{slug}/remove")
def unsave(user: SignedIn, team: Name, slug: Name) -> Response:
    user.reader_service.unsave(team, slug)
    return rendering.redirect(f"/wiki/{team}", "The saved answer is removed.")


@router.get("/graph/{team}")
def links(request: Request, user: SignedIn, team: Name, around: Name = "") -> Response:
    found = link_graph.of_team(user.reader_service, team, around or None)
    return rendering.show(request, "graph.html", team=team, graph=found, drawing=graph_layout.lay_out(found))
