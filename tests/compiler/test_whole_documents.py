"""A document's page holds all of it, as it stands."""

import random
import re

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from compiler.chunk import document_parts
from compiler.render import inline_text
from schema.documents import Block, Emphasis, Formatting, Hyperlink
from tests.fakes.slack.chats import body, chat
from tests.support import reviewer
from tests.support.installation import write

MARKDOWN = MarkdownIt("commonmark").enable("table")
GUIDE = """Welcome! We hope that you like it here. It is quiet. People are kind.

- [Desks](#desks--chairs)
- [The key](#key)

## Desks & chairs

Desks are **free**, *mostly*, and `desk_id` names one.\\
Chairs cost $5 or $6.

1. Pick one:
   - oak
   - steel

   Both are heavy.
2. Run this:

   ```
   order --desk
   ```
3. Wait.
   > It takes a week.

> Mind the stairs.
>
> - They are steep.

### Prices

| Kind | Price |
| --- | --- |
| [Oak](https://shop.example/oak) | 300 |

## Doors {#key}

*Thanks for [reading](https://shop.example/), all.*
"""


def html(markdown):
    return re.sub(r"\s+|</?p>", "", MARKDOWN.render(markdown))


def test_a_page_reads_as_its_source_with_one_citation(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {"office.md": f"# Office\n\n{GUIDE}"}))
    text = body(bible.page("office")).partition("undated\n\n")[2]
    assert re.findall(r"\[\^\d+\]", text) == ["[^1]"]
    wanted = GUIDE.replace("#key)", "#doors)").replace(" {#key}", "")
    assert html(re.sub(r'\[\^1\]|<a id="[\w-]+"></a>', "", text)) == html(wanted)
    assert '## Doors<a id="key"></a>' in text and '## Desks & chairs<a id="desks-and-chairs"></a>' in text

    screen = BeautifulSoup(bible.browser("eve").get("/wiki/company/office").text, "lxml")
    links = [link["href"] for link in screen.select('.prose a[href^="#"]')]
    assert [screen.find(id=link[1:]).get_text() for link in links] == ["Desks & chairs", "Doors"]
    assert screen.select(".prose blockquote") and not screen.select(".prose .notice")


def test_links_between_sources_lead_to_their_pages(bible, tmp_path):
    forms = ["../hr/pay.md#rates", "../hr/pay", "/hr/pay/#rates", "hr/pay/", "/site/hr/pay/", "/wages/", "/old/pay/"]
    links = "\n".join(f"- [Form {n}]({form})" for n, form in enumerate([*forms, "rules/", "/nowhere/"]))
    files = {
        "tools/chat.md": f"# Chat\n\n{links}",
        "tools/chat/rules.md": "# Chat etiquette\n\nBe kind.",
        "hr/pay.md": "---\npermalink: /wages/\n---\n# Pay\n\n## Rates\n\nPay is monthly.",
    }
    bible.build(write(tmp_path / "site", files))
    page = bible.page("chat")
    targets = ["pay.md#rates", "pay.md", "pay.md#rates", *["pay.md"] * 4, "chat-etiquette.md"]
    assert re.findall(r"- \[Form \d\]\((.*?)\)", page) == targets and "- Form 8" in page
    assert 'href="/wiki/company/pay#s-rates"' in bible.browser("eve").get("/wiki/company/chat").text
    bible.build(write(tmp_path / "site", {"nowhere.md": "# Found\n\nIt is here."}))
    assert "[Form 8](found.md)" in bible.page("chat")


def test_what_the_wiki_adds_comes_first_and_a_passing_mention_is_left_out(bible, tmp_path):
    docs = {"kiln.md": "# Zorblat\n\nZorblat fires clay. The Zorblat booking fee is $20 per hour."}
    said = ["The Zorblat booking fee is $25 per hour.", "Zorblat has 2 shelves."]
    docs["drill.md"] = "# Safety\n\nThe fire drill on 3 May starts in the yard behind the shed with Zorblat."
    threads = [(f"2026-01-0{day}", f"ada: {text}") for day, text in enumerate(said, 1)]
    bible.build(write(tmp_path / "docs", docs), chat(tmp_path / "chat", *threads))
    page = body(bible.page("zorblat"))
    assert re.search(r"(?s)Sources disagree.*\$25.*Zorblat fires clay.*## From chat.*2 shelves", page)
    assert "fire drill" not in page


def test_rejected_text_is_cut_and_an_approved_claim_has_its_own_mark(bible, tmp_path):
    text = "# Fees\n\nEntry costs 5 euros. Parking costs 9 euros. Maps of the park are free."
    text += "\n\n## Boats\n\nA boat costs $40."
    bible.build(write(tmp_path / "docs", {"fees.md": text}))
    claims = bible.get("/v1/compliance/claims/company/fees", "root").json()["claims"]
    assert {claim["evidence"][0]["n"] for claim in claims} == {1}
    screen = bible.browser("root").get("/compliance/review/company/fees").text
    assert all(f'class="cite " href="#claim-{claim["id"]}"' in screen for claim in claims)
    reviewer.decide(bible, "reject", "Parking", "boat")
    reviewer.decide(bible, "approve", "Entry")
    page = bible.pages()["company/fees"]
    assert body(page["markdown"]).strip().endswith("Entry costs 5 euros.[^1] Maps of the park are free.[^2]")
    assert [bool(citation["approval"]) for citation in page["citations"]] == [True, False]
    assert not re.search("Parking|Boats", str(page))


def test_a_long_document_is_paged_and_never_cut(bible, tmp_path, monkeypatch):
    monkeypatch.setattr(document_parts, "PART_SIZE", 2000)
    monkeypatch.setattr(document_parts, "MAX_PART_SIZE", 3000)
    rows = "".join(f"| Depot {n} | {n * 7} |\n" for n in range(150))
    story = " ".join(f"word{n}" for n in range(900))
    text = f"# Depots\n\nSee [the end](#the-end).\n\n| Name | Vans |\n|-|-|\n{rows}\n{story}\n\n## The end\n\nBye."
    docs = write(tmp_path / "docs", {"depots.md": text})
    bible.build(docs)
    slug, parts = "depots", []
    while slug:
        page = bible.get(f"/v1/teams/company/pages/{slug}").raise_for_status().json()
        assert body(page["markdown"]) == body(bible.page(slug))
        parts.append(body(page["markdown"]))
        slug = next(iter(re.findall(r"\[Next\]\((.*?)\.md\)", page["markdown"])), None)
    assert len(parts) > 4 and all("| Name | Vans |" in part for part in parts if "| Depot " in part)
    assert re.findall(r"\| Depot (\d+)", "".join(parts)) == [*map(str, range(150))]
    assert re.findall(r"word\d+", "".join(parts)) == story.split()
    last = f"depots--part--{len(parts)}"
    assert f"[the end]({last}.md#the-end)" in parts[0]
    assert "Bye." in bible.browser("eve").get(f"/wiki/company/{last}").text
    assert bible.get(f"/v1/teams/company/pages/depots--part--{len(parts) + 1}").status_code == 404
    assert not any("--part--" in page for page in bible.pages())

    bible.build(write(docs, {"depots.md": "# Depots\n\nAll are shut."}))
    assert not any("--part--" in name for name in bible.files())


@pytest.mark.parametrize("seed", range(5))
def test_no_formatting_changes_the_words_or_makes_markup_of_them(seed):
    rng, pieces = random.Random(seed), [*"ab1 *_`[]()!$<>|:\\.&#~é“", " ", "word", "http://e.example/x"]
    for _ in range(300):
        text = " ".join("".join(rng.choices(pieces, k=14)).split()) or "a"

        def place(text=text):
            start = rng.randrange(len(text))
            return {"start": start, "end": rng.randint(start + 1, len(text))}

        emphasis = tuple(Emphasis(**place(), style=rng.choice(["strong", "italic", "code"])) for _ in range(3))
        links = (Hyperlink(**place(), url="https://e.example/"),)
        block = Block(kind="paragraph", text=text, links=links, formatting=Formatting(emphasis=emphasis))
        written = inline_text.write(block, 0, len(text), lambda url: url, {})
        shown = BeautifulSoup(MARKDOWN.renderInline(written), "html.parser")
        assert shown.get_text() == text, written
        assert {tag.name for tag in shown.find_all()} <= {"a", "strong", "em", "code"}
