"""The facts that each document gives about one measure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

import numpy as np

from eragraph.partition_server.figures.amounts import Figure
from eragraph.partition_server.figures.labels import ANOTHER_MEASURE, Fit, Name, Setting, fit, joined, read_name
from eragraph.partition_server.figures.passages import Passage, figures_of
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Rows
from eragraph.partition_server.search.selection import Mask, allowed_passages
from eragraph.shared.api.figures import Fact, FactsReply, FactsRequest, MeasureName
from eragraph.shared.api.partition import Trait
from eragraph.shared.errors import UsageError
from eragraph.shared.terms import stable_hash, terms

_MOST_NAMES, _MOST_NUMBERS, _LONGEST_NAME = 200, 200, 400
_FACTS_FOR_A_DOCUMENT, _OTHER_MEASURES = 400, 5
_SPELLED_VARIOUSLY = re.compile(r"non|pre|after|pro ?f|usa$|exclud", re.IGNORECASE)

Asked = tuple[Name, float]
"""A name, and how far it is from the words that were asked for."""


def find_facts(partition: Partition, request: FactsRequest) -> FactsReply:
    if len(request.names) > _MOST_NAMES or len(request.printed) > _MOST_NUMBERS:
        raise UsageError(f"A measure may have at most {_MOST_NAMES} names, and {_MOST_NUMBERS} numbers to find it by.")
    reader, allowed = figures_of(partition), allowed_passages(partition, request.filter)
    allowed = reader.may_have_figures if allowed is None else allowed & reader.may_have_figures
    if request.cells_only or request.printed:
        allowed = allowed & (partition.passages.numbers("traits") & Trait.ROW != 0)
    names = _names_by_passage(partition, allowed, request.names)
    for number in request.printed:
        printed = _holders(partition, np.array([stable_hash(term) for term in terms(number[:_LONGEST_NAME])], np.int64))
        names |= {row: [] for rows in printed.values() for row in rows[allowed[rows]].tolist()}
    facts: list[Fact] = []
    for document, rows in groupby(sorted(names), key=reader.owners.item):
        passages = ((row, passage) for row in rows if (passage := reader.passage(row)))
        facts += _best([f for row, own in passages for f in _facts_in(own, row, document, names[row], request.moved)])
    sent = tuple(facts[: max(0, request.limit)])
    reports = (reader.document(document).report for document in dict.fromkeys(fact.document for fact in sent))
    return FactsReply(sent, tuple(reports), len(facts) > len(sent))


def _names_by_passage(partition: Partition, allowed: Mask, names: tuple[MeasureName, ...]) -> dict[int, list[Asked]]:
    """By the word index. A passage must have one of a name's words, and may take the others from its leads."""
    reader, (indexed, hashes) = figures_of(partition), _indexed(names)
    holders = _holders(partition, hashes)
    usable = [(asked, needed) for asked, needed in indexed if holders.keys() >= needed]
    if not usable:
        return {}
    used = list({term for _, needed in usable for term in needed})
    needs = np.array([[term in needed for term in used] for _, needed in usable], np.bool_)
    held = np.zeros((len(used), len(allowed)), np.bool_)
    for own, term in zip(held, used, strict=True):
        own[holders[term]] = True
    rows = (allowed & held.any(0) if all(needed for _, needed in usable) else allowed).nonzero()[0]
    reader.mark_openers(rows)
    own = held[:, rows]
    lacking = ~(own | held[:, reader.leads[rows]] | held[:, reader.openers[rows]])
    # By name and passage. A name with no term in the index may be anywhere.
    which, where = (~(needs @ lacking) & (needs @ own | ~needs.any(1, keepdims=True))).nonzero()
    found: dict[int, list[Asked]] = {}
    for name, row in zip(which.tolist(), rows[where].tolist(), strict=True):
        found.setdefault(row, []).append(usable[name][0])
    return found


@lru_cache(maxsize=16)
def _indexed(names: tuple[MeasureName, ...]) -> tuple[list[tuple[Asked, set[int]]], Rows]:
    """Each name with the hashes of its terms, and all of those. Every period is asked for the same names."""
    found = []
    for own in names:
        name = read_name(own.text[:_LONGEST_NAME])
        # A word that is spelled in several ways, or is too common for the index, is left to the reading.
        held = terms(" ".join(word.text for word in name.words if not _SPELLED_VARIOUSLY.match(word.text)))
        found.append(((name, own.doubt), set(map(stable_hash, [term for term in held if "&" not in term] or held))))
    return found, np.array(list({term for _, needed in found for term in needed}), np.int64)


def _holders(partition: Partition, hashes: Rows) -> dict[int, Rows]:
    """For each of these terms that the period has, the passages with it in their text, headings or title."""
    stored, passages = partition.terms.numbers("hash"), partition.terms.lists("passages")
    rows = stored.searchsorted(hashes).tolist()
    places = zip(hashes.tolist(), rows, strict=True)
    return {term: passages[row] for term, row in places if row < len(stored) and stored.item(row) == term}


def _facts_in(
    passage: Passage, row: int, document: int, names: Sequence[Asked], moved: bool
) -> Iterator[tuple[Fact, str]]:
    """Each with the part of the subject that the text around it is about."""
    fits, units = dict[object, Fit | None](), set[str]()
    for dated in passage.figures:
        figure = dated.figure
        if figure.moved != moved or not (names or figure.is_cell):
            continue
        key = figure.label, figure.counted, figure.lead, figure.tail, figure.is_cell or figure.unit
        if key not in fits:
            fits[key] = _best_fit(figure, names, passage.setting)
        # In "opened 3 shops, bringing our shops to 40", the whole name is the first figure's, and not lent to the next.
        if (fitted := fits[key]) and not (fitted.is_borrowed and figure.unit in units):
            if not fitted.is_borrowed:
                units.add(figure.unit)
            fact = Fact(
                passage=row,
                document=document,
                page=passage.page,
                label=fitted.label,
                value=figure.value,
                unit=figure.unit,
                precision=figure.precision,
                written=figure.written,
                time=dated.time,
                is_own_time=dated.is_own_time,
                is_cell=figure.is_cell,
                basis=figure.basis,
                variant=fitted.variant,
                doubt=round(fitted.doubt + figure.doubt, 3),
                step=figure.step,
            )
            yield fact, fitted.part


def _best_fit(figure: Figure, names: Sequence[Asked], setting: Setting) -> Fit | None:
    if not names:
        return Fit(0, "", joined(figure.label, figure.counted))
    fits = [Fit(found.doubt + doubt, *found[1:]) for name, doubt in names if (found := fit(figure, name, setting))]
    return min(fits, key=lambda f: (f.doubt >= ANOTHER_MEASURE, bool(f.variant), f.doubt), default=None)


def _best(found: Sequence[tuple[Fact, str]]) -> list[Fact]:
    """Of one document. What it says in the same words of several parts in turn is of none but those parts."""
    parts: dict[object, set[str]] = {}
    for fact, part in found:
        if part:
            parts.setdefault((fact.label.lower(), fact.time), set()).add(part)
    facts = []
    for fact, part in found:
        is_of_a_part = len(parts.get((fact.label.lower(), fact.time), ())) > 1 and part and not fact.variant
        facts.append(replace(fact, variant=part.lower(), label=f"{part}, {fact.label}") if is_of_a_part else fact)
    facts.sort(key=lambda fact: fact.doubt)
    others = {fact.label: fact for fact in facts if fact.doubt >= ANOTHER_MEASURE}
    kept = [fact for fact in facts if fact.doubt < ANOTHER_MEASURE][:_FACTS_FOR_A_DOCUMENT]
    return sorted([*kept, *list(others.values())[:_OTHER_MEASURES]], key=lambda fact: fact.passage)
