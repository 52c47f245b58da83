"""Lists the local models that the settings need. Each consists of an ONNX graph and a tokenizer."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from inference import embedder, reranker, span_reader, word_vectors
from inference.local.own_model import OwnModel
from inference.local.runtime import GraphKind, ModelRelease
from schema.progress import SILENT, Progress
from schema.settings import Settings

TOKENIZER = "tokenizer.json"


class _OfflineRelease(ModelRelease):
    """A release that downloads nothing, for checking whether its graph exists already."""

    def file(self, name: str, progress: Progress) -> Path:
        raise FileNotFoundError(name)


@dataclass(frozen=True)
class LocalModel:
    release: ModelRelease
    kind: GraphKind

    @property
    def tokenizer(self) -> Path:
        """Its place in the Hugging Face cache, whether or not it is there."""
        from huggingface_hub import constants

        folder = "--".join(["models", *self.release.repository.split("/")])
        return Path(constants.HF_HUB_CACHE) / folder / "snapshots" / self.release.commit / TOKENIZER

    def graph(self, folder: Path) -> Path | None:
        with suppress(FileNotFoundError):
            return _OfflineRelease(**asdict(self.release)).converted(self.kind, folder, SILENT)
        return None

    def provide(self, cache: Path, progress: Progress) -> tuple[Path, Path]:
        """Its graph and its tokenizer, downloaded if need be."""
        return self.release.converted(self.kind, cache, progress), self.release.file(TOKENIZER, progress)


def needed(settings: Settings) -> list[LocalModel]:
    """The default models that are in use."""
    models = []
    if settings.writer or not settings.onnx_embedder:
        models.append(LocalModel(embedder.release(settings), "encoder"))
    if word_vectors.are_used(settings):
        models.append(LocalModel(embedder.ENGLISH, "vocabulary"))
    if not settings.onnx_reranker:
        models.append(LocalModel(reranker.release(settings), "classifier"))
    if settings.qa_model and not settings.multilingual:
        models.append(LocalModel(span_reader.ENGLISH, "pointer"))
    return models


def named(settings: Settings) -> list[OwnModel]:
    """The models that the admin named."""
    return [OwnModel(name, settings.cache) for name in (settings.onnx_embedder, settings.onnx_reranker) if name]
