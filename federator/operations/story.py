"""What happened to one topic, in order: a timeline as an answer.

A topic that is named again and again is told by the stretches in which it rose and fell. Any other is told by its
earlier and its later wording.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, groupby, zip_longest

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import BoundScope, bind_scope
from eragraph.federator.operations.search import plan_search
from eragraph.federator.operations.timeline import count_mentions
from eragraph.federator.search.boilerplate import freshness
from eragraph.federator.search.found import Found, Pick
from eragraph.federator.search.global_search import overview_if_broad
from eragraph.federator.search.hints import Hints
from eragraph.federator.search.neighbours import with_neighbours
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.rank import best_first
from eragraph.federator.search.retrieve import retrieve
from eragraph.federator.search.stories import (
    NEARLY_AS_GOOD,
    ON_TOPIC,
    Ends,
    Story,
    on_topic,
    stories_in_versions,
    story_by_date,
)
from eragraph.federator.search.stretches import course_of
from eragraph.federator.search.targets import IDENTIFIER, has_subjects
from eragraph.federator.search.terms import QueryVectors
from eragraph.federator.versions.register import ids_by_period, selected_versions
from eragraph.federator.versions.series import Version
from eragraph.federator.versions.wording import wording_of
from eragraph.federator.writing.draft import Finding, numbered
from eragraph.federator.writing.lines import ONLY_NEAREST, not_indexed_line
from eragraph.federator.writing.story import tell_course, tell_stories
from eragraph.shared.api.history import MentionsReply
from eragraph.shared.api.queries import SearchQuery, TimelineQuery
from eragraph.shared.periods import UNDATED
from eragraph.shared.terms import count_words, terms
from eragraph.shared.versions import version_key

# A topic has a course if this many passages, in this many periods, have it. A name has no wording to compare.
_COURSE, _COURSE_OF_A_NAME = (25, 5), (8, 3)
_COMPANIONS = 40
# The time is searched in this many slices, so that a loud one cannot take all the places.
_SLICES, _CANDIDATES_IN_A_SLICE = 12, 6
_MOST_SUBJECTS, _MOST_STEPS, _WORDS_FOR_A_POINT = 4, 8, 100


async def story(
    query: TimelineQuery, ends: Ends, words: int, snapshot: Snapshot, fan: FanOut, vectors: QueryVectors
) -> Finding | None:
    """With up to `words` of evidence. None if nothing in scope speaks of the topic."""
    scope = await bind_scope(query, snapshot, fan)
    search = SearchQuery(text=query.name, mode="local").within(query)
    plan = await plan_search(search, Hints(query.name), snapshot, fan, vectors)
    if plan.refused or not plan.asked:
        return None
    slices = await ranked_slices(plan, ends, fan)
    # What is said of an identifier's look-alike is not said of it.
    for identifier in IDENTIFIER.findall(query.name)[:1]:
        aspect = set(terms(query.name.replace(identifier, " ").rpartition(" of ")[0]))
        held = ([p for p in own if identifier in f"{p.quote.context} {p.quote.text}"] for own in slices)
        slices = [[p for p in own if aspect <= set(terms(p.quote.text))] for own in held]
    ranked = on_topic(chain(*slices), plan.asked[0])
    if not ranked:
        return None
    versions = await _versions_of(ranked[0], scope, snapshot, fan)
    counted = {} if versions or scope.spans[1:] else await count_mentions(query.name, _COMPANIONS, scope, snapshot, fan)
    counted.pop(UNDATED, None)
    slices = slices if versions else await _without_formulas(slices, snapshot)
    if _has_a_course(counted, is_name=not (ends or query.name.islower()) and bool(snapshot.alignment.find(query.name))):
        course = await course_of(query.name, counted, snapshot, fan)
        cited = numbered(_evidence(course.quotes, slices, words), fan.roster)
        lines, is_sure = tell_course(query.name, counted, course, cited), True
    else:
        stories, others = await _stories(plan, slices, versions, ends, snapshot, fan)
        if not stories or (best := max(step.score for step in stories[0].steps)) < ON_TOPIC - NEARLY_AS_GOOD / 2:
            return None
        stories = [replace(each, steps=await _with_their_lists(each.steps, fan)) for each in stories]
        steps = [step for each in stories for step in each.steps]
        # Where many documents of a short time say the same things, those are the best use of the room that is left.
        is_short = not versions and len(scope.filters) <= _SLICES
        broad = await overview_if_broad(Found(candidates=tuple(ranked)), plan, snapshot, fan) if is_short else None
        points = broad.picks[: words // _WORDS_FOR_A_POINT] if broad else ()
        cited = numbered(_evidence([*steps, *points, *others], slices, words), fan.roster)
        lines, is_sure = tell_stories(query.name, stories, others, bool(versions), cited, fan.roster), best >= ON_TOPIC
    coverage = scope.coverage(fan)
    # The versions of a document leave no gap between them.
    coverage = replace(coverage, not_indexed=()) if versions else coverage
    # Silence in a period that has no documents is no part of the story.
    gaps = [not_indexed_line(coverage.not_indexed)] if coverage.not_indexed and not query.period else []
    text = "\n".join([*(() if is_sure else [ONLY_NEAREST]), *lines, *gaps])
    return Finding(query, text, tuple(cited.values()), coverage, is_sure=is_sure)


async def ranked_slices(plan: Plan, ends: Ends, fan: FanOut) -> list[list[Pick]]:
    """The candidates of each slice of the time, and of its two ends. Each is in one list, and those are best first."""
    plan = replace(plan, asked=plan.asked[:1], scope=replace(plan.scope, by_period=False))
    filters = list(plan.scope.filters.items())
    size = 1 + (len(filters) - 1) // _SLICES or 1
    parts = (replace(plan.scope, filters=dict(filters[n : n + size])) for n in range(0, len(filters), size))
    plans = [*(replace(plan, scope=part) for part in parts), *(plan.during([end]) for end in ends or ())]
    slices, seen = [], set[tuple[str, int]]()
    for own in plans:
        candidates, _ = await retrieve(own, fan, False)
        slices.append(on_topic((pick for pick in candidates if pick.key not in seen), plan.asked[0]))
        seen.update(pick.key for pick in candidates)
    return slices


async def _without_formulas(slices: Sequence[Sequence[Pick]], snapshot: Snapshot) -> list[list[Pick]]:
    """What is said every time tells of no change. Only each slice's best few are judged, and kept."""
    best = [own[:_CANDIDATES_IN_A_SLICE] for own in slices]
    fresh = await freshness({pick.key: pick.quote for pick in chain(*best)}, {}, snapshot)
    return [[pick for pick in own if fresh[pick.key]] for own in best]


async def _versions_of(pick: Pick, scope: BoundScope, snapshot: Snapshot, fan: FanOut) -> list[Version]:
    """Those in scope of its document, if there are several."""
    series = (await snapshot.register.versions(fan)).series_of(pick.quote.document.id)
    if not series:
        return []
    periods = ids_by_period(series.versions).keys() & scope.filters.keys()
    allowed = {version.id for version in await selected_versions({p: scope.filters[p] for p in periods}, fan)}
    versions = [version for version in series.versions if version.id in allowed]
    return versions if len(versions) > 1 else []


def _has_a_course(counted: Mapping[str, MentionsReply], is_name: bool) -> bool:
    counts = [reply.counts[0] for reply in counted.values() if reply.counts[0]]
    mentions, periods = _COURSE_OF_A_NAME if is_name else _COURSE
    return sum(counts) >= mentions and len(counts) >= periods


async def _stories(
    plan: Plan,
    slices: Sequence[Sequence[Pick]],
    versions: Sequence[Version],
    ends: Ends,
    snapshot: Snapshot,
    fan: FanOut,
) -> tuple[list[Story], list[Pick]]:
    """The likeliest first, and what else was said along the way. No story has the words of two subjects."""
    ranked = on_topic(chain(*slices), plan.asked[0])
    if versions:
        return await stories_in_versions(versions, ranked, ends, fan), []
    best = [pick for pick in ranked if pick.score >= ranked[0].score - NEARLY_AS_GOOD][:_MOST_STEPS]
    if all(pick.quote.document.version for pick in best) and any(pick.quote.document.date.is_undated for pick in best):
        return [Story(sorted(best, key=lambda pick: (version_key(pick.quote.document.version), pick.key)))], []
    # A sentence that is carried over from one document to the next is told once, at its first date.
    dated = sorted((p for p in ranked if not p.quote.document.date.is_undated), key=lambda p: p.quote.document.date)
    ranked = best_first(list({(p.quote.document.subject, wording_of(p.quote.text)): p for p in dated[::-1]}.values()))
    if not ranked:
        return [], []
    least = max(ON_TOPIC, ranked[0].score - NEARLY_AS_GOOD) - NEARLY_AS_GOOD / 2
    by_subject: dict[str, list[Pick]] = {}
    is_by_subject = await has_subjects(plan.scope.members, snapshot, fan)
    for pick in ranked:
        subject = snapshot.alignment.find(pick.quote.document.subject)[:1] if is_by_subject else ()
        by_subject.setdefault("".join(entity.id for entity in subject), []).append(pick)
    told = [own for own in by_subject.values() if own[0].score >= least or own[0] is ranked[0]][:_MOST_SUBJECTS]
    good = [[pick for pick in own if pick.score >= least] for own in told]
    if len(told) == 1:
        return [story_by_date(told[0], ends)], list(_along_the_way(good[0]))
    return [Story(list(_along_the_way(own))) for own in good], []


async def _with_their_lists(steps: Sequence[Pick], fan: FanOut) -> list[Pick]:
    """A sentence that ends in a colon says nothing without what follows it."""
    lead_ins = [step for step in steps if step.quote.text.endswith((":", "："))]
    whole = {pick.key: pick for pick in await with_neighbours(lead_ins, fan, one_speaker=False)}
    return [whole.get(step.key, step) for step in steps]


def _along_the_way(ranked: Sequence[Pick]) -> Iterator[Pick]:
    """The best of the first date, of the last, and of each of a few runs of dates between."""
    dates = sorted({pick.quote.document.date for pick in ranked})
    last = max(1, len(dates) - 1)
    for _, run in groupby(range(len(dates)), lambda n: (n > 0) + n * (_MOST_STEPS - 2) // last):
        own = {dates[n] for n in run}
        yield next(pick for pick in ranked if pick.quote.document.date in own)


def _evidence(told: Sequence[Pick], slices: Sequence[Sequence[Pick]], words: int) -> list[Pick]:
    """What the answer quotes, and then the best of every slice in turn."""
    told = [replace(pick, quote=quote) for pick in told for quote in (pick.quote, *pick.beside)]
    in_turn = filter(None, chain.from_iterable(zip_longest(*slices)))
    picks = list({pick.quote.text: pick for pick in (*told, *in_turn)}.values())
    lengths = accumulate(count_words(pick.quote.text) for pick in picks)
    return [*told, *(pick for pick, length in zip(picks, lengths, strict=True) if length <= words)]
