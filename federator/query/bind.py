"""Binding: from what a question asks for to queries on this store's periods, subjects and documents.

What the user stated filters. What is guessed only ranks.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby, pairwise

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Roster
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import parse_periods
from eragraph.federator.query.grammar import is_name, trimmed
from eragraph.federator.query.measures import Measure
from eragraph.federator.query.mentions import Mentions
from eragraph.federator.query.parse import Change, Parsed
from eragraph.federator.query.timescope import read_time
from eragraph.federator.query.titles import MOSTLY, series_named, title_meant
from eragraph.federator.query.versions import Catalogue, after, may_name_a_version, without_products
from eragraph.federator.search.targets import IDENTIFIER, has_subjects, read_names
from eragraph.federator.search.window import ALWAYS
from eragraph.federator.versions.products import LATEST, OLDEST
from eragraph.federator.versions.series import Series, Version, may_be_a_version
from eragraph.federator.writing.draft import ALL_PERIODS, Understanding
from eragraph.federator.writing.mentions import COUNT, FIRST, LAST, LIST, REMOVED, Tally
from eragraph.federator.writing.versions import NOTES
from eragraph.shared.api.answers import Question
from eragraph.shared.api.figures import month_boundary
from eragraph.shared.api.queries import (
    MAX_LIMIT,
    DiffQuery,
    FiguresQuery,
    GrepQuery,
    Scope,
    SearchQuery,
    TimelineQuery,
)
from eragraph.shared.periods import DAY, NO_DATE, DateRange, add_months
from eragraph.shared.terms import is_unspaced, words

# What happened on a day is written of a little before, and in the weeks after.
_BRIEF, _TOLD_WITHIN = 7 * DAY, 31 * DAY
_FEW_DOCUMENTS = 20
"""A time with more documents than this is answered from them, with no look at the versions before."""
# A series that has kept to a rhythm and then misses this many turns has ended, or the archive has.
_RHYTHM, _MISSED_TURNS = 8, 3
_MOST_SPELLINGS, _MANY_DOCUMENTS, _NOTES_QUOTED = 3, 5_000, 100
_DAYS = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|\bcalendar\b", re.IGNORECASE)
_YEAR_ENDED = re.compile(r"(?i)(?:year|twelve months|5[23] weeks) end(?:ed|ing) (?:on )?(\w+\.? \w+,? \d{4})")
_FISCAL = re.compile(r"\bfy ?'?\d|\bfiscal (?:year )?\d", re.IGNORECASE)
_LEFT_BY_BLANKS = re.compile(
    r"^(?:(?:In|During|For|At) {3,})?[ ,，]*|(?:,| (?:and|or|in|for|of))? {3,}(?=[,.?]|$)|[(（] +[)）]"
)


@dataclass(frozen=True, slots=True)
class Reading:
    """One way to take the question."""

    query: GrepQuery | FiguresQuery | DiffQuery | TimelineQuery
    is_final: bool = False
    """Its outcome is the answer even if it finds nothing."""
    tally: Tally | None = None
    edits: str = ""
    """The one kind of edit that is asked about."""
    about: str = ""
    """The identifier to whose edits a diff is kept."""
    listing: str = ""
    """What is to be told of the versions themselves."""
    unknown: str = ""
    """The number of a version that is asked about, and that no document has."""
    ends: tuple[DateRange, DateRange] | None = None
    """The two dates between which a story is asked for."""


@dataclass(frozen=True, slots=True)
class Bound:
    understanding: Understanding
    readings: tuple[Reading, ...]
    """The strictest first. The first that the documents bear out is the one that is shown."""
    search: SearchQuery
    """The question as a plain search."""


async def catalogue_for(text: str, snapshot: Snapshot, fan: FanOut) -> Catalogue:
    """A large store is asked for its version numbers only if the question may name one."""
    total = sum(member.info.documents for member in fan.roster.members)
    products = await snapshot.register.products(fan) if total <= _MANY_DOCUMENTS or may_name_a_version(text) else ()
    return Catalogue(products, sum(len(product.documents) for product in products) / max(1, total))


async def bind(parsed: Parsed, question: Question, today: date, snapshot: Snapshot, fan: FanOut) -> Bound:
    binder = _Binder(parsed, question, today, snapshot, fan)
    scope, label, conflict = binder.scope()
    search, label = await binder.search(scope, label)
    if scope.version and (question.version or parsed.numbers.choice):
        label = re.sub(r"^(?=[\d.])", "version ", scope.version) + (f", {label}" if label != ALL_PERIODS else "")
    readings, unmet = list[Reading](), ""
    if question.mode in ("auto", "local") and not (question.only or (search.forecast and search.near)):
        readings += binder.versions(scope)
        # A figure has no score to hold against the least, and a flag that overrules its time leaves it none.
        if parsed.measure and question.min_score is None and not conflict:
            found, unmet = await binder.figures(parsed.measure, scope)
            readings += found
        if parsed.mentions:
            readings += await binder.mentions(parsed.mentions, scope)
            unmet = "Not worked out, as no sentence has all of those words." if parsed.mentions.is_event else unmet
        if parsed.change:
            found, unchanged = await binder.change(parsed.change, scope)
            readings, unmet = [*readings, *found], unmet or unchanged
    return Bound(Understanding(question.text, label, conflict, unmet, parsed.asks_more), tuple(readings), search)


@dataclass(frozen=True, slots=True)
class _Binder:
    parsed: Parsed
    question: Question
    today: date
    snapshot: Snapshot
    fan: FanOut

    @property
    def roster(self) -> Roster:
        return self.snapshot.roster

    def period(self, spans: Sequence[DateRange]) -> str | None:
        return ",".join(map(self.roster.date_label, sorted(spans))) if spans and list(spans) != [ALWAYS] else None

    def spans(self, scope: Scope) -> tuple[DateRange, ...]:
        return parse_periods(scope.period, self.roster.calendar)

    def scope(self) -> tuple[Scope, str, str]:
        """The question's flags with the dates that it states; how that is shown; and where the flags overrule it."""
        time, scope = self.parsed.time, Scope().within(self.question)
        numbers = self.parsed.numbers
        if not (scope.version or scope.documents or self.question.only):
            has_any = any(product.chosen(numbers.choice) for product in numbers.products)
            scope = replace(scope, version=numbers.scoped(numbers.choice if has_any else ""))
        allowed, spans = self.spans(scope), () if self.question.only else time.spans
        # A subject's report of that time gives its state then.
        has_report = any(m.period.label in self._periods_of_subjects() for m in self.roster.overlapping(spans))
        is_long = all(span.end - span.start > _TOLD_WITHIN for span in spans)
        if scope.as_of or (time.state and not (self.question.only or (has_report and is_long))):
            ends = [span.end for span in spans if span.end != date.max and not time.every_year]
            as_of = scope.as_of or str(max(ends, default=self.today + DAY) - DAY)
            end = min(self.roster.calendar.parse(as_of).span.end, allowed[-1].end)
            return replace(scope, as_of=as_of), f"as of {end - DAY}", ""
        inside = [part for span in spans for own in allowed if (part := span.intersection(own))]
        if time.every_year and inside:
            # Of all the years, those with documents; failing that, the one that comes next.
            coming = [span for span in inside if span.end > self.today][:1]
            inside = [span for span in inside if self.roster.overlapping([span])] or coming or inside[-1:]
        period = self.period(inside or allowed)
        label, conflict = period.replace(",", ", ") if period else ALL_PERIODS, ""
        if spans and not (inside or time.every_year):
            conflict = f"The question names {self.period(spans)}, but only {label} was chosen and searched."
        return replace(scope, period=period), label, conflict

    async def search(self, scope: Scope, label: str) -> tuple[SearchQuery, str]:
        """And how its dates are shown."""
        parsed, time, question = self.parsed, self.parsed.time, self.question
        query = SearchQuery(
            text=_tidied(time.rest) or parsed.text,
            mode="global" if question.mode == "auto" and parsed.overview else question.mode,
            near=self.period(time.near),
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
            until = DateRange(end=self.today + DAY)
            is_ahead = not question.period and not all(until.covers(m.period.span) for m in self.roster.dated[-1:])
            undated = [NO_DATE] if self.roster.dated != self.roster.members else []
            period = self.period([*undated, until]) if is_ahead else question.period
            return replace(query, as_of=None, current=True, period=period), label
        if scope.as_of or not time.spans or scope.period == question.period:
            return query, label
        return await self._beyond_the_dates(query, label)

    async def _beyond_the_dates(self, query: SearchQuery, label: str) -> tuple[SearchQuery, str]:
        """Where the dates in the question cannot be those of the documents that answer it."""
        parsed, time, spans = self.parsed, self.parsed.time, self.spans(query)
        members, is_free = self.roster.overlapping(spans), not self.question.period
        own = self._periods_of_subjects()
        has_documents = any(member.period.label in own for member in members) if own else bool(members)
        earlier = [
            m for m in self.roster.dated if m.period.span.end <= spans[0].start and (m.period.label in own or not own)
        ]
        if time.forecast and earlier and is_free and not has_documents:
            # Plans are seldom stated more than a year ahead of the newest documents.
            since = DateRange(add_months(earlier[-1].period.span.end, -12), spans[0].start)
            return replace(query, period=self.period([since]), near=query.period), f"forecasts for {label}"
        carried = {version.edition.date for version in await self._in_force_throughout(spans)} if is_free else set()
        may_be_stated = time.is_plain or (parsed.hints.is_open and any(map(str.isdigit, parsed.text)))
        is_topic = may_be_stated and parsed.hints.overview_topic and not (members or carried or parsed.subjects)
        if (is_topic or parsed.has_steps) and len(spans) == 1:
            text = _tidied(parsed.text) if is_topic else query.text
            widened = replace(query, text=text, period=self.question.period, near=query.period, each_period=False)
            return widened, self.question.period or ALL_PERIODS
        if is_free and await self._is_told_later(spans):
            spans = (DateRange(spans[0].start - _BRIEF, spans[0].end + _TOLD_WITHIN),)
            query, label = replace(query, near=query.period), f"around {label}"
        label += ", with the versions then in force" if carried else ""
        return replace(query, period=self.period([*spans, *carried])), label

    async def _is_told_later(self, spans: Sequence[DateRange]) -> bool:
        """A day is that of an event, unless the subject that is asked about has a document of that day."""
        if len(spans) > 1 or spans[0].end - spans[0].start > _BRIEF or self.parsed.overview:
            return False
        if not self.parsed.subjects:
            return True
        dated = await self.snapshot.register.documents(self.roster.overlapping(spans), self.fan)
        return bool(dated) and not any(document.edition.date.overlaps(spans[0]) for document in dated)

    def _periods_of_subjects(self) -> set[str]:
        named = (entity for name in self.parsed.subjects for entity in self.snapshot.alignment.find(name))
        return {period for entity in named for period in self.snapshot.presence(entity).subject_in}

    async def _in_force_throughout(self, spans: Sequence[DateRange]) -> list[Version]:
        """Of each series that has no version of one of these times, the one that was in force."""
        members = self.roster.overlapping(spans)
        if sum(member.info.documents for member in members) > _FEW_DOCUMENTS or self.parsed.overview:
            return []
        held = await self.snapshot.register.documents(members, self.fan)
        if members and not any(may_be_a_version(document.edition) for document in held):
            return []
        return [
            version
            for series in await self._series()
            for span in spans
            if span.start <= self.today and not series.within(span) and not _has_lapsed(series, span.start)
            if (version := series.in_force(span.start)) and not version.edition.date.is_undated
        ]

    async def _series(self) -> Sequence[Series]:
        versions = await self.snapshot.register.versions(self.fan)
        return versions.titled(self.question.title) if self.question.title else versions.series

    async def _about(self, scope: Scope, subjects: Sequence[str]) -> Scope:
        """Held to the subjects that the question names, where that chooses among the documents."""
        chooses = subjects and not scope.subjects and await self._is_by_subject(scope)
        return replace(scope, subjects=tuple(subjects)) if chooses else scope

    async def _is_by_subject(self, scope: Scope) -> bool:
        members = self.roster.overlapping(self.spans(scope))
        return len(self.snapshot.alignment.subjects()) > 1 and await has_subjects(members, self.snapshot, self.fan)

    def versions(self, scope: Scope) -> list[Reading]:
        numbers, listing = self.parsed.numbers, self.parsed.listing
        query = GrepQuery(each_document=True, newest_first=listing == LAST, limit=MAX_LIMIT).within(scope)
        if not self.question.version and not any(product.chosen(numbers.choice) for product in numbers.products):
            return [Reading(replace(query, limit=0), unknown=numbers.choice)] if numbers.choice else []
        if listing == NOTES:
            return [Reading(GrepQuery(limit=_NOTES_QUOTED).within(scope), listing=NOTES)]
        end = {FIRST: OLDEST, LAST: LATEST}.get(listing)
        if end and not (numbers.choice or self.question.version or scope.period or scope.as_of):
            query = replace(query, version=numbers.scoped(end))
        return [Reading(query, listing=listing)] if listing else []

    def _between_versions(self, asked: Change, scope: Scope, series: Sequence[Series]) -> list[Reading]:
        """Manuals are compared. Release notes tell of their own changes."""
        numbers = self.parsed.numbers
        choice = numbers.choice
        held = {document.id for product in numbers.products for document in product.at(choice).documents}
        for manual in series:
            if own := [version for version in manual.versions if version.id in held]:
                earlier = own[0] if own[1:] and ".." in choice else [own[0], *manual.before(own[0])][-1]
                sides = DiffQuery(before=earlier.number, after=own[-1].number, limit=MAX_LIMIT)
                return [Reading(sides.within(replace(scope, version=numbers.name or None)), edits=asked.kind)]
        if numbers.ends:
            choice = f"{after(numbers.ends[0], numbers.products)}..{numbers.ends[1]}"
        query = GrepQuery(limit=_NOTES_QUOTED).within(replace(scope, version=numbers.scoped(choice)))
        return [Reading(query, edits=asked.kind, listing=NOTES)]

    async def figures(self, measure: Measure, scope: Scope) -> tuple[list[Reading], str]:
        """A date in the question is that of the figure, which a later report may give as well."""
        time, subjects = self.parsed.time, self.parsed.subjects
        if measure.refusal or (measure.ranks_unknown and len(subjects) < 2):
            why = measure.refusal or "only times and the documents' subjects are ranked"
            return [], f"Not worked out, as {why}." if measure.is_plain or subjects else ""
        spans = time.spans or time.near
        if len(subjects) > 1 and measure.compute == "value":
            measure = replace(measure, compute=None)
        if time.every_year or (scope.as_of and measure.compute != "value"):
            return [], ""
        if time.year_end and len(spans) == 1 and spans[0].end != date.max:
            spans = (self.roster.calendar.period_of(spans[0].last, "year").span,)
        query = FiguresQuery(
            measures=measure.measures,
            time=self._figure_time(spans),
            by=measure.by,
            basis=measure.basis,
            compute=measure.compute,
            above=measure.above,
            below=measure.below,
            step=measure.step,
        ).within(await self._about(Scope().within(self.question), subjects))
        is_final = (
            measure.is_plain or (measure.compute == "value" and not time.latest) or (time.each and not measure.compute)
        )
        unmet = f'Not worked out, as the documents give no figures for "{measure.measures[0]}".'
        # In "Tern revenue 2021", a subject that the store lacks would go unnoticed among the others' figures.
        lacks_subject = measure.compute == "value" and not query.subjects and await self._is_by_subject(scope)
        return [Reading(query, is_final)], unmet if measure.is_plain or lacks_subject else ""

    def _figure_time(self, spans: Sequence[DateRange]) -> str | None:
        """A subject's years and quarters may not be the store's, so days stay days and "fiscal" stays fiscal."""
        period = self.period(spans)
        if ended := _YEAR_ENDED.search(self.parsed.text):
            days = read_time(f"on {ended[1]}", self.roster.calendar, self.today).spans
            if len(days) == len(spans) == 1:
                end = month_boundary(days[0].last)
                return f"{add_months(end, -12)}..{end - DAY}"
        is_closed = all(date.min < span.start and span.end < date.max for span in spans)
        if period and is_closed and _DAYS.search(self.parsed.text) and not _FISCAL.search(self.parsed.text):
            return ",".join("..".join(dict.fromkeys(map(str, (span.start, span.last)))) for span in sorted(spans))
        return re.sub(r"(?<![\w-])(?=\d{4}-Q)", "FY", period) if period and _FISCAL.search(self.parsed.text) else period

    async def mentions(self, asked: Mentions, scope: Scope) -> list[Reading]:
        names = read_names(", ".join(asked.sources), self.snapshot, ())
        scope = await self._about(scope, [name for span in names.spans for name in span.subjects])
        speaker = next((source for source in asked.sources if source in names.people), None)
        if not scope.title:
            scope = replace(scope, title=await self._title([source for source in asked.sources if source != speaker]))
        is_known = bool(scope.title) or all(source.lower() in ("documents", "files") for source in asked.sources)
        tally = Tally(asked.kind, asked.negated, asked.of_periods, asked.is_event, asked.needs_versions, asked.is_sure)
        if not asked.topics:
            is_bare = is_known or all(len(source.split()) == 1 for source in asked.sources)
            wordings = [(GrepQuery(), is_known)] if is_bare else []
        elif asked.is_event:
            wordings = [(query, False) for query in self._signs(asked.topics[0], asked.kind)]
        else:
            wordings = list(self._wordings(asked))
        if speaker and wordings:
            together = GrepQuery(phrases=(speaker, *asked.topics[:1]), all_phrases=True, with_headings=True, forms=True)
            wordings = [*((replace(query, speaker=speaker), is_sure) for query, is_sure in wordings), (together, False)]
        readings = [
            Reading(query, tally=replace(tally, is_sure=tally.is_sure and is_sure))
            for wording, is_sure in wordings
            for query in self._quoting(wording, asked.kind, scope)
        ]
        if asked.needs_versions and asked.kind == FIRST and asked.is_plain and readings:
            return [*readings, replace(readings[0], tally=Tally(FIRST, is_event=True))]
        if asked.is_plain and readings and not (asked.is_event or asked.needs_versions):
            # That nothing has a name is known. A description may stand there in other words.
            strict = self._quoting(wordings[bool(asked.longer_topic)][0], asked.kind, scope)[-1]
            is_sure = tally.is_sure and (asked.quoted or all(map(is_name, asked.topics)) or " " not in asked.topics[0])
            readings.append(Reading(strict, True, replace(tally, is_sure=is_sure)))
        return readings

    def _quoting(self, wording: GrepQuery, kind: str, scope: Scope) -> list[GrepQuery]:
        """With one quote for each document. What is undated is never the first or the last by date."""
        query = replace(
            wording.within(scope),
            speaker=scope.speaker or wording.speaker,
            each_document=True,
            newest_first=kind in (LAST, REMOVED),
            missing=kind == REMOVED,
        )
        dated = self.roster.dated
        is_open = not (scope.period or scope.as_of or self.parsed.numbers.products)
        if kind == FIRST and is_open and dated and dated != self.roster.members:
            return [replace(query, period=self.period([DateRange(dated[0].period.span.start)])), query]
        return [query]

    async def _title(self, sources: Sequence[str]) -> str | None:
        if not sources:
            return None
        versions = await self.snapshot.register.versions(self.fan)
        documents = await self.snapshot.register.documents(self.roster.members, self.fan)
        total = sum(member.info.documents for member in self.roster.members)
        return next(filter(None, (title_meant(source, documents, versions, total) for source in sources)), None)

    def _wordings(self, asked: Mentions) -> Iterator[tuple[GrepQuery, bool]]:
        """The strictest first, each with whether it is the very thing that was asked about."""
        topics, topic = asked.topics, asked.topics[0]
        if asked.longer_topic:
            yield GrepQuery(phrases=(asked.longer_topic,), forms=True), True
        if asked.quoted or all(map(is_name, topics)):
            # "Tern" is the name and not the bird, where a word can be either.
            is_word = asked.quoted or all(
                " " not in t and self.snapshot.alignment.is_ordinary(t.lower()) for t in topics
            )
            if is_word and topic != topic.lower():
                yield GrepQuery(phrases=topics, case_sensitive=True), True
            spellings = [] if asked.quoted else [other for name in topics for other in self._short_forms(name)]
            yield GrepQuery(phrases=(*topics, *spellings)), True
        else:
            yield GrepQuery(phrases=topics, forms=True), True
        pieces = _pieces(topic)
        if len(pieces) > 1 and not (asked.quoted or topics[1:] or asked.kind == LIST or asked.negated):
            # In "hiring a Harbour Master", the name is what is spoken of.
            if is_name(pieces[-1]) and not words(topic.removesuffix(pieces[-1]).split()[-1]):
                yield GrepQuery(phrases=(pieces[-1],)), False
            yield GrepQuery(phrases=pieces, all_phrases=True, with_headings=True, forms=True), False

    def _short_forms(self, name: str) -> list[str]:
        """Other spellings of a name of several words. One that only adds words or drops them would find too much."""
        entities = self.snapshot.alignment.find(name)[:1] if " " in name else ()
        known = {mention.name for entity in entities for mention in entity.mentions if mention.count}
        return sorted(other for other in known if set(words(name)).isdisjoint(words(other)))[:_MOST_SPELLINGS]

    def _signs(self, event: str, kind: str) -> Iterator[GrepQuery]:
        """All its words in one sentence; failing that, the name of whoever took part."""
        pieces = _pieces(event)
        yield GrepQuery(phrases=pieces, all_phrases=len(pieces) > 1, forms=True)
        names = tuple(filter(is_name, pieces))
        if names and names != pieces and (kind == COUNT or not self.parsed.subjects):
            yield GrepQuery(phrases=names, all_phrases=len(names) > 1)

    async def change(self, asked: Change, scope: Scope) -> tuple[list[Reading], str]:
        series, spans, ends = await self._series(), self.spans(scope), self.parsed.time.ends
        named, topic = series_named(asked.topic, series)
        named = list(series) if self.question.title and not named else named
        title = self.question.title or (named[0].title if len(named) == 1 else None) or None
        scope = replace(await self._about(scope, self.parsed.subjects), title=title, as_of=None)
        span = DateRange(spans[0].start, spans[-1].end)
        if self.parsed.numbers.choice and not trimmed(without_products(topic, self.parsed.numbers)):
            return self._between_versions(asked, scope, named or series), ""
        if topic := trimmed(topic):
            unmet = f'No earlier and later statement on "{topic}" was found.'
            # A manual has a section for an identifier, and its edits say more than any one sentence does.
            identifiers = IDENTIFIER.findall(topic) if self.parsed.numbers.choice else []
            diffs = self._between_versions(asked, scope, named or series) if len(identifiers) == 1 else []
            edits = [replace(one, about=identifiers[0]) for one in diffs if not one.listing]
            return [*edits, Reading(TimelineQuery(name=topic).within(scope), ends=ends)], unmet
        documents = sum(member.info.documents for member in self.roster.members)
        are_versions = sum(len(each.versions) for each in series) >= MOSTLY * documents
        compared = named or (series if are_versions else ())
        scope = replace(scope, period=self.question.period)
        if len(compared) == 1:
            earlier, later = _versions_at_the_ends(compared[0], span, ends)
            if not later or earlier is later:
                return [], f"No new version is indexed for {self.period(spans)}." if later else ""
            sides = [
                version.edition.version or self.roster.date_label(version.edition.date) for version in (earlier, later)
            ]
        elif found := self._sides(span, ends, bool(compared)):
            sides = list(map(self.roster.date_label, found))
        else:
            return [], ""
        query = DiffQuery(before=sides[0], after=sides[1], limit=MAX_LIMIT if compared else 20).within(scope)
        return [Reading(query, edits=asked.kind)], ""

    def _sides(
        self, span: DateRange, ends: tuple[DateRange, DateRange] | None, are_versions: bool
    ) -> tuple[DateRange, DateRange] | None:
        """The two times to compare: those named, or else the one named and as many periods before it."""
        inside = [member.period.span for member in self.roster.dated if member.period.span.overlaps(span)]
        if not (ends or inside):
            return None
        if not ends and span.start == date.min:
            ends = (inside[-2], inside[-1]) if len(inside) > 1 else None
        elif not ends:
            before = [m.period.span for m in self.roster.dated if m.period.span.start < span.start][-len(inside) :]
            ends = (DateRange(before[0].start, span.start), span) if before else None
        if ends and are_versions:
            return DateRange(end=ends[0].end), DateRange(ends[0].end, ends[1].end)
        return ends


def _tidied(text: str) -> str:
    """Without the spaces, marks and small words that blanked words leave behind."""
    tidy = " ".join(_LEFT_BY_BLANKS.sub("", text).split())
    return tidy if any(map(str.isalnum, tidy)) else ""


def _pieces(topic: str) -> tuple[str, ...]:
    """Each name whole, and each other word that carries a topic."""
    if is_unspaced(topic):
        import rjieba

        return tuple(word for word in rjieba.cut(topic.encode(errors="replace").decode()) if words(word))
    runs = groupby(topic.replace("'s ", " ").split(), key=is_name)
    return tuple(piece for named, run in runs for piece in ([" ".join(run)] if named else run) if words(piece))


def _versions_at_the_ends(
    series: Series, span: DateRange, ends: tuple[DateRange, DateRange] | None
) -> tuple[Version, Version | None]:
    """Those in force when the time began and when it ended. With no time, the last two."""
    if span == ALWAYS:
        return series.versions[-2], series.versions[-1]
    return series.in_force(ends[0].end if ends else span.start) or series.versions[0], series.in_force(span.end)


def _has_lapsed(series: Series, day: date) -> bool:
    days = [version.start for version in series.versions]
    return len(days) >= _RHYTHM and day - days[-1] > _MISSED_TURNS * max(b - a for a, b in pairwise(days))
