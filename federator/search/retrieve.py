"""Asking the periods for candidates, and sorting them into the cells that the question asks for."""

from collections import defaultdict
from collections.abc import Awaitable, Iterator, Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

from eragraph.federator.answerer import Background
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.search.found import Cell, Pick
from eragraph.federator.search.plan import Plan
from eragraph.shared.api.partition import (
    ExploreReply,
    ExploreRequest,
    Focus,
    Hit,
    SearchReply,
    SearchRequest,
    SurveyRequest,
)
from eragraph.shared.api.scope import NO_FILTER, Filter
from eragraph.shared.ranking import WORDS_IN_A_SENTENCE, enough_passages, promise, trait_bonuses

# A table's rows are short, so that up to this many times as many are needed to fill the evidence.
_ROWS_IN_A_SENTENCE = 3
_LEAST_READ, _LEAST_IN_A_CELL, _MOST_HITS = 48, 12, 400
# The best passages are seldom spread evenly, so each period is asked for this many times its share.
_UNEVEN, _LEAST_HITS = 3, 3
# Up to here, sending the text of every hit costs less than calling each period again for that of the best.
_HITS_WITH_TEXT = 200
# What a passage gains in promise if its period has the dates that are preferred.
_NEAR_THE_DATE = 0.2
_RELATIONS = 12
_WORTH_A_GLANCE = 2


async def retrieve(plan: Plan, fan: FanOut, with_background: bool) -> tuple[list[Pick], tuple[Background, ...]]:
    """The most promising passages of each cell, with their text. One passage may stand in several cells."""
    filters = plan.scope.filters
    members = [member for member in plan.scope.members if member.period.label in filters]
    rows = len(plan.asked) * max(1, len(plan.subjects))
    cells = rows * (len(members) if plan.scope.by_period else 1) or 1
    read = max(_LEAST_IN_A_CELL, max(_LEAST_READ, plan.query.evidence_words // WORDS_IN_A_SENTENCE) // cells)
    if len(members) > _WORTH_A_GLANCE * read and plan.mode in ("local", "naive") and not plan.scope.by_period:
        members = await _most_promising(members, read, plan, filters, fan)
    share = _UNEVEN * read // (1 if plan.scope.by_period else max(1, len(members)))
    limit = min(_MOST_HITS, _ROWS_IN_A_SENTENCE * read, max(_LEAST_HITS, share))
    with_text = rows * len(members) * min(limit, read) <= max(_HITS_WITH_TEXT, cells * read)
    queries = tuple(asked.query for asked in plan.asked)
    graphs: dict[str, list[ExploreReply]] = defaultdict(list)

    async def search(member: Member) -> list[tuple[str, Hit]]:
        period = member.period.label
        foci = [] if plan.mode == "relations" else _text_foci(plan, period)
        if plan.mode in ("relations", "hybrid") or (with_background and plan.mode == "local"):
            for subject, request in _explorations(plan, member, filters[period]):
                graphs[period].append(graph := await member.api.explore(request))
                sources = tuple({passage: 0 for relation in graph.relations for passage in relation.passages})
                foci += [(subject, Focus(passages=sources))] if sources and plan.mode != "local" else []
        if not foci:
            return []
        focused = tuple(focus for _, focus in foci)
        reply = await member.api.search(
            SearchRequest(
                member.ref, queries, focused, filters[period], plan.average_length, limit, with_text, enough=read
            )
        )
        fan.keep(period, reply.quotes)
        return [(foci[hit.focus][0], hit) for hit in reply.hits]

    replies = await fan.gather(members, search)
    fan.hits.update({period: len(hits) for period, hits in replies.items()})
    best = list(_best_of_each_cell(replies, read, plan, fan))
    quotes = await fan.fetch(key for _, key, _ in best)
    picks = [Pick(key[0], quotes[key], 0.0, cell, hit=hit) for cell, key, hit in best if key in quotes]
    return picks, tuple(Background(period, _joined(graphs[period])) for period in replies if period in graphs)


def _best_of_each_cell(
    replies: Mapping[str, Sequence[tuple[str, Hit]]], read: int, plan: Plan, fan: FanOut
) -> Iterator[tuple[Cell, tuple[str, int], Hit]]:
    """`replies` has each period's hits, each with the subject for which it was found."""
    found: defaultdict[tuple[str, str, int], dict[tuple[str, int], tuple[float, Hit]]] = defaultdict(dict)
    bonuses = [trait_bonuses(asked.query.trait_weights).tolist() for asked in plan.asked]
    for period, hits in replies.items():
        timely, column = _timely(fan.roster.by_label[period], plan), period if plan.scope.by_period else ""
        for subject, hit in hits:
            promising = _promise(hit) + bonuses[hit.query][hit.traits] + timely
            found[subject, column, hit.query][period, hit.passage] = promising, hit
    for (subject, column, number), held in found.items():
        cell = Cell(subject, column, plan.asked[number].label)
        # Of equals, the newest is kept.
        keys = sorted(held, key=lambda key: (held[key][0], key[0]), reverse=True)
        enough = enough_passages(read, [held[key][1].words for key in keys])
        yield from ((cell, key, held[key][1]) for key in keys[:enough])


async def _most_promising(
    members: Sequence[Member], count: int, plan: Plan, filters: Mapping[str, Filter], fan: FanOut
) -> list[Member]:
    """The best `count` passages lie in at most as many periods, and a glance at each period tells which."""
    queries = tuple(asked.query for asked in plan.asked)
    unfiltered = [] if plan.subjects else [member for member in members if filters[member.period.label] is NO_FILTER]
    surveyed = await fan.survey(unfiltered, SurveyRequest(queries))
    rest = [member for member in members if member.period.label not in surveyed]
    foci = {member.period.label: _text_foci(plan, member.period.label) for member in rest}

    def glance(member: Member) -> Awaitable[SearchReply]:
        period = member.period.label
        own = tuple(focus for _, focus in foci[period])
        request = SearchRequest(member.ref, queries, own, filters[period], plan.average_length, 1, glance=True)
        return member.api.search(request)

    cells: defaultdict[tuple[str, int], list[tuple[float, str]]] = defaultdict(list)
    for period, scores in surveyed.items():
        timely = _timely(fan.roster.by_label[period], plan)
        for query, score in enumerate(scores):
            cells["", query].append((score / 2 + timely, period))
    for period, reply in (await fan.gather((m for m in rest if foci[m.period.label]), glance)).items():
        timely = _timely(fan.roster.by_label[period], plan)
        for hit in reply.hits:
            cells[foci[period][hit.focus][0], hit.query].append(((hit.cosine + hit.bm25) / 2 + timely, period))
    chosen = {period for found in cells.values() for _, period in nlargest(count, found)}
    return [member for member in members if member.period.label in chosen]


def _timely(member: Member, plan: Plan) -> float:
    return _NEAR_THE_DATE * plan.scope.closeness(member.period.span)


def _promise(hit: Hit) -> float:
    around = hit.around
    return promise(hit.cosine, hit.bm25, around.lead, around.cosine_after, around.document_bm25)


def _text_foci(plan: Plan, period: str) -> list[tuple[str, Focus]]:
    if not plan.subjects:
        return [("", Focus())]
    return [(subject.name, Focus(subject.ids[period])) for subject in plan.subjects if period in subject.ids]


def _explorations(plan: Plan, member: Member, wanted: Filter) -> Iterator[tuple[str, ExploreRequest]]:
    """The graph is entered at each named entity, or else by the words of the question alone."""
    period, query = member.period.label, plan.asked[0].query
    theme = None if plan.mode == "local" else plan.theme
    present = [target for target in plan.targets if period in target.ids]
    if not present and not plan.subjects:
        yield "", ExploreRequest(member.ref, (), None if plan.mode == "relations" else query, theme, wanted, _RELATIONS)
    for target in present:
        ids, like = target.ids[period], query if plan.mode == "hybrid" else None
        if period in target.subject_in and plan.mode != "local":
            yield target.name, ExploreRequest(member.ref, (), like, theme, replace(wanted, subjects=ids), _RELATIONS)
        else:
            yield target.name * target.is_subject, ExploreRequest(member.ref, ids, like, theme, wanted, _RELATIONS)


def _joined(graphs: Sequence[ExploreReply]) -> ExploreReply:
    return ExploreReply(
        tuple(entity for graph in graphs for entity in graph.entities),
        tuple(relation for graph in graphs for relation in graph.relations),
        tuple(report for graph in graphs for report in graph.reports),
    )
