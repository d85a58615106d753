"""Answering "What changed in the terms?" and "How did the wording on X change?" by comparing the texts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from eragraph.federator.change.stories import Story, on_topic, stories_by_date, stories_in_versions
from eragraph.federator.change.telling import compare, tell_edits, tell_stories
from eragraph.federator.query.timescope import read_time
from eragraph.federator.search.found import Found, Pick
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.retrieve import retrieve
from eragraph.federator.search.window import ALWAYS, Scope
from eragraph.federator.versions.in_force import RELEASE, Asking, keeping_to, series_asked_about
from eragraph.federator.versions.register import selected_versions
from eragraph.federator.versions.series import Series, Version
from eragraph.federator.versions.wording import ADDED, REMOVED, REWORDED, sentences_of
from eragraph.shared.api.partition import Trait
from eragraph.shared.language import any_word_of
from eragraph.shared.periods import DAY, DateRange
from eragraph.shared.terms import count_words, is_unspaced, terms, words

_CHANGED = (
    r"(?<!\bthe )(?<!\ba )(?<!\bto )(?<!\bof )(?<!\bany )"
    r"(?:changed?|evolved?|differ(?:ed)?|moved?|(?:shift|develop|progress)(?:ed)?|revised|amended|reworded|updated)"
    r"(?= *(?:on\b *)?(?:[?.,]|$|(?:between|from|since|over|in|across|during|after|when|through(?:out)?)\b))"
)
_ASKS_CHANGE = re.compile(
    rf"\b(?:how|what|in what ways?) (?:did|has|have|had|was|were)\b.*\b{_CHANGED}|^\W*(?:did|has|have)\b.*\b{_CHANGED}"
    r"|\bwhat(?:['’]s| is| was| has| have| had)?(?: been)? (?:changed|new|different|added|removed)\b"
    r"|\b(?:what|which)(?: (?:are|were) the)?(?: \w+)? (?:changes|differences?) (?:were|was|have|did|between|in|to)\b"
    r"|\bhow (?:do|does)\b.*\bdiffer\b|^\W*(?:summari[sz]e|list|show)(?: the)? (?:changes|differences)\b"
    r"|(?:什么|何|哪些|怎样的?|如何)(?:变化|改变|改动|不同|区别|差异|演变|修改)|(?:修改|改变|改)了(?:什么|哪些)",
    re.IGNORECASE,
)
# These ask about change only if the question has two ends.
_ASKS_ACROSS = re.compile(
    r"\b(?:compared?|versus|vs|what (?:happened (?:to|with)|became of)|by how much|\w+er in\b.*\b(?:or|than) in)\b"
    r"|比较|对比|相比",
    re.IGNORECASE,
)
_TWO_ENDS = re.compile(r"\bbetween\b.*\band\b|\bfrom\b.*\bto\b", re.IGNORECASE)
_ONE_KIND = re.compile(rf"\b(?:was|were|been) ({ADDED}|{REMOVED}|{REWORDED})\b", re.IGNORECASE)
_ASKING_WORDS = any_word_of("comparing_words", beside=__file__)

_MOST_SERIES, _MOST_SENTENCES = 5, 8_000
_MOSTLY = 0.8
"""The share of the documents that must be versions, for a question that names no document to be about them."""


@dataclass(frozen=True, slots=True)
class _Stretch:
    """The time over which change is asked about."""

    span: DateRange
    ends: tuple[DateRange, DateRange] | None
    is_listed: bool = False
    """The two ends are named on their own, so that what lies between them is not asked about."""

    def pair(self, series: Series) -> list[Version]:
        """The version in force at the start and that in force at the end; with no dates, the last two."""
        held = self.versions(series)
        if self.span == ALWAYS:
            return held[-2:]
        first = series.in_force(self.ends[0].end) if self.ends else None
        held = held[held.index(first) :] if first in held else held
        return held[:1] + held[1:][-1:]

    def versions(self, series: Series) -> list[Version]:
        """All that were in force in this time. An end with versions of its own is represented by those."""
        own = series.within(self.ends[0]) if self.ends else []
        first = own[0] if own else series.in_force(self.span.start)
        held = [v for v in series.versions if v.start < self.span.end and (not first or v.start >= first.start)]
        if self.ends and self.is_listed:
            held = [v for v in held if v in (first, held[-1]) or any(map(v.edition.date.overlaps, self.ends))]
        return held

    def sides(self, versions: Sequence[Version]) -> list[Sequence[Version]]:
        """Those of the versions that stand for each end."""
        within = [[v for v in versions if v.edition.date.overlaps(end)] for end in self.ends or ()] or [[], []]
        return [within[0] or versions[:1], within[1] or versions[-1:]]


async def answer_change(plan: Plan, asking: Asking) -> tuple[Plan, Found] | None:
    """None unless the question is about change, and a comparison of texts or of a few dates answers it."""
    text = asking.text
    if plan.refused or plan.question.only or plan.question.mode not in ("auto", "local") or plan.scope.foretold:
        return None
    asks = _ASKS_CHANGE.search(text)
    if not (asks or _ASKS_ACROSS.search(text)):
        return None
    releases = await asking.releases(plan)
    stretch, rest = (_between_releases(releases), RELEASE.sub(" ", text)) if releases else _between_dates(plan, asking)
    if not (asks or stretch.ends or _TWO_ENDS.search(text)):
        return None
    series = series_asked_about(plan, await asking.versions())
    named, topic = _series_named(_ASKING_WORDS.sub(" ", rest), series)
    about = await asking.replan(" ".join(topic.split())) if words(topic) else None
    if not about or not words(about.topic):
        compared = await _all_changes(plan, named or series, bool(named or plan.narrowing.title), stretch, asking)
        return compared or (await _release_notes(plan, releases, asking) if releases else None)
    if (plan.mode == "global" and not named) or len(releases) == 1:
        return None
    return await _changes_to(plan, replace(about, mode="local"), named or series, bool(named), stretch, asking)


def _between_dates(plan: Plan, asking: Asking) -> tuple[_Stretch, str]:
    """And the question without its dates. A scope does not keep the ends of a range, so they are read anew."""
    calendar, scope = asking.fan.roster.calendar, plan.scope
    listed = re.sub(r"\b(?:between|from)\b", "in", asking.text, flags=re.IGNORECASE)
    listed = re.sub(r"\b(?:to|until|through)\b|(?<=\d{4})(?:[-–]|\.\.)(?=\d{4})|[到至]", " and ", listed)
    spans = scope.spans or (ALWAYS,)
    whole = DateRange(spans[0].start, spans[-1].end)
    named = [span for span in read_time(listed, calendar, asking.today).spans if whole.covers(span)]
    ends = spans if len(spans) > 1 else named
    stretch = _Stretch(whole, (ends[0], ends[-1]) if len(ends) > 1 else None, len(spans) == 2)
    return stretch, read_time(asking.text, calendar, asking.today).rest


def _between_releases(releases: Sequence[Sequence[Version]]) -> _Stretch:
    first, last = (DateRange(each[0].start, each[-1].edition.date.end) for each in (releases[0], releases[-1]))
    return _Stretch(DateRange(first.start, max(first.end, last.end)), (first, last) if releases[1:] else None)


def _series_named(text: str, series: Sequence[Series]) -> tuple[list[Series], str]:
    """The series whose titles the text comes closest to, and the text without the words of those titles."""
    held = set(terms(text))
    common = frozenset.intersection(*(each.name_terms for each in series)) if len(series) > 1 else frozenset()
    matches = [len(held & each.name_terms - common) / max(1, len(each.name_terms - common)) for each in series]
    named = [each for each, match in zip(series, matches, strict=True) if match and match == max(matches)]
    dropped = common.union(*(each.name_terms for each in named))
    # Pairs of characters overlap, so all are found before any is blanked.
    pairs = {n for n in range(len(text)) if is_unspaced(text[n]) and text[n : n + 2] in dropped}
    pieces = re.findall(r"\w+(?:['’]s)?|\W+", "".join(" " if {n - 1, n} & pairs else c for n, c in enumerate(text)))
    kept = (piece for piece in pieces if not (own := terms(piece)) or not dropped.issuperset(own))
    return named, "".join(kept)


def _scoped(plan: Plan, compared: Sequence[Version], asking: Asking) -> Plan:
    """The plan as it is reported: of the periods from the first version compared to the end of the time asked about."""
    roster, start = asking.fan.roster, min(version.start for version in compared)
    end = max([max(version.start for version in compared) + DAY, *(span.end for span in plan.scope.spans)])
    span = DateRange(start, end)
    scope = Scope((span,), tuple(roster.overlapping([span])), plan.scope.label, ())
    return replace(plan, mode="local", why_mode="it asks how a document changed", scope=scope, unknown=())


async def _allowed(spread: Sequence[list[Version]], plan: Plan, asking: Asking) -> list[list[Version]]:
    """The versions that the question's filters let through, of each series that has two or more of them."""
    spread = [versions for versions in spread if len(versions) > 1]
    if not spread:
        return []
    roster = asking.fan.roster
    bound = roster.calendar.parse_range(plan.question.period) if plan.question.period else ALWAYS
    everywhere = Scope((bound,), tuple(roster.overlapping([bound])), "", ())
    subjects = (await asking.replan(" and ".join(s.name for s in plan.subjects))).subjects if plan.subjects else ()
    narrowed = replace(plan, scope=everywhere, only_subjects=subjects or plan.only_subjects)
    filters = keeping_to(narrowed, (version for versions in spread for version in versions)).filters()
    allowed = {version.id for version in await selected_versions(filters, asking.fan)}
    kept = ([version for version in versions if version.id in allowed] for versions in spread)
    return [versions for versions in kept if len(versions) > 1]


async def _all_changes(
    plan: Plan, series: Sequence[Series], is_named: bool, stretch: _Stretch, asking: Asking
) -> tuple[Plan, Found] | None:
    members = asking.fan.roster.overlapping([stretch.span])
    periods = {member.period.label for member in members}
    versions = sum(version.period in periods for each in series for version in each.versions)
    if not is_named and versions < _MOSTLY * sum(member.info.documents for member in members):
        return None
    pairs = await _allowed([stretch.pair(each) for each in series], plan, asking)
    room = plan.question.evidence_words // max(1, min(_MOST_SERIES, len(pairs)))
    kind = match[1].lower() if (match := _ONE_KIND.search(asking.text)) else ""
    compared = [c for old, new in pairs[:_MOST_SERIES] if (c := await compare(old, new, kind, room, asking.fan))]
    if not compared:
        return await _unchanged(plan, series[0], stretch, asking) if is_named and len(series) == 1 else None
    sentences = (s for each in compared for edit in each.edits for s in (edit.after, edit.before) if s)
    picks = tuple(Pick(sentence.period, sentence.quote, 1.0, leads=True) for sentence in sentences)
    found = Found(picks, writer=partial(tell_edits, compared, len(pairs[_MOST_SERIES:])))
    return _scoped(plan, [version for pair in pairs for version in pair], asking), found


async def _unchanged(plan: Plan, series: Series, stretch: _Stretch, asking: Asking) -> tuple[Plan, Found] | None:
    held, bound = stretch.versions(series), plan.question.period or plan.question.metadata or plan.only_subjects
    if bound or len(held) != 1 or held[0].start >= stretch.span.start or asking.fan.failures(plan.scope.members):
        return None
    if not (sentences := await sentences_of(held[0], asking.fan)):
        return None
    note = f"No new version is indexed for {plan.scope.label}. This one was in force throughout:"
    return _scoped(plan, held, asking), Found((Pick(held[0].period, sentences[0].quote, 1.0, leads=True),), note=note)


async def _release_notes(
    plan: Plan, releases: Sequence[Sequence[Version]], asking: Asking
) -> tuple[Plan, Found] | None:
    """Notes that are not versions of one another say themselves what changed. Those of the earlier end are left out."""
    after, last = releases[0][-1].start, releases[-1][-1].start
    notes = (
        [note for note, _ in await asking.numbered(plan) if after < note.start <= last] if releases[1:] else releases[0]
    )
    picks, room = list[Pick](), plan.question.evidence_words
    for note in notes:
        for sentence in await sentences_of(note, asking.fan) or () if room > 0 else ():
            if not sentence.quote.traits & Trait.HEADING and (room := room - count_words(sentence.quote.text)) >= 0:
                picks.append(Pick(sentence.period, sentence.quote, 1.0))
    return (_scoped(plan, notes, asking), Found(tuple(picks))) if picks else None


async def _changes_to(
    plan: Plan, about: Plan, series: Sequence[Series], is_named: bool, stretch: _Stretch, asking: Asking
) -> tuple[Plan, Found] | None:
    """How what is said of one topic changed: along the series that has most to say of it, or else from date to date."""
    spread = await _allowed([stretch.versions(each) for each in series], plan, asking)
    if not spread and (plan.subjects or not plan.scope.members):
        return None
    dated = _during(about, plan.scope, stretch.ends if stretch.ends and stretch.is_listed else [stretch.span])
    among = keeping_to(about, (version for versions in spread for version in versions))
    ranked = await _ranked(about, [among] if is_named and spread else [among, dated], asking)
    if not ranked:
        return None
    best = ranked[0].quote.document
    if holder := next((versions for versions in spread if any(v.id == best.id for v in versions)), None):
        step = 1 + sum(version.edition.passages for version in holder) // _MOST_SENTENCES
        holder = [*holder[:-1:step], holder[-1]]
        sides, searched = stretch.sides(holder), keeping_to(about, holder)
        ranked = await _ranked(about, [searched, *(keeping_to(about, side) for side in sides)], asking)
        ends = (sides[0][-1].start, sides[1][0].start) if stretch.ends else None
        stories, plan = await stories_in_versions(holder, ranked, ends, asking.fan), _scoped(plan, holder, asking)
    elif (best.date.end - best.date.start).days > 31:
        # Reports on whole periods are laid out period by period.
        return None
    else:
        searched, sides_of_time = dated, (_during(about, plan.scope, [end]) for end in stretch.ends or ())
        ranked = await _ranked(about, [dated, *sides_of_time], asking)
        stories = stories_by_date(ranked, (stretch.ends[0].last, stretch.ends[1].start) if stretch.ends else None)
        plan = replace(plan, scope=replace(dated.scope, expected=()))
    return (plan, _found(stories, await asking.search(searched), about, bool(holder))) if stories else None


def _during(about: Plan, scope: Scope, spans: Sequence[DateRange]) -> Plan:
    inside = tuple(filter(None, (span.intersection(own) for span in spans for own in scope.spans)))
    members = tuple(member for member in scope.members if any(map(member.period.span.overlaps, inside)))
    return replace(about, scope=Scope(inside, members, scope.label, ()))


async def _ranked(about: Plan, plans: Sequence[Plan], asking: Asking) -> list[Pick]:
    """The candidates of several searches for the whole question."""
    found: dict[tuple[str, int], Pick] = {}
    for plan in plans if about.asked else ():
        candidates, _ = await retrieve(replace(plan, asked=plan.asked[:1]), asking.fan, False)
        found |= {pick.key: pick for pick in candidates}
    return on_topic(found.values(), about.asked[0]) if found else []


def _found(stories: Sequence[Story], searched: Found, about: Plan, are_versions: bool) -> Found:
    """The stories' sentences are the first evidence, and what an ordinary search finds fills the rest."""
    told, room = list[Story](), about.question.evidence_words
    for story in stories:
        if (room := room - sum(count_words(step.quote.text) for step in story.steps)) >= 0 or not told:
            told.append(story)
    picks = {step.key: step for story in told for step in story.steps}
    for pick in searched.picks:
        if pick.key not in picks and (room := room - count_words(pick.quote.text)) >= 0:
            picks[pick.key] = replace(pick, leads=False)
    writer = partial(tell_stories, told, about.topic, are_versions)
    return Found(tuple(picks.values()), writer=writer, confident=told[0].is_on_topic)
