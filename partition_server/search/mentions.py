"""Counting the passages that mention entities: by the graph alone, and by the text too."""

import re
from functools import cache, lru_cache, partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from eragraph.partition_server.format.columns import Lists
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.search.grep import find_holders
from eragraph.partition_server.search.kept import kept
from eragraph.partition_server.search.phrases import Text, matcher_of
from eragraph.partition_server.search.salience import worth_of
from eragraph.partition_server.search.scoring import term_rows
from eragraph.partition_server.search.selection import Mask, document_subjects, selected_documents, selected_passages
from eragraph.shared.api.history import Companion, MentionsReply, MentionsRequest, Sought, TallyReply, TallyRequest
from eragraph.shared.api.partition import Trait
from eragraph.shared.api.text import NO_PASSAGE, GrepRequest, spelled_phrase
from eragraph.shared.errors import UsageError
from eragraph.shared.terms import is_unspaced, term_pairs, terms

# A sentence that lists many names says little of each.
_FOR_A_FIGURE, _FOR_EACH_NAME = 0.2, 0.06
_LIST_OF_NAMES = 7
"""Those in a sentence with this many names, such as the people present, are not related by it."""


def count_mentions(partition: Partition, request: MentionsRequest) -> MentionsReply:
    if not all(
        group.sought and 0 <= min(group.sought) <= max(group.sought) < len(request.sought) for group in request.counted
    ):
        raise UsageError("Each thing counted must list positions in `sought`.")
    allowed, finder = selected_passages(partition, request.selection), _Finder(partition, request)
    find = finder.in_whole_text if request.whole_text else finder.passages
    ruled_out = set(np.flatnonzero(~allowed).tolist())
    found = [find(sought) - ruled_out for sought in request.sought]
    groups = [set.intersection(*(found[n] for n in group.sought)) for group in request.counted]
    worth = _worth(partition)
    best = (max(sorted(rows - finder.unquotable), key=worth.__getitem__, default=-1) for rows in groups)
    companions = (
        _companions(partition, groups[0], worth, request.companions) if request.companions and any(groups) else ()
    )
    return MentionsReply(int(allowed.sum()), tuple(map(len, groups)), tuple(best), companions)


def _companions(partition: Partition, rows: set[int], worth: list[float], most: int) -> tuple[Companion, ...]:
    """Names come before key phrases that share as many passages."""
    within = np.zeros(partition.passages.size, np.bool_)
    within[list(rows)] = True
    passages, table = partition.entities.lists("passages"), partition.entities
    shared = _counts(passages, within)
    held = np.flatnonzero(shared)
    closest = held[np.lexsort((_is_concept(partition)[held], -shared[held]))][: max(0, most)].tolist()
    return tuple(
        Companion(
            table.values("id")[entity], int(shared[entity]), max(own[within[own]].tolist(), key=worth.__getitem__)
        )
        for entity in closest
        for own in [passages[entity]]
    )


@kept
def _worth(partition: Partition) -> list[float]:
    """How well each passage would do as a quote."""
    table = partition.passages
    has_figure = table.numbers("traits") & Trait.FIGURE.value > 0
    gain = np.where(has_figure, _FOR_A_FIGURE, 0) - _FOR_EACH_NAME * table.lists("names").lengths()
    return list((worth_of(partition) * np.maximum(1 + gain, 0.5)).tolist())


@kept
def _is_concept(partition: Partition) -> Mask:
    return np.array([kind == "concept" for kind in partition.entities.values("type")], np.bool_)


@kept
def _labels(partition: Partition) -> dict[str, dict[str, list[int]]]:
    """For each word of a speaker's label, the labels that have it and the passages at which each begins."""
    labels: dict[str, dict[str, list[int]]] = {}
    for row, (previous, context) in enumerate(pairwise(["", *partition.passages.values("context")])):
        if context != previous:
            label = context.rpartition(" > ")[2]
            for word in set(re.findall(r"\w+", label.casefold())):
                labels.setdefault(word, {}).setdefault(label, []).append(row)
    return labels


class _Finder:
    """Finds the passages in which a reader would find the thing written."""

    def __init__(self, partition: Partition, request: MentionsRequest) -> None:
        self._partition = partition
        keys = list({key for own in request.sought for text in (*own.names, *own.phrases) for key in _keys(text)})
        rows = zip(keys, term_rows(partition, keys), strict=True)
        self._term_rows = {key: row for key, row in rows if row is not None}
        self._text = cache(partial(partition.passages.cell, "text"))
        self._request = request
        self.unquotable: set[int] = set()
        """Passages that stand for a mention beside them, as in quoted mail."""

    def in_whole_text(self, sought: Sought) -> set[int]:
        """All that `grep` finds, each by its passage or the nearest; and what the graph knows besides."""
        partition, selection, phrases = self._partition, self._request.selection, sought.as_phrases()
        request = GrepRequest(self._request.partition, selection.filter, phrases)
        written, beside = set[int](), set[int]()
        for _, holder in find_holders(partition, request, selected_documents(partition, selection)) if phrases else ():
            for piece in holder.places:
                row = holder.pieces.passage_near(piece)
                (written if row == holder.pieces.passages[piece] else beside).add(row)
        others, known = self._of_entities(partition.entity_rows(sought.namesakes)), self._by_the_graph(sought)
        found = known | ((written | beside) - others - {NO_PASSAGE})
        for row in (beside & found) - written - known:
            label = Text(partition.passages.cell("context", row))
            self.unquotable |= set() if any(matcher_of(phrase).places(label) for phrase in phrases) else {row}
        return found | self._unnamed(sought, found)

    def passages(self, sought: Sought) -> set[int]:
        known, written = self._by_the_graph(sought) if sought.entities else set(), set[int]()
        for name in sought.names:
            written |= self._spelling(self._holding(name) - known, name, any_case=False)
            written |= {row for row in self._labelled(name) if row - 1 not in known and row - 1 not in written}
        for phrase in sought.phrases:
            rows = self._holding(phrase) - known
            written |= self._spelling(rows, phrase, any_case=True) if _is_exact(phrase) else rows
        if written:
            known |= written - self._of_entities(self._partition.entity_rows(sought.namesakes))
        return known | self._unnamed(sought, known) if sought.entities else known

    def _unnamed(self, sought: Sought, found: set[int]) -> set[int]:
        """A document that is about the thing, and never names it, counts once, by its most quotable passage."""
        about = self._partition.entities.lists("subject_of")
        if not (own := {row for e in self._partition.entity_rows(sought.entities) for row in about[e].tolist()}):
            return set()
        documents = self._partition.passages.numbers("document")
        silent = sorted(own.difference(documents[list(found)].tolist()))
        firsts, ends = (documents.searchsorted(silent, side).tolist() for side in ("left", "right"))
        runs = filter(None, map(range, firsts, ends))
        return {max(run, key=_worth(self._partition).__getitem__) for run in runs}

    def _labelled(self, name: str) -> set[int]:
        """A speaker's label is in no passage, so the first passage under it stands for it. Full names only."""
        if " " not in name:
            return set()
        held = _labels(self._partition).get(name.split()[-1].casefold(), {})
        # A report has thousands of headings, and a pattern for each name would be most of a diff's counting.
        likely = (label for label in held if name[:3].casefold() in label.casefold())
        return {row for label in likely if _is_written(name, label, any_case=True) for row in held[label]}

    def _by_the_graph(self, sought: Sought) -> set[int]:
        entities, table = self._partition.entity_rows(sought.entities), self._partition.entities
        subjects = [entity for entity in entities if len(table.lists("subject_of")[entity])]
        found = self._of_entities([entity for entity in entities if entity not in subjects])
        for entity in subjects:
            # A graph of format 1 also gives a subject every "we" of its own documents.
            aliases = (alias["name"] for alias in table.cell("aliases", entity))
            for name in {table.values("name")[entity], *table.cell("forms", entity), *aliases}:
                found |= self._spelling(self._of_entities([entity]) - found, name, any_case=False)
        return found

    def _of_entities(self, entities: list[int]) -> set[int]:
        passages = self._partition.entities.lists("passages")
        return set().union(*(passages[entity].tolist() for entity in entities))

    def _holding(self, text: str) -> set[int]:
        """The passages with all its terms in their own words, and not only in their title."""
        keys = _keys(text)
        if not keys or not all(map(self._term_rows.__contains__, keys)):
            return set()
        passages, counts = (self._partition.terms.lists(name) for name in ("passages", "counts"))
        rows = (self._term_rows[key] for key in keys)
        return set.intersection(*(set(passages[row][counts[row] >= 1].tolist()) for row in rows))

    def _spelling(self, rows: set[int], name: str, any_case: bool) -> set[int]:
        return {row for row in rows if _is_written(name, self._text(row), any_case)}


def _is_exact(phrase: str) -> bool:
    """Terms lose the order of character pairs, and the signs of "C++" or ".NET"."""
    return is_unspaced(phrase) or bool(re.search(r"[+#]|^\.", phrase))


@lru_cache(maxsize=4096)
def _keys(text: str) -> tuple[str, ...]:
    own = terms(text)
    pairs = term_pairs(own)
    paired = {term for pair in pairs for term in pair.split()}
    return (*pairs, *(term for term in own if term not in paired))


def _is_written(name: str, text: str, any_case: bool) -> bool:
    return bool(matcher_of(spelled_phrase(name, any_case)).places(Text(text)))


MOST_ENTITIES, MOST_RELATIONS = 20_000, 20_000


def tally(partition: Partition, request: TallyRequest) -> TallyReply:
    documents = selected_documents(partition, request.selection)
    allowed = selected_passages(partition, request.selection)
    mentions = _counts(partition.entities.lists("passages"), allowed)
    entities = _largest(mentions, MOST_ENTITIES)
    position = np.full(partition.entities.size, -1)
    position[entities] = np.arange(len(entities))
    sources, targets = (position[partition.relations.numbers(end)] for end in ("source", "target"))
    relating = allowed & (partition.passages.lists("names").lengths() < _LIST_OF_NAMES)
    meetings = _counts(partition.relations.lists("passages"), relating) * ((sources >= 0) & (targets >= 0))
    relations = _largest(meetings, MOST_RELATIONS)
    ids, subjects = partition.entities.values("id"), document_subjects(partition)
    return TallyReply(
        passages=int(allowed.sum()),
        subjects=tuple(dict.fromkeys(subjects[row] for row in np.flatnonzero(documents).tolist())),
        entities=tuple(ids[row] for row in entities.tolist()),
        mentions=tuple(mentions[entities].tolist()),
        sources=tuple(sources[relations].tolist()),
        targets=tuple(targets[relations].tolist()),
        meetings=tuple(meetings[relations].tolist()),
    )


def _counts(passages: Lists, allowed: Mask) -> NDArray[np.int64]:
    running = np.concatenate([[0], np.cumsum(allowed[passages.values])])
    return np.diff(running[passages.offsets]).astype(np.int64)


def _largest(counts: NDArray[np.int64], most: int) -> NDArray[np.intp]:
    return np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
