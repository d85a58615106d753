"""What an overview needs to know of a period: what each passage is worth, which names tell, and how it is laid out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Floats, Rows
from eragraph.partition_server.search.kept import kept
from eragraph.partition_server.search.scoring import best_positions
from eragraph.shared.api.partition import Trait
from eragraph.shared.terms import count_words, terms, words

Mask = NDArray[np.bool_]

MOST_READ = 12_000
"""Past this many passages, an even sample stands for the period."""

_WORTH = {Trait.FILLER: 0.0, Trait.QUESTION: 0.3, Trait.HEADING: 0.2, Trait.ROW: 0.4, Trait.SLIGHT: 0.5}
# A sentence of this many words states a fact with its circumstances.
_SHORT, _LONG = 16, 45
# A passage with more of its words in names than this is a roster, a byline or an address.
_MOSTLY_NAMES = 0.5

# How much a name says of a story. One common word says less than a phrase.
_ONE_WORD, _PERSON_OR_PLACE = 0.6, 0.7
# A name in this share of the passages is the writer's own, or the archive's, and tells half. A few cannot show that.
_EVERYWHERE, _PRESUMED_WITHOUT = 0.25, 20
# A document gives a name this power of its mentions.
_NAME_ROOT, _NAMES = 0.65, 8
_LONGEST_SPEAKER, _FEWEST_TURNS, _LABEL_LENGTH = 4, 3, 30
# A heading over fewer passages is a detail of the section above it, and one over this share of it is its body.
_SHORTEST_SECTION, _BODY = 5, 0.7
# A section of up to this many passages is one story, whatever headings it has inside.
_LONGEST_WHOLE = 50
_FEWEST_OF_A_FORM = 3
_LONGEST_HEADING = 16
# A heading is a story's own if the share of the story under it, times the share of it in the story, reaches this.
_WELL_HEADED = 0.35
# A heading's number, its remarks in brackets, and the site's name after a page's title.
_ASIDES = re.compile(r"^(?:\d+(?:\.\d+)*|[A-Z])[.)] |\s*[(（\[][^()（）\[\]]*[)）\]]| \| .*")
_SENTENCE_END = re.compile(r"(?:(?<!\.)\.|[…。])$")
# A document opens by saying what it is about, and a section often does. Each statement keeps part of that advantage.
_DOCUMENT_OPENING, _SECTION_OPENING, _FADING = 1.0, 0.3, 0.6


@dataclass(frozen=True, slots=True)
class Heading:
    """It stands over the passages from `start` up to `end`."""

    text: str
    terms: frozenset[str]
    """Without those that many of the period's headings have."""
    start: int
    end: int
    is_title: bool


@dataclass(frozen=True, slots=True)
class Salience:
    opening: Floats
    """Of each passage: more than 1 near the start of its document or section."""
    sections: Rows
    """Of each passage: the number of its run of passages under one heading, or else in one document."""
    is_headed: Mask
    """Of each passage: whether its section is a part of a document, with a heading of its own."""
    headings: Sequence[Heading]
    headed: Rows
    """The starts of those, and their ends."""
    telling: Floats
    """Of each entity: how much one of its mentions says."""
    mentioned: Rows
    """The entity of each mention that says something, whose passage is in `mentioning`."""
    mentioning: Rows


@kept
def salience_of(partition: Partition) -> Salience:
    worth, speakers = worth_of(partition), _speakers(partition)
    sections, is_headed, headings = _layout(partition, _paths(partition, speakers))
    documents = partition.passages.numbers("document")
    opening = 1 + _DOCUMENT_OPENING * _earliness(worth, documents) + _SECTION_OPENING * _earliness(worth, sections)
    passages, telling = partition.entities.lists("passages"), _telling(partition, speakers)
    mentioned = np.arange(partition.entities.size).repeat(passages.lengths())
    mentions = (each[telling[mentioned] > 0] for each in (mentioned, passages.values.astype(np.int64)))
    headed = np.array([(heading.start, heading.end) for heading in headings], np.int64).reshape(-1, 2).T
    return Salience(opening, sections, is_headed, headings, headed, telling, *mentions)


@dataclass(frozen=True, slots=True)
class Groups:
    """Passages, each in one of `size` groups. The arrays are in the order of `rows`."""

    size: int
    rows: Rows
    labels: Rows
    weights: Floats
    """How much each passage counts for in its group."""

    def best(self, labels: Rows, scores: NDArray[Any], count: int) -> list[list[int]]:
        """For each group, the positions of its highest scores, best first; of equal ones, the earlier."""
        order = np.lexsort((-scores, labels))
        bounds, positions = labels[order].searchsorted(np.arange(self.size + 1)).tolist(), order.tolist()
        return [positions[start : min(end, start + count)] for start, end in pairwise(bounds)]


def names_in(partition: Partition, groups: Groups, root: float = _NAME_ROOT) -> list[dict[int, float]]:
    """The entities that say most of what each group is about, with their weights, weightiest first.

    A name weighs most where the group has it to itself, and in many of its documents.
    """
    salience, table, documents = salience_of(partition), partition.entities, partition.documents.size
    position = np.full(partition.passages.size, -1)
    position[groups.rows] = np.arange(len(groups.rows))
    inside = np.flatnonzero(position[salience.mentioning] >= 0)
    passages = salience.mentioning[inside]
    # One number stands for a group, an entity and a document.
    keys = groups.labels[position[passages]] * table.size + salience.mentioned[inside]
    keys = keys * documents + partition.passages.numbers("document")[passages]
    keys, in_document = np.unique(keys, return_inverse=True)
    keys, in_group = np.unique(keys // documents, return_inverse=True)
    labels, entities = np.divmod(keys, max(1, table.size))
    spread = np.bincount(in_group, np.bincount(in_document, groups.weights[position[passages]]) ** root)
    scores = spread * np.bincount(in_group[in_document]) * salience.telling[entities]
    named = list(zip(entities.tolist(), scores.tolist(), strict=True))
    return [dict(named[n] for n in best) for best in groups.best(labels, scores, _NAMES)]


def headings_over(partition: Partition, rows: Rows, weights: Floats, read: Rows) -> list[Heading]:
    """Those over much of these passages and few others that were `read`, best first. Both are sorted."""
    salience = salience_of(partition)
    (first, after), (first_read, after_read) = (each.searchsorted(salience.headed) for each in (rows, read))
    before = np.append(0, weights.cumsum())
    fits = (before[after] - before[first]) / before[-1] * (after - first) / (1 + after_read - first_read)
    return [salience.headings[n] for n in best_positions(fits, _NAMES) if fits[n] >= _WELL_HEADED]


@kept
def worth_of(partition: Partition) -> Floats:
    """Of each passage: 0 for filler, and 1 for a whole, plain statement."""
    table = partition.passages
    length, names = np.maximum(table.numbers("words"), 1), table.lists("names")
    worth = np.minimum(1, np.minimum(length / _SHORT, _LONG / length))
    for trait, factor in _WORTH.items():
        worth[table.numbers("traits") & trait.value > 0] *= factor
    name_lengths = np.array([count_words(name) for name in partition.entities.values("name")], np.int64)
    naming = np.arange(table.size).repeat(names.lengths())
    in_names = np.bincount(naming, name_lengths[names.values], table.size)
    worth[(names.lengths() > 2) & (in_names > _MOSTLY_NAMES * length)] = 0
    return np.asarray(worth, np.float32)


def _earliness(worth: Floats, runs: Rows) -> Floats:
    before = np.cumsum(worth, dtype=np.float64) - worth
    return np.asarray(_FADING ** (before - before[runs.searchsorted(runs)]), np.float32)


def _heading_texts(partition: Partition) -> dict[int, str]:
    rows = np.flatnonzero(partition.passages.numbers("traits") & Trait.HEADING.value).tolist()
    return {row: partition.passages.cell("text", row).strip("# ") for row in rows}


def _paths(partition: Partition, speakers: set[str]) -> list[list[str]]:
    """The headings and list items above each passage. Its context has only the last few, or only its speaker."""
    table, headings = partition.passages, _heading_texts(partition)
    is_first = (np.diff(table.numbers("document"), prepend=-1) > 0).tolist()
    is_row = (table.numbers("traits") & Trait.ROW.value > 0).tolist()
    paths, above = [], list[str]()
    for row, context in enumerate(table.values("context")):
        above, steps = [] if is_first[row] else above, [] if is_row[row] else context.split(" > ")
        if row in headings:
            parents = max((n + 1 for n, heading in enumerate(above) if heading == steps[-1]), default=0)
            above = [*above[:parents], headings[row]]
        paths.append([*above, *(step for step in steps if step and step not in above and step not in speakers)])
    return paths


def _speakers(partition: Partition) -> set[str]:
    """A name that stands over passages and is no heading, or that opens several, as in "Ines: I agree."."""
    table = partition.passages
    is_prose = (table.numbers("traits") & Trait.ROW.value == 0).tolist()
    contexts = set(compress(table.values("context"), is_prose))
    labels = {step for context in contexts for step in context.split(" > ")} - set(_heading_texts(partition).values())
    sample = range(0, table.size, 1 + table.size // MOST_READ)
    starts = (table.cell("text", row)[:_LABEL_LENGTH].replace("：", ": ").partition(": ") for row in sample)
    opened = Counter(label for label, colon, _ in starts if colon)
    labels.update(label for label, count in opened.items() if count >= _FEWEST_TURNS)
    names = ((label, label.partition(",")[0]) for label in labels)
    return {
        label
        for label, name in names
        if count_words(name) <= _LONGEST_SPEAKER and not any(word.islower() for word in name.split())
    }


def _layout(partition: Partition, paths: Sequence[Sequence[str]]) -> tuple[Rows, Mask, list[Heading]]:
    documents, titles = partition.passages.numbers("document").tolist(), partition.documents.values("title")
    used = Counter(step for _, step in {(n, step) for n, path in zip(documents, paths, strict=True) for step in path})
    # A heading that most documents have, such as "Notes" or "Fixed", is part of their form and no topic.
    in_most = max(_FEWEST_OF_A_FORM, len(titles) / 2 + 1)
    starts, is_headed = np.zeros(len(paths) + 1, np.bool_), np.zeros(len(paths), np.bool_)
    headings = []

    def divide(heading: str, rows: Sequence[int], depth: int) -> None:
        heading = _ASIDES.sub("", heading).strip()
        if count_words(heading) <= _LONGEST_HEADING and not _SENTENCE_END.search(heading):
            headings.append(Heading(heading, frozenset(terms(heading)), rows[0], rows[-1] + 1, is_title=depth == 0))
        for below, run in groupby(rows, lambda row: paths[row][depth : depth + 1]):
            if below and len(own := list(run)) >= _SHORTEST_SECTION:
                is_body = (depth == 0 or is_headed[own[0]]) and len(own) > _BODY * len(rows)
                is_detail = is_headed[own[0]] and len(rows) <= _LONGEST_WHOLE
                if used[below[0]] < in_most and not (is_body or is_detail):
                    starts[own[0]] = starts[own[-1] + 1] = is_headed[own] = True
                divide(below[0], own, depth + 1)

    for document, run in groupby(range(len(paths)), documents.__getitem__):
        rows = list(run)
        starts[rows[0]] = True
        divide(titles[document], rows, 0)
    held = Counter(term for heading in headings for term in heading.terms)
    usual = {term for term, count in held.items() if count > _FEWEST_OF_A_FORM + _EVERYWHERE * len(headings)}
    return np.cumsum(starts[:-1]), is_headed, [replace(heading, terms=heading.terms - usual) for heading in headings]


def _telling(partition: Partition, speakers: set[str]) -> Floats:
    """Subjects and speakers are in every story, and tell nothing."""
    names = [words(label.partition(",")[0]) for label in speakers]
    whole, parts = {frozenset(name) for name in names}, {word for name in names for word in (*name[:1], *name[-1:])}
    table = partition.entities
    telling = np.ones(table.size, np.float32)
    for row, (name, kind) in enumerate(zip(table.values("name"), table.values("type"), strict=True)):
        own = words(name)
        # Minutes call a speaker "Ines" where they list her as "Ines Varga", and the other way round.
        is_called = (len(own) == 1 and own[0] in parts) or (kind == "person" and frozenset(own[:1]) in whole)
        if kind != "organization" and (frozenset(own) in whole or is_called):
            telling[row] = 0
        elif kind == "concept" and " " not in name and count_words(name) <= 2:
            telling[row] = _ONE_WORD
        elif kind in ("person", "geo"):
            telling[row] = _PERSON_OR_PLACE
    mentions = table.lists("passages").lengths()
    telling /= (1 + mentions) * (1 + (mentions / (_PRESUMED_WITHOUT + partition.passages.size) / _EVERYWHERE) ** 4)
    telling[table.lists("subject_of").lengths() > 0] = 0
    return telling
