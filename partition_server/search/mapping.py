"""The map step of global search, and of themes: a period's passages grouped by what they say, with their support."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Floats, Rows
from eragraph.partition_server.search.salience import MOST_READ, Mask, headings_over, names_in, salience_of
from eragraph.partition_server.search.scoring import Scored, Scorer, best_positions
from eragraph.partition_server.search.selection import allowed_passages
from eragraph.shared import ranking
from eragraph.shared.api.history import CommunitiesReply, CommunitiesRequest, CommunityMembers
from eragraph.shared.api.partition import Hit, MapPoint, MapReply, MapRequest, Trait
from eragraph.shared.api.scope import Filter
from eragraph.shared.embedding import alike_groups, unit_rows
from eragraph.shared.terms import terms

_SOURCES, _MOST_MEMBERS = 4, 20
# On a topic, this many passages are gathered for each point that may be returned.
_GATHERED_FOR_EACH, _MOST_GATHERED = 3, 1_000

_MOST_SEEDS = 80
# A community that touches more of its period than this is several stories, and gives way to its parts.
_WIDEST_SHARE = 0.12
# "He denied it" belongs to the story of the sentences around it, and of its section.
_NEIGHBOURS, _NEIGHBOUR_PART, _SECTION_PART, _TOPIC_PART = 2, 0.25, 0.4, 1.0
# An article's sentences are at least this alike on average, and those of a call or a chat are not.
_ONE_TOPIC = 0.13
# The statements that make a section a topic, the likeness that makes two topics one, and how many are compared.
_LEAST_TOPIC, _SAME_TOPIC, _MOST_TOPICS = 3, 0.5, 1_000
# The mean of fewer passages is partly their own topics. With under half as many, no section is taken for a topic.
_ENOUGH_FOR_A_MEAN = 200
_ROUNDS = 2
# A story's three leading names weigh this share of it. A group with no names of its own is loose talk.
_WELL_NAMED, _UNNAMED = 0.5, 0.1
# A title tells of one event, and so cannot speak for more documents than this.
_MOST_UNDER_A_TITLE = 3
# What happened stands for a story better than what is expected, and a figure better than a generality.
_APPEAL = {Trait.FORECAST: 0.75, Trait.FIGURE: 1.2}

_WINDOW_PART, _FIGURE = 0.8, 1.5
# On a topic, a passage counts once at this relevance, and e times as much for each step above it.
_RELEVANT, _STEP = 0.55, 0.15
# Unrelated sentences seldom reach this.
_LEAST_RELEVANCE = 0.25
_SAME_STATEMENT = 0.82


@dataclass(frozen=True, slots=True)
class _Group:
    """Passages that belong together. The arrays are in the order of `rows`."""

    community: int | None
    rows: Rows
    weights: Floats
    """How much each passage counts for in it."""
    merits: Floats
    """How well each would stand for it."""
    vector: Floats
    heading: str = ""


# A period never changes, and so neither do its stories. Those of its last unfiltered request are kept.
_told: WeakKeyDictionary[Partition, tuple[MapRequest, MapReply]] = WeakKeyDictionary()


def map_communities(partition: Partition, request: MapRequest) -> MapReply:
    """With no topic, the period's stories. With one, the different things that are said about it."""
    if request.query.slot_weights or request.filter != Filter():
        return _mapped(partition, request)
    request = replace(request, average_length=0.0)
    known = _told.get(partition)
    if not known or known[0] != request:
        known = _told[partition] = request, _mapped(partition, request)
    return known[1]


def _mapped(partition: Partition, request: MapRequest) -> MapReply:
    allowed, budget = allowed_passages(partition, request.filter), max(1, request.communities)
    rows = np.arange(partition.passages.size) if allowed is None else np.flatnonzero(allowed)
    scorer = Scorer(partition, request.query, request.average_length)
    on_topic = bool(request.query.slot_weights)
    if on_topic:
        groups = _statements(partition, scorer.score(rows), min(_MOST_GATHERED, budget * _GATHERED_FOR_EACH))
    else:
        groups = _stories(partition, rows, request.level)
    supported = [(group, *_support(partition, group, on_topic)) for group in groups]
    supported = sorted(supported, key=lambda entry: -entry[2].sum())[:budget]
    if not supported:
        return MapReply(())
    sources = [group.rows[best_positions(group.merits, _SOURCES)] for group, *_ in supported]
    quoted = np.concatenate(sources)
    hits = iter(scorer.hits(scorer.score(quoted), np.arange(len(quoted))))
    own_hits = [tuple(islice(hits, len(own))) for own in sources]
    return MapReply(
        tuple(_point(partition, request, own, *entry) for own, entry in zip(own_hits, supported, strict=True))
    )


def list_communities(partition: Partition, request: CommunitiesRequest) -> CommunitiesReply:
    """Those that are the size of a story, best first."""
    rows = sorted(_story_sized(partition, None), key=lambda row: (-partition.communities.values("rating")[row], row))
    described = (_described(partition, row) for row in rows[:_MOST_SEEDS])
    return CommunitiesReply(tuple(community for community in described if community.entities))


def _stories(partition: Partition, rows: Rows, level: int | None) -> list[_Group]:
    """Each community, and each set of sections on one topic, draws the passages that are nearest to it in meaning.

    Entities alone would not do: many sentences name none, and a speaker ties together whatever was said.
    """
    rows = rows[:: 1 + len(rows) // MOST_READ]
    held = partition.communities.lists("passages")
    inside_each = (np.isin(rows, held[seed], kind="table") for seed in _story_sized(partition, level))
    seeds = [inside for inside in inside_each if inside.any()]
    if not seeds:
        return []
    # A sentence that stands in five places, as a caption or a footer does, is worth no more than if it stood in one.
    _, same, copies = np.unique(
        partition.passages.numbers("fingerprint")[rows], return_inverse=True, return_counts=True
    )
    salience, own = salience_of(partition), partition.passage_vectors.vectors(rows)
    worth = (salience.worth[rows] / copies[same]).astype(np.float32)
    appeal = worth * salience.opening[rows]
    for trait, factor in _APPEAL.items():
        appeal[partition.passages.numbers("traits")[rows] & trait.value > 0] *= factor
    meanings, topics = _in_context(own, worth, salience.sections[rows], salience.is_headed[rows])
    by_size = (sorted(found, key=lambda inside: -(worth @ inside))[:_MOST_SEEDS] for found in (seeds, topics))
    belongs = np.stack([inside for found in by_size for inside in found])
    for _ in range(_ROUNDS):
        likeness = unit_rows((belongs * worth) @ meanings) @ meanings.T
        belongs = likeness.argmax(axis=0) == np.arange(len(belongs))[:, None]
    groups, homes = [], _homes(partition, rows, level)
    for inside, alike in zip(belongs, likeness, strict=True):
        weights = worth * inside * np.maximum(alike, 0)
        if (kept := weights > 0).any():
            # What is left of a group of greetings is more greetings.
            weights *= np.float32(kept.sum() / inside.sum()) ** 2
            group = _group(_commonest(homes[kept]), rows[kept], weights[kept], appeal[kept], own[kept])
            groups.append(_as_story(partition, group, rows[worth > 0]))
    return groups


def _as_story(partition: Partition, group: _Group, read: Rows) -> _Group:
    """With its heading, if the writers gave it one. A group with neither that nor names of its own is loose talk."""
    names = names_in(partition, group.rows, group.weights, root=1)
    named = set(terms(" ".join(partition.entities.values("name")[entity] for entity, _ in names)))
    for heading in headings_over(partition, group.rows, group.weights, read):
        is_too_narrow = heading.is_title and len(_support(partition, group, False)[0]) > _MOST_UNDER_A_TITLE
        # "Any other business" and "Minutes of 4 May" do not say what was said.
        if named & heading.terms and not is_too_narrow:
            is_under = (heading.start <= group.rows) & (group.rows < heading.end)
            return replace(group, merits=group.merits * is_under, heading=heading.text)
    told = sum(weight for _, weight in names[:3]) / (_WELL_NAMED * group.weights.sum())
    return replace(group, weights=group.weights * np.float32(np.clip(told, _UNNAMED, 1)))


def _statements(partition: Partition, scored: Scored, most: int) -> list[_Group]:
    """Each of the `most` relevant passages, best first, joins one that says the same, or else leads a group."""
    relevance = np.zeros(partition.passages.size, np.float32)
    relevance[scored.rows] = ranking.relevance(scored.cosine, scored.coverage)
    # The details of a topic stand beside the sentence that names it.
    sums = _around(np.stack([relevance, relevance != 0], axis=1), partition.passages.numbers("document"))
    blended = (1 - _WINDOW_PART) * relevance + _WINDOW_PART * (relevance + sums[:, 0]) / (1 + sums[:, 1])
    has_figure = partition.passages.numbers("traits") & Trait.FIGURE.value > 0
    weights = np.exp((blended - _RELEVANT) / _STEP) * salience_of(partition).worth * np.where(has_figure, _FIGURE, 1)
    rows = np.flatnonzero((weights > 0) & (relevance > 0) & (np.maximum(relevance, blended) >= _LEAST_RELEVANCE))
    rows = rows[best_positions(weights[rows], most)]
    weights = weights[rows].astype(np.float32)
    appeal = np.sqrt(weights) * relevance[rows]
    own = partition.passage_vectors.vectors(rows)
    led: dict[int, list[int]] = {}
    for position, likeness in enumerate((own @ own.T).tolist()):
        nearest = max(led, key=likeness.__getitem__, default=position)
        led.setdefault(nearest if likeness[nearest] >= _SAME_STATEMENT else position, []).append(position)
    homes = _homes(partition, rows, None)
    return [
        _group(_commonest(homes[inside]), rows[inside], weights[inside], appeal[inside], own[inside])
        for inside in led.values()
    ]


def _group(community: int | None, rows: Rows, weights: Floats, appeal: Floats, own: Floats) -> _Group:
    vector = unit_rows((weights @ own)[None])[0]
    return _Group(community, rows, weights, appeal * np.maximum(own @ vector, 0) ** 2, vector)


def _in_context(own: Floats, worth: Floats, sections: Rows, is_headed: Mask) -> tuple[Floats, list[Mask]]:
    """What each passage means where it stands, and the passages of each set of sections that are on one topic."""
    _, starts, sizes = np.unique(sections, return_index=True, return_counts=True)
    # What the whole period has in common tells none of its stories apart.
    shared = min(1.0, len(own) / _ENOUGH_FOR_A_MEAN)
    sums = np.add.reduceat(unit_rows(own - shared * own.mean(axis=0)) * worth[:, None], starts)
    total, squares = np.add.reduceat(worth, starts), np.add.reduceat(worth**2, starts)
    mean_likeness = ((sums**2).sum(axis=1) - squares) / np.maximum(total**2 - squares, 1e-3)
    is_topic = (total >= _LEAST_TOPIC) & (is_headed[starts] | (mean_likeness >= _ONE_TOPIC)) & (shared > 0.5)
    around = unit_rows(np.add.reduceat(own, starts)) * np.where(is_topic, _TOPIC_PART, _SECTION_PART)[:, None]
    meanings = unit_rows(own + _NEIGHBOUR_PART * _around(own, sections) + around.repeat(sizes, axis=0))
    largest = np.flatnonzero(is_topic)[best_positions(total[is_topic], _MOST_TOPICS)]
    alike = alike_groups(unit_rows(sums[largest]), _SAME_TOPIC)
    topics = [np.isin(sections, sections[starts[largest[group]]]) for group in alike]
    return unit_rows(meanings - shared * meanings.mean(axis=0)), topics


def _around(values: Floats, runs: Rows) -> Floats:
    """For each row, the sum of its neighbours' in the same run."""
    total = np.zeros_like(values)
    for gap in range(1, _NEIGHBOURS + 1):
        same = (runs[gap:] == runs[:-gap])[:, None]
        total[gap:] += same * values[:-gap]
        total[:-gap] += same * values[gap:]
    return total


def _story_sized(partition: Partition, level: int | None) -> Iterator[int]:
    table = partition.communities
    shares = table.lists("passages").lengths() / max(1, partition.passages.size)
    children = defaultdict(list)
    for row, parent in enumerate(table.values("parent")):
        if parent is None or level is None or table.values("level")[row] <= level:
            children[parent].append(row)
    waiting = children[None]
    while waiting:
        row = waiting.pop()
        if shares[row] > _WIDEST_SHARE and children[row]:
            waiting += children[row]
        else:
            yield row


def _homes(partition: Partition, rows: Rows, level: int | None) -> Rows:
    """Each passage's community, or -1."""
    homes = np.full(partition.passages.size, -1)
    for community in _story_sized(partition, level):
        homes[partition.communities.lists("passages")[community]] = community
    return homes[rows]


def _commonest(communities: Rows) -> int | None:
    counted: Counter[int] = Counter(communities[communities >= 0].tolist())
    return max(counted, key=counted.__getitem__, default=None)


def _support(partition: Partition, group: _Group, on_topic: bool) -> tuple[Rows, Floats]:
    """The documents that make a point, and how much each counts for.

    A document makes a statement once, however often it repeats it. It gives a story the root of its text on it, so
    that five reports outweigh one that is five times as long.
    """
    documents, positions = np.unique(partition.passages.numbers("document")[group.rows], return_inverse=True)
    support = np.zeros(len(documents), np.float32)
    if on_topic:
        np.maximum.at(support, positions, group.weights)
        return documents, support
    np.add.at(support, positions, group.weights)
    # A stray sentence does not make a document part of a story.
    kept = support >= support.max() / 8
    return documents[kept], np.sqrt(support[kept])


def _point(
    partition: Partition, request: MapRequest, hits: tuple[Hit, ...], group: _Group, documents: Rows, support: Floats
) -> MapPoint:
    names = names_in(partition, group.rows, group.weights)
    community, total = group.community, float(support.sum())
    finding = "" if community is None else _finding(partition, community, group, request)
    return MapPoint(
        community="" if community is None else partition.community_id(community),
        title=partition.communities.values("title")[community] if finding and community is not None else group.heading,
        score=total / (1 + total),
        vector=group.vector.astype("<f4").tobytes(),
        hits=hits,
        finding=finding,
        documents=tuple(documents.tolist()),
        support=tuple(support.tolist()),
        entities=tuple(partition.entities.values("id")[entity] for entity, _ in names),
        weights=tuple(weight for _, weight in names),
    )


def _finding(partition: Partition, community: int, group: _Group, request: MapRequest) -> str:
    """What a model wrote of the group's passages, if one wrote the report."""
    asked = {term.text for term in request.query.terms}
    written = [
        (len(asked.intersection(terms(finding["text"]))), float(group.merits[cited].max()), finding["text"])
        for finding in partition.communities.values("findings")[community]
        if finding["text"] and (cited := np.isin(group.rows, finding["passages"])).any()
    ]
    return str(max(written)[-1]) if written else ""


def _described(partition: Partition, row: int) -> CommunityMembers:
    table, entities = partition.communities, partition.entities
    members = table.lists("entities")[row]
    mentions = entities.lists("passages").lengths()[members] * (entities.lists("subject_of").lengths()[members] == 0)
    leading = best_positions(mentions, min(_MOST_MEMBERS, int(np.count_nonzero(mentions))))
    sources = [passage for finding in table.values("findings")[row] for passage in finding["passages"]]
    return CommunityMembers(
        community=partition.community_id(row),
        title=table.values("title")[row],
        size=len(members),
        share=len(table.lists("passages")[row]) / max(1, partition.passages.size),
        entities=tuple(entities.values("id")[member] for member in members[leading].tolist()),
        mentions=tuple(mentions[leading].tolist()),
        passages=tuple((sources or table.lists("passages")[row].tolist())[:_SOURCES]),
    )
