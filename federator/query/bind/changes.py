"""A question of change or of versions, as a diff of two times or versions, a story, or a list of versions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from eragraph.federator.members.roster import document_count
from eragraph.federator.query.bind.binder import Binder, Interpretation
from eragraph.federator.query.bind.titles import series_named
from eragraph.federator.query.parse import Change
from eragraph.federator.query.tokens import trimmed
from eragraph.federator.query.versions import after, without_products
from eragraph.federator.search.targets import IDENTIFIER
from eragraph.federator.search.window import ALWAYS
from eragraph.federator.versions.products import LATEST, OLDEST
from eragraph.federator.versions.series import MOSTLY, Series, Version
from eragraph.federator.writing.mentions import FIRST, LAST
from eragraph.federator.writing.versions import NOTES
from eragraph.shared.api.queries import MAX_LIMIT, DiffQuery, GrepQuery, Scope, TimelineQuery
from eragraph.shared.periods import DateRange

_NOTES_QUOTED = 100


async def bind_change(binder: Binder, asked: Change, scope: Scope) -> tuple[list[Interpretation], str]:
    series, spans, ends = await binder.series(), binder.spans(scope), binder.parsed.time.ends
    named, topic = series_named(asked.topic, series)
    named = list(series) if binder.question.title and not named else named
    title = binder.question.title or (named[0].title if len(named) == 1 else None) or None
    scope = replace(await binder.about(scope, binder.parsed.subjects), title=title, as_of=binder.question.as_of)
    span = DateRange(spans[0].start, spans[-1].end)
    if binder.parsed.numbers.choice and not trimmed(without_products(topic, binder.parsed.numbers)):
        return _between_versions(binder, asked, scope, named or series), ""
    if topic := trimmed(topic):
        unmet = f'No earlier and later statement on "{topic}" was found.'
        # A manual has a section for an identifier, and its edits say more than any one sentence does.
        identifiers = IDENTIFIER.findall(topic) if binder.parsed.numbers.choice else []
        diffs = _between_versions(binder, asked, scope, named or series) if len(identifiers) == 1 else []
        edits = [replace(one, about=identifiers[0]) for one in diffs if not one.listing]
        return [*edits, Interpretation(TimelineQuery(name=topic).within(scope), ends=ends)], unmet
    documents = document_count(binder.roster.members)
    are_versions = sum(len(each.versions) for each in series) >= MOSTLY * documents
    compared = named or (series if are_versions else ())
    scope = replace(scope, period=binder.question.period)
    if len(compared) == 1:
        earlier, later = _versions_at_the_ends(compared[0], span, ends)
        if not later or earlier is later:
            return [], f"No new version is indexed for {binder.period(spans)}." if later else ""
        sides = [earlier.label(binder.roster), later.label(binder.roster)]
    elif found := _sides(binder, span, ends, bool(compared)):
        sides = list(map(binder.roster.date_label, found))
    else:
        return [], ""
    query = DiffQuery(before=sides[0], after=sides[1], limit=MAX_LIMIT if compared else 20).within(scope)
    return [Interpretation(query, edits=asked.kind)], ""


def _sides(
    binder: Binder, span: DateRange, ends: tuple[DateRange, DateRange] | None, are_versions: bool
) -> tuple[DateRange, DateRange] | None:
    """The two times to compare: those named, or else the one named and as many periods before it."""
    inside = [member.period.span for member in binder.roster.dated if member.period.span.overlaps(span)]
    if not (ends or inside):
        return None
    if not ends and span.start == date.min:
        ends = (inside[-2], inside[-1]) if len(inside) > 1 else None
    elif not ends:
        before = [m.period.span for m in binder.roster.dated if m.period.span.start < span.start][-len(inside) :]
        ends = (DateRange(before[0].start, span.start), span) if before else None
    if ends and are_versions:
        return DateRange(end=ends[0].end), DateRange(ends[0].end, ends[1].end)
    return ends


def _versions_at_the_ends(
    series: Series, span: DateRange, ends: tuple[DateRange, DateRange] | None
) -> tuple[Version, Version | None]:
    """Those in force when the time began and when it ended. With no time, the last two."""
    if span == ALWAYS:
        return series.versions[-2], series.versions[-1]
    return series.in_force(ends[0].end if ends else span.start) or series.versions[0], series.in_force(span.end)


def _between_versions(binder: Binder, asked: Change, scope: Scope, series: Sequence[Series]) -> list[Interpretation]:
    """Manuals are compared. Release notes tell of their own changes."""
    numbers = binder.parsed.numbers
    choice = numbers.choice
    held = {document.id for product in numbers.products for document in product.at(choice).documents}
    for manual in series:
        if own := [version for version in manual.versions if version.id in held]:
            earlier = own[0] if own[1:] and ".." in choice else [own[0], *manual.before(own[0])][-1]
            sides = DiffQuery(before=earlier.number, after=own[-1].number, limit=MAX_LIMIT)
            return [Interpretation(sides.within(replace(scope, version=numbers.name or None)), edits=asked.kind)]
    if numbers.ends:
        choice = f"{after(numbers.ends[0], numbers.products)}..{numbers.ends[1]}"
    query = GrepQuery(limit=_NOTES_QUOTED).within(replace(scope, version=numbers.scoped(choice)))
    return [Interpretation(query, edits=asked.kind, listing=NOTES)]


def bind_listing(binder: Binder, scope: Scope) -> list[Interpretation]:
    numbers, listing = binder.parsed.numbers, binder.parsed.listing
    query = GrepQuery(each_document=True, newest_first=listing == LAST, limit=MAX_LIMIT).within(scope)
    if not binder.question.version and not any(product.chosen(numbers.choice) for product in numbers.products):
        return [Interpretation(replace(query, limit=0), unknown=numbers.choice)] if numbers.choice else []
    if listing == NOTES:
        return [Interpretation(GrepQuery(limit=_NOTES_QUOTED).within(scope), listing=NOTES)]
    end = {FIRST: OLDEST, LAST: LATEST}.get(listing)
    if end and not (numbers.choice or binder.question.version or scope.period or scope.as_of):
        query = replace(query, version=numbers.scoped(end))
    return [Interpretation(query, listing=listing)] if listing else []
