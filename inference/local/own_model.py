"""An ONNX model that the admin named: a folder, or a repository on Hugging Face. Its own files say how to run it."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from inference.local.runtime import Network
from schema.errors import BibleError
from schema.logs import Public
from schema.progress import Progress

DOWNLOADS = "models"  # in the cache
GRAPHS = ("onnx/model.onnx", "model.onnx")
CONFIGS = (
    "1_Pooling/config.json",
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
)
# No passage is longer than MAX_TOKENS. Tokenizers without a limit state a huge one.
MAX_TOKENS, USUAL_TOKENS, UNLIMITED = 2048, 512, 10**9
_EXPORT = "Name an ONNX copy of the model, or make one with `optimum-cli export onnx`."


@dataclass(frozen=True)
class OwnModel:
    name: str  # an absolute path, or OWNER/NAME with an optional @REVISION
    cache: Path

    @property
    def is_on_hub(self) -> bool:
        return not Path(self.name).is_absolute()

    @property
    def folder(self) -> Path:
        return self.cache / DOWNLOADS / self.name.replace("/", "--") if self.is_on_hub else Path(self.name)

    @property
    def graph(self) -> Path | None:
        return next((self.folder / name for name in GRAPHS if (self.folder / name).is_file()), None)

    @property
    def identity(self) -> str:
        """The name under which its vectors are stored. A folder's follows its contents, wherever it is moved."""
        return f"onnx:{self.name if self.is_on_hub else _fingerprint(self)}"

    def provide(self, progress: Progress) -> Path:
        """Its graph, downloaded if need be."""
        if self.is_on_hub and not self.graph:
            self._download(progress)
        return self.required_graph()

    def required_graph(self) -> Path:
        if not self.folder.is_dir():
            raise BibleError(f"The model's folder {self.folder} does not exist.")
        if not self.graph or not (self.folder / "tokenizer.json").is_file():
            raise BibleError(f"{self.name} needs tokenizer.json, and {' or '.join(GRAPHS)}. {_EXPORT}")
        return self.graph

    def network(self, progress: Progress) -> Network:
        graph, max_tokens = self.provide(progress), self.max_tokens()
        try:
            network = Network(graph, self.folder / "tokenizer.json", max_tokens)
            network.run("ready")
        except Exception as error:  # neither library's errors share a base class
            raise BibleError(f"The model {self.name} does not run: {error!r}") from error
        return network

    def config(self, name: str) -> Any:
        """The contents of one of its JSON files, which are all optional."""
        try:
            return json.loads((self.folder / name).read_bytes())
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            raise BibleError(f"Cannot read {self.folder / name}: {error}") from error

    def max_tokens(self) -> int:
        positions = self.config("config.json").get("max_position_embeddings")
        stated = (
            self.config("sentence_bert_config.json").get("max_seq_length"),
            self.config("tokenizer_config.json").get("model_max_length"),
            positions and positions - 2,  # RoBERTa reserves two
        )
        length = next((length for length in stated if length and length < UNLIMITED), USUAL_TOKENS)
        return int(min(length, positions or length, MAX_TOKENS))

    def _download(self, progress: Progress) -> None:
        from huggingface_hub import hf_hub_download, list_repo_files

        repository, _, revision = self.name.partition("@")
        progress.announce(Public(f"First run: downloading {self.name} from Hugging Face."))
        try:
            files = list_repo_files(repository, revision=revision or None)
            graph = next((name for name in GRAPHS if name in files), None)
            # The graph comes last, because a model that has one counts as downloaded.
            for name in (*CONFIGS, f"{graph}_data", f"{graph}.data", graph) if graph else ():
                if name in files:
                    hf_hub_download(repository, name, revision=revision or None, local_dir=self.folder)
        except Exception as error:  # the hub passes on its HTTP client's errors
            raise BibleError(
                f"Could not download {self.name}: {error}\nCheck the name and the connection to huggingface.co. "
                "To use a folder, give its absolute path."
            ) from error
        if not graph:
            raise BibleError(f"{self.name} has no {' or '.join(GRAPHS)}. {_EXPORT}")


@cache
def _fingerprint(model: OwnModel) -> str:
    digest = hashlib.sha256()
    for path in (model.required_graph(), *(model.folder / name for name in CONFIGS)):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
