from datetime import date

import pytest

from parsers.text import markdown
from schema.documents import Document


def parse(source: str) -> Document:
    return markdown.parse(source.encode())


def texts(source: str) -> list[str]:
    return [block.text for block in parse(source).blocks]


def links(source: str) -> list[tuple[str, str]]:
    blocks = parse(source).blocks
    return [(block.text[link.start : link.end], link.url) for block in blocks for link in block.links]


def test_front_matter() -> None:
    document = parse(
        "---\ntitle: Q&amp;A <em>time</em>\nkeywords: leave, pto\ntags: [pto, hr]\npermalink: /qa/\n"
        "redirect_from:\n  - /old/\nredirect_to: /new/\noutdated: true\n"
        "date: 2020-01-01\neffective: March 3rd, 2024\n---\n"
    )
    assert document == Document(
        blocks=(),
        title="Q&A time",
        keywords=("leave", "pto", "hr"),
        addresses=("/qa/", "/old/"),
        redirect="/new/",
        effective=date(2024, 3, 3),
        outdated=True,
    )


@pytest.mark.parametrize("stated", ["01/02/2024", "2024-13-45", "soon"])
def test_an_unclear_date_is_no_date(stated: str) -> None:
    assert parse(f"---\ndate: {stated}\n---\nBody").effective is None


@pytest.mark.parametrize("front", ["---\ntitle: Leave: a guide\ntags: [a\n---", '+++\ntitle = "Leave: a guide"\n+++'])
def test_broken_and_toml_front_matter(front: str) -> None:
    document = parse(f"{front}\nBody")
    assert (document.title, [block.text for block in document.blocks]) == ("Leave: a guide", ["Body"])


@pytest.mark.parametrize("front", ["---\ntitle: No\n...", "\n--- \ntitle: No\n---\t"])
def test_front_matter_may_end_with_dots_or_have_stray_spaces(front: str) -> None:
    document = parse(f"{front}\nBody\n\n---\n\nMore")
    assert (document.title, [block.text for block in document.blocks]) == ("No", ["Body", "More"])


@pytest.mark.parametrize("source", ["---\nKept.\n\n---\nMore", "---\ntitle: x\n\nKept.", "<!-- open\n\nKept."])
def test_what_only_looks_like_markup_loses_no_text(source: str) -> None:
    assert "Kept." in texts(source)


def test_a_leading_top_heading_is_the_title() -> None:
    document = parse("# Leave\n\n## Rules\n\nText")
    assert (document.title, document.blocks[0].text) == ("Leave", "Rules")
    assert parse("## One\n\nText\n\n## Two\n\nText").title is None


def test_lists_keep_depth_and_numbers() -> None:
    blocks = parse("3. One\n   - Inner\n\n   More\n1. Two").blocks
    assert [(block.kind, block.level, block.number, block.text) for block in blocks] == [
        ("item", 1, 3, "One"),
        ("item", 2, None, "Inner"),
        ("paragraph", 1, None, "More"),
        ("item", 1, 4, "Two"),
    ]


def test_only_a_bold_label_is_a_heading() -> None:
    blocks = parse("Intro\n\n**Travel**\n\n**Never share it.**\n\n**Cap: 240 hours**\n\n**A** b").blocks
    assert [block.text for block in blocks if block.kind == "heading"] == ["Travel"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("A *hard*\nwrap ![alt](x.png) &amp; `code`", ["A hard wrap alt & code"]),
        ("**Note: **read\n\n2**3", ["Note: read", "2**3"]),
        ("It is ~~10~~ 12 days", ["It is 12 days"]),
        ("Write to <your manager> today", ["Write to <your manager> today"]),
        ("> [!NOTE]\n> Ask first.", ["Note: Ask first."]),
        ("| A | B |\n|-|-|\n| 1 | x<br>y |\n<!-- c -->\n| 2 | |", ["A: 1; B: x y", "A: 2"]),
        ("Hi\n\n<details><summary>Why</summary>\n\nSo\n\n</details><script>x</script>", ["Hi", "Why", "So"]),
        ("<div>\n\n    <p>Nested</p>\n\n</div>", ["Nested"]),
        ("A {% comment %}x\n\n```\ny\n```\n{% endcomment %}b <!-- c\n\nd --> {# e #}f", ["A b f"]),
        (
            'Ask {% slack_channel "#it-help" %} or {% channel "hr" "People" %}.',
            ["Ask #it-help or People (#hr)."],
        ),
        ('{% alert "Heads up" "warning" %}\n    Be *kind*.\n{% endalert %}', ["Heads up", "Be kind."]),
        ('{% include note.html type="info" content="Ask **first**." %}', ["Ask first."]),
        ('{% image "a.png" "A cat" %}\n{% include "nav.html"\nsteps: a.b %}\nText\n{: .lead}', ["Text"]),
        ("{% if a %}Yes{% endif %} {{ site.name }} {{ name }}", ["Yes [name]"]),
        ("{{< note >}}Careful{{< /note >}}", ["Careful"]),
        ("{% raw %}{{ kept }}{% endraw %} `{% kept %}`", ["{{ kept }} {% kept %}"]),
        ("```\n{% raw %}{{ a }}{% endraw %}\n  <!-- b -->\n```", ["{{ a }}\n  <!-- b -->"]),
        ("{% highlight sh %}\n# a\n{% endhighlight %}", ["# a"]),
    ],
)
def test_visible_text(source: str, expected: list[str]) -> None:
    assert texts(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        "See [the *form*](/a/#b).",
        'See [the form]({% page\n"/a/" %}#b).',
        "See [the form]({% link /a/ %}#b).",
        "See [the form]({{ site.baseurl }}/a/#b).",
        "See [the form]({{ '/a/#b' | relative_url }}).",
        'See <a href="{% page "/a/#b" %}">the form</a>.',
        'See [the form][1].\n\n[1]: {% page "/a/#b" %}',
        "| A | B |\n|-|-|\n| x | [the form](/a/#b) |",
    ],
)
def test_links(source: str) -> None:
    assert links(source) == [("the form", "/a/#b")]


def test_front_matter_for_readers_closes_the_text_and_a_sites_settings_stay_out():
    front = "layout: post\nowner: Bo Lind\nquestions:\n  - it@example.com\n  - text: Office hours\n    url: /hours/\n"
    *_, heading, owner, questions = parse(f"---\n{front}---\nUse Zoom.").blocks
    assert (heading.text, owner.text) == ("About this document", "Owner: Bo Lind")
    assert (questions.text, questions.links[0].url) == ("Questions: it@example.com, Office hours", "/hours/")


def test_a_template_tag_for_a_picture_keeps_its_place_and_description():
    text = 'Open it.\n\n{% image "img/bar.png" "border" "The top bar with the search box" %}\n\nThen search.'
    _, described, _ = parse(text).blocks
    assert (described.text, described.pictures[0].name) == ("The top bar with the search box", "img/bar.png")


def test_a_bullet_that_opens_with_a_number_stays_at_its_level():
    blocks = parse("- Basics\n- 1. First trip\n  - Get a card\n").blocks
    assert [(block.level, block.number) for block in blocks] == [(1, None), (1, 1), (2, None)]


def test_a_table_whose_rows_all_open_with_a_header_cell_has_no_header_row():
    rows = (f"<tr><th>{name}</th><td>{lead}</td><td>Slack</td></tr>" for name, lead in [("Data", "Ada"), ("Web", "Bo")])
    assert texts(f"<table>{''.join(rows)}</table>") == ["Data; Ada; Slack", "Web; Bo; Slack"]
