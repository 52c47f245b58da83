"""Writes wiki pages as Obsidian notes that link to each other."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import PageMeta, part_slug
from compiler.pages.summary import one_line
from compiler.render import area_markdown
from compiler.render.page_markdown import render
from schema.api.exports import ExportedPage
from schema.api.navigation import Area
from schema.derived import Evidence
from schema.progress import Stream
from services.exports import filenames, obsidian
from services.exports.audit_entries import ExportAudit
from services.exports.destinations import Write
from text.markup import escape

INDEX = "index.md"
# Makes Obsidian write new links in the same style as ours.
_SETTINGS = '{"useMarkdownLinks": true, "newLinkFormat": "relative"}\n'


@dataclass(frozen=True, kw_only=True)
class Note:
    page: ExportedPage
    summary: str


@dataclass(frozen=True, kw_only=True)
class VaultWriter:
    write: Write
    audit: ExportAudit

    def add(self, team: str, catalog: Catalog, metas: Sequence[PageMeta]) -> Iterator[Note]:
        names = filenames.of_pages(metas)
        files = {f"{slug}.md": name for slug, name in names.items()}
        for meta in self.audit.service.progress.track(
            Stream(catalog.prefetching(metas), len(metas)), f"Exporting {team}"
        ):
            page = assemble_page.page(catalog, meta)
            page = replace(
                page,
                related=[other for other in page.related if other.slug in names],
                backlinks=[other for other in page.backlinks if other.slug in names],
            )
            # No other file's name has a tilde.
            stem = names[meta.slug].removesuffix(".md")
            files |= {f"{part_slug(meta.slug, n)}.md": f"{stem} ~ part {n}.md" for n in range(2, page.part_count + 1)}
            # Obsidian finds a note by its file's name and its aliases alone.
            aliases = [name for name in (meta.title, *meta.aliases) if f"{name}.md" != names[meta.slug]]
            folder = f"{filenames.safe(team)}/pages"
            for part in assemble_page.with_parts(catalog, page):
                rendered = render(catalog, part, self._url)
                own = {"aliases": list(dict.fromkeys(aliases)) if part is page else [], "team": team}
                note = obsidian.note(rendered.properties | own, rendered.body, files)
                self.write(f"{folder}/{files[f'{part.slug}.md']}", [note])
                self.audit.note(rendered.citations)
            self.audit.note_title(meta)
            exported = ExportedPage(team=team, slug=meta.slug, title=meta.title, file=f"{folder}/{names[meta.slug]}")
            yield Note(page=exported, summary=one_line(page))

    def index(self, title: str, lead: str, sections: Sequence[tuple[str, Sequence[Note]]]) -> None:
        """Writes the vault's own index note."""
        blocks, files = [f"# {escape(title)}", escape(lead)], dict[str, str]()
        for heading, notes in (section for section in sections if section[1]):
            lines = []
            for note in notes:
                target = str(len(files))
                files[target] = note.page.file
                lines.append(f"- [{escape(note.page.title)}]({target}): {escape(note.summary)}".removesuffix(": "))
            blocks += [f"## {escape(heading)}", "\n".join(lines)]
        properties = {"title": title, "type": "index", "aliases": [title]}
        self.write(INDEX, [obsidian.note(properties, "\n\n".join(blocks) + "\n", files)])

    def area(self, team: str, area: Area, notes: Mapping[str, Note]) -> None:
        """Writes a team's front page or one of its areas. `notes` are the team's, by slug."""
        folder, files = filenames.safe(team), dict[str, str]()
        here = posixpath.dirname(own := f"{folder}/{_area_file(area_markdown.file_of(area.id))}")

        def target(file: str) -> str:
            slug = file.removeprefix("pages/").removesuffix(".md") if file.startswith("pages/") else None
            name = str(len(files))
            files[name] = posixpath.relpath(notes[slug].page.file if slug else f"{folder}/{_area_file(file)}", here)
            return name

        title = area.title if area.id else f"{team} wiki"
        text = area_markdown.render(area, target=target)
        self.write(own, [obsidian.note({"title": title, "type": "index", "aliases": [title]}, text, files)])

    def configure(self) -> None:
        self.write(".obsidian/app.json", [_SETTINGS])

    def _url(self, evidence: Evidence) -> str:
        """Links a local file to the web app, since a server path is useless elsewhere and the API needs a token."""
        source, base = evidence.source, self.audit.service.store.settings.public_url
        if not source.url.startswith(("file:", "/")) and not (evidence.picture and base):
            return source.url
        place = {"revision": source.revision, "start": evidence.start, "end": evidence.start + len(evidence.quote)}
        return f"{base.rstrip('/')}/source/{source.item}?{urlencode(place)}#quote" if base else ""


def _area_file(file: str) -> str:
    *folders, name = file.removesuffix(".md").split("/")
    return "/".join([*map(filenames.without_device, folders), f"{filenames.without_device(name)}.md"])
