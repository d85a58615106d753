"""The facts that each document gives about one measure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby

import numpy as np

from eragraph.partition_server.figures.labels import ANOTHER_MEASURE, Fit, asked_words, fit, joined
from eragraph.partition_server.figures.passages import Dated, PassageFigures, figures_of
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.search.selection import Mask, allowed_passages, document_subjects
from eragraph.shared.api.figures import Fact, FactsReply, FactsRequest, MeasureName, Report
from eragraph.shared.api.partition import Trait
from eragraph.shared.errors import UsageError
from eragraph.shared.terms import stable_hash, terms

_MOST_NAMES, _MOST_NUMBERS, _LONGEST_NAME = 200, 200, 400
_FAR = 0.065
_FACTS_FOR_A_DOCUMENT, _OTHER_MEASURES = 400, 5


def find_facts(partition: Partition, request: FactsRequest) -> FactsReply:
    if len(request.names) > _MOST_NAMES or len(request.printed) > _MOST_NUMBERS:
        raise UsageError(f"A measure may have at most {_MOST_NAMES} names, and {_MOST_NUMBERS} numbers to find it by.")
    reader, owners = figures_of(partition), partition.passages.numbers("document")
    allowed = allowed_passages(partition, request.filter)
    allowed = np.ones(len(owners), np.bool_) if allowed is None else allowed
    if request.cells_only or request.printed:
        allowed = allowed & (partition.passages.numbers("traits") & Trait.ROW != 0)
    holding = cache(partial(_holding, partition))
    names: dict[int, list[MeasureName]] = {}
    for name in request.names:
        held, own = allowed & reader.may_have_figures, np.zeros(len(owners), np.bool_)
        # A word that is spelled in several ways, or is too common for the index, is left to the reading.
        indexed = [term for word in asked_words(name.text[:_LONGEST_NAME]) for term in _index_terms(word.text)]
        for term in [term for term in indexed if "&" not in term] or indexed:
            held &= holding(term) | holding(term)[reader.leads[0]] | holding(term)[reader.leads[1]]
            own |= holding(term)
        held &= own | (not indexed)
        for row in np.flatnonzero(held).tolist():
            names.setdefault(row, []).append(name)
    for term in (term for number in request.printed for term in terms(number[:_LONGEST_NAME])):
        names |= {row: [] for row in np.flatnonzero(allowed & holding(term)).tolist()}
    facts: list[Fact] = []
    for _, rows in groupby(sorted(names), key=owners.__getitem__):
        facts += _best([found for row in rows for found in _facts_in(partition, row, names[row], request.moved)])
    subjects, limit = document_subjects(partition), max(0, request.limit)
    reports = (_report(reader, document, subjects[document]) for document in {f.document: 0 for f in facts[:limit]})
    return FactsReply(tuple(facts[:limit]), tuple(reports), len(facts) > limit)


def _index_terms(word: str) -> list[str]:
    return [] if re.match(r"non|pre|after|pro ?f|usa$|exclud", word.lower()) else terms(word)


def _holding(partition: Partition, term: str) -> Mask:
    """The passages that have a term in their text, their headings or their title."""
    hashes, held = partition.terms.numbers("hash"), np.zeros(partition.passages.size, np.bool_)
    row = int(hashes.searchsorted(stable_hash(term)))
    if row < len(hashes) and hashes[row] == stable_hash(term):
        held[partition.terms.lists("passages")[row]] = True
    return held


def _facts_in(partition: Partition, row: int, names: Sequence[MeasureName], moved: bool) -> Iterator[tuple[Fact, str]]:
    """Each with the part of the subject that the text around it is about."""
    reader, table = figures_of(partition), partition.passages
    figures = [dated for dated in reader.of(row) if dated.figure.moved == moved and (names or dated.figure.is_cell)]
    if not figures:
        return
    setting, fits = reader.setting(row), dict[object, Fit | None]()
    for dated in figures:
        figure = dated.figure
        key = (figure.label, figure.counted) if figure.is_cell else figure
        if key not in fits:
            fitted = ((fit(figure, name.text, setting), name.doubt) for name in names)
            # A name that is already far from what was asked must be the whole label.
            near = ((f, doubt) for f, doubt in fitted if f and not (figure.is_cell and f.variant and doubt > _FAR))
            found = (replace(f, doubt=f.doubt + doubt) for f, doubt in near)
            unnamed = None if names else Fit(0, "", joined([figure.label, figure.counted]))
            fits[key] = min(
                found, key=lambda f: (f.doubt >= ANOTHER_MEASURE, bool(f.variant), f.doubt), default=unnamed
            )
        if own := fits[key]:
            yield _fact(dated, own, row, int(table.numbers("document")[row]), table.cell("page", row) or 0), own.part


def _fact(dated: Dated, fitted: Fit, row: int, document: int, page: int) -> Fact:
    figure = dated.figure
    return Fact(
        passage=row,
        document=document,
        page=page,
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


def _report(reader: PassageFigures, document: int, subject: str) -> Report:
    own = reader.own_time(document)
    return Report(document, subject, own.date, own.time, own.fiscal_years if own.shows_fiscal_years else None)
