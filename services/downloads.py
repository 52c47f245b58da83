"""Makes the first run's downloads ahead of time, for this machine or for one without a network."""

import hashlib
import platform
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from inference.local.inventory import LocalModel, named, needed
from schema.errors import BibleError, UsageError
from schema.progress import Progress
from schema.settings import Settings
from store.db.binaries import Program

CONTENTS = "contents.json"


class Contents(BaseModel):
    """The manifest of a bundle, which is the folder that carries the downloads to another machine."""

    machine: str
    files: dict[str, str]  # SHA-256 by path


def fetch(settings: Settings, programs: Sequence[Program], progress: Progress) -> None:
    """Downloads the local models and these programs into the cache."""
    for model in needed(settings):
        model.provide(settings.cache, progress)
    for own in named(settings):
        own.provide(progress)
    for program in programs:
        program.provide(settings.cache, progress)


def pack(settings: Settings, programs: Sequence[Program], bundle: Path, progress: Progress) -> None:
    """Downloads the local models and these programs into a new bundle."""
    if bundle.exists():
        raise UsageError(f"{bundle} exists already. Name a new folder.")
    bundle.parent.mkdir(parents=True, exist_ok=True)
    # Made under another name and then renamed, so that a failed download leaves no partial bundle.
    with tempfile.TemporaryDirectory(prefix=f".{bundle.name}-", dir=bundle.parent) as aside:
        draft = Path(aside) / "bundle"
        for model in needed(settings):
            graph, tokenizer = model.provide(settings.cache, progress)
            _copy(graph, draft / graph.name)
            _copy(tokenizer, _tokenizer_in(draft, model))
        for own in named(settings):
            if own.is_on_hub:
                replace(own, cache=draft).provide(progress)
        for program in programs:
            program.save(draft / program.folder, progress)
        files = {str(path.relative_to(draft)): _digest(path) for path in sorted(draft.rglob("*")) if path.is_file()}
        (draft / CONTENTS).write_text(Contents(machine=_machine(), files=files).model_dump_json(indent=2))
        draft.rename(bundle)


def unpack(settings: Settings, programs: Sequence[Program], bundle: Path, progress: Progress) -> None:
    """Installs from a bundle, without a network. It installs nothing unless the bundle is intact and complete."""
    contents = _checked(bundle)
    copies: dict[Path, Path] = {}
    for model in needed(settings):
        if not (graph := model.graph(bundle)):
            raise UsageError(
                f"{bundle} lacks {model.release.repository}. Make it with this version of Company Bible, "
                "and with the same BIBLE_MULTILINGUAL and BIBLE_QA_MODEL as here."
            )
        copies |= {graph: settings.cache / graph.name, _tokenizer_in(bundle, model): model.tokenizer}
    for own in named(settings):
        if own.is_on_hub:
            packed = replace(own, cache=bundle)
            if not packed.graph:
                raise UsageError(f"{bundle} lacks {own.name}. Make it with the same BIBLE_ONNX_ settings as here.")
            # The graph comes last, because a model that has one counts as downloaded.
            for path in sorted(filter(Path.is_file, packed.folder.rglob("*")), key=lambda path: path.suffix == ".onnx"):
                copies[path] = own.folder / path.relative_to(packed.folder)
    archives = {
        program: [bundle / name for name in contents.files if name.startswith(f"{program.folder}/")]
        for program in programs
    }
    if lacking := next((program.name for program in programs if not archives[program]), None):
        raise UsageError(f"{bundle} lacks {lacking}. Make it again with --{lacking.lower()}.")
    if programs and contents.machine != _machine():
        raise UsageError(f"The programs in {bundle} are for {contents.machine}. Make it on {_machine()}.")
    for program in programs:
        program.provide(settings.cache, progress, archives[program])
    for source, target in copies.items():
        if not target.exists() or _digest(target) != _digest(source):
            _copy(source, target)


def _checked(bundle: Path) -> Contents:
    try:
        contents = Contents.model_validate_json((bundle / CONTENTS).read_bytes())
    except (OSError, ValueError):
        raise UsageError(f"{bundle} has no readable {CONTENTS}. Name a folder that `bible fetch --to` made.") from None
    for name, digest in contents.files.items():
        if not (bundle / name).is_file() or _digest(bundle / name) != digest:
            raise BibleError(f"{bundle / name} is missing or damaged. Copy the folder again.")
    return contents


def _tokenizer_in(bundle: Path, model: LocalModel) -> Path:
    return bundle / f"tokenizer-{model.release.commit[:12]}.json"


def _copy(source: Path, target: Path) -> None:
    """Copies atomically, because a file that exists counts as downloaded."""
    draft = target.with_name(f"{target.name}.draft")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, draft)
        draft.replace(target)
    except OSError as error:
        raise BibleError(
            f"Cannot write {target}: {error.strerror}. BIBLE_CACHE and HF_HOME choose where models go."
        ) from error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _machine() -> str:
    return f"{platform.system()} {platform.machine()}"
