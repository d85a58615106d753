"""The scope that a question states, and the search that it is when nothing else is asked for."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

from eragraph.federator.members.roster import document_count
from eragraph.federator.query.bind.binder import Binder
from eragraph.federator.query.parse import Parsed
from eragraph.federator.versions.series import Series, Version, may_be_a_version
from eragraph.federator.writing.draft import ALL_PERIODS
from eragraph.shared.api.queries import Scope, SearchQuery
from eragraph.shared.periods import DAY, NO_DATE, DateRange, add_months

# What happened on a day is written of a little before, and in the weeks after.
_BRIEF, _TOLD_WITHIN = 7 * DAY, 31 * DAY
_FEW_DOCUMENTS = 20
"""A time with more documents than this is answered from them, with no look at the versions before."""
# A series that has kept to a rhythm and then misses this many turns has ended, or the archive has.
_RHYTHM, _MISSED_TURNS = 8, 3


def stated_scope(binder: Binder) -> tuple[Scope, str, str]:
    """The question's flags with the dates that it states; how that is shown; and where the flags overrule it."""
    time, scope = binder.parsed.time, Scope().within(binder.question)
    numbers = binder.parsed.numbers
    if not (scope.version or scope.documents or binder.question.only):
        has_any = any(product.chosen(numbers.choice) for product in numbers.products)
        scope = replace(scope, version=numbers.scoped(numbers.choice if has_any else ""))
    allowed, spans = binder.spans(scope), () if binder.question.only else time.spans
    # A subject's report of that time gives its state then.
    has_report = any(m.period.label in binder.periods_of_subjects() for m in binder.roster.overlapping(spans))
    is_long = all(span.end - span.start > _TOLD_WITHIN for span in spans)
    if scope.as_of or (time.state and not (binder.question.only or (has_report and is_long))):
        ends = [span.end for span in spans if span.end != date.max and not time.every_year]
        as_of = scope.as_of or str(max(ends, default=binder.today + DAY) - DAY)
        end = min(binder.roster.calendar.parse(as_of).span.end, allowed[-1].end)
        return replace(scope, as_of=as_of), f"as of {end - DAY}", ""
    inside = [part for span in spans for own in allowed if (part := span.intersection(own))]
    if time.every_year and inside:
        # Of all the years, those with documents; failing that, the one that comes next.
        coming = [span for span in inside if span.end > binder.today][:1]
        inside = [span for span in inside if binder.roster.overlapping([span])] or coming or inside[-1:]
    period = binder.period(inside or allowed)
    label, conflict = period.replace(",", ", ") if period else ALL_PERIODS, ""
    if spans and not (inside or time.every_year):
        conflict = f"The question names {binder.period(spans)}, but only {label} was chosen and searched."
    return replace(scope, period=period), label, conflict


async def bind_search(binder: Binder, scope: Scope, label: str) -> tuple[SearchQuery, str]:
    """And how its dates are shown."""
    parsed, time, question = binder.parsed, binder.parsed.time, binder.question
    query = SearchQuery(
        text=parsed.undated,
        mode="global" if question.mode == "auto" and parsed.overview else question.mode,
        near=binder.period(time.near),
        latest=0 if scope.as_of or question.only else time.latest,
        each_period=not scope.as_of and (time.each or (len(time.spans) > 1 and bool(time.ends))),
        forecast=time.forecast,
        current=parsed.numbers.is_state,
        evidence_words=question.evidence_words,
        min_score=question.min_score,
        level=question.level,
        depth=question.depth,
        only=question.only,
    ).within(scope)
    if scope.as_of and not (question.as_of or time.spans):
        # "Now" keeps undated documents, and needs a day only if some documents are dated after it.
        until = DateRange(end=binder.today + DAY)
        is_ahead = not question.period and not all(until.covers(m.period.span) for m in binder.roster.dated[-1:])
        undated = [NO_DATE] if binder.roster.dated != binder.roster.members else []
        period = binder.period([*undated, until]) if is_ahead else question.period
        return replace(query, as_of=None, current=True, period=period), label
    if scope.as_of or not time.spans or scope.period == question.period:
        return query, label
    return await _beyond_the_dates(binder, query, label)


async def _beyond_the_dates(binder: Binder, query: SearchQuery, label: str) -> tuple[SearchQuery, str]:
    """Where the dates in the question cannot be those of the documents that answer it."""
    parsed, time, spans = binder.parsed, binder.parsed.time, binder.spans(query)
    members, is_free = binder.roster.overlapping(spans), not binder.question.period
    own = binder.periods_of_subjects()
    has_documents = any(member.period.label in own for member in members) if own else bool(members)
    earlier = [
        m for m in binder.roster.dated if m.period.span.end <= spans[0].start and (m.period.label in own or not own)
    ]
    if time.forecast and earlier and is_free and not has_documents:
        # Plans are seldom stated more than a year ahead of the newest documents.
        since = DateRange(add_months(earlier[-1].period.span.end, -12), spans[0].start)
        return replace(query, period=binder.period([since]), near=query.period), f"forecasts for {label}"
    carried = {version.edition.date for version in await _in_force_throughout(binder, spans)} if is_free else set()
    may_be_stated = time.is_calendar_date or (parsed.hints.answer_type.is_open and any(map(str.isdigit, parsed.text)))
    is_topic = may_be_stated and parsed.hints.overview_topic and not (members or carried or parsed.subjects)
    if (is_topic or parsed.has_steps) and len(spans) == 1:
        text = " ".join(parsed.text.split()) if is_topic else query.text
        widened = replace(query, text=text, period=binder.question.period, near=query.period, each_period=False)
        return widened, binder.question.period or ALL_PERIODS
    if is_free and await _is_told_later(binder, spans):
        spans = (DateRange(spans[0].start - _BRIEF, spans[0].end + _TOLD_WITHIN),)
        query, label = replace(query, near=query.period), f"around {label}"
    elif is_free and members and _is_announced(parsed, spans):
        spans = (DateRange(spans[0].start - _TOLD_WITHIN, spans[0].end),)
        query, label = replace(query, near=query.period), f"{label} and the month before"
    label += ", with the versions then in force" if carried else ""
    return replace(query, period=binder.period([*spans, *carried])), label


def _is_announced(parsed: Parsed, spans: Sequence[DateRange]) -> bool:
    """In "What will open in May?" the date is the event's. In "What did she say in May will open?" it is not."""
    is_one_time = len(spans) == 1 and date.min < spans[0].start and spans[0].end < date.max
    return is_one_time and parsed.time.is_future and not (parsed.hints.answer_type.past or parsed.subjects)


async def _is_told_later(binder: Binder, spans: Sequence[DateRange]) -> bool:
    """A day is that of an event, unless the subject that is asked about has a document of that day."""
    if len(spans) > 1 or spans[0].end - spans[0].start > _BRIEF or binder.parsed.overview:
        return False
    if not binder.parsed.subjects:
        return True
    dated = await binder.snapshot.register.documents(binder.roster.overlapping(spans), binder.fan)
    return bool(dated) and not any(document.edition.date.overlaps(spans[0]) for document in dated)


async def _in_force_throughout(binder: Binder, spans: Sequence[DateRange]) -> list[Version]:
    """Of each series that has no version of one of these times, the one that was in force."""
    members = binder.roster.overlapping(spans)
    if document_count(members) > _FEW_DOCUMENTS or binder.parsed.overview:
        return []
    held = await binder.snapshot.register.documents(members, binder.fan)
    if members and not any(may_be_a_version(document.edition) for document in held):
        return []
    return [
        version
        for series in await binder.series()
        for span in spans
        if span.start <= binder.today and not series.within(span) and not _has_lapsed(series, span.start)
        if (version := series.in_force(span.start)) and not version.edition.date.is_undated
    ]


def _has_lapsed(series: Series, day: date) -> bool:
    days = [version.start for version in series.versions]
    return len(days) >= _RHYTHM and day - days[-1] > _MISSED_TURNS * max(b - a for a, b in pairwise(days))
