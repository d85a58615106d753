"""Themes over time: one thread for each story, which is led by a name and lasts as long as that name is spoken of."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from eragraph.federator.members.coverage import coverage_of
from eragraph.federator.members.evidence import Source, cited, fetch_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import check_limit, ref_of, seeker_of, stretch_of
from eragraph.federator.search.reduce import (
    MergedPoint,
    Reduced,
    are_kin,
    as_title,
    main_names,
    points_for_each,
    reduce_mapped,
    title_names,
)
from eragraph.shared.api.federator import AlignedEntity, Themes, ThemeStep, Thread
from eragraph.shared.api.history import CommunitiesRequest, MentionsReply, MentionsRequest, Together
from eragraph.shared.api.partition import MapPoint, MapRequest, Query
from eragraph.shared.api.queries import ThemesQuery
from eragraph.shared.api.scope import Filter

_ENTITIES = 8
# More stories are read than are shown, since some turn out to be parts of others.
_SPARE = 15
# A story's weight is divided by its number of periods to this power, so that a short, loud one can be seen.
_BREVITY = 0.3
# A name with this share of the leading one's weight is one of the story's main names.
_MAIN = 0.35
# A story starts and ends where its name reaches this share of its usual mentions. A stray one is no start.
_OF_THE_USUAL = 0.25


@dataclass(frozen=True, slots=True)
class _Story:
    title: str
    entities: Sequence[AlignedEntity]
    """The first leads it."""
    homes: Mapping[str, str]
    """Its community, in each period in which it is a story."""


async def themes(request: ThemesQuery, snapshot: Snapshot, fan: FanOut) -> Themes:
    check_limit(request.limit)
    stretch = stretch_of(request.period, fan.roster)
    listed = await fan.gather(stretch.members, lambda member: member.api.communities(CommunitiesRequest(member.ref)))
    communities = {found.community: found for reply in listed.values() for found in reply.communities}
    points = await _map(stretch.members, fan)
    reduced = await reduce_mapped(points, True, request.limit + _SPARE, snapshot, fan)
    stories = (await asyncio.to_thread(_stories, reduced))[: request.limit]
    counted = await _mentions(stories, stretch.members, snapshot, fan)
    labels = [member.period.label for member in stretch.members]
    spans = [spoken_in({period: reply.counts[n] for period, reply in counted.items()}) for n in range(len(stories))]

    def source(n: int, period: str) -> Source:
        return period, counted[period].best[n]

    evidence = await fetch_evidence(fan, (source(n, period) for n, span in enumerate(spans) for period in span))
    threads = []
    for n, (story, span) in enumerate(zip(stories, spans, strict=True)):
        steps = []
        for period in span:
            home, reply = communities.get(story.homes.get(period, "")), counted[period]
            where = (home.community, home.title, home.size) if home else ("", story.title, 0)
            share = round(reply.counts[n] / reply.passages, 4)
            steps.append(ThemeStep(period, *where, "continues", (), cited(source(n, period), evidence), share))
        threads.append(Thread(story.entities[0].id, story.title, tuple(map(ref_of, story.entities)), tuple(steps)))
    # Only if the next period replied is a theme known to be absent from it.
    followed = {label for label, following in pairwise(labels) if following in counted}
    told = with_events([thread for thread in threads if thread.steps], followed.__contains__)
    return Themes(tuple(told), coverage_of(fan, stretch.members, [stretch.span]))


def spoken_in(mentions: Mapping[str, int]) -> list[str]:
    """The periods that mention a name, from the first to the last in which it is more than a passing remark."""
    spoken = [period for period, count in mentions.items() if count]
    usual = median([mentions[period] for period in spoken for _ in range(min(mentions[period], 50))] or [0])
    clear = [period for period in spoken if mentions[period] >= min(3, _OF_THE_USUAL * usual)]
    return spoken[spoken.index(clear[0]) : spoken.index(clear[-1]) + 1] if clear else []


def with_events(threads: Sequence[Thread], is_followed: Callable[[str], bool]) -> list[Thread]:
    """A thread that starts in an older one's community splits from it, and one that ends in a lasting one's merges."""
    sharing = defaultdict(list)
    for thread in threads:
        for step in thread.steps:
            sharing[step.community].append(thread)
    sharing.pop("", None)
    told = []
    for thread in threads:
        steps, first, last = list(thread.steps), thread.steps[0], thread.steps[-1]
        if len(steps) > 1 and is_followed(last.period):
            into = tuple(other.id for other in sharing[last.community] if other.steps[-1].period > last.period)
            steps[-1] = replace(last, event="merges" if into else "ends", related=into[:1])
        out_of = tuple(other.id for other in sharing[first.community] if other.steps[0].period < first.period)
        steps[0] = replace(first, event="splits" if out_of else "begins", related=out_of[:1])
        told.append(replace(thread, steps=tuple(steps)))
    return told


async def _map(members: Sequence[Member], fan: FanOut) -> dict[str, list[MapPoint]]:
    async def map_(member: Member) -> list[MapPoint]:
        nothing = Query(bytes(4 * member.info.dimensions))
        reply = await member.api.map(MapRequest(member.ref, nothing, Filter(), 0.0, points_for_each(len(members))))
        return list(reply.points)

    return await fan.gather(members, map_)


def _stories(reduced: Reduced) -> list[_Story]:
    """A point that is led by a main name of an earlier one is part of that story."""
    led: dict[str, MergedPoint] = {}
    claimed: list[str] = []
    for point in sorted(reduced.points, key=lambda point: -point.weight / len(point.periods) ** _BREVITY):
        names = title_names(point.names)
        if names and not any(are_kin(names[0], name) for name in claimed):
            led[names[0]] = point
            claimed += (name for name in names if point.names[name] >= _MAIN * point.names[names[0]])
    stories = []
    for lead, point in led.items():
        homes = {period: part.community for period, part in reversed(point.parts)}
        weightiest = main_names(point.names, 0)[:_ENTITIES]
        title = as_title(title_names(point.names, taken=led.keys() - {lead}))
        stories.append(_Story(title, [reduced.entities[name] for name in weightiest], homes))
    return stories


async def _mentions(
    stories: Sequence[_Story], members: Sequence[Member], snapshot: Snapshot, fan: FanOut
) -> dict[str, MentionsReply]:
    """Of each story's leading name, in the text itself: a period's graph passes over what it mentions only once."""
    seekers = [seeker_of(story.entities[0], snapshot) for story in stories]
    counted = tuple(Together((n,)) for n in range(len(seekers)))

    def request(member: Member) -> MentionsRequest:
        return MentionsRequest(member.ref, tuple(seeker.in_period(member.period.label) for seeker in seekers), counted)

    return await fan.gather(members, lambda member: member.api.mentions(request(member)))
