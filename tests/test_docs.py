import re
from pathlib import Path

from docs.generate_reference import pages as reference_pages
from schema.settings import Settings, variable

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]


def test_the_reference_is_current():
    for file, content in reference_pages().items():
        assert file.read_text("utf-8") == content, "Run `make docs`."


def test_every_command_setting_and_route_has_a_description():
    for file, content in reference_pages().items():
        rows = [line.split(" | ") for line in content.splitlines() if line.startswith("| `")]
        assert len(rows) > 50
        assert [row[0] for row in rows if len(row[2 if file.stem == "settings" else 1]) < 10] == []


def test_the_manual_names_only_real_commands_options_and_settings():
    reference = (ROOT / "docs" / "reference" / "commands.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| `(bible(?: [a-z]+)+)[^|]*\|[^|]*\|(.*)", reference)
    options = {command: set(re.findall(r"--[\w-]+", flags)) for command, flags in rows}
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    for line in re.findall(r"(?m)(?:^|[` ])(bible [a-z][^`#&>\n]*)", manual):
        command = max((name for name in options if f"{line} ".startswith(f"{name} ")), key=len, default=None)
        assert command or any(name.startswith(f"{line.strip()} ") for name in options), line
        assert set(re.findall(r"--[\w-]+", line)) <= options.get(command, set()), line
    settings = {variable(name) for name in Settings.model_fields}
    assert set(re.findall(r"\b(?:BIBLE|OPENAI)_\w+", manual)) == settings | {"BIBLE_TOKEN"}


def test_the_paths_that_the_architecture_page_names_exist():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`([a-z]+/[\w/.]*)`", page)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def anchors(page):
    """As GitHub makes them from headings."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", prose)}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_between_the_docs_lead_to_a_page_and_a_heading():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):]+)\)", page.read_text("utf-8"))]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not leads_somewhere(page, link)] == []
