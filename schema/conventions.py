"""The wiki's schema: AGENTS.md and the page templates, as an admin edits them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files

import yaml
from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from schema.derived import Provenance
from schema.errors import UsageError

AGENTS = "AGENTS.md"
# Headings with a meaning of their own in a template.
SUMMARY, TIMELINE, SOURCE_HEADINGS = "Summary", "Timeline", "(source headings)"
# They go into every prompt, which must fit a small model's context.
MAX_CHARACTERS = 12_000


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid")
    ranks: list[str] = []
    lower_ranks_may_replace: bool = False
    old_after_days: PositiveInt = 365


@dataclass(frozen=True, kw_only=True)
class Template:
    plural: str
    purpose: str
    sections: Mapping[str, str]  # heading and guidance, in the page's order

    @property
    def own_sections(self) -> dict[str, str]:
        return {heading: advice for heading, advice in self.sections.items() if heading != SOURCE_HEADINGS}

    @property
    def opens_with_document(self) -> bool:
        """Whether a page's main document stands before its sections."""
        return next(iter(self.sections), SOURCE_HEADINGS) == SOURCE_HEADINGS


@dataclass(frozen=True, kw_only=True)
class Conventions:
    files: Mapping[str, str]
    guidance: str  # the part of AGENTS.md that is addressed to the model
    templates: Mapping[str, Template]
    ranks: tuple[str, ...]
    lower_ranks_may_replace: bool
    old_after_days: int

    def template(self, page_type: str) -> Template:
        """Falls back to an empty template, because a page may outlive its template until it is compiled again."""
        return self.templates.get(page_type) or Template(plural=page_type.capitalize(), purpose="", sections={})

    def rank(self, source: Provenance) -> int:
        """The source's position in `ranks`. Lower is more authoritative."""
        chat = source.kind == "message"
        names = [source.title] if chat else [source.path, source.title]
        for position, pattern in enumerate(self.ranks):
            if pattern.startswith("#") == chat and any(fnmatchcase(name.lower(), pattern.lower()) for name in names):
                return position
        return len(self.ranks)


@cache
def default_files() -> Mapping[str, str]:
    folder = files("schema") / "defaults"
    templates = {f"templates/{template.name}": template for template in (folder / "templates").iterdir()}
    return {name: file.read_text(encoding="utf-8") for name, file in {AGENTS: folder / AGENTS, **templates}.items()}


def parse(texts: Mapping[str, str], addition: str = "") -> Conventions:
    """Validates and parses the schema's files. `addition` holds a team's own conventions."""
    for needed in (AGENTS, "templates/topic.md"):
        if not texts.get(needed, "").strip():
            raise UsageError(f"The schema's {needed} is missing or empty. Start from `bible schema export FOLDER`.")
    options, body = _front_matter(texts[AGENTS])
    guidance = re.split(r"(?im)^## Conventions[ \t]*$", body, maxsplit=1)[-1].strip()
    templates = {name: text for name, text in sorted(texts.items()) if name != AGENTS}
    if (size := sum(map(len, [guidance, addition, *templates.values()]))) > MAX_CHARACTERS:
        raise UsageError(f"The conventions and templates have {size:,} characters; prompts hold {MAX_CHARACTERS:,}.")
    added = f"\n## This team's conventions\n\n{addition.strip()}\n" if addition.strip() else ""
    return Conventions(
        files={AGENTS: texts[AGENTS] + added, **templates},
        guidance=guidance + added,
        templates={_type(name): _template(name, text) for name, text in templates.items()},
        ranks=tuple(options.ranks),
        lower_ranks_may_replace=options.lower_ranks_may_replace,
        old_after_days=options.old_after_days,
    )


def _front_matter(text: str) -> tuple[_Options, str]:
    match = re.match(r"(?s)---[ \t]*\n(.*?)^---[ \t]*$", text, re.MULTILINE)
    try:
        options = _Options.model_validate((match and yaml.safe_load(match[1])) or {})
    except yaml.YAMLError as error:
        raise UsageError(f"The front matter of {AGENTS} is not YAML: {error}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"In {AGENTS}, {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
    return options, text[match.end() :] if match else text


def _type(name: str) -> str:
    if not (match := re.fullmatch(r"templates/(?!answer\.|redirect\.)([a-z]{1,30}(?:-[a-z]{1,30})?)\.md", name)):
        raise UsageError(f"{name} cannot name a page type. Use a word or two in lower case, as in templates/vendor.md.")
    return match[1]


def _template(name: str, text: str) -> Template:
    top, *parts = re.split(r"(?m)^## +(.*\S)[ \t]*$", text)
    match = re.fullmatch(r"(?s)\s*# +([^\n]+)\n\s*(\S.*)", top)
    if not match:
        raise UsageError(f"{name} must open with a heading such as `# Vendors`, and then say what the type is for.")
    sections = {heading: " ".join(advice.split()) for heading, advice in zip(parts[::2], parts[1::2], strict=True)}
    return Template(plural=match[1].strip(), purpose=" ".join(match[2].split()), sections=sections)
