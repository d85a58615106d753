"""Which language model and which embedder to call, and what calling has cost."""

import re
from dataclasses import dataclass, field
from pathlib import Path

_REMOTE = "openai:"
_EMBEDDER_NOTES = re.compile(r"#(?=\w)(?:revision=(\w+))?,?(?:prefixes=(\w+))?$")


@dataclass(frozen=True, slots=True)
class Model:
    """A language model on an OpenAI-compatible server."""

    name: str
    url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    token_budget: int | None = None
    """The most that one build or one question may spend, prompts and replies together."""
    concurrency: int = 8
    timeout: float = 120.0
    context_tokens: int = 16_000
    prompts: Path | None = None
    """A folder whose files replace the built-in prompts of the same name."""
    judge_alignments: bool = False
    """Ask the model whether two names that alignment is unsure of are one thing."""
    max_tokens: int | None = None
    """The most that one reply may take, reasoning included. Left out, it is adapted to the model."""
    reasoning_effort: str | None = None
    """Passed to the server as it is: "low", for example."""
    rounds: int = 8
    """How many times it may call tools for one question. With 0, it answers in one pass."""


@dataclass(frozen=True, slots=True)
class EmbedderName:
    """`MODEL#revision=R,prefixes=P`: an embedder, and what else decides its vectors.

    It is all one string so that it reaches every manifest, server and federator that knows an embedder by name.
    """

    model: str
    revision: str = ""
    """A commit on the hub, or a digest of a folder's files."""
    prefixes: str = ""
    """The family whose query and passage prefixes are put before texts."""

    @classmethod
    def parse(cls, text: str) -> "EmbedderName":
        notes = _EMBEDDER_NOTES.search(text)
        return cls(text[: notes.start()], notes[1] or "", notes[2] or "") if notes else cls(text)

    def __str__(self) -> str:
        notes = {"revision": self.revision, "prefixes": self.prefixes}
        written = ",".join(f"{key}={value}" for key, value in notes.items() if value)
        return f"{self.model}#{written}" if written else self.model

    @property
    def is_remote(self) -> bool:
        return self.model.startswith(_REMOTE)

    @property
    def remote_model(self) -> str:
        return self.model.removeprefix(_REMOTE)


def names_embedder(typed: str, recorded: str) -> bool:
    """Whether a name that a user gives can mean a store's embedder. What it leaves unsaid is the store's."""
    ours, theirs = EmbedderName.parse(typed), EmbedderName.parse(recorded)
    same_files = ours.revision == theirs.revision or not (ours.revision and theirs.revision)
    return ours.model == theirs.model and same_files and ours.prefixes in ("", theirs.prefixes)


def same_embedder(one: str, other: str) -> bool:
    """Whether two recorded embedders' vectors may be compared. One with no revision is taken on trust."""
    return one == other or (names_embedder(one, other) and names_embedder(other, one))


@dataclass(frozen=True, slots=True)
class Usage:
    """What was spent on a language model."""

    calls: int = 0
    cached_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.cached_calls + other.cached_calls,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
        )
