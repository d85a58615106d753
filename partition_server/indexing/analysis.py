"""What is found in one document alone. It is stored with the document, so a growing period repeats none of it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path

from eragraph import shared
from eragraph.partition_server.contents import Passage
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.indexing.passages import (
    passage_texts,
    passage_tokens,
    passage_worth,
    split_passages,
    with_traits,
)
from eragraph.partition_server.indexing.rules.entities import DocumentFinds
from eragraph.partition_server.indexing.rules.extract import read_document
from eragraph.shared.documents import Document

_DICTIONARIES = ("lemminflect", "nicknames", "pycountry", "rjieba", "stop-words")
_all_but_the_document = attrgetter(*(field.name for field in fields(Passage)[1:]))


@dataclass(frozen=True, slots=True)
class Analyses:
    """Of all the documents of a period."""

    passages: list[Passage]
    worth: list[float]
    """Of each passage."""
    tokens: list[list[int]]
    """Of each passage, document by document."""
    readings: list[DocumentFinds]
    """What the rules found in each document, if they were asked."""
    stored: list[bytes]
    """What to keep with each document."""


def analyse(documents: Sequence[Document], previous: Partition | None = None, by_rules: bool = True) -> Analyses:
    """Takes from `previous` what the same rules found in the same document."""
    earlier = {} if previous is None else {d.id: (d, stored) for d, stored in previous.analysed_documents()}
    found = Analyses([], [], [], [], [])
    for n, document in enumerate(documents):
        twin, stored = earlier.get(document.id, (None, b""))
        if twin != document or not stored.startswith(_rules()):
            stored = _rules() + _split(document)
        split, _, reading = stored.partition(b"\n")
        rows, worth, tokens = json.loads(split.removeprefix(_rules()))
        passages = [Passage(n, *rest) for rest in rows]
        if by_rules:
            found.readings.append(DocumentFinds.decode(reading) if reading else read_document(document, passages))
            split += b"\n" + (reading or found.readings[-1].encode())
        found.passages.extend(passages)
        found.worth.extend(worth)
        found.tokens.append(tokens)
        found.stored.append(split)
    return found


def _split(document: Document) -> bytes:
    passages = with_traits([document], split_passages([document]))
    worth = list(map(passage_worth, passages, passage_texts([document], passages)))
    rows = list(map(_all_but_the_document, passages))
    return json.dumps([rows, worth, passage_tokens(document, passages)], separators=(",", ":")).encode()


@cache
def _rules() -> bytes:
    """A hash of the code, word lists and dictionaries that an analysis may depend on."""
    digest = hashlib.sha256(" ".join(map(version, _DICTIONARIES)).encode())
    common = Path(shared.__file__).parent
    files = [*Path(__file__).parent.rglob("*"), *common.glob("*"), *common.glob("language/*")]
    for file in sorted(files, key=lambda file: file.parts[-2:]):
        if file.suffix in (".py", ".txt"):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16].encode()
