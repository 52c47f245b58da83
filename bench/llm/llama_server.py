"""Serves a real, tiny chat model with llama.cpp on loopback: `python -m bench.llm.llama_server FOLDER`."""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from schema.errors import BibleError
from schema.machine import cores
from store.db.binaries import install

MODEL = "SmolLM2-135M-Instruct"
REPOSITORY = f"HuggingFaceTB/{MODEL}"
COMMIT = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
CONTEXT = 8192
PACKAGE = "llama.cpp * cpu_*"
STARTUP_SECONDS = 120


@contextmanager
def serve(folder: Path) -> Iterator[str]:
    """Yields the base URL. The folder keeps the program, the converted model and the last run's log."""
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "setup.lock"):
        program, model = _program(folder), _model(folder)
    # Port 0 lets the system choose a free one.
    options = f"--host 127.0.0.1 --port 0 --alias {MODEL} --ctx-size {CONTEXT} --parallel 1 --threads {cores()}"
    # Without the two penalties, this model loops until it is cut off.
    switches = "--cache-prompt --cache-ram 512 --no-webui --offline -fa off --repeat-penalty 1.1 --dry-multiplier 0.8"
    # llama.cpp also takes options, such as a key, from these variables.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
    log = folder / "server.log"
    log.unlink(missing_ok=True)
    with log.open("wb") as output:
        command = [str(program), "--model", str(model), *options.split(), *switches.split()]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment)
    try:
        yield _address(process, log)
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _address(process: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + STARTUP_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        # It says so only once the model is loaded.
        if found := re.search(r"listening on (http://127\.0\.0\.1:\d+)\s", log.read_text(errors="replace")):
            return f"{found[1]}/v1"
        time.sleep(0.1)
    raise BibleError(f"llama-server did not start. See {log}.")


def _program(folder: Path) -> Path:
    if found := shutil.which("llama-server"):
        return Path(found)
    prefix = folder / "llama.cpp"
    done = prefix / ".installed"
    if not done.exists():
        print(f"First run: downloading llama.cpp (1 GB unpacked) from conda-forge to {prefix}.", file=sys.stderr)
        try:
            install([PACKAGE], prefix)
        except Exception as error:  # rattler's errors share no base class
            raise BibleError(
                f"Could not install llama.cpp: {error}\n"
                "Check the connection to conda-forge, or put llama-server on PATH."
            ) from error
        done.touch()
    return prefix / "bin" / "llama-server"


def _model(folder: Path) -> Path:
    model = folder / f"{MODEL}-{COMMIT[:8]}-Q8_0.gguf"
    if not model.exists():
        partial = model.with_suffix(".partial")
        _convert(_download(folder / "hub"), partial)
        partial.replace(model)
    return model


def _download(cache: Path) -> dict[str, Path]:
    from huggingface_hub import hf_hub_download

    print(f"First run: downloading {REPOSITORY} (270 MB) from Hugging Face to {cache}.", file=sys.stderr)
    try:
        return {
            name: Path(str(hf_hub_download(REPOSITORY, name, revision=COMMIT, cache_dir=cache, token=False)))
            for name in FILES
        }
    except Exception as error:  # the hub passes on its HTTP client's errors
        raise BibleError(f"Could not download {REPOSITORY}: {error}\nCheck the connection to Hugging Face.") from error


def _convert(files: dict[str, Path], target: Path) -> None:
    import gguf

    config, tokenizer, chat = (
        json.loads(files[f"{name}.json"].read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(MODEL)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config["rope_theta"]))

    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    q8 = gguf.GGMLQuantizationType.Q8_0
    for source, weights in _weights(files["model.safetensors"], config):
        name = names.get_name(source, try_suffixes=[".weight"])
        assert name, source
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, q8), raw_dtype=q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _weights(path: Path, config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    from safetensors import deserialize

    head = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in sorted(deserialize(path.read_bytes())):  # type: ignore[no-untyped-call]
        # NumPy has no bfloat16, which is the upper half of a float32.
        assert tensor["dtype"] == "BF16", name
        weights = (np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16).view(np.float32)
        weights = weights.reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The checkpoint rotates row i of a head with row i + head/2, and llama.cpp rotates neighbours.
            rows = np.arange(len(weights)).reshape(-1, 2, head // 2).transpose(0, 2, 1)
            weights = weights[rows.ravel()]
        yield name, weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to keep llama.cpp and the model")
    folder = parser.parse_args().folder
    # So that a plain kill stops the server too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), serve(folder) as url:
            print(f"OPENAI_BASE_URL={url} BIBLE_LLM_MODEL={MODEL}", flush=True)
            signal.pause()
    except BibleError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
