"""Entities and relations with no language model: each document is read by itself, and then the period's are joined."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from eragraph.partition_server.contents import Entity, Passage, Relation
from eragraph.partition_server.indexing.graph import SELF_REFERENCE
from eragraph.partition_server.indexing.passages import passage_texts
from eragraph.partition_server.indexing.rules.chinese import (
    find_chinese_aliases,
    find_chinese_names,
    noun_runs,
    read_tokens,
)
from eragraph.partition_server.indexing.rules.entities import DocumentFinds, PassageFinds, merge_entities
from eragraph.partition_server.indexing.rules.kinds import with_full_names, with_type
from eragraph.partition_server.indexing.rules.names import NameFinder, find_works
from eragraph.partition_server.indexing.rules.phrases import find_runs
from eragraph.partition_server.indexing.rules.stated import (
    KnownNames,
    find_acronyms,
    find_aliases,
    name_in_title,
    overlay,
    title_as_alias,
)
from eragraph.partition_server.indexing.rules.words import (
    could_be_surname,
    general_verbs,
    is_everyday,
    is_given_name,
    read_words,
)
from eragraph.shared.documents import HEADING, PROSE, Document
from eragraph.shared.language import ENGLISH, language_of

_Pair = tuple[int, int]
_Numbers = NDArray[np.int64]

_REACH = 4
"""In a long list, each entity is paired only with the next few, so that the pairs do not grow as its square."""
_MOST_SOURCES = 12
_MOST_KEYWORDS = 6
_LEAST_WEIGHT = 0.05
"""What a pair gets that meets no more often than chance. The sentence that joins it is still a fact."""


def extract(
    documents: Sequence[Document],
    passages: Sequence[Passage],
    worth: Sequence[float],
    readings: Sequence[DocumentFinds],
) -> tuple[list[Entity], list[Relation]]:
    texts = passage_texts(documents, passages)
    entities, spoken = merge_entities(documents, passages, texts, worth, readings)
    verbs = [line.verbs for reading in readings for line in reading.lines]
    return entities, _find_relations(entities, spoken, verbs, worth)


def read_document(document: Document, passages: Sequence[Passage]) -> DocumentFinds:
    """All that can be told from one document and its own passages."""
    texts = [document.text[passage.start : passage.end] for passage in passages]
    sentences = [read_words(text) for text in texts]
    lower_case = Counter([word.text for words in sentences for word in words if word.text.islower()])
    language = language_of(lower_case)
    finder = NameFinder(language, lower_case)
    tokens = [read_tokens(text) for text in texts]

    names, stated = [], []
    for passage, text, words, own in zip(passages, texts, sentences, tokens, strict=True):
        found = finder.find(text, words, passage.kind == HEADING)
        works = list(find_works(text, words)) if found and language == ENGLISH else []
        names.append(overlay([*find_chinese_names(text, own), *works], found))
        stated.append([*find_acronyms(text, words), *find_chinese_aliases(text, own, names[-1])])

    title = _named_title(document, passages, texts)
    given = [(name, "name") for name in (document.subject, title) if name]
    given += ((name, "name") for own in stated for _, name, _ in own)
    given += ((holder.name, holder.type) for own in stated for holder, _, _ in own if holder)
    known = KnownNames(given)
    for n, text in enumerate(texts):
        certain = [*(holder for holder, _, _ in stated[n] if holder), *known.find(text)]
        names[n] = [with_type(text, mention) for mention in overlay(certain, names[n])]
    names = with_full_names(names, texts, _speakers(document, passages, texts))
    if names and not title:
        stated[0] += title_as_alias(name_in_title(document.title), names[0])

    lines = tuple(
        PassageFinds(
            tuple(own),
            (*find_runs(words, own, language), *noun_runs(tokens[n], own)),
            (*stated[n], *find_aliases(text, own)),
            " ".join(general_verbs(words)) if language == ENGLISH else "",
            bool(document.subject and SELF_REFERENCE.search(text)),
        )
        for n, (text, words, own) in enumerate(zip(texts, sentences, names, strict=True))
    )
    return DocumentFinds(language, lines, dict(lower_case))


def _named_title(document: Document, passages: Sequence[Passage], texts: Sequence[str]) -> str:
    """The title, if the first sentence uses it as a name. A headline is not spoken of in that way."""
    title = name_in_title(document.title)
    first = next((text for passage, text in zip(passages, texts, strict=True) if passage.kind == PROSE), "")
    at = first.find(title) if title else -1
    rest = first[at + len(title) :]
    in_sentence = "\n" not in rest[:2] and any(word.islower() for word in rest.split()[:12])
    is_word = is_everyday(title.lower()) and not rest.startswith((" is a", " was a", " (", "("))
    return title if at >= 0 and in_sentence and not is_word else ""


def _speakers(document: Document, passages: Sequence[Passage], texts: Sequence[str]) -> set[str]:
    """Those whose names stand before their words, between the passages."""
    speakers, end, headings = set(), 0, set()
    for passage, text in zip(passages, texts, strict=True):
        name = passage.context.rpartition(" > ")[2].partition(",")[0]
        if passage.kind == HEADING:
            headings.add(text)
        elif name and name not in headings and name.lower() in document.text[end : passage.start].lower():
            speakers.add(name)
        end = passage.end
    return {name for name in speakers if _could_speak(name.lower().split())}


def _could_speak(words: Sequence[str]) -> bool:
    """Not "Operator" or "Action Item"."""
    return bool(words) and (is_given_name(words[0]) or (not is_everyday(words[0]) and could_be_surname(words[-1])))


def _find_relations(
    entities: Sequence[Entity], spoken: Sequence[Sequence[int]], verbs: Sequence[str], worth: Sequence[float]
) -> list[Relation]:
    """Pairs of entities that sentences join, weighted by how much more often they meet than chance."""
    is_name = [entity.type != "concept" for entity in entities]
    telling = sorted((n for n in range(len(spoken)) if worth[n]), key=worth.__getitem__, reverse=True)
    sources: dict[_Pair, list[int]] = {}
    for n in telling:
        for pair in _pairs(spoken[n], [e for e in spoken[n] if is_name[e]], entities) if len(spoken[n]) > 1 else ():
            sources.setdefault(pair, []).append(n)
    if not sources:
        return []
    pairs = np.array(list(sources))
    counts = np.bincount([entity for n in telling for entity in spoken[n]])
    weights = _association(np.array(list(map(len, sources.values()))), counts[pairs].prod(axis=1), len(spoken))
    kept = _prune(pairs, weights, np.array(is_name)[pairs].all(axis=1), len(spoken))
    keywords: dict[tuple[int, ...], tuple[str, ...]] = {}
    relations = []
    for (source, target), weight in zip(pairs[kept].tolist(), weights[kept].tolist(), strict=True):
        best = tuple(sources[source, target][:_MOST_SOURCES])
        if best not in keywords:
            topics = _commonest([entities[e].name for n in best for e in spoken[n] if not is_name[e]])
            actions = _commonest([verb for n in best for verb in verbs[n].split()])
            keywords[best] = tuple(dict.fromkeys(topics[: _MOST_KEYWORDS - 2] + actions[:2]))
        relations.append(Relation(source, target, weight, best, keywords=keywords[best]))
    return relations


def _commonest(words: list[str]) -> list[str]:
    return sorted(dict.fromkeys(words), key=words.count, reverse=True)


def _pairs(present: Sequence[int], names: Sequence[int], entities: Sequence[Entity]) -> set[_Pair]:
    # The first name of a list sentence is usually what the list is about, and so is the subject.
    leaders = [*names[:1], *(n for n in names[-1:] if entities[n].subject_of)]
    pairs = [(a, b) for group in (present, names) for n, a in enumerate(group) for b in group[n + 1 : n + 1 + _REACH]]
    pairs += [(leader, other) for leader in leaders for other in names if other != leader]
    return {(a, b) if a < b else (b, a) for a, b in pairs}


def _association(together: _Numbers, product: _Numbers, total: int) -> NDArray[np.float64]:
    """Normalised pointwise mutual information, scaled by the evidence for it. `product` is of the two ends' counts."""
    surprise = np.log(together * (total + 1) / product) / np.log((total + 1) / together)
    return np.asarray(np.maximum(_LEAST_WEIGHT, surprise * np.log2(1 + together)).round(4))


def _prune(pairs: _Numbers, weights: NDArray[np.float64], of_names: NDArray[np.bool_], passages: int) -> _Numbers:
    """Keep every pair of names and each entity's best pair, and then the strongest up to one for each passage."""
    in_order = np.lexsort(pairs.T[::-1])
    ranked = in_order[np.argsort(-weights[in_order], kind="stable")]
    kept, room = of_names.copy(), max(passages, passages // 2 + of_names.sum())
    kept[ranked[np.unique(pairs[ranked], return_index=True)[1] // 2]] = True
    kept[ranked[~kept[ranked]][: max(0, room - kept.sum())]] = True
    return np.asarray(in_order[kept[in_order]])
