import re

from answers.agent import lists_and_counts
from inference.llm.tokens import estimate
from tests.fakes.llm.fake_llm import entries
from tests.fakes.llm.llm_server import truncated
from tests.fakes.slack.chats import chat
from tests.support.installation import write

PEOPLE = [
    f"{first} {last}"
    for first in ("Ines", "Tariq", "Mei", "Olga", "Kofi")
    for last in ("Okafor", "Lindqvist", "Haddad", "Tanaka")
]


def seeking(fake_llm, what, phrases, pattern):
    """The model gathers, and names whatever the pattern's group matches."""
    fake_llm.step = lambda _: {"action": "gather", "gather": {"what": what, "phrases": phrases}}
    fake_llm.collection = lambda prompt: {
        "items": [
            {"name": match[1], "text": f"{match[0]}.", "evidence": [n]}
            for n, text in entries(prompt).items()
            if (match := re.search(pattern, text))
        ]
    }


def lead(answer):
    assert ("at least" in answer["answer"]) == ("incomplete" in [notice["kind"] for notice in answer["notices"]])
    return re.sub(r" (\[\d+\])+$", "", answer["answer"].partition("\n")[0])


def test_code_counts_all_the_evidence_and_says_when_it_could_not(bible, server, fake_llm, tmp_path, monkeypatch):
    monkeypatch.setattr(lists_and_counts, "BATCH", 200)
    monkeypatch.setattr("answers.retrieve.search.MAX_RERANKED", 5)
    notes = {f"{n}.md": f"# Note {n}\n\n{name} reviewed Osprey.\n" for n, name in enumerate([*PEOPLE, *PEOPLE[:3]])}
    # Only the thread's opening names what was reviewed.
    thread = (
        "2026-03-01",
        "ada: Who looked at Osprey?",
        *["eve: " + "Still waiting. " * 30] * 3,
        "bo: Bo reviewed it.",
    )
    bible.build(write(tmp_path / "docs", notes), chat(tmp_path / "chat", thread))
    bible.build(write(tmp_path / "closed", {"x.md": "Zed Quill reviewed the Osprey plan."}), readers=["ada"])
    asking = bible.using(llm_model="fake-llm", openai_base_url=server.url)
    seeking(fake_llm, "people who reviewed Osprey", ["osprey"], r"(\w+(?: \w+)?) reviewed \w+")
    collect = fake_llm.collection

    answer = asking.ask("How many people reviewed Osprey?")
    assert lead(answer) == "People who reviewed Osprey: 21."
    listed = dict(re.findall(r"(?m)^- (.*) reviewed .* \[(\d+)\]$", answer["answer"]))
    assert sorted(listed) == sorted([*PEOPLE, "Bo"])
    assert all(name in answer["citations"][int(n) - 1]["quote"] for name, n in listed.items())
    batches = [request.user for request in server.requests if request.shape == "Collection"]
    assert len(batches) > 3 and max(map(estimate, batches)) < 300

    # For Ada there is more, which may not be sent.
    assert lead(asking.ask("How many people reviewed Osprey?", "ada")) == "People who reviewed Osprey: at least 21."

    def fewer(question):
        return 0 < int(re.match(r"People who reviewed Osprey: at least (\d+)", lead(asking.ask(question)))[1]) < 21

    fake_llm.collection = lambda prompt: truncated() if PEOPLE[9] in prompt else collect(prompt)
    assert fewer("Who reviewed Osprey?")
    fake_llm.collection = lambda _: truncated()
    assert asking.ask("Who has reviewed Osprey?")["notices"][0]["kind"] == "model_failed"
    fake_llm.collection = collect
    for limit in ("MAX_BATCHES", "MAX_PASSAGES"):
        with monkeypatch.context() as patch:
            patch.setattr(lists_and_counts, limit, 3)
            assert fewer("Which people reviewed Osprey?")
    seeking(fake_llm, "people who reviewed Osprey", ["approvers"], r"(\w+ \w+) reviewed \w+")
    assert fewer("List the people who reviewed Osprey.")


def test_one_thing_counts_once_two_things_twice_and_an_invention_never(llm_bible, fake_llm, tmp_path):
    lines = [
        *(f"{name} reviewed Osprey." for name in ("Ada", "Ada McKay", "Ines Okafor")),
        *(f"{name} tested Osprey." for name in ("Mei", "Mei Haddad", "Mei Tanaka")),
        *(f"{name} is a product." for name in ("Osprey", "Osprey Mobile")),
        *(f"Osprey shipped release {name} late." for name in ("1.12", "11.2")),
    ]
    llm_bible.build(write(tmp_path / "docs", {"osprey.md": "# Osprey\n\n" + "\n\n".join(lines)}))

    def asked(what, pattern):
        seeking(fake_llm, what, ["Osprey"], pattern)
        return lead(llm_bible.ask(f"List the {what}."))

    reviewers = r"([\w ]+) reviewed Osprey"
    assert asked("people who reviewed", reviewers) == "People who reviewed: 2 (Ada McKay; Ines Okafor)."
    assert asked("people who tested", r"([\w ]+) tested Osprey") == (
        "People who tested: at least 2 (Mei Haddad; Mei Tanaka)."
    )
    assert asked("products", r"([\w ]+) is a product") == "Products: 2 (Osprey; Osprey Mobile)."
    assert asked("late releases", r"Osprey shipped release (\S+) late") == "Late releases: 2 (1.12; 11.2)."

    seeking(fake_llm, "the 40 people from Zorblax", ["Osprey"], r"(Ines Okafor) reviewed Osprey")
    honest = fake_llm.collection

    def lying(prompt):
        (true,) = honest(prompt)["items"]
        lies = [true | {"name": "Zed Quill"}, true | {"name": "Okafor", "text": "Ines Okafor reviewed 3 plans."}]
        return {"items": [true, *lies]}

    fake_llm.collection = lying
    answer = llm_bible.ask("Who reviewed Osprey?")
    assert lead(answer) == "Things that match: at least 1 (Ines Okafor)."
    assert not re.search("Zed|Zorblax|plans", str(answer))
