"""Downloads model files once, and runs them on the CPU with all telemetry off."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from schema.errors import BibleError
from schema.logs import Public
from schema.machine import cores
from schema.progress import Progress

T = TypeVar("T")
R = TypeVar("R")
GraphKind = Literal["classifier", "encoder", "pointer", "vocabulary"]
# Graphs that do their own pooling give its result under this name, after the vectors of the tokens.
POOLED_OUTPUT = "sentence_embedding"

# Both libraries read these when they are first imported, which only happens below.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_VERBOSITY", "error")


@dataclass(frozen=True, kw_only=True)
class ModelRelease:
    """A model on Hugging Face, pinned to one commit."""

    repository: str
    commit: str
    size: str

    def file(self, name: str, progress: Progress) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(self.repository, name, revision=self.commit)
        if isinstance(cached, str):
            return Path(cached)
        if name != "tokenizer.json":
            progress.announce(Public(f"First run: downloading {self.repository} ({self.size}) from Hugging Face."))
        try:
            return Path(str(hf_hub_download(self.repository, name, revision=self.commit, token=False)))
        except Exception as error:  # the hub passes on its HTTP client's errors
            raise BibleError(
                f"Could not download {self.repository}: {error}\nCheck the connection to huggingface.co, "
                "or copy another machine's Hugging Face cache and point HF_HOME at it."
            ) from error

    def converted(self, kind: GraphKind, folder: Path, progress: Progress) -> Path:
        """The path of an int8 graph, which is made from the weights once."""
        graph = folder / f"{kind}-{self.commit[:12]}-int8-2.onnx"
        if graph.exists():
            return graph
        from inference.local import bert_graph

        weights = self.file("model.safetensors", progress)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(graph.with_suffix(".lock")):
                if not graph.exists():
                    draft = graph.with_suffix(".draft")
                    draft.write_bytes(bert_graph.KINDS[kind](weights))
                    draft.replace(graph)
        except OSError as error:
            raise BibleError(
                f"Cannot write {graph}: {error.strerror}. Set BIBLE_CACHE to a folder of yours."
            ) from error
        return graph


class Network:
    """A BERT-style ONNX graph with its tokenizer."""

    def __init__(self, graph: Path, tokenizer: Path, max_tokens: int) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # Texts run side by side, one to a core: nothing is padded, and no text affects another's result.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = POOLED_OUTPUT if POOLED_OUTPUT in outputs else outputs[0]
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)

    def run(self, text: str | tuple[str, str]) -> NDArray[np.float32]:
        encoding = self._tokenizer.encode(*([text] if isinstance(text, str) else text))
        columns: dict[str, Any] = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
            "position_ids": range(len(encoding.ids)),
        }
        feed = {
            graph_input.name: np.array([columns[graph_input.name]], np.int64)
            for graph_input in self._session.get_inputs()
        }
        return np.asarray(self._session.run([self._output], feed)[0][0], np.float32)

    def offsets(self, pair: tuple[str, str]) -> dict[int, int]:
        """For each token of the second text, by its position, where it begins in that text."""
        encoding = self._tokenizer.encode(*pair)
        placed = enumerate(zip(encoding.sequence_ids, encoding.offsets, strict=True))
        return {at: start for at, (text, (start, _)) in placed if text == 1}


def map_in_parallel(work: Callable[[T], R], texts: Sequence[T], size: Callable[[T], int]) -> list[R]:
    """Maps `work` over the texts, one on each core. The longest go first, so that the cores finish together."""
    with ThreadPoolExecutor(cores()) as pool:
        begun = {at: pool.submit(work, texts[at]) for at in sorted(range(len(texts)), key=lambda at: -size(texts[at]))}
        return [begun[at].result() for at in range(len(texts))]
