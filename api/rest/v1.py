"""The modules whose routes are served under /v1, in the order of the API reference."""

from api.rest import answers, changes, corrections, documents, exports, overtaken, proposals, wiki
from api.rest.admin import activation, model, people, sources, teams
from api.rest.compliance import audit, erasure, lint, review

MODULES = (
    answers,
    wiki,
    changes,
    documents,
    exports,
    corrections,
    proposals,
    overtaken,
    sources,
    teams,
    people,
    activation,
    model,
    review,
    lint,
    erasure,
    audit,
)
