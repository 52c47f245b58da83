"""A compliance reviewer, through the real routes."""

from store.people import tokens


def staff(bible, method, path, /, **body):
    with bible.store.writing() as db:
        tokens.set_role(db, "test", "cleo@example.com", "compliance")
    sent = {"params": body or None} if method in ("GET", "DELETE") else {"json": body or None}
    return bible.client.request(method, f"/v1/compliance{path}", headers=bible.headers("cleo"), **sent)


def queue(bible, **wanted):
    return staff(bible, "GET", "/claims", limit=200, **wanted).raise_for_status().json()["claims"]


def find(bible, words, **wanted):
    (found,) = [claim for claim in queue(bible, **wanted) if words in claim["text"]]
    return found


def decide(bible, verdict, *words, state="", **more):
    claims = [find(bible, text, state=state)["id"] for text in words]
    staff(bible, "POST", "/reviews", claims=claims, verdict=verdict, **{"note": "Checked."} | more).raise_for_status()
    return claims
