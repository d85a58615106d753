"""Community reports with no model: a title of telling names, and the sentences that tell a reader most."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from eragraph.partition_server.contents import Community, Entity, Finding, Passage
from eragraph.partition_server.indexing.passages import passage_texts
from eragraph.partition_server.indexing.vectors import Rows
from eragraph.shared.documents import Document
from eragraph.shared.terms import count_words, terms

Scores = NDArray[np.float64]

FEWEST_FINDINGS, MOST_FINDINGS = 5, 12
CANDIDATES = 60
"""At most this many of a community's sentences are tried as findings, which bounds the work."""
SAME_POINT = 0.85
"""The likeness in meaning at which two sentences say the same."""
COVERED_FACTOR = 0.6
"""What an entity still counts for, each time that a finding has covered it."""
SAME_DOCUMENT_FACTOR = 0.85
LEAST_FIT = 0.05
SUMMARY_WORDS = 60

MOST_NAMES = 3
LEAST_SHARE = 0.08
"""An entity that counts for less than this share of the first is an example, not a part of the theme."""
SUBJECT_FACTOR = 0.1
TYPE_FACTORS = {"person": 0.25, "geo": 0.5}
SINGLE_WORD_FACTOR = 0.5
"""A subject is in every theme, a person or a place is seldom one, and one word says less than a phrase or a name."""


@dataclass(frozen=True, slots=True)
class _Mentions:
    """Where a community's members are mentioned."""

    members: list[int]
    passages: NDArray[np.int64]
    """Each of them once, in order."""
    member: NDArray[np.int64]
    passage: NDArray[np.int64]
    """For each mention, its places in those two lists."""

    @classmethod
    def of(cls, community: Community, entities: Sequence[Entity], spoken: Sequence[list[int]]) -> "_Mentions":
        """A subject brings in no passages, unless there are no others."""
        others = [member for member in community.entities if spoken[member] and not entities[member].subject_of]
        members = others or list(community.entities)
        mentions = np.fromiter(chain.from_iterable(spoken[member] for member in members), np.int64)
        passages, places = np.unique(mentions, return_inverse=True)
        return cls(members, passages, np.arange(len(members)).repeat([len(spoken[n]) for n in members]), places)

    def by_passage(self, of_members: Scores) -> Scores:
        """The sum over the members that each passage mentions."""
        return np.asarray(np.bincount(self.passage, of_members[self.member], len(self.passages)), np.float64)

    def by_member(self, of_passages: Scores) -> Scores:
        return np.asarray(np.bincount(self.member, of_passages[self.passage], len(self.members)), np.float64)


def write_reports(
    documents: Sequence[Document],
    passages: Sequence[Passage],
    worths: Sequence[float],
    entities: Sequence[Entity],
    communities: Sequence[Community],
    meanings: Rows,
) -> list[Community]:
    texts = passage_texts(documents, passages)
    spoken = [[n for n in entity.passages if worths[n]] for entity in entities]
    topics = chain.from_iterable(entity.passages for entity in entities if not entity.subject_of)
    crowd = np.bincount(np.fromiter(topics, np.int64), minlength=len(passages)).clip(1)
    worth, weights = np.array(worths), np.array(list(map(_telling, entities)))
    sources = np.array([passage.document for passage in passages], np.int64)
    reports, sizes = [], []
    for community in communities:
        mentions = _Mentions.of(community, entities, spoken)
        own, telling, present = mentions.passages, weights[mentions.members], np.bincount(mentions.passage)
        # A sentence belongs to a community as far as its entities are that community's.
        belonging = np.minimum(1.0, present / crowd[own])
        vectors = meanings[own]
        quality = worth[own] * np.sqrt(belonging) * _fits(vectors, worth[own] * present)
        chosen = own[_choose(mentions, quality, telling, sources[own], vectors)].tolist()
        names = [entities[member].name for member in mentions.members]
        reports.append(
            replace(
                community,
                title=_title(names, telling * mentions.by_member(quality)) or community.title,
                summary=_summary([texts[n] for n in chosen]),
                findings=tuple(Finding((n,)) for n in chosen),
            )
        )
        sizes.append(math.fsum(worth[own] * belonging * np.minimum(1.0, mentions.by_passage(telling))))
    largest = max(sizes, default=0.0) or 1.0
    return [
        replace(report, rating=round(10 * math.sqrt(size / largest), 1))
        for report, size in zip(reports, sizes, strict=True)
    ]


def _fits(meanings: Rows, weights: Scores) -> Scores:
    """How near each passage is to what they are about as a whole."""
    centre = weights.astype(np.float32) @ meanings
    cosines = meanings @ centre / (np.linalg.norm(centre) or 1.0)
    return np.asarray(np.maximum(LEAST_FIT, cosines.astype(float).round(2)))


def _choose(
    mentions: _Mentions,
    quality: Scores,
    telling: Scores,
    documents: NDArray[np.int64],
    meanings: Rows,
) -> list[int]:
    """The best sentences, each adding most to what those before it cover."""
    value = telling * [math.log(1 + count) for count in np.bincount(mentions.member, minlength=len(telling)).tolist()]
    left = quality.copy()
    wanted = min(MOST_FINDINGS, max(FEWEST_FINDINGS, len(left) // 4))
    chosen: list[int] = []
    for _ in range(min(CANDIDATES, len(left))):
        best = int((left * np.sqrt(mentions.by_passage(value))).argmax())
        left[best] = 0
        if round(max((meanings[chosen] @ meanings[best]).tolist(), default=0), 2) < SAME_POINT:
            chosen.append(best)
            left[documents == documents[best]] *= SAME_DOCUMENT_FACTOR
            value[mentions.member[mentions.passage == best]] *= COVERED_FACTOR
        if len(chosen) == wanted:
            break
    return chosen


def _summary(findings: Sequence[str]) -> str:
    taken: list[str] = []
    for finding, size in zip(findings, accumulate(map(count_words, findings)), strict=True):
        if taken and size > SUMMARY_WORDS:
            break
        taken.append(" ".join(finding.split()))
    return " ".join(taken)


def _telling(entity: Entity) -> float:
    """How much an entity says about the topic of a sentence that mentions it."""
    if entity.subject_of:
        return SUBJECT_FACTOR
    is_one_word = " " not in entity.name and count_words(entity.name) <= 2
    return SINGLE_WORD_FACTOR if entity.type == "concept" and is_one_word else TYPE_FACTORS.get(entity.type, 1.0)


def _title(names: Sequence[str], scores: Scores) -> str:
    least = LEAST_SHARE * scores.max(initial=0)
    chosen: dict[str, set[str]] = {}
    for member in np.argsort(-scores, kind="stable").tolist():
        if len(chosen) == MOST_NAMES or scores[member] < least:
            break
        own = set(terms(names[member]))
        if not any(own <= other or other <= own for other in chosen.values()):
            chosen[names[member]] = own
    title = ", ".join(chosen)
    return title[0].upper() + title[1:] if next(iter(chosen), "").islower() else title
