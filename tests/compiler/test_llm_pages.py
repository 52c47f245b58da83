"""Which pages a model's readings make, and what stands on them."""

import re

from schema.conventions import default_files
from schema.progress import SILENT
from services.sources import folders
from services.sync.sync_source import sync
from store.wiki import conventions
from tests.fakes.llm.fake_llm import claim, subject
from tests.fakes.slack.chats import body, chat
from tests.support.installation import write


def says(fake_llm, about, *texts, section=None, **fields):
    """Has the fake LLM read these sentences as claims about a subject, and gives them as a message."""
    fake_llm.readings[texts[0]] = {
        "subjects": [about],
        "claims": [claim(text, about=[about["name"]], section=section, **fields) for text in texts],
    }
    return "ada: " + " ".join(texts)


def test_one_source_feeds_pages_of_several_types_and_a_passing_mention_makes_none(llm_bible, fake_llm, tmp_path):
    facts = {
        "Ada Park leads the billing team.": ("Ada Park", "Summary"),
        "Ada Park approves refunds for Acme.": ("Ada Park", "Responsibilities"),
        "Acme signed a contract on 2 March 2026.": ("Acme", "Timeline"),
        "Acme pays by cheque.": ("Acme", "Relationship"),
        "Acme has two shops.": ("Acme", "Summary"),
        "Ada Park keeps the price list.": ("Ada Park", "Responsibilities"),
        "ARR is the yearly recurring revenue.": ("ARR", "Summary"),
        "Bo Lind decided to drop paper invoices.": ("Dropping paper invoices", "Summary"),
        "Paper invoices were too slow.": ("Dropping paper invoices", "Why"),
        "The room was booked through Roomly.": ("Roomly", None),
    }
    types = {"Ada Park": "person", "Acme": "customer", "ARR": "term", "Dropping paper invoices": "decision"}
    claims = [claim(text, about=[name], section=section) for text, (name, section) in facts.items()]
    claims[1]["about"].append({"subject": "Acme", "section": "Relationship"})
    claims[2]["date"], claims[3]["date"] = "2026-03-02", "2026-09-09"
    subjects = [subject("Anything", "source"), *(subject(*pair) for pair in types.items()), subject("Roomly", "system")]
    fake_llm.writing = lambda _: {"lead": ""}
    fake_llm.readings["Roomly"] = {"subjects": subjects, "claims": claims}
    llm_bible.build(write(tmp_path, {"minutes.md": "# Billing sync\n\n" + "\n\n".join(facts)}))

    pages = llm_bible.pages()
    assert {page["title"]: page["type"] for page in pages.values()} == types | {
        "Billing sync": "source",
        "Team overview": "overview",
    }
    assert all(page["markdown"].count("[^1]") == 2 for page in pages.values())
    acme = llm_bible.page("acme")
    assert "## Timeline\n\n- **2026-03-02**: “Acme signed a contract on 2 March 2026.”[^" in acme
    assert "2026-09-09" not in acme
    assert "[Ada Park](ada-park.md) approves refunds" in acme
    assert "## Why\n\n- **[Billing sync](billing-sync.md)**: Paper invoices were too slow." in llm_bible.page(
        "dropping-paper-invoices"
    )
    assert "## Customers\n\n- **[Acme](acme.md)**: " in llm_bible.page("team-overview")
    assert (
        "## Glossary\n\n- [ARR](../pages/arr.md): ARR is the yearly" in llm_bible.files()["company/index/subjects.md"]
    )
    assert "Roomly" in llm_bible.page("billing-sync")


def test_a_subject_has_one_page_under_its_latest_name(llm_bible, fake_llm, tmp_path):
    falcon = subject("Falcon", "system", description="billing")
    threads = [
        ("2026-01-05", says(fake_llm, falcon, "Falcon sends the invoices.", "Falcon has 3 nodes.", "Falcon is slow.")),
        (
            "2026-02-05",
            says(
                fake_llm,
                subject("Osprey Billing Hub", "system", former_names=["Falcon"]),
                "Falcon is now called Osprey Billing Hub.",
            ),
        ),
        (
            "2026-03-05",
            says(fake_llm, subject("OBH", "topic"), "OBH restarts every night.", "OBH logs to disk.", "OBH is fast."),
        ),
    ]
    fake_llm.same_subject = lambda _: "same"
    llm_bible.build(chat(tmp_path, *threads))
    assert llm_bible.slugs() == {"osprey-billing-hub", "team-overview"}
    page = llm_bible.page("osprey-billing-hub")
    assert all(fact in page for fact in ("3 nodes", "restarts every night", "- Falcon\n- OBH\n", "type: system"))
    assert llm_bible.get("/v1/teams/company/pages/falcon").json()["slug"] == "osprey-billing-hub"

    # The rename was the only tie between them.
    llm_bible.build(chat(tmp_path, threads[0], ("2026-02-05", "ada: thanks"), threads[2]))
    assert llm_bible.slugs() == {"falcon", "obh", "team-overview"}
    assert not any("Osprey" in text for text in llm_bible.files().values())


def test_two_things_with_one_name_stay_apart_and_never_disagree(llm_bible, fake_llm, tmp_path):
    def mercury(day, kind, *texts):
        return day, says(fake_llm, subject("Mercury", kind, description=f"a {kind}"), *texts)

    threads = [
        mercury("2026-01-05", "project", "Mercury has a yearly budget of $500.", "Mercury rewrites the app."),
        mercury("2026-01-06", "customer", "Mercury has a yearly budget of $900.", "Mercury is a bank."),
        mercury("2026-01-07", "project", "Mercury ships in spring.", "Mercury needs testers.", "Mercury is late."),
        mercury("2026-01-08", "customer", "Mercury pays late.", "Mercury renews by post.", "Mercury is old."),
    ]
    fake_llm.same_subject = lambda pair: "different" if "project" in pair and "customer" in pair else "same"
    llm_bible.build(chat(tmp_path, *threads))
    project, customer = llm_bible.page("mercury--project"), llm_bible.page("mercury--customer")
    assert "$500" in project and "testers" in project and "$900" not in project
    assert "$900" in customer and "pays late" in customer and "disagree" not in customer

    # The two that told them apart are gone.
    llm_bible.build(chat(tmp_path, ("2026-01-05", "ada: hi"), ("2026-01-06", "ada: hi"), *threads[2:]))
    assert llm_bible.slugs() == {"mercury--project", "mercury--customer", "team-overview"}


def test_only_an_explicit_later_correction_of_equal_rank_supersedes(llm_bible, fake_llm, tmp_path):
    falcon = subject("Falcon", "system")
    threads = [
        (
            "2026-01-05",
            says(
                fake_llm,
                falcon,
                "Falcon is a ledger.",
                "Falcon keeps audit logs for 30 days.",
                "Falcon allows 5 login attempts.",
            ),
        ),
        ("2026-02-05", says(fake_llm, falcon, "Falcon allows 9 login attempts.")),
        ("2026-03-05", says(fake_llm, falcon, "Actually Falcon keeps audit logs for 60 days.", changes=True)),
        ("2026-03-06", says(fake_llm, falcon, "Actually the daily meal allowance is $80.", changes=True)),
    ]
    fake_llm.compare = lambda pair: (
        "replaces" if any(pair.count(word) == 2 for word in ("audit", "login", "meal allowance")) else "unrelated"
    )
    fake_llm.writing = lambda _: {"lead": ""}
    with llm_bible.store.building() as db:
        ranked = default_files()["AGENTS.md"].replace("lower_ranks_may_replace: true", "")
        conventions.save(db, "test", default_files() | {"AGENTS.md": ranked}, None)
    policy = {
        "meals.md": "---\ndate: 2026-01-01\n---\n# Meal policy\n\nMeals are repaid.\n\nThe daily meal allowance is $55."
    }
    llm_bible.build(chat(tmp_path / "chat", *threads), write(tmp_path / "docs", policy))

    standing, _, timeline = body(llm_bible.page("falcon")).partition("## Timeline")
    assert "60 days" in standing and "30 days" not in standing
    assert "- **2026-03-05**: **Superseded:** ~~Falcon keeps audit logs for 30 days.~~[^" in timeline
    # The model said that the newer one replaces it, but its source announces no change.
    assert re.search(
        r"disagree.*\n>\n> - Ada Park in #general, 2026-01-05: .* 5 login.*\n> - .*2026-02-05: .* 9 login", standing
    )
    meals = llm_bible.page("meal-policy")
    assert re.search(r"> - Meal policy, 2026-01-01; ranks higher: .*\$55.*\n> - .*given as a correction: .*\$80", meals)

    llm_bible.build(chat(tmp_path / "chat", threads[0], *((day, "ada: ok") for day, _ in threads[1:])))
    assert "30 days" in llm_bible.page("falcon")
    assert not any(
        mark in text
        for text in (llm_bible.page("falcon"), llm_bible.page("meal-policy"))
        for mark in ("disagree", "Superseded")
    )


def test_a_document_is_not_paraphrased_and_an_edit_is_dated_without_the_old_text(llm_bible, server, tmp_path):
    def furniture(day, price):
        sections = (
            f"## Desks\n\nDesks are made of oak. Desks cost ${price} with delivery. Desks have three drawers.\n\n"
            "## Chairs\n\nChairs are steel. Chairs come in 2 sizes. Chairs have wheels."
        )
        return write(
            tmp_path, {"furniture.md": f"---\ndate: {day}\n---\n# Furniture\n\nFurniture is on loan.\n\n{sections}"}
        )

    llm_bible.build(furniture("2026-01-05", 300))
    server.requests.clear()
    llm_bible.build(furniture("2026-04-01", 450))
    assert not [request for request in server.requests if request.shape == "Writing"]
    page = llm_bible.page("furniture")
    assert "## Chairs\n\nChairs are steel. Chairs come in 2 sizes." in page
    assert "## Timeline\n\n- **2026-04-01**: Revised: Desks cost $450 with delivery." in page
    assert "300" not in body(page)


def test_steps_tables_and_links_keep_their_form(llm_bible, fake_llm, tmp_path):
    steps = "To get a desk:\n\n1. Fill in [the form](https://forms.example/desk).\n"
    steps += "2. Tell [facilities](other.md) your floor."
    text = f"# Desks\n\nDesks are on loan.\n\n## Ordering\n\n{steps}\n\n| Kind | Price |\n| - | - |\n| Oak | $300 |\n"
    copied = claim(None, ["To get a desk:\n1. Fill in the form.", "Kind: Oak; Price: $300"])
    worded = claim("Tell facilities which floor you are on.", "Tell facilities your floor")
    fake_llm.readings["loan"] = {
        "subjects": [subject("Desks", "procedure")],
        "claims": [worded, copied, claim("Desks are on loan.")],
    }
    llm_bible.build(write(tmp_path, {"desks.md": text, "other.md": "# Facilities\n\nFacilities sit on floor 2."}))
    page = llm_bible.page("desks")
    assert (
        "## Ordering\n\nTo get a desk:\n\n1. Fill in [the form](https://forms.example/desk).\n"
        "2. Tell [facilities](facilities.md) your floor.\n\n"
        "| Kind | Price |\n| --- | --- |\n| Oak | $300[^1] |"
    ) in page
    assert "## Backlinks\n\n[Desks](desks.md)" in llm_bible.page("facilities")


def test_what_the_model_may_not_read_joins_its_page_for_those_who_may(llm_bible, server, tmp_path):
    llm_bible.build(write(tmp_path / "open", {"falcon.md": "# Falcon\n\nFalcon is a ledger. Falcon has 3 nodes."}))
    public = llm_bible.pages("eve")
    llm_bible.build(write(tmp_path / "closed", {"falcon.md": "# Falcon\n\nFalcon has a zqflaw."}), readers=["ada"])
    llm_bible.build(chat(tmp_path / "chat", private=[("2026-01-05", "ada: Falcon loses 4 zqcustomers a week.")]))
    llm_bible.build(
        write(tmp_path / "legal", {"suit.md": "# Zqsuit\n\nFalcon is named in 2 zqlawsuits."}), never_send=True
    )
    assert not any("zq" in request.user.lower() for request in server.requests)
    assert llm_bible.status().model.unsent == 3

    insider = llm_bible.pages("ada")
    assert insider.keys() == public.keys() | {"company/zqsuit", "company/vault--channel"}
    shared, _, narrower = insider["company/falcon"]["markdown"].partition("## Restricted")
    assert "Falcon has 3 nodes" in shared and "zqlawsuits" in shared
    assert "zqflaw" in narrower and "zqcustomers" in narrower
    assert "zqflaw" not in llm_bible.pages("eve")["company/falcon"]["markdown"]

    llm_bible.using(llm_send_restricted=True).build()
    sent = " ".join(request.user for request in server.requests)
    assert "zqflaw" in sent and "zqcustomers" in sent and "zqlawsuits" not in sent
    assert "zq" not in " ".join(request.user for request in server.requests if request.shape == "Writing")


def test_a_narrower_claim_disputes_the_teams_only_for_those_who_can_read_it(llm_bible, tmp_path):
    sending = llm_bible.using(llm_send_restricted=True)
    threads = [("2026-01-05", "bo: Falcon is our ledger. Falcon has many users. Falcon keeps audit logs for 30 days.")]
    sending.build(chat(tmp_path, *threads, private=[("2026-02-05", "ada: Falcon keeps audit logs for 7 days.")]))
    outsider, insider = (sending.pages(who)["company/falcon"]["markdown"] for who in ("eve", "ada"))
    assert outsider == sending.page("falcon") and "disagree" not in outsider
    assert re.search(r"(?s)## Restricted.*Sources disagree.*30 days.*7 days", insider)
    assert body(insider).partition("\n## Restricted")[0].split("\n\n")[2:] == body(outsider).split("\n\n")[2:]


def test_hidden_claims_cannot_crowd_out_the_one_that_disputes(llm_bible, fake_llm, tmp_path):
    sending = llm_bible.using(llm_send_restricted=True)
    sending.build(
        write(tmp_path / "ada", {"a.md": "# Audit\n\nOsprey keeps its invoices for 9 years."}), readers=["ada"]
    )
    nearer = " ".join(f"Osprey keeps invoices for 7 years in hall {n}." for n in range(5))
    sending.build(write(tmp_path / "bo", {"a.md": f"# Halls\n\n{nearer}"}), readers=["bo"])
    sending.build(write(tmp_path / "all", {"a.md": "# Retention\n\nOsprey keeps invoices for 7 years."}))
    assert "disagree" in sending.pages("ada")["company/retention"]["markdown"]


def test_a_correction_of_a_correction_leaves_git_with_its_message(llm_bible, fake_llm, tmp_path):
    threads = [("2026-01-05", "ada: Osprey keeps invoices for 7 years. Osprey sends the mail. Osprey is very old now.")]
    for day, years in (("2026-01-06", 8), ("2026-01-07", 99)):
        text = f"Correction: Osprey keeps invoices for {years} years."
        fake_llm.readings[text] = {"subjects": [], "claims": [claim(text, changes=True)]}
        threads.append((day, f"ada: {text}"))
    fake_llm.compare = lambda pair: "replaces" if pair.count("years") == 2 and "8 years" in pair else "unrelated"
    llm_bible.build(chat(tmp_path, *threads))
    assert "99 years" in llm_bible.page("osprey")
    llm_bible.build(chat(tmp_path, *threads[:2], ("2026-01-07", "ada: thanks")))
    assert "8 years" in llm_bible.page("osprey")
    assert not any("99 years" in text for text in llm_bible.files().values())


def test_a_document_may_repeat_a_step_and_contradict_itself(llm_bible, fake_llm, tmp_path):
    steps = "1. Stop the worker.\n2. Restart the proxy.\n3. Promote the replica.\n4. Restart the proxy."
    text = (
        f"# Failover\n\nA failover drill takes 20 minutes.\n\n{steps}\n\n## More\n\nA failover drill takes 45 minutes."
    )
    llm_bible.build(write(tmp_path, {"failover.md": text}))
    page = body(llm_bible.page("failover"))
    assert re.findall(r"(?m)^(\d)\. Restart", page) == ["2", "4"]
    assert re.search(r"disagree.*\n>\n> - .*20 minutes.*\n> - .*45 minutes", page)


def test_one_claim_from_chat_joins_the_page_of_a_document_that_is_never_sent(llm_bible, tmp_path):
    llm_bible.build(write(tmp_path / "docs", {"o.md": "# Osprey\n\nOsprey is the billing service."}), never_send=True)
    llm_bible.build(chat(tmp_path / "chat", ("2026-01-05", "ada: Osprey was moved to another region.")))
    assert re.search(
        r"(?s)Osprey is the billing service.*## Details\n\nOsprey was moved", body(llm_bible.page("osprey"))
    )


def test_a_file_that_is_edited_while_the_model_reads_keeps_its_page(llm_bible, fake_llm, tmp_path):
    reading = fake_llm.reading

    def edit_and_read(prompt):
        fake_llm.reading = reading
        write(docs, {"leave.md": "# Leave\n\nStaff get 25 days of leave."})
        with llm_bible.store.pool.connection() as db:
            sync(db, llm_bible.settings, folders.find(db, "docs"), "full", SILENT, wait=False)
        return reading(prompt)

    fake_llm.reading = edit_and_read
    llm_bible.build(docs := write(tmp_path / "docs", {"leave.md": "# Leave\n\nStaff get 20 days of leave."}))
    assert "25 days" in llm_bible.page("leave")


def test_a_renamed_project_and_a_first_name_join_their_pages_unless_two_people_share_it(
    llm_bible, fake_llm, server, tmp_path
):
    def said(day, about, *texts):
        return f"2026-01-{day:02}", says(fake_llm, about, *texts)

    people = {
        "Jess Harkaway": "tours",
        "Jess": "launches",
        "Sam Okoro": "labels",
        "Sam Whitlow": "sales",
        "Sam": "keys",
    }
    threads = [
        said(day, subject(name, "person"), *(f"{name} {verb} the {duty} here." for verb in ("plans", "runs", "checks")))
        for day, (name, duty) in enumerate(people.items(), 1)
    ]
    threads += [
        said(10, subject("Project Ember", "project"), "Project Ember recovers heat from the kiln."),
        said(11, subject("Hearth", "system", former_names=["Ember"]), "Ember is called Hearth from now on."),
        said(12, subject("Hearth", "project"), "Hearth has a budget of $900 in all."),
    ]
    fake_llm.same_subject = lambda _: "same"
    llm_bible.build(chat(tmp_path, *threads))
    assert llm_bible.slugs() - {"people--area", "team-overview"} == {
        "jess-harkaway",
        "sam-okoro",
        "sam-whitlow",
        "sam",
        "hearth",
    }
    assert "launches" in llm_bible.page("jess-harkaway") and "recovers heat" in llm_bible.page("hearth")
    prompts = "\n".join(request.user for request in server.requests)
    assert "(use the new name: Ember is now called Hearth) Ada Park: Project Ember" in prompts
    assert not re.search(r"A: .*(Ember|Hearth)", prompts)
