"""What was gained, lost, changed and reworded between two stretches of time."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.evidence import Source, cited, fetch_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.changed_values import Revision, Said, find_revisions
from eragraph.federator.operations.requests import BoundScope, bind_scope, parse_periods, subjects_named, versions_named
from eragraph.federator.search.seekers import ref_of
from eragraph.federator.search.shifts import Filters, Shift, Side, Sides, comparable_sides, find_shifts
from eragraph.federator.versions.register import ids_by_period, selected_count, selected_versions
from eragraph.federator.versions.series import Version, Versions
from eragraph.federator.versions.wording import Edit, Relink, changed_links, edits_of, sentences_of
from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.federator import Change, Diff, LinkChange, ValueChange, WordingChange
from eragraph.shared.api.history import StatementsRequest
from eragraph.shared.api.queries import MAX_LIMIT, DiffQuery
from eragraph.shared.errors import NotFoundError, UsageError
from eragraph.shared.periods import DateRange
from eragraph.shared.versions import version_key

MOST_STATEMENTS = 20_000
_FEWEST_FOR_A_PERIOD = 100
_MOST_SERIES, _FEW_PASSAGES = 200, 400
_DOCUMENT_ID = re.compile("[0-9a-f]{16}")
_LISTS = {"gained": (1, 1), "lost": (1, -1), "relations_gained": (2, 1), "relations_lost": (2, -1)}
"""How many entities a row of each list has, and whether they rose."""


@dataclass(frozen=True, slots=True)
class _End:
    """One of the two things that are compared."""

    label: str
    scope: BoundScope
    date: DateRange
    is_time: bool = True
    """It is all the documents of its date, and not a choice among them."""
    version: str = ""


async def diff(query: DiffQuery, snapshot: Snapshot, fan: FanOut) -> Diff:
    ends = [await _side(text.strip(), query, snapshot, fan) for text in (query.before, query.after)]
    ends = await _in_force(ends, query, snapshot, fan) or ends
    for end in ends:
        end.scope.require_periods(fan.roster)
    before, after = (dict(end.scope.filters) for end in ends)
    empty = Diff(ends[0].label, ends[1].label)
    while True:
        failed = fan.failed_count
        sides = await comparable_sides(before, after, snapshot, fan)
        found, are_single = empty, False
        # Wording is that of whole documents, and so would go beyond what one person says.
        if not query.speaker:
            found, are_single = await _with_wording(empty, (before, after), query.limit, snapshot, fan)
        # Where little is said at all, one mention is news, unless the wording of the two documents shows it already.
        fewest = 1 if sides.before.passages + sides.after.passages <= _FEW_PASSAGES and not are_single else 2
        found = await _compare(found, sides, fewest, query.limit, snapshot, fan)
        # A period that fails half way would be in the totals and not in the counts, and so read as silence.
        if fan.failed_count == failed:
            break
    for end in ends:
        coverage_of(fan, end.scope.asked or end.scope.members, ())
    warnings = [*_about_the_sides(*ends), *found.warnings]
    if not (sides.before.passages and sides.after.passages):
        subjects = tuple(subjects_named(name, snapshot, fan)[0].name for name in query.subjects)
        found = replace(found, not_covered=subjects or found.not_covered)
        nothing = "Nothing but wording" if found.wording else "Nothing"
        warnings.append(f"{nothing} was compared: {_why_nothing(found, query.title)}.")
    labels = {m.period.label for end in ends for m in (end.scope.members if end.is_time else end.scope.asked)}
    members = [member for member in fan.roster.members if member.period.label in labels]
    expected = sorted(span for end in ends for span in end.scope.expected)
    return replace(found, coverage=coverage_of(fan, members, expected, query.require_all), warnings=tuple(warnings))


async def _side(text: str, query: DiffQuery, snapshot: Snapshot, fan: FanOut) -> _End:
    roster = fan.roster
    if _DOCUMENT_ID.fullmatch(text):
        if text not in (query.documents or [text]):
            raise NotFoundError(f'The document "{text}" is not in scope.')
        scope = await bind_scope(replace(query, documents=(text,)), snapshot, fan)
        for document in await selected_versions(scope.filters, fan):
            label = f"{document.edition.title} ({roster.date_label(document.edition.date)})"
            return _End(label, scope, document.edition.date, is_time=False)
        coverage_of(fan, roster.members, (), require_all=True)
        raise NotFoundError(f'The document "{text}" is not in scope.')
    try:
        spans = parse_periods(text, roster.calendar)
    except UsageError:
        if not await snapshot.register.products(fan):
            raise
        return await _version_side(text, query, snapshot, fan)
    scope = await bind_scope(query, snapshot, fan, spans)
    return _End(", ".join(map(roster.date_label, spans)), scope, DateRange(spans[0].start, spans[-1].end))


async def _version_side(choice: str, query: DiffQuery, snapshot: Snapshot, fan: FanOut) -> _End:
    ids = {document.id for product in await versions_named(choice, snapshot, fan) for document in product.documents}
    if ids := ids.intersection(query.documents or ids):
        scope = await bind_scope(replace(query, documents=tuple(sorted(ids))), snapshot, fan)
        if held := await selected_versions(scope.filters, fan):
            label = "..".join(dict.fromkeys((held[0].number, held[-1].number)))
            return _End(label, scope, held[-1].edition.date, is_time=False, version=held[-1].number)
    coverage_of(fan, fan.roster.members, (), require_all=True)
    raise NotFoundError(f'No document of version "{choice[:80]}" is in scope.')


async def _in_force(ends: Sequence[_End], query: DiffQuery, snapshot: Snapshot, fan: FanOut) -> list[_End] | None:
    """Where a day has no document of its own, days stand for the versions that were in force on them."""
    days = [end for end in ends if end.is_time and end.date.start == end.date.last and not end.date.is_undated]
    if all([await selected_count(end.scope.filters, fan) for end in days]):
        return None
    versions, found = await snapshot.register.versions(fan), []
    for end in ends:
        if end in days:
            ids = {version.id for series in versions.series if (version := series.in_force(end.date.end))}
            if not (ids := ids.intersection(query.documents or ids)):
                return None
            scope = await bind_scope(replace(query, documents=tuple(sorted(ids))), snapshot, fan)
            end = _End(f"as of {end.label}", scope, end.date, is_time=False)
        found.append(end)
    return found


def _about_the_sides(before: _End, after: _End) -> list[str]:
    if before.label == after.label and before.scope.filters == after.scope.filters:
        return [f"Both sides are {before.label}, so nothing differs."]
    if before.is_time and after.is_time and any(a.overlaps(b) for a in before.scope.spans for b in after.scope.spans):
        return [f"{before.label} and {after.label} overlap, so some documents are counted on both sides."]
    are_numbered = before.version and after.version
    if version_key(after.version) < version_key(before.version) if are_numbered else after.date < before.date:
        return [f"{before.label} is later than {after.label}, so what is shown as new is in fact older."]
    return []


def _why_nothing(found: Diff, title: str | None) -> str:
    if found.not_covered:
        return "no subject has documents on both sides"
    sides = {found.before: found.passages_before, found.after: found.passages_after}
    empty = " or ".join(label for label, passages in sides.items() if not passages)
    return f"there is no document in {empty}" + (f' with "{title}" in its title' if title else "")


async def _with_wording(
    found: Diff, sides: Sequence[Filters], limit: int, snapshot: Snapshot, fan: FanOut
) -> tuple[Diff, bool]:
    """Each series' last version on one side against its last on the other; or, if True, the sides' only documents."""
    counts = [await selected_count(side, fan) for side in sides]
    versions = await snapshot.register.versions(fan) if 0 not in counts else Versions()
    if counts == [1, 1]:
        before, after = [await selected_versions(side, fan) for side in sides]
        pairs = list(zip(before, after, strict=False))
    else:
        earlier, later = [await _last_versions(side, versions, fan) for side in sides]
        pairs = [(earlier[key], version) for key, version in later.items() if key in earlier]
    warnings = list(found.warnings)
    if len(pairs) > _MOST_SERIES:
        warnings.append(f"The wording of {_MOST_SERIES} of {len(pairs):,} series was compared. Choose some by title.")
    edits, relinks = list[Edit](), list[Relink]()
    for pair in pairs[:_MOST_SERIES]:
        old, new = [await sentences_of(version, fan) for version in pair]
        if old is not None and new is not None:
            edits += await edits_of(old, new)
            relinks += await changed_links(*pair, new, fan)
    sentences = [*(s for edit in edits[:limit] for s in edit.sides if s), *(link.sentence for link in relinks[:limit])]
    evidence = await fetch_evidence(fan, (sentence.source for sentence in sentences))
    wording = (
        WordingChange(edit.kind, before, after, edit.section)
        for edit in edits[:limit]
        for before, after in [(evidence.get(s.source) if s else None for s in edit.sides)]
    )
    links = (
        LinkChange(link.text, link.before, link.after, item)
        for link in relinks[:limit]
        for item in cited(link.sentence.source, evidence)
    )
    totals = {"wording": len(edits), "links": len(relinks)}
    found = replace(found, wording=tuple(wording), links=tuple(links), totals=totals, warnings=tuple(warnings))
    series = [[versions.series_of(version.id) for version in pair] for pair in pairs]
    are_versions = bool(pairs) and all(old and old is new for old, new in series)
    return replace(found, are_versions=are_versions), counts == [1, 1]


async def _last_versions(side: Filters, versions: Versions, fan: FanOut) -> dict[int, Version]:
    """By series. A filter with a title already names the versions that bear it."""
    ids = ids_by_period(version for series in versions.series for version in series.versions)
    named = {period: wanted.documents if wanted.title else ids.get(period, ()) for period, wanted in side.items()}
    filters = {period: replace(side[period], title="", documents=own) for period, own in named.items() if own}
    return {id(versions.series_of(version.id)): version for version in await selected_versions(filters, fan)}


async def _compare(found: Diff, sides: Sides, fewest: int, limit: int, snapshot: Snapshot, fan: FanOut) -> Diff:
    # As many are looked for whatever the limit, so that the totals do not depend on it.
    shifts = await find_shifts(sides, MAX_LIMIT, fewest, snapshot, fan)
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
