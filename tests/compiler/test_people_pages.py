"""The pages of people and of channels."""

import re

from tests.fakes.llm.fake_llm import claim, subject
from tests.fakes.slack.chats import body
from tests.support import reviewer
from tests.support.colleagues import FALCON, VPN, documents, export, person, staff, threads
from tests.support.erasure import erase
from tests.support.installation import git
from tests.support.live_sources import connect, sync


def of_kind(bible, kind):
    return {slug for slug in bible.slugs(people=True) if f"--{kind}" in slug}


def test_people_and_channels_have_pages_of_their_own_work(bible, tmp_path):
    gossip = ("bo: Ada Park is off sick again and Falcon suffers for 3 days.",)
    feed = [("bot: Falcon release 12 was deployed to all production regions tonight.",)] * 3
    direct = {"D01": threads([("eve: Falcon zqdirect notes are stored under the billing drive.",)] * 3)}
    chat = export(tmp_path, [VPN, *FALCON, gossip, *feed], dms=[{"id": "D01", "members": ["eve"]}], messages=direct)
    bible.build(documents(tmp_path), chat)

    assert of_kind(bible, "person") == {"ada-park--person", "bo-lind--person"}
    assert of_kind(bible, "channel") == {"help--channel"}
    ada, bo, help = (body(bible.page(slug)) for slug in ("ada-park--person", "bo-lind--person", "help--channel"))
    assert "Job title: Billing engineer." in ada
    assert "[Falcon](falcon.md), in 2 conversations. On 2026-01-03: Falcon keeps its audit records" in ada
    assert "[#help](help--channel.md): 3 conversations and 1 answer, most recently on 2026-01-03" in ada
    assert "- 2026-01-02, in [#help](help--channel.md): Falcon sends the invoices" in ada
    assert "Owns [Travel policy](travel-policy.md)[^1]" in bo
    assert "Purpose: Ask about laptops" in help
    assert "- [Ada Park](ada-park--person.md): 3 conversations\n" in help
    assert re.search(r"\*\*How do I renew the VPN certificate\?\*\*\[\^\d\] Asked by Eve Moss on 2026-01-01", help)
    assert "- [Ada Park](ada-park--person.md), 2026-01-01: Open the portal" in help
    assert not re.search("sick|Deploy Bot|zqdirect", ada + bo + help)
    assert "Billing engineer" not in str(bible.pages("gus")["company/ada-park--person"])

    export(tmp_path, [VPN, *FALCON], users=staff("Head of billing"), purpose="The password: Zq9!x7Kp2w is for laptops")
    bible.build()
    assert "Job title: Head of billing." in bible.page("ada-park--person")
    assert "[redacted] is for laptops" in bible.page("help--channel").replace("\\", "")

    reviewer.decide(bible, "reject", "for 7 years")
    assert "7 years" not in str(bible.pages()["company/ada-park--person"])


def test_a_reader_gets_only_the_footprint_that_they_can_see(bible, tmp_path):
    bible.build(documents(tmp_path), export(tmp_path))
    before, commits = bible.pages(), bible.commits()
    secret = [(f"{who}: Falcon is being sold to Zqbuyer for 9 million dollars.",) for who in ("ada", *["eve"] * 3)]
    namesake = [("bo2: Falcon moves to the Zqcloud hosting platform in 2030.",)] * 3
    export(tmp_path, private=[*secret, *namesake], users=[*staff(), person("bo2", "Bo Lind")])
    bible.build()

    assert (bible.pages(), bible.commits()) == (before, commits)
    seen = {key.partition("/")[2]: page["markdown"] for key, page in bible.pages("ada").items()}
    shared, restricted = body(seen["ada-park--person"]).split("## Restricted")
    assert "Zqbuyer" in restricted
    assert not re.search("Zqbuyer|vault", shared)
    assert "Zqmerger" in seen["vault--channel"]
    assert "**Restricted.**" in seen["eve-moss--person"]
    assert "Travel policy" in seen["bo-lind--person"]
    assert len([slug for slug in seen if slug.startswith("bo-lind--person")]) == 2


def test_accounts_with_one_address_are_one_person_and_namesakes_are_two(bible, google, tmp_path):
    ada = google.add_user("ada@acme.test", name="Adaline Park", aliases=["a.park@acme.test"])
    cy = google.add_user("cy@acme.test", name="Cy Ruiz")
    google.users[cy]["organizations"] = [{"title": "Intern"}, {"title": "Buyer", "primary": True}]
    for name, owner in (("Refunds", ada), ("Suppliers", cy)):
        google.share(google.add_doc(name, f"# {name}\n\n{name} take 5 days.", owner=owner), "acme.test")
    connect(bible, "files", google.options(my_drives=[ada, cy]), google.secrets)
    sync(bible, "files")
    mail = "From: {}\nSubject: {}\nDate: Mon, 5 Jan 2026 10:00:00 +0000\n\nThe rate is 4 percent.\n"
    mails = {"a.eml": mail.format("AP <a.park@acme.test>", "Rates")}
    mails |= {f"{n}.eml": mail.format("News <news@example.net>", f"Offer {n}") for n in range(3)}
    said = [(f"{who}: Falcon keeps {who} records for 7 years in cold storage.",) for who in ("ada", "bo", "bo2") * 3]
    users = [person("ada", "Ada Park", email=ada), *staff()[1:], person("bo2", "Bo Lind", "Driver")]
    travel = {"travel.md": "# Travel policy\n\nOwner: Bo Lind.\n\nHotels may cost $150 a night.\n"}
    bible.build(documents(tmp_path, mails | travel), export(tmp_path, said, users=users))

    pages = {slug: body(bible.page(slug)) for slug in of_kind(bible, "person")}
    ada, cy = pages.pop("ada-park--person"), pages.pop("cy-ruiz--person")
    assert all(part in ada for part in ("Owns [Refunds]", "Sent [Rates]", "[#help]"))
    assert "Job title: Buyer." in cy
    assert sorted(re.search(r"Job title: (\w+)", page)[1] for page in pages.values()) == ["Driver", "Office"]
    assert not any("Travel" in page for page in pages.values())


def test_erasing_a_person_removes_their_page_and_its_history(bible, tmp_path):
    bible.build(documents(tmp_path), export(tmp_path, purpose="Ask Zqname about Falcon"))
    erase(bible, author="ada@example.com")
    bible.build()
    assert of_kind(bible, "person") == {"bo-lind--person"}
    assert not re.search("(?i)ada.park|Billing engineer", git(bible.settings.wiki("company"), "log", "-p", "--all"))

    export(tmp_path, [VPN, *FALCON, ("bo: Zqname runs it.",)], purpose="Ask Zqname about Falcon")
    bible.build()
    erase(bible, mentions=["Zqname"])
    export(tmp_path, [VPN, *FALCON, ("bo: Zqname runs it.",), ("bo: Hello",)], purpose="Ask Zqname about Falcon")
    bible.build()
    assert "Zqname" not in git(bible.settings.wiki("company"), "log", "-p", "--all")


def test_many_questions_are_paged_by_period_and_a_new_one_changes_only_its_own(install, tmp_path):
    def asked(count):
        return [(f"eve: How do I renew certificate {n}?", f"ada: Pick entry {n} in the portal.") for n in range(count)]

    gradual, direct = install(), install()
    gradual.build(export(tmp_path, asked(26)))
    assert of_kind(gradual, "questions") == {"answered-help-2026--questions"}
    gradual.build(export(tmp_path, asked(41)))
    january = gradual.sql("SELECT xmin::text FROM pages WHERE slug = 'answered-help-2026-01--questions'")
    gradual.build(export(tmp_path, asked(42)))
    assert gradual.sql("SELECT xmin::text FROM pages WHERE slug = 'answered-help-2026-01--questions'") == january != []

    def numbers(slug):
        return [int(n) for n in re.findall(r"\*\*How do I renew certificate (\d+)", gradual.page(slug))]

    assert numbers("help--channel") == list(range(41, 16, -1))
    assert "[2026-01](answered-help-2026-01--questions.md)" in gradual.page("help--channel")
    months = ("answered-help-2026-02--questions", "answered-help-2026-01--questions")
    assert [n for slug in months for n in numbers(slug)] == list(range(41, -1, -1))
    direct.build(tmp_path / "slack")
    assert gradual.files(log=False) == direct.files(log=False)
    assert {f"company/{slug}" for slug in months} < direct.pages().keys()


def test_with_a_model_the_footprint_joins_its_page_about_the_person(llm_bible, fake_llm, tmp_path):
    facts = ["Ada Park leads the billing team.", "Ada Park approves refunds.", "Ada Park keeps the price list."]
    claims = [claim(text, about=["Ada Park"], section="Responsibilities") for text in facts]
    fake_llm.readings[facts[0]] = {"subjects": [subject("Ada Park", "person")], "claims": claims}
    llm_bible.build(export(tmp_path, [VPN, *FALCON, ("bo: " + " ".join(facts),)]))

    assert "ada-park--person" not in llm_bible.slugs(people=True)
    page = llm_bible.page("ada-park")
    assert page.index("Billing engineer") < page.index("approves refunds") < page.index("renew the VPN")
    assert "[Ada Park](ada-park.md): 3 conversations" in llm_bible.page("help--channel")
    assert llm_bible.get("/v1/teams/company/pages/ada-park--person").json()["slug"] == "ada-park"
