"""What was gained, lost, changed and reworded between two stretches of time."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.evidence import Source, cited, fetch_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.changed_values import Revision, Said, find_revisions
from eragraph.federator.operations.requests import (
    MAX_LIMIT,
    Stretch,
    check_limit,
    entities_called,
    not_found,
    ref_of,
    stretch_of,
)
from eragraph.federator.search.shifts import Filters, Shift, Side, Sides, comparable_sides, find_shifts
from eragraph.federator.versions.register import (
    Narrowing,
    ids_by_period,
    narrowing_by_title,
    selected_count,
    selected_versions,
)
from eragraph.federator.versions.series import Version, Versions
from eragraph.federator.versions.wording import Edit, edits_of, sentences_of
from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.federator import AlignedEntity, Change, Diff, ValueChange, WordingChange
from eragraph.shared.api.history import StatementsRequest
from eragraph.shared.api.queries import DiffQuery
from eragraph.shared.periods import DateRange

MOST_STATEMENTS = 20_000
_FEWEST_FOR_A_PERIOD = 100
_MOST_SERIES, _FEW_PASSAGES = 200, 400
_LISTS = {"gained": (1, 1), "lost": (1, -1), "relations_gained": (2, 1), "relations_lost": (2, -1)}
"""How many entities a row of each list has, and whether they rose."""


async def diff(request: DiffQuery, snapshot: Snapshot, fan: FanOut) -> Diff:
    check_limit(request.limit)
    stretches = [stretch_of(period, fan.roster) for period in (request.before, request.after)]
    subject = _subject_called(request.subjects[0], snapshot, fan) if request.subjects else None
    narrowing = await narrowing_by_title(request.title, snapshot.register, fan)
    before, after = (_filters(stretch, subject, narrowing, snapshot) for stretch in stretches)
    empty = Diff(fan.roster.date_label(stretches[0].span), fan.roster.date_label(stretches[1].span))
    while True:
        failed = fan.failed_count
        sides = await comparable_sides(before, after, snapshot, fan)
        found, are_single = await _with_wording(empty, (before, after), request.limit, snapshot, fan)
        # Where little is said at all, one mention is news, unless the wording of the two documents shows it already.
        fewest = 1 if sides.before.passages + sides.after.passages <= _FEW_PASSAGES and not are_single else 2
        found = await _compare(found, sides, fewest, request.limit, snapshot, fan)
        # A period that fails half way would be in the totals and not in the counts, and so read as silence.
        if fan.failed_count == failed:
            break
    for stretch, filters in zip(stretches, (before, after), strict=True):
        coverage_of(fan, [m for m in stretch.members if m.period.label in filters] or stretch.members, ())
    spans = [stretch.span for stretch in stretches]
    warnings = [*_about_the_sides(empty, *spans), *found.warnings]
    if not (sides.before.passages and sides.after.passages):
        found = replace(found, not_covered=(subject.name,) if subject else found.not_covered)
        warnings.append(
            f"Nothing {'but wording ' * bool(found.wording)}was compared: {_why_nothing(found, request.title)}."
        )
    coverage = coverage_of(fan, fan.roster.overlapping(spans), sorted(spans))
    return replace(found, coverage=coverage, warnings=tuple(warnings))


def _about_the_sides(found: Diff, before: DateRange, after: DateRange) -> list[str]:
    if before == after:
        return [f"Both sides are {found.before}, so nothing differs."]
    if before.overlaps(after):
        return [f"{found.before} and {found.after} overlap, so some documents are counted on both sides."]
    if after < before:
        return [f"{found.before} is later than {found.after}, so what is shown as new is in fact older."]
    return []


def _why_nothing(found: Diff, title: str | None) -> str:
    if found.not_covered:
        return "no subject has documents on both sides"
    sides = {found.before: found.passages_before, found.after: found.passages_after}
    empty = " or ".join(label for label, passages in sides.items() if not passages)
    return f"there is no document in {empty}" + (f' with "{title}" in its title' if title else "")


def _subject_called(name: str, snapshot: Snapshot, fan: FanOut) -> AlignedEntity:
    for entity in entities_called(name, snapshot):
        if snapshot.presence(entity).subject_in:
            return entity
    raise not_found("No document has the subject", name, snapshot, len(fan.failures(fan.roster.members)))


def _filters(stretch: Stretch, subject: AlignedEntity | None, narrowing: Narrowing, snapshot: Snapshot) -> Filters:
    filters = {
        member.period.label: wanted
        for member in stretch.members
        if (wanted := narrowing.narrowed(stretch.filter_for(member), member.period.label))
    }
    if not subject:
        return filters
    held = snapshot.presence(subject)
    return {period: replace(f, subjects=held.ids[period]) for period, f in filters.items() if period in held.subject_in}


async def _with_wording(
    found: Diff, sides: Sequence[Filters], limit: int, snapshot: Snapshot, fan: FanOut
) -> tuple[Diff, bool]:
    """Each series' last version on one side against its last on the other; or, if True, the sides' only documents."""
    counts = [await selected_count(side, fan) for side in sides]
    if counts == [1, 1]:
        before, after = [await selected_versions(side, fan) for side in sides]
        pairs = list(zip(before, after, strict=False))
    else:
        versions = await snapshot.register.versions(fan) if 0 not in counts else Versions()
        earlier, later = [await _last_versions(side, versions, fan) for side in sides]
        pairs = [(earlier[key], version) for key, version in later.items() if key in earlier]
    warnings = list(found.warnings)
    if len(pairs) > _MOST_SERIES:
        warnings.append(f"The wording of {_MOST_SERIES} of {len(pairs):,} series was compared. Choose some by title.")
    edits: list[Edit] = []
    for pair in pairs[:_MOST_SERIES]:
        old, new = [await sentences_of(version, fan) for version in pair]
        edits += await edits_of(old, new) if old is not None and new is not None else ()
    evidence = await fetch_evidence(fan, (s.source for edit in edits[:limit] for s in edit.sides if s))
    wording = (
        WordingChange(edit.kind, *(evidence.get(s.source) if s else None for s in edit.sides)) for edit in edits[:limit]
    )
    found = replace(found, wording=tuple(wording), totals={"wording": len(edits)}, warnings=tuple(warnings))
    return found, counts == [1, 1]


async def _last_versions(side: Filters, versions: Versions, fan: FanOut) -> dict[int, Version]:
    """By series. A filter with a title already names the versions that bear it."""
    ids = ids_by_period(version for series in versions.series for version in series.versions)
    named = {period: wanted.documents if wanted.title else ids.get(period, ()) for period, wanted in side.items()}
    filters = {period: replace(side[period], title="", documents=own) for period, own in named.items() if own}
    return {id(versions.series_of(version.id)): version for version in await selected_versions(filters, fan)}


async def _compare(found: Diff, sides: Sides, fewest: int, limit: int, snapshot: Snapshot, fan: FanOut) -> Diff:
    # As many are looked for whatever the limit, so that the totals do not depend on it.
    shifts = await find_shifts(sides, MAX_LIMIT, True, snapshot, fan, fewest)
    whole = {
        name: [shift for shift in shifts if len(shift.entities) == size and sign * shift.score > 0]
        for name, (size, sign) in _LISTS.items()
    }
    lists = [listed[:limit] for listed in whole.values()]
    (earlier, cut_before), (later, cut_after) = [
        await _statements(side, snapshot, fan) for side in (sides.before, sides.after)
    ]
    revisions = await asyncio.to_thread(find_revisions, earlier, later)
    totals = {**{name: len(listed) for name, listed in whole.items()}, "changed": len(revisions)}
    revisions = revisions[:limit]
    sources = [count.source for listed in lists for shift in listed for count in (shift.before, shift.after)]
    evidence = await fetch_evidence(fan, [*sources, *(said.source for r in revisions for said in (r.before, r.after))])
    gained, lost, relations_gained, relations_lost = (tuple(_change(s, evidence) for s in listed) for listed in lists)
    cut = "There are too many statements to compare all their values. Choose shorter ranges or one subject."
    return replace(
        found,
        gained=gained,
        lost=lost,
        relations_gained=relations_gained,
        relations_lost=relations_lost,
        changed=_value_changes(revisions, evidence),
        not_covered=sides.not_covered,
        passages_before=sides.before.passages,
        passages_after=sides.after.passages,
        warnings=(*found.warnings, cut) if cut_before or cut_after else found.warnings,
        totals={**totals, **found.totals},
    )


async def _statements(side: Side, snapshot: Snapshot, fan: FanOut) -> tuple[list[Said], bool]:
    """And whether some were left out."""

    def share(period: str) -> int:
        return max(_FEWEST_FOR_A_PERIOD, MOST_STATEMENTS * side.tallies[period].passages // side.passages)

    replies = await fan.gather(
        side.members,
        lambda m: m.api.statements(StatementsRequest(m.ref, side.selections[m.period.label], share(m.period.label))),
    )
    subjects = {
        id_: snapshot.alignment.group_id(id_) or "" for tally in side.tallies.values() for id_ in tally.subjects
    }
    said = [Said(period, subjects[s.subject], s) for period, reply in replies.items() for s in reply.statements]
    return said, any(reply.more for reply in replies.values())


def _change(shift: Shift, evidence: Mapping[Source, Evidence]) -> Change:
    return Change(
        name=" – ".join(entity.name for entity in shift.entities),
        before=shift.before.mentions,
        after=shift.after.mentions,
        significance=round(abs(shift.score), 2),
        entities=tuple(map(ref_of, shift.entities)),
        evidence_before=cited(shift.before.source, evidence),
        evidence_after=cited(shift.after.source, evidence),
    )


def _value_changes(revisions: Sequence[Revision], evidence: Mapping[Source, Evidence]) -> tuple[ValueChange, ...]:
    return tuple(
        ValueChange(now.subject or now.title, revision.old, revision.new, was, now, revision.after.statement.measure)
        for revision in revisions
        for was in cited(revision.before.source, evidence)
        for now in cited(revision.after.source, evidence)
    )
