"""The two built-in models, run on ONNX Runtime: importing torch takes longer than most builds and any question."""

import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from tokenizers import Tokenizer

from eragraph.shared.embedding import (
    DEFAULT_EMBEDDER,
    MULTILINGUAL_EMBEDDER,
    Progress,
    Vectors,
    encodable,
    unit_rows,
)
from eragraph.shared.embedding.hub import cached_model, cached_revision, download_model, first_line
from eragraph.shared.errors import ModelError

# A store names these models without a revision, so each name means this commit, with these weights, for ever.
_PINNED = {
    DEFAULT_EMBEDDER: (
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ),
    MULTILINGUAL_EMBEDDER: (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    ),
}
_WEIGHTS_FILE = "model.safetensors"
_CONFIG_FILE = "config.json"
_TOKENIZER_FILE = "tokenizer.json"
_LIMITS_FILE = "sentence_bert_config.json"
_FILES = (_CONFIG_FILE, _LIMITS_FILE, _TOKENIZER_FILE, _WEIGHTS_FILE)

# A batch of this size keeps its activations in one core's cache; larger ones are slower.
_BATCH_TOKENS = 256
# Texts are tokenised this many at a time, which bounds memory and still fills the batches of each length.
_SLAB_TEXTS = 2048
# Beyond this the threads mostly wait for memory.
_MOST_THREADS = 16


_GRAPH_VERSION = 2
"""Raise this with any change to graph.py, so that graphs derived earlier are passed over."""
_CHECKSUM_BYTES = 4


class BuiltinEmbedder:
    """It never takes to a GPU, whose unrounded vectors would differ from those that a store already holds."""

    def __init__(self, name: str) -> None:
        folder = _pinned_folder(name)
        try:
            self._encoder = _Encoder(folder)
            self._tokenizer = Tokenizer.from_buffer((folder / _TOKENIZER_FILE).read_bytes())
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(json.loads((folder / _LIMITS_FILE).read_bytes())["max_seq_length"])
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise ModelError(
                f"The files of the embedder {name} cannot be read ({first_line(error)}). "
                f"Delete {folder.parent.parent}, and they will be downloaded again."
            ) from error
        self.name = name
        self.dimensions = self._encoder.width

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self.embed_passages(texts)

    def embed_passages(self, texts: Sequence[str], progress: Progress | None = None) -> Vectors:
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        done = 0
        for start in range(0, len(texts), _SLAB_TEXTS):
            for rows, means in self._encode(texts[start : start + _SLAB_TEXTS]):
                vectors[start + np.array(rows)] = unit_rows(means)
                done += len(rows)
                if progress:
                    progress(done)
        return vectors

    def _encode(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        tokens = [self._tokenizer.encode(encodable(text)).ids for text in texts]
        batches = _batches_of_equal_length([len(ids) for ids in tokens])

        def encode(rows: list[int]) -> tuple[list[int], Vectors]:
            return rows, self._encoder.encode(np.array([tokens[row] for row in rows]))

        if len(batches) == 1:
            yield encode(batches[0])
            return
        with ThreadPoolExecutor(min(_cores(), _MOST_THREADS), "embed") as pool:
            yield from pool.map(encode, batches)


def _pinned_folder(name: str) -> Path:
    revision, weights = _PINNED[name]
    if folder := cached_model(name, revision, _FILES):
        return folder
    # Most commits change only the model's card, and a machine with no network may hold such a one.
    if folder := cached_model(name, cached_revision(name), _FILES):
        with (folder / _WEIGHTS_FILE).open("rb") as file:
            if file_digest(file, "sha256").hexdigest() == weights:
                return folder
    return download_model(name, revision, _FILES)


def _batches_of_equal_length(lengths: Sequence[int]) -> list[list[int]]:
    rows_by_length = defaultdict(list)
    for row, length in enumerate(lengths):
        rows_by_length[length].append(row)
    batches = []
    for length, rows in sorted(rows_by_length.items(), reverse=True):
        size = max(1, _BATCH_TOKENS // length)
        batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Encoder:
    def __init__(self, folder: Path) -> None:
        self._words = _map_tensor(folder / _WEIGHTS_FILE, "embeddings.word_embeddings.weight")
        graph = _graph(folder)
        self._session = _start_session(graph, careful=False)
        _, exact = self._session.run(None, {"tokens": self._words[None, :1]})
        if not exact.all():
            # Processors without VNNI overflow in the quickest product. The careful one takes twice as long.
            self._session = _start_session(graph, careful=True)
        self.width = int(self._words.shape[1])

    def encode(self, tokens: NDArray[np.int64]) -> Vectors:
        """The mean vector of each row of token ids. It takes one core, and lets other threads run."""
        states, _ = self._session.run(None, {"tokens": self._words[tokens]})
        # The runtime's own mean adds in an order that depends on the size of the batch.
        return np.asarray(states.mean(axis=1), dtype=np.float32)


def _map_tensor(file: Path, name: str) -> Vectors:
    """The word table is up to 380 MB, of which a question needs a dozen rows. safetensors would read all of it."""
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        entry = json.loads(stream.read(min(length, file.stat().st_size)))[name]
    return np.asarray(np.memmap(file, "<f4", "r", 8 + length + entry["data_offsets"][0], tuple(entry["shape"])))


def _graph(folder: Path) -> bytes:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    # The hub's cache names a folder for the model and its revision.
    key = sha256(os.fsencode(f"{_GRAPH_VERSION}/{'/'.join(folder.parts[-3:])}")).hexdigest()[:16]
    file = Path(HF_ASSETS_CACHE, "eragraph", f"{key}.graph")
    with suppress(OSError):
        saved = file.read_bytes()
        graph = saved[_CHECKSUM_BYTES:]
        if graph and saved[:_CHECKSUM_BYTES] == _checksum(graph):
            return graph

    from eragraph.shared.embedding.graph import encoder_graph

    graph = encoder_graph(folder / _WEIGHTS_FILE, json.loads((folder / _CONFIG_FILE).read_bytes()))
    # A cache that cannot be written costs a second at each start, and nothing else.
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as staging:
            staged = Path(staging, file.name)
            staged.write_bytes(_checksum(graph) + graph)
            staged.replace(file)
    return graph


def _checksum(graph: bytes) -> bytes:
    return crc32(graph).to_bytes(_CHECKSUM_BYTES, "little")


def _start_session(graph: bytes, *, careful: bool) -> Any:
    # ONNX Runtime reports its use to its makers unless it is told not to before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Whole batches side by side beat the runtime's own threads, which also spin while they wait.
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", str(int(careful)))
    # The fused form of "add, then normalise" takes five times as long as the two steps apart.
    return onnxruntime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
