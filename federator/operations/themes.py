"""Themes over time: one thread for each story, which is led by a name and lasts as long as that name is spoken of."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from eragraph.federator.members.evidence import Source, cited, fetch_evidence
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member, document_count
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import BoundScope, bind_scope
from eragraph.federator.search.global_search import stories_of
from eragraph.federator.search.reduce import (
    MergedPoint,
    Reduced,
    are_kin,
    as_title,
    main_names,
    title_names,
)
from eragraph.federator.search.seekers import Seeker, ref_of, seeker_of
from eragraph.shared.api.federator import AlignedEntity, Themes, ThemeStep, Thread
from eragraph.shared.api.history import CommunitiesRequest, MentionsReply, MentionsRequest, Selection, Together
from eragraph.shared.api.queries import ThemesQuery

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
    titled: Sequence[AlignedEntity]
    """Those in its title."""
    homes: Mapping[str, str]
    """Its community, in each period in which it is a story."""


async def themes(query: ThemesQuery, snapshot: Snapshot, fan: FanOut) -> Themes:
    scope = await bind_scope(query, snapshot, fan)
    # A few undated documents have no place in a theme's course. Where they are most, they are what there is to show.
    dated = tuple(member for member in scope.members if not member.period.span.is_undated)
    if 2 * document_count(dated) > document_count(scope.members):
        scope = replace(scope, members=dated)
    members = scope.asked
    listed = await fan.gather(members, lambda member: member.api.communities(CommunitiesRequest(member.ref)))
    communities = {found.community: found for reply in listed.values() for found in reply.communities}
    filters = {member.period.label: scope.filters[member.period.label] for member in members}
    stories = _stories(await stories_of(filters, query.limit + _SPARE, snapshot, fan), snapshot)[: query.limit]
    counted, named = await _mentions(stories, members, scope, snapshot, fan)
    spans = [spoken_in({period: reply.counts[n] for period, reply in counted.items()}) for n in range(len(stories))]

    def source(n: int, period: str) -> Source:
        return period, counted[period].best[n]

    evidence = await fetch_evidence(fan, (source(n, period) for n, span in enumerate(spans) for period in span))
    threads, endings = [], {}
    for n, (story, span) in enumerate(zip(stories, spans, strict=True)):
        steps = []
        for period in span:
            home, reply = communities.get(story.homes.get(period, "")), counted[period]
            present = sum(period in snapshot.presence(entity).ids for entity in story.entities)
            where = (home.community, home.title, home.size) if home else ("", story.title, max(1, present))
            share = round(reply.counts[n] / reply.passages, 4)
            steps.append(ThemeStep(period, *where, "continues", (), cited(source(n, period), evidence), share))
        if steps:
            threads.append(Thread(story.entities[0].id, story.title, tuple(map(ref_of, story.entities)), tuple(steps)))
            endings[story.entities[0].id] = _ending([m.period.label for m in members], span[-1], named[n])
    return Themes(tuple(with_events(threads, endings)), scope.coverage(fan))


def _ending(periods: Sequence[str], last: str, is_named: Mapping[str, bool]) -> str:
    """A theme is known to be over only if every later period replied, and none has a name of its title."""
    later = [is_named.get(period) for period in periods[periods.index(last) + 1 :]]
    if any(later):
        return "fades"
    return "ends" if later and None not in later else "continues"


def spoken_in(mentions: Mapping[str, int]) -> list[str]:
    """The periods that mention a name, from the first to the last in which it is more than a passing remark."""
    spoken = [period for period, count in mentions.items() if count]
    usual = median([mentions[period] for period in spoken for _ in range(min(mentions[period], 50))] or [0])
    clear = [period for period in spoken if mentions[period] >= min(3, _OF_THE_USUAL * usual)]
    return spoken[spoken.index(clear[0]) : spoken.index(clear[-1]) + 1] if clear else []


def with_events(threads: Sequence[Thread], endings: Mapping[str, str]) -> list[Thread]:
    """A thread that starts in an older one's community splits from it, and one that ends in a lasting one's merges."""
    sharing = defaultdict(list)
    for thread in threads:
        for step in thread.steps:
            sharing[step.community].append(thread)
    sharing.pop("", None)
    told = []
    for thread in threads:
        steps, first, last = list(thread.steps), thread.steps[0], thread.steps[-1]
        if len(steps) > 1 and endings[thread.id] != "continues":
            into = tuple(other.id for other in sharing[last.community] if other.steps[-1].period > last.period)
            steps[-1] = replace(last, event="merges" if into else endings[thread.id], related=into[:1])
        out_of = tuple(other.id for other in sharing[first.community] if other.steps[0].period < first.period)
        steps[0] = replace(first, event="splits" if out_of else "begins", related=out_of[:1])
        told.append(replace(thread, steps=tuple(steps)))
    return told


def _stories(reduced: Reduced, snapshot: Snapshot) -> list[_Story]:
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
        entities = {name: snapshot.alignment.get(point.ids[name]) for name in main_names(point.names, 0)[:_ENTITIES]}
        titled = [name for name in title_names(point.names, taken=led.keys() - {lead}) if name in entities]
        named = list(filter(None, map(entities.get, titled)))
        stories.append(_Story(as_title(titled), list(filter(None, entities.values())), named, homes))
    return stories


async def _mentions(
    stories: Sequence[_Story], members: Sequence[Member], scope: BoundScope, snapshot: Snapshot, fan: FanOut
) -> tuple[dict[str, MentionsReply], list[dict[str, bool]]]:
    """Of each story's leading name, and whether each period has any name of its title.

    They are counted in the text itself, since a period's graph passes over what it mentions only once.
    """
    sought = [(n, story.entities[0]) for n, story in enumerate(stories)]
    sought += ((n, entity) for n, story in enumerate(stories) for entity in story.titled[1:])
    seekers = [_seeker(entity, stories[n], snapshot) for n, entity in sought]
    counted = tuple(Together((n,)) for n in range(len(seekers)))

    def request(member: Member) -> MentionsRequest:
        period = member.period.label
        own = tuple(seeker.in_period(period) for seeker in seekers)
        return MentionsRequest(member.ref, own, counted, Selection(scope.filters[period]))

    replies = await fan.gather(members, lambda member: member.api.mentions(request(member)))
    named = [dict.fromkeys(replies, False) for _ in stories]
    for period, reply in replies.items():
        for (n, _), count in zip(sought, reply.counts, strict=True):
            named[n][period] |= count > 0
    return replies, named


def _seeker(entity: AlignedEntity, story: _Story, snapshot: Snapshot) -> Seeker:
    """A longer name that ends in this one is another thing if it was gone before this one stood alone."""
    seeker = seeker_of(entity, snapshot)
    namesakes = dict(seeker.namesakes)
    for other in snapshot.alignment.ending_in(entity.name):
        held = snapshot.presence(other).ids
        if other not in story.entities and max(held) < min(seeker.ids):
            namesakes |= {period: (*namesakes.get(period, ()), *ids) for period, ids in held.items()}
    return replace(seeker, namesakes=namesakes)
