import io
import re

from markdown_it import MarkdownIt
from reportlab.pdfgen.canvas import Canvas

from tests.fakes.slack.exports import channel, message, user, write_export
from tests.support.installation import git, write


def chat(path, *conversations, name="general", threads=False):
    messages = [
        message(
            f"{1700000000 + day * 86400 + at}.000100",
            text,
            thread_ts=f"{1700000000 + day * 86400}.000100" if threads else None,
        )
        for day, texts in enumerate(conversations)
        for at, text in enumerate(texts)
    ]
    users, channels = [user("U1", "Ada Park"), user("U2", "Bo Lindqvist")], [channel("C1", name)]
    return write_export(path / "slack", users=users, channels=channels, messages={name: messages})


def body(markdown):
    return markdown.partition("\n[^1]: ")[0]


def pdf(title, text):
    data = io.BytesIO()
    canvas = Canvas(data)
    for size, height, line in ((24, 780, title), (11, 740, text)):
        canvas.setFont("Helvetica", size)
        canvas.drawString(60, height, line)
    canvas.save()
    return data.getvalue()


def test_a_pdf_and_three_threads_make_one_page(bible, tmp_path):
    docs = write(tmp_path / "docs", {"x.pdf": pdf("Project Heron", "Heron replaces the billing system in 2027.")})
    export = chat(
        tmp_path,
        ["When does Heron launch?", "We launch to customers on 3 March."],
        ["Heron needs two more database servers."],
        ["Auditors approved the Heron design yesterday.", "nice!"],
        threads=True,
    )
    bible.build(docs, export)
    assert bible.slugs() == {"project-heron"}
    page = bible.pages()["company/project-heron"]
    assert len({citation["source"]["id"] for citation in page["citations"]}) == 4
    assert page["citations"][0]["source"]["page"] == 1
    assert "**2023-11-14**, Ada Park in #general: “We launch to customers on 3 March.”" in page["markdown"]
    assert "When does" not in page["markdown"]


def test_a_fact_repeated_fifty_times_is_one_statement_with_several_citations(bible, tmp_path):
    fact = "The Deploy Freeze starts every Friday at 15:00."
    bible.build(chat(tmp_path, *[[f"Reminder: {fact.lower()}" if day % 2 else fact] for day in range(50)]))
    assert bible.slugs() == {"deploy-freeze"}
    assert body(bible.page("deploy-freeze")).lower().count(fact.lower()) == 1
    assert "[^1][^2][^3][^4][^5]\n" in bible.page("deploy-freeze")


def test_chatter_makes_no_page_but_stays_searchable(bible, tmp_path):
    small_talk = [
        "Good morning Acme Robotics team, happy Friday to all",
        "Should we move the Zorblat service to the new cluster?",
        "Maybe Zorblat could run on the spare servers",
        "I'll be there for the Zorblat review on Monday",
        "<@U2> is out sick with the Zorblat flu this week",
        "Lindqvist Bo thanks a lot for the Zorblat help",
    ]
    bible.build(chat(tmp_path, small_talk, small_talk, small_talk))
    assert bible.slugs() == set()
    assert "spare servers" in bible.found("Zorblat")


def test_a_name_needs_three_conversations_in_any_spelling(bible, tmp_path):
    said = ["The data jam is held in the library.", "The datajam lasts 3 hours.", "Our Data Jam has 40 members."]
    bible.build(chat(tmp_path, said))
    assert bible.slugs() == set()
    bible.build(chat(tmp_path, said, ["The Data Jam is sponsored by the city."], ["Who comes to Data Jam?"]))
    assert bible.slugs() == {"data-jam"}
    assert all(text in bible.page("data-jam") for text in said)


def test_no_page_is_made_about_a_colleague(bible, tmp_path):
    gossip = [[f"The rota says that Ada has {count} unanswered tickets."] for count in range(3, 8)]
    bible.build(chat(tmp_path, *gossip))
    assert "ada" not in bible.slugs()


def test_other_documents_add_what_is_new_but_not_pointers_examples_or_fragments(bible, tmp_path):
    payroll = """# Payroll

Parental leave is billed to code 1810.

See the parental leave page for the 3 forms.

For example, parental leave from 2 May costs $400.

This reduces parental leave by 2 weeks.
"""
    main = "# Parental leave (PL)\n\nStaff get 12 weeks.\n\n## Steps\n\nSend these:\n\n1. The form\n2. A note\n"
    bible.build(write(tmp_path / "docs", {"leave.md": main, "payroll.md": payroll}))
    page = body(bible.page("parental-leave-pl"))
    assert "Send these:\n\n1. The form\n2. A note[^1]" in page
    gathered = page.partition("## From other sources")[2]
    assert "**[Payroll](payroll.md)**: Parental leave is billed to code 1810." in gathered
    assert not re.search("3 forms|400|reduces", gathered)
    assert "## Backlinks\n\n[Payroll](payroll.md)" in page
    assert "## Related pages\n\n[Parental leave (PL)](parental-leave-pl.md)" in bible.page("payroll")


def test_a_dispute_shows_on_the_page_and_in_the_answer_until_it_is_corrected(bible, tmp_path):
    docs = write(tmp_path / "docs", {"r.md": "# Remote work\n\nThe home office budget is $600 per year."})
    bible.build(docs, chat(tmp_path, ["The home office budget is $750 per year."]))
    assert body(bible.page("remote-work")).count("**Sources disagree") == 2
    answer = bible.ask("How much is the home office budget?")["answer"]
    assert all(part in answer for part in ("$600", "$750", "disagrees"))
    bible.build(chat(tmp_path, ["The home office budget is $600 per year."]))
    assert "disagree" not in bible.page("remote-work")
    assert "per year.[^1][^2]" in bible.page("remote-work")


def test_like_sentences_of_different_policies_neither_merge_nor_dispute(bible, tmp_path):
    rule = "Requests must be approved by a manager within {} days."
    names = {"Leave": 5, "Expenses": 10, "Hardware": 5}
    bible.build(write(tmp_path / "d", {f"{name}.md": f"# {name}\n\n{rule.format(n)}" for name, n in names.items()}))
    assert all(len(page["citations"]) == 1 for page in bible.pages().values())


def test_titles_are_qualified_by_folder_and_stubs_are_aliases(bible, tmp_path):
    files = {
        "hr/records.md": "# Records\n\nKeep contracts for 7 years.",
        "it/records.md": "# Records\n\nKeep logs for 90 days.",
        "travel/README.md": "Book through the portal, as [the rules](../old.md) say.",
        "travel/tips.md": "# Tips\n\nPack light.",
        "old.md": "---\ntitle: Retention\nredirect_to: /hr/records/\n---\n",
        "2019_fire-drill.md": "---\noutdated: true\n---\nMeet in the yard.",
    }
    bible.build(write(tmp_path / "docs", files))
    assert bible.slugs() == {"records--hr", "records--it", "travel", "travel-tips", "2019-fire-drill"}
    assert "aliases:\n- Retention" in bible.page("records--hr")
    assert "[the rules](records--hr.md)" in bible.page("travel")
    assert "**Outdated.**" in bible.page("2019-fire-drill")


def test_one_title_in_two_sources_or_a_series_makes_separate_pages(bible, tmp_path):
    countries = [
        write(tmp_path / name, {"leave.md": f"# Leave\n\nStaff in {name} get leave."}) for name in ("uk", "us")
    ]
    minutes = write(tmp_path / "notes", {f"may-{day}.md": f"# Sync\n\nWe shipped {day} fixes." for day in range(1, 5)})
    bible.build(*countries, minutes)
    assert bible.slugs() == {"leave--uk", "leave--us", *(f"sync--may-{day}" for day in range(1, 5))}


def test_titles_are_ones_that_a_person_would_choose(bible, tmp_path):
    files = {
        "Copy of price list FINAL (2).txt": "A crate costs $12.",
        "scan1.md": "Staff Guide 2025\n\nBreaks last 20 minutes.",
        "yard.txt": "YARD RULES\n\nthe speed limit is 5 mph in all of the yard\nkeys live in the red box",
    }
    bible.build(write(tmp_path / "docs", files))
    assert {page["title"] for page in bible.pages().values()} == {"Price list", "Staff Guide 2025", "Yard rules"}
    assert "of the yard\n\nkeys live" in bible.page("yard-rules")


def test_small_talk_makes_no_page_however_often_it_is_said(bible, tmp_path):
    bible.build(chat(tmp_path, *[["The Zorblat mascot is asleep on the printer"]] * 5, name="random"))
    assert bible.slugs() == set()


def test_two_documents_dispute_a_specific_subject(bible, tmp_path):
    rule = "# {}\n\nMileage is paid at {} cents per mile."
    bible.build(write(tmp_path / "docs", {"a.md": rule.format("Cars", 45), "b.md": rule.format("Claims", 40)}))
    assert all("Sources disagree" in bible.page(slug) for slug in ("cars", "claims"))


def test_a_table_keeps_its_headers_and_all_its_rows(bible, tmp_path):
    rows = "".join(f"Depot {n},{n * 7}\n" for n in range(100))
    bible.build(write(tmp_path / "docs", {"depots.csv": f"Name,Vans\n{rows}"}))
    assert "| Name | Vans |\n| --- | --- |\n| Depot 0 | 0 |" in bible.page("depots")
    assert "| Depot 99 | 693[^1] |" in bible.page("depots")
    assert "Name: Depot 99; Vans: 693" in bible.found("Depot 99")


def test_narrower_facts_stand_in_a_marked_block_and_stay_out_of_git(bible, tmp_path):
    bible.build(write(tmp_path / "open", {"a.md": "# Zorblat\n\nZorblat is our billing service."}))
    bible.build(write(tmp_path / "closed", {"b.md": "# Costs\n\nZorblat costs $9,000 a month."}), readers=["ada"])
    shared, _, narrow = body(bible.pages("ada")["company/zorblat"]["markdown"]).partition("## Restricted")
    assert "$9,000" in narrow
    assert "$9,000" not in shared + str(bible.files())
    assert bible.status().teams[0].withheld == 1


def test_source_text_stays_text(bible, tmp_path):
    hostile = "Run <script>x()</script> and ![a](http://e.example/p.png) or [[Note]] with *5* `b` [^1] | {{ c }}."
    bible.build(write(tmp_path / "docs", {"<b>[odd](name).txt": f"{hostile}\n\n# 1 rule\n\n> 2 rules"}))
    for text in bible.files().values():
        html = MarkdownIt().render(text.split("---\n", 2)[-1])
        assert not re.search("<(script|img|b|em|blockquote)[ >]", html)
    (slug,) = bible.slugs()
    assert "[[Note]] with *5* `b` [^1] | {{ c }}." in MarkdownIt().render(bible.page(slug))


def test_the_repo_has_its_index_log_and_one_commit_per_change(bible, tmp_path):
    docs = write(tmp_path / "docs", {f"{name}.md": f"# {name}\n\n{name} has 2 doors." for name in ("Attic", "Barn")})
    bible.build(docs)
    files = bible.files()
    assert "- [Attic](pages/attic.md): Attic has 2 doors.\n" in files["company/index.md"]
    assert re.search(r"^## \[\d{4}-\d\d-\d\d\] ingest \| Barn$", files["company/log.md"], re.MULTILINE)
    assert "company/AGENTS.md" in files
    assert len(bible.commits()) == 1

    (docs / "Barn.md").unlink()
    bible.build(write(docs, {"Bunker.md": "# Bunker\n\nBunker has 1 hatch."}))
    files = bible.files()
    assert "[Bunker](pages/bunker.md)" in files["company/index.md"] and "Barn" not in files["company/index.md"]
    assert "retract | 1 file" in files["company/log.md"]
    assert len(bible.commits()) == 2


def test_hand_edits_are_kept_on_a_branch_and_a_lost_repo_is_written_again(bible, tmp_path):
    docs = write(tmp_path / "docs", {"a.md": "# Attic\n\nIt has 2 doors."})
    bible.build(docs)
    repo = write(
        bible.settings.wiki("company"), {"pages/attic.md": "my note", "pages/barn.md": "my page", "mine.md": "?"}
    )
    bible.build(write(docs, {"a.md": "# Attic\n\nIt has 3 doors.", "b.md": "# Barn\n\nIt has 4 doors."}))
    (branch,) = git(repo, "branch", "--list", "hand-edits/*").split()
    assert [git(repo, "show", f"{branch}:pages/{name}.md") for name in ("attic", "barn")] == ["my note", "my page"]
    assert git(repo, "status", "--porcelain") == "?? mine.md\n"
    (repo / "mine.md").unlink()

    write(repo, {"pages/attic.md": "my commit"})
    git(repo, "-c", "user.name=x", "-c", "user.email=x@example.com", "-c", "commit.gpgsign=false", "commit", "-am", "x")
    bible.build()
    (other,) = set(git(repo, "branch", "--list", "hand-edits/*").split()) - {branch}
    assert git(repo, "show", f"{other}:pages/attic.md") == "my commit" and "3 doors" in bible.page("attic")
    before = bible.files()
    repo.rename(tmp_path / "moved")
    bible.build()
    assert bible.files() == before
