import pytest

from parsers.html import html_file


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<nav>a</nav><p hidden>b</p><p style='display: none'>c</p><style>d</style><!-- e -->f", ["f"]),
        ("<div>Menu</div><main>Body</main>", ["Body"]),
        ("<p>un<b>split</b><p>one<br>two<br><br>three", ["unsplit", "one two", "three"]),
        ("<dl><dt>PTO<dd><p>Time off</p><dt>HR<dd>People</dl>", ["PTO: Time off", "HR: People"]),
        ("<pre>a\n  b</pre>", ["a\n  b"]),
        ("<p>40<sup>1</sup> hours", ["40¹ hours"]),
        ("<body>a</body></html><p>b", ["a", "b"]),
        pytest.param("<font>" * 3000 + "deep", ["deep"], id="unclosed tags"),
        ("<table><tr><td><p>a</p><h2>b</h2><td>c</table>", ["a", "b", "c"]),
        ("<table><tr><th>Owner<td>Ann<tr><th>Due<td>May</table>", ["Owner: Ann", "Due: May"]),
        (
            "<table><caption>Rates</caption><tr><th rowspan=2>City<th colspan=2>2025<tr><th>Q1<th>Q2"
            "<tr><td rowspan=2>Oslo<td>1<td>2<tr><td colspan=2>3</table>",
            ["Rates", "City: Oslo; 2025 Q1: 1; 2025 Q2: 2", "City: Oslo; 2025 Q1: 3; 2025 Q2: 3"],
        ),
    ],
)
def test_visible_text(markup: str, expected: list[str]) -> None:
    assert [block.text for block in html_file.parse(markup.encode()).blocks] == expected


def test_the_heading_is_preferred_to_the_window_title() -> None:
    assert html_file.parse(b"<title>Leave | Acme</title><h1>Leave</h1><p>x").title == "Leave"
    assert html_file.parse(b"<title>Leave</title><h2>Rules</h2><p>x").title == "Leave"


def test_links_that_run_code_are_only_text() -> None:
    [block] = html_file.parse(b"<a href='javascript:x()'>a</a> <a href='/b'> b <i>c</i> </a>").blocks
    assert [(block.text[link.start : link.end], link.url) for link in block.links] == [("b c", "/b")]


def test_an_immediate_refresh_is_a_redirect() -> None:
    assert html_file.parse(b'<meta http-equiv="Refresh" content="0; url=/new/">').redirect == "/new/"


@pytest.mark.parametrize(
    ("declared", "saved_as", "text"),
    [
        ("iso-8859-2", "iso-8859-2", "Łódź"),
        ("ISO-8859-9", "cp1254", "Iğdır’a"),
        ("iso-8859-1", "cp1252", "Søren’s €5"),
        ("shift_jis", "cp932", "手順①"),
        ("iso-8859-1", "utf-8", "Søren’s €5"),
        ("utf-8", "cp1252", "Zoë’s café costs €5"),
        ("utf-8", "utf-16", "Łódź"),
        ("no-such-encoding", "utf-8", "Łódź"),
    ],
)
def test_a_declared_encoding_is_used_unless_the_page_was_saved_in_another(
    declared: str, saved_as: str, text: str
) -> None:
    assert html_file.parse(f"<meta charset={declared}><p>{text}".encode(saved_as)).blocks[0].text == text
