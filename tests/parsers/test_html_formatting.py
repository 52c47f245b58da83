import pytest

from parsers import formats, media_types

NESTED = "ol{counter-reset:n} li{counter-increment:n} li::before{content:counters(n,'.') ' '}"
GOOGLE = (
    'ol.a.start{counter-reset:a 1} .a>li{counter-increment:a} .a>li:before{content:"" counter(a,decimal) ". "}'
    'ol.b{counter-reset:b 0} .b>li{counter-increment:b} .b>li:before{content:"(" counter(b,lower-latin) ")\\0000a0"}'
)


def read(source, kind=media_types.HTML):
    return formats.parse(kind, source.encode())


def shown(document):
    return [block.text if block.number is None else f"{block.number}) {block.text}" for block in document.blocks]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<ol start=4><li>a<li value=9>b<li hidden>c<li><s>d</s><li>e</ol>", ["4) a", "9) b", "11) e"]),
        ("<ol reversed><li>a<li>b</ol>", ["2) a", "1) b"]),
        ("<ol type=I start=4><li><p>a<ol type=a start=27><li>b</ol></ol>", ["IV. a", "aa. b"]),
        ("<style>ol ol{list-style:lower-roman}</style><ol><li>a<ol><li>b</ol></ol>", ["1) a", "i. b"]),
        (
            f"<style>{NESTED}</style><ol><li>a<ol><li>b<li>c</ol><li>d<ol><li>e",
            ["1 a", "1.1 b", "1.2 c", "2 d", "2.1 e"],
        ),
        (
            f"<style>{GOOGLE}</style><ol class='a start'><li>a</ol><ol class=b><li>b</ol><ol class=a><li>c",
            ["2) a", "(a) b", "3) c"],
        ),
        ("<table><tr><th>For<th>Do<tr><td>x<td><ol><li>a<li>b</ol></table>", ["For: x; Do: 1. a, 2. b"]),
        ("<ul class=inline-task-list><li class=checked>a<li>b</ul>", ["☑ a", "☐ b"]),
        ("<p><input type=checkbox checked>a <label><input type=radio>b</label>", ["☑ a ☐ b"]),
        ("<ul><li data-checked=true><p style='text-decoration:line-through'>a</ul>", ["☑ a"]),
        ("<ul><li><input type=checkbox checked><p>a</ul>", ["☑ a"]),
        ("<p><img alt='(tick)'> <img src=i/error.svg> <img alt='(blue star)' data-emoji-fallback=❌>", ["✓ ✗ ❌"]),
        ("<p>a<i class='fa fa-check' aria-hidden=true></i><span class=material-icons>close</span>", ["a ✓ ✗"]),
        ("<p>a<svg aria-label=check></svg><button><i class=fa-times></i></button>", ["a ✓"]),
        ("<p><img alt='Our logo in blue and green'><p>Press <img alt=Save> now<img alt=a.png>", ["Press Save now"]),
        ("<p>a<p><img alt='The exit is behind the kitchen'><p><img alt=Plan>", ["a", "The exit is behind the kitchen"]),
        ("<p><span class=status-macro>LATE</span><span class=status-macro>OPEN</span>", ["LATE OPEN"]),
        ("<p><font face=Wingdings>ü</font> 5<span style='font-family:Symbol'>m</span>m", ["✓ 5μm"]),
        (
            "<style>.c1{text-decoration:line-through}"
            "@media print{p{text-decoration:line-through}}</style><p>$<b class=c1>25</b>40",
            ["$40"],
        ),
        (
            "<p>$40.<sup><a href=#n>1</a></sup> 10<span style='vertical-align:super'>-3</span> 1<sup>st</sup>",
            ["$40.¹ 10⁻³ 1st"],
        ),
    ],
)
def test_formatting_keeps_its_meaning(markup, expected):
    assert shown(read(markup)) == expected


def test_a_label_is_no_part_of_a_link():
    [block] = read("<ol type=a><li><a href=/x>Form</a></ol>").blocks
    assert [block.text[link.start : link.end] for link in block.links] == ["Form"]


def test_markdown_tasks_and_emoji():
    source = "- [x] Pay\n- [ ] Sign ~~today~~\n- `[x]` :white_check_mark: :x: arn:x:s3"
    assert shown(read(source, media_types.MARKDOWN)) == ["☑ Pay", "☐ Sign", "[x] ✓ ✗ arn:x:s3"]


def test_markdown_and_mail_report_what_they_leave_out():
    document = read("Fee <!-- too low -->\n\n{% include terms.md %}", media_types.MARKDOWN)
    assert document.omissions == ("comments left out: 1", "included files left out: 1")
    document = read("Subject: Fee\nFrom: a@example.com\nContent-Type: text/html\n\n$<s>25</s>40", media_types.MAIL)
    assert (shown(document)[-1], document.omissions) == ("$40", ("pieces of struck-out text left out: 1",))


def test_what_is_left_out_is_counted_by_its_cause():
    document = read(
        "<p>Fee <del>old</del><a id=cmnt_ref1>[a]</a><img src=a.png><img src=b.gif width=1>"
        "<iframe></iframe><video></video>"
        "<p hidden>draft<div><p><a id=cmnt1>[a]</a>Too low</div><div style='mso-element:comment'>Too high</div>"
        "<div class=pageSection><h2 id=comments class=pageSectionTitle>Comments:</h2><a id=comment-7></a>Fine</div>"
    )
    assert shown(document) == ["Fee"]
    assert document.omissions == (
        "comments left out: 3",
        "pieces of struck-out text left out: 1",
        "hidden pieces of text left out: 1",
        "pictures left out: 1",
        "embedded files or objects left out: 1",
        "sound or video clips left out: 1",
    )
