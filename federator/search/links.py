"""Following names from the best passages to others, in any period, and telling when such a chain is the answer."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from eragraph.federator.alignment.members import ORGANIZATION, PERSON, kind_of
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.search.found import Pick, Step, slots_of
from eragraph.federator.search.plan import Plan, SubQuery
from eragraph.federator.search.rank import UNIT, best_first, rank, score
from eragraph.federator.search.targets import Target, target_of
from eragraph.federator.search.terms import asking_slots
from eragraph.shared.api.partition import Focus, Hit, SearchRequest
from eragraph.shared.names import normal_form
from eragraph.shared.ranking import spaced, title_name

# The budget of one question.
_ROUNDS, _SOURCES, _BRIDGES, _PERIODS, _HITS, _EACH_DOCUMENT, _READ = 2, 5, 10, 16, 4, 2, 40
# A passage that lacks this little of the question needs no other, and one this far below the best leads nowhere.
_LITTLE, _TOO_WEAK = 0.1, 5 * UNIT
# An entity that is mentioned more often than this connects everything, and so explains nothing.
_HUB_MENTIONS = 200
# A chain is the answer if it holds this much of the question's words other than names, and this much more than any
# passage with its neighbours.
_CHAIN_HOLDS, _CHAIN_GAINS = 0.4, 0.12


@dataclass(frozen=True, slots=True)
class _Way:
    source: Pick
    bridge: Target | None
    """None leads to the documents whose titles the source names."""
    rarity: float = 1.0

    def focus(self, period: str, asked: SubQuery) -> Focus:
        lacking = _lacking(self.source, asked)
        if self.bridge:
            return Focus(self.bridge.ids[period], lacking=lacking)
        return Focus(titled_in=self.source.quote.text, lacking=lacking)


async def follow_links(ranked: Sequence[Pick], plan: Plan, snapshot: Snapshot, fan: FanOut) -> list[Pick]:
    """The ranked picks, with those that their names lead to."""
    asked, picks = plan.asked[0], {(pick.cell, pick.key): pick for pick in ranked}
    direct = [pick for pick in ranked if pick.cell.asked == asked.label]
    if plan.is_grid or plan.mode not in ("local", "hybrid") or not direct:
        return list(ranked)
    if asked.weight(_lacking(direct[0], asked)) + asked.weight(asked.absent) <= _LITTLE:
        return list(ranked)
    fresh, used = direct, set[tuple[str, int]]()
    for _ in range(_ROUNDS):
        sources = _sources([pick for pick in fresh if pick.key not in used and _is_anchored(pick, plan)], asked)
        used.update(pick.key for pick in sources)
        reached = await _reach(list(_ways(sources, plan, snapshot)), plan, fan)
        reached = _particular(reached) if plan.subjects else reached
        unique = list({pick.key: pick for _, pick in reached}.values())
        alone = {pick.key: pick for pick in rank(unique, plan, among=direct)}
        for way, pick in reached:
            linked = _linked(alone[pick.key], way, asked)
            known = picks.setdefault((pick.cell, pick.key), linked or alone[pick.key])
            if linked and linked.score > known.score:
                picks[pick.cell, pick.key] = linked
        best = best_first(list(picks.values()))[: 2 * _SOURCES]
        fresh = [
            pick for n, pick in enumerate(best) if pick.via and (n < _SOURCES or _steps_add(chain_of(pick), asked))
        ]
    return best_first(list(picks.values()))


def _sources(anchored: Sequence[Pick], asked: SubQuery) -> list[Pick]:
    """The best few, and the one with most of the question's words, since a first step seldom looks like an answer."""
    best = [pick for pick in anchored[:_SOURCES] if pick.score >= anchored[0].score - _TOO_WEAK]
    wordiest = sorted(anchored, key=lambda pick: -asked.weight(pick.slots))[:1]
    return list({pick.key: pick for pick in [*best, *wordiest]}.values())


def chain_of(pick: Pick) -> list[Pick]:
    return [*chain_of(pick.via.source), pick] if pick.via else [pick]


def answering_chain(ranked: Sequence[Pick], plan: Plan) -> tuple[list[Pick], tuple[str, ...]]:
    """The steps that together answer what no one passage does, and the names that they lead through."""
    asked = plan.asked[0]
    whole = [pick for pick in ranked if pick.cell.asked == asked.label]
    topic = ~asked.name_slots & ~asked.absent
    alone = max((asked.weight(_near_slots(pick) & topic) for pick in whole if _names_start(pick, plan)), default=1.0)
    chains = [chain_of(pick) for pick in whole[:_SOURCES] if pick.via]
    chains = [c for c in chains if _names_start(c[0], plan) and _steps_add(c, asked) and _is_asked_for(c, asked)]
    best = max(chains, key=lambda chain: (round(asked.weight(slots_of(chain)), 2), -len(chain)), default=None)
    needed = max(_CHAIN_HOLDS * asked.weight(topic), alone + _CHAIN_GAINS * asked.weight(topic))
    if not best or asked.weight(slots_of(best) & topic) < needed:
        return [], ()
    return best, (_names_start(best[0], plan), *(step.via.name for step in best if step.via))


def _names_start(pick: Pick, plan: Plan) -> str:
    """The name from the question that a passage is about."""
    own = (t.name for t in plan.targets if not set(t.ids.get(pick.period, ())).isdisjoint(pick.quote.names))
    typed = (name for name in plan.queries.names if name in pick.quote.text)
    if pick.via:
        return ""
    if pick.cell.target or pick.signals["title_named"]:
        return pick.cell.target or pick.quote.document.title
    return next(own, "") or next(typed, "")


def _is_anchored(pick: Pick, plan: Plan) -> bool:
    """A chain starts at something that the question names, and not at a namesake that shares a word with it."""
    asked = plan.asked[0]
    has_name = asked.weight(pick.slots & asked.name_slots) > asked.weight(asked.name_slots) / 2
    return bool(pick.via or has_name or _names_start(pick, plan))


def _steps_add(chain: Sequence[Pick], asked: SubQuery) -> bool:
    """Every step after the first must hold a word of the question that none before it does."""
    return all(asked.weight(step.slots & ~slots_of(chain[:n])) > 0 for n, step in enumerate(chain) if n)


def _is_asked_for(chain: Sequence[Pick], asked: SubQuery) -> bool:
    """Some word must be left to stand for the link. "What did Norvik recall?" is not about its owner's recall."""
    left = slots_of(chain[:-1]) | ~chain[-1].slots
    return asked.weight(left & ~asked.name_slots & ~asking_slots(asked.text)) > 0


def _near_slots(pick: Pick) -> int:
    return pick.slots | (pick.hit.around.near_slots if pick.hit and not pick.cell.target else 0)


def _ways(sources: Sequence[Pick], plan: Plan, snapshot: Snapshot) -> Iterator[_Way]:
    periods = [member.period.label for member in plan.scope.members]
    seen, room = {target.id for target in plan.targets}, _BRIDGES
    for source in sources:
        yield from [_Way(source, None)] * bool(source.quote.names)
        passed = {step.via.name for step in chain_of(source) if step.via}
        for entity in filter(None, map(snapshot.alignment.get, source.quote.names if room > 0 else ())):
            is_subject = bool(snapshot.presence(entity).subject_in)
            # That two companies speak of the same place or thing is no link between them.
            is_party = is_subject or kind_of(entity.type) in (PERSON, ORGANIZATION)
            if entity.name in passed or (plan.subjects and not is_party):
                continue
            mentions = 2 if is_subject else sum(mention.count for mention in entity.mentions)
            if entity.id not in seen and 1 < mentions <= _HUB_MENTIONS and not _is_asked(entity.name, plan):
                seen.add(entity.id)
                room -= 1
                rarity = 1 - math.log(mentions / 2) / math.log(_HUB_MENTIONS / 2)
                yield _Way(source, target_of(entity, snapshot, periods, is_subject), rarity)


def _is_asked(name: str, plan: Plan) -> bool:
    """ "Port Halden Harbour" is no step away from "Port Halden"."""
    return plan.asked[0].holds_all(name) or any(spaced(typed) in spaced(name) for typed in plan.queries.names)


async def _reach(ways: Sequence[_Way], plan: Plan, fan: FanOut) -> list[tuple[_Way, Pick]]:
    filters, asked = plan.scope.filters, plan.asked[0]
    # The rarest names say best which periods are worth a call.
    bridges = (way.bridge for way in sorted(ways, key=lambda way: -way.rarity) if way.bridge)
    periods = dict.fromkeys([*(p for bridge in bridges for p in reversed(list(bridge.ids))), *list(filters)[::-1]])
    members = [fan.roster.by_label[period] for period in periods if period in filters][: _PERIODS * bool(ways)]

    async def search(member: Member) -> list[tuple[_Way, Hit]]:
        period = member.period.label
        here = [way for way in ways if not way.bridge or period in way.bridge.ids]
        queries, foci = (asked.query,), tuple(way.focus(period, asked) for way in here)
        request = SearchRequest(
            member.ref, queries, foci, filters[period], plan.average_length, _HITS, False, _EACH_DOCUMENT
        )
        return [(here[hit.focus], hit) for hit in (await member.api.search(request)).hits]

    def promising(found: tuple[str, _Way, Hit]) -> float:
        _, way, hit = found
        return way.rarity * (way.source.score + hit.cosine + hit.bm25)

    def is_elsewhere(period: str, way: _Way, hit: Hit) -> bool:
        return all(s.hit and (s.period, s.hit.document) != (period, hit.document) for s in chain_of(way.source))

    replies = await fan.gather(members, search)
    found = [(period, *each) for period, hits in replies.items() for each in hits if is_elsewhere(period, *each)]
    found = sorted(found, key=promising, reverse=True)[:_READ]
    quotes = await fan.fetch((period, hit.passage) for period, _, hit in found)
    return [
        (way, Pick(period, quotes[period, hit.passage], 0.0, way.source.cell, hit=hit))
        for period, way, hit in found
        if (period, hit.passage) in quotes
    ]


def _particular(reached: Sequence[tuple[_Way, Pick]]) -> list[tuple[_Way, Pick]]:
    """Without what was reached by a name that several subjects use, as they all do a regulator's."""
    users = defaultdict[int, set[str]](set)
    for way, pick in reached:
        subject = pick.quote.document.subject
        if way.bridge and not way.bridge.is_subject and subject != way.source.quote.document.subject:
            users[id(way)].add(subject)
    return [(way, pick) for way, pick in reached if len(users[id(way)]) <= 1]


def _linked(pick: Pick, way: _Way, asked: SubQuery) -> Pick | None:
    """A link closes some of the gap between a passage's own score and its source's."""
    source, document = way.source, pick.quote.document
    # It need not have the names that the step before it has.
    named = {**pick.signals, "unnamed": min(pick.signals["unnamed"], source.signals["unnamed"])}
    pick = replace(pick, signals=named, score=score(named))
    title = title_name(document.title)
    if not way.bridge and (title == title_name(source.quote.document.title) or title in spaced(asked.text)):
        return None
    if way.bridge:
        about = normal_form(way.bridge.name) == normal_form(document.title) or (
            pick.period in way.bridge.subject_in and document.subject != source.quote.document.subject
        )
    else:
        # "Harbour" is not named by "the harbour", and only half named by "Harbour Lights".
        about = len(title.split()) > 1 or document.title.split()[0] in source.quote.text
    gap, strength = max(0.0, source.score - pick.score), way.rarity if way.bridge else min(1, len(title.split()) / 2)
    added = asked.weight(pick.slots & _lacking(source, asked))
    signals = {
        "link_about": gap * about * (1 + source.signals["title_named"]) / 2,
        "link_mention": gap * strength * (not about),
        "link_adds": strength * (added + about / 2),
    }
    step = Step(source, way.bridge.name if way.bridge else document.title)
    return replace(pick, score=pick.score + score(signals), signals={**pick.signals, **signals}, via=step)


def _lacking(pick: Pick, asked: SubQuery) -> int:
    return ((1 << len(asked.query.slot_weights)) - 1) & ~slots_of(chain_of(pick)) & ~asked.absent
