"""An embedder on an OpenAI-compatible server, whose limits on batches and texts are found by meeting them."""

import asyncio
import json
import os
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from eragraph.shared.embedding import PREFIXES, Progress, Vectors, encodable, unit_rows
from eragraph.shared.errors import ModelError, UsageError
from eragraph.shared.model.calls import each, run
from eragraph.shared.model.endpoint import Endpoint, address_of, endpoint_at
from eragraph.shared.model.settings import EmbedderName, Model
from eragraph.shared.model.texts import RejectedError

_KEY_VARIABLE = "ERAGRAPH_EMBEDDER_KEY"
# The most that Hugging Face's text-embeddings-inference takes by default; OpenAI, Ollama and vLLM take more.
_BATCH_TEXTS = 32
# Every model reads this many characters, so a shorter text is refused for some other reason.
_SHORTEST_CLIP = 100
_CLIP_SHARE = 0.75
# The model client words its remedies for the language model, which has settings of its own.
_REMEDIES = {
    "ERAGRAPH_LLM_KEY": _KEY_VARIABLE,
    "--llm-url": "--embedder-url",
    " Raise --llm-timeout if it is slow.": "",
}

_Rows = list[list[float]]


class RemoteEmbedder:
    def __init__(self, name: EmbedderName, url: str | None) -> None:
        self.name = str(name)
        self._model = Model(name.remote_model, url, os.environ.get(_KEY_VARIABLE))
        self._query_prefix, self._passage_prefix = PREFIXES[name.prefixes or "none"]
        self._batch_texts = _BATCH_TEXTS

    @cached_property
    def dimensions(self) -> int:
        return int(self._embed(["size"], "", None).shape[1])

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self._query_prefix, None)

    def embed_passages(self, texts: Sequence[str], progress: Progress | None = None) -> Vectors:
        return self._embed(texts, self._passage_prefix, progress)

    def _embed(self, texts: Sequence[str], prefix: str, progress: Progress | None) -> Vectors:
        if not texts:
            return np.empty((0, self.dimensions), np.float32)
        done = 0

        async def embed_from(start: int) -> _Rows:
            nonlocal done
            # The API refuses an empty text.
            batch = [prefix + encodable(text) or " " for text in texts[start : start + _BATCH_TEXTS]]
            rows, _ = await self._within_limits(batch)
            done += len(batch)
            if progress:
                progress(done)
            return rows

        try:
            batches = run(each(range(0, len(texts), _BATCH_TEXTS), embed_from, self._model.concurrency))
        except (ModelError, UsageError) as error:
            message = str(error)
            for theirs, ours in _REMEDIES.items():
                message = message.replace(theirs, ours)
            # A build bears the failure of a few calls to a language model, but of none to its embedder.
            raise (UsageError if isinstance(error, UsageError) else ModelError)(message) from None
        rows = [row for batch in batches for row in batch]
        if len({len(row) for row in rows}) > 1 or not np.isfinite(vectors := np.array(rows, np.float32)).all():
            raise ModelError(f"The embedder {self.name} returned broken vectors. Check its server.")
        return unit_rows(vectors)

    async def _within_limits(self, texts: Sequence[str]) -> tuple[_Rows, bool]:
        """The vectors, and whether a text was clipped. Only a text that is refused on its own is ever clipped.

        Its vector thus depends on nothing that was embedded before it, and equal builds stay equal.
        """
        is_tried = len(texts) <= self._batch_texts
        if is_tried:
            try:
                endpoint = endpoint_at(address_of(self._model))
                return await endpoint.call(self._model, partial(self._send, texts)), False
            except RejectedError:
                if len(texts) == 1 and len(texts[0]) <= _SHORTEST_CLIP:
                    raise
        if len(texts) == 1:
            rows, _ = await self._within_limits([texts[0][: int(len(texts[0]) * _CLIP_SHARE)]])
            return rows, True
        half = -(-len(texts) // 2)
        first, second = await self._within_limits(texts[:half]), await self._within_limits(texts[half:])
        is_clipped = first[1] or second[1]
        if is_tried and not is_clipped:
            self._batch_texts = min(self._batch_texts, half)
        return first[0] + second[0], is_clipped

    async def _send(self, texts: Sequence[str], endpoint: Endpoint) -> _Rows:
        name = self._model.name
        body = {"model": name, "input": list(texts), "encoding_format": "float"}
        async with asyncio.timeout(self._model.timeout), endpoint.post("embeddings", body) as response:
            content = await response.read()
        try:
            items = sorted(json.loads(content)["data"], key=lambda item: item.get("index") or 0)
            rows = [[float(value) for value in item["embedding"]] for item in items]
        except (ValueError, KeyError, TypeError, AttributeError):
            rows = []
        if len(rows) != len(texts) or not all(rows):
            raise ModelError(f"The server did not return one vector for each text. Check that {name} is an embedder.")
        return rows
