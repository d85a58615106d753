"""The map step of global search, and of themes: a period's passages grouped by what they say, with their support."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice, repeat

import numpy as np

from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import Floats, Rows
from eragraph.partition_server.search.kept import kept
from eragraph.partition_server.search.salience import (
    MOST_READ,
    Groups,
    Mask,
    headings_over,
    names_in,
    salience_of,
    worth_of,
)
from eragraph.partition_server.search.scoring import Scorer, best_positions
from eragraph.partition_server.search.selection import allowed_passages
from eragraph.shared import ranking
from eragraph.shared.api.history import CommunitiesReply, CommunitiesRequest, CommunityMembers
from eragraph.shared.api.partition import Hit, MapPoint, MapReply, MapRequest, Trait
from eragraph.shared.api.scope import Filter
from eragraph.shared.embedding import unit_rows
from eragraph.shared.likeness import alike_groups, one_thread
from eragraph.shared.terms import terms

_SOURCES, _MOST_MEMBERS = 4, 20
_FACTS = ("document", "traits", "words", "fingerprint")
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
class _Drafts:
    """The points of a period, before the best are chosen."""

    groups: Groups
    appeal: Floats
    """How well each passage would stand for its group, if it were typical of it."""
    headings: Mapping[int, str]


def map_communities(partition: Partition, request: MapRequest) -> MapReply:
    """With no topic, the period's stories. With one, the different things that are said about it."""
    if request.query.slot_weights or request.filter != Filter():
        return _mapped(partition, request)
    return _all_stories(partition, replace(request, average_length=0.0))


@one_thread()
def _mapped(partition: Partition, request: MapRequest) -> MapReply:
    allowed, budget = allowed_passages(partition, request.filter), max(1, request.communities)
    rows = np.arange(partition.passages.size) if allowed is None else np.flatnonzero(allowed)
    # Each passage's cosine, BM25 and coverage.
    scores = np.zeros((3, partition.passages.size), np.float32)
    drafts: _Drafts | None
    if request.query.slot_weights:
        scored = Scorer(partition, request.query, request.average_length).score(rows)
        scores[:, scored.rows] = scored.cosine, scored.bm25, scored.coverage
        most = min(_MOST_GATHERED, budget * _GATHERED_FOR_EACH)
        drafts = _statements(partition, ranking.relevance(scores[0], scores[2]), most)
    else:
        drafts = _stories(partition, rows, request.level)
    return MapReply(tuple(_points(partition, request, drafts, scores, budget)) if drafts and drafts.groups.size else ())


_all_stories = kept(_mapped)


def _statements(partition: Partition, relevance: Floats, most: int) -> _Drafts:
    """The `most` relevant passages, grouped where they say the same."""
    # The details of a topic stand beside the sentence that names it.
    documents = partition.passages.numbers("document")
    around, scored = (_around(each, documents) for each in (relevance, (relevance != 0).astype(np.float32)))
    blended = (1 - _WINDOW_PART) * relevance + _WINDOW_PART * (relevance + around) / (1 + scored)
    has_figure = partition.passages.numbers("traits") & Trait.FIGURE.value > 0
    weights = np.exp((blended - _RELEVANT) / _STEP) * worth_of(partition)
    weights[has_figure] *= _FIGURE
    rows = np.flatnonzero((weights > 0) & (relevance > 0) & (np.maximum(relevance, blended) >= _LEAST_RELEVANCE))
    rows = rows[best_positions(weights[rows], most)]
    own = partition.passage_vectors.vectors(rows)
    # Best first, each joins the leader that it is most like, or else leads. Most are like no other.
    likeness, leaders = np.tril(own @ own.T, -1), np.arange(len(rows))
    for position in np.flatnonzero((likeness >= _SAME_STATEMENT).any(axis=1)).tolist():
        if likeness[position, nearest := likeness[position].argmax()] >= _SAME_STATEMENT:
            leaders[position], likeness[:, position] = nearest, 0
    distinct, labels = np.unique(leaders, return_inverse=True)
    return _Drafts(Groups(len(distinct), rows, labels, weights[rows]), np.sqrt(weights[rows]) * relevance[rows], {})


def _stories(partition: Partition, rows: Rows, level: int | None) -> _Drafts | None:
    """Each community, and each set of sections on one topic, draws the passages that are nearest to it in meaning.

    Entities alone would not do: many sentences name none, and a speaker ties together whatever was said.
    """
    rows = rows[:: 1 + len(rows) // MOST_READ]
    passages, communities = partition.communities.lists("passages"), list(_story_sized(partition, level))
    inside = np.zeros((len(communities), partition.passages.size), np.bool_)
    for n, community in enumerate(communities):
        inside[n, passages[community]] = True
    if not (seeds := [seed for seed in inside[:, rows] if seed.any()]):
        return None
    # A sentence that stands in five places, as a caption or a footer does, is worth no more than if it stood in one.
    fingerprints = partition.passages.numbers("fingerprint")[rows]
    _, same, copies = np.unique(fingerprints, return_inverse=True, return_counts=True)
    salience, own = salience_of(partition), partition.passage_vectors.vectors(rows)
    worth = (worth_of(partition)[rows] / copies[same]).astype(np.float32)
    appeal = worth * salience.opening[rows]
    for trait, factor in _APPEAL.items():
        appeal[partition.passages.numbers("traits")[rows] & trait.value > 0] *= factor
    meanings, topics = _in_context(own, worth, salience.sections[rows], salience.is_headed[rows])
    by_size = (sorted(found, key=lambda inside: -(worth @ inside))[:_MOST_SEEDS] for found in (seeds, topics))
    belongs = np.stack([inside for found in by_size for inside in found])
    for _ in range(_ROUNDS):
        likeness = meanings @ unit_rows((belongs * worth) @ meanings).T
        labels = likeness.argmax(axis=1)
        belongs = labels == np.arange(len(belongs))[:, None]
    weights = worth * np.maximum(likeness.max(axis=1), 0)
    held = weights > 0
    # What is left of a group of greetings is more greetings.
    weights *= (np.bincount(labels, held)[labels] / np.bincount(labels)[labels]) ** 2
    distinct, labels = np.unique(labels[held], return_inverse=True)
    return _headed(partition, Groups(len(distinct), rows[held], labels, weights[held]), appeal[held], rows[worth > 0])


def _headed(partition: Partition, groups: Groups, appeal: Floats, read: Rows) -> _Drafts:
    """With the headings that the writers gave them. A group with neither that nor names of its own is loose talk."""
    headings, factors = {}, np.ones(groups.size, np.float32)
    supports = _supports(partition, groups, on_topic=False)
    for label, names in enumerate(names_in(partition, groups, root=1)):
        inside = np.flatnonzero(groups.labels == label)
        rows, weights = groups.rows[inside], groups.weights[inside]
        for heading in headings_over(partition, rows, weights, read):
            named = terms(" ".join(partition.entities.values("name")[entity] for entity in names))
            is_too_narrow = heading.is_title and len(supports[label]) > _MOST_UNDER_A_TITLE
            # "Any other business" and "Minutes of 4 May" do not say what was said.
            if heading.terms.intersection(named) and not is_too_narrow:
                appeal[inside[(rows < heading.start) | (rows >= heading.end)]] = 0
                headings[label] = heading.text
                break
        else:
            factors[label] = min(1, max(_UNNAMED, sum(islice(names.values(), 3)) / (_WELL_NAMED * weights.sum())))
    return _Drafts(replace(groups, weights=groups.weights * factors[groups.labels]), appeal, headings)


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
        same = runs[gap:] == runs[:-gap]
        total[gap:] += (same * values[:-gap].T).T
        total[:-gap] += (same * values[gap:].T).T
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


def _supports(partition: Partition, groups: Groups, on_topic: bool) -> list[dict[int, float]]:
    """The documents that make each point, and how much each counts for.

    A document makes a statement once, however often it repeats it. It gives a story the root of its text on it, so
    that five reports outweigh one that is five times as long.
    """
    keys = groups.labels * partition.documents.size + partition.passages.numbers("document")[groups.rows]
    keys, positions = np.unique(keys, return_inverse=True)
    labels, documents = np.divmod(keys, partition.documents.size)
    support, largest = np.zeros(len(keys), np.float32), np.zeros(groups.size, np.float32)
    (np.maximum if on_topic else np.add).at(support, positions, groups.weights)
    if not on_topic:
        np.maximum.at(largest, labels, support)
        # A stray sentence does not make a document part of a story.
        support = np.where(support >= largest[labels] / 8, np.sqrt(support), 0)
    supports: list[dict[int, float]] = [{} for _ in range(groups.size)]
    for label, document, weight in zip(labels.tolist(), documents.tolist(), support.tolist(), strict=True):
        if weight:
            supports[label][document] = weight
    return supports


def _points(
    partition: Partition, request: MapRequest, drafts: _Drafts, scores: Floats, most: int
) -> Iterator[MapPoint]:
    """The best supported first."""
    groups, own = drafts.groups, partition.passage_vectors.vectors(drafts.groups.rows)
    supports = _supports(partition, groups, on_topic=bool(request.query.slot_weights))
    totals = [sum(support.values()) for support in supports]
    chosen = sorted(range(groups.size), key=lambda label: -totals[label])[:most]
    vectors = np.zeros((groups.size, own.shape[1]), "<f4")
    vectors[chosen] = unit_rows(((groups.labels == np.array(chosen)[:, None]) * groups.weights) @ own)
    merits = drafts.appeal * np.maximum(np.einsum("ij,ij->i", own, vectors[groups.labels]), 0) ** 2
    members, names = groups.best(groups.labels, merits, len(merits)), names_in(partition, groups)
    homes, ids = _homes(partition, request.level)[groups.rows].tolist(), partition.entities.values("id")
    quoted = groups.rows[[position for label in chosen for position in members[label][:_SOURCES]]]
    facts = (partition.passages.numbers(name)[quoted].tolist() for name in _FACTS)
    hits = map(Hit, quoted.tolist(), repeat(0), repeat(0), *scores[:, quoted].tolist(), *facts)
    for label in chosen:
        own_homes = [homes[position] for position in members[label] if homes[position] >= 0]
        home = max(dict.fromkeys(own_homes), key=own_homes.count, default=-1)
        finding = _finding(partition, home, groups.rows[members[label]], request) if home >= 0 else ""
        yield MapPoint(
            community=partition.community_id(home) if home >= 0 else "",
            title=partition.communities.values("title")[home] if finding else drafts.headings.get(label, ""),
            score=totals[label] / (1 + totals[label]),
            vector=vectors[label].tobytes(),
            hits=tuple(islice(hits, len(members[label][:_SOURCES]))),
            finding=finding,
            documents=tuple(supports[label]),
            support=tuple(supports[label].values()),
            entities=tuple([ids[entity] for entity in names[label]]),
            weights=tuple(names[label].values()),
        )


@kept
def _homes(partition: Partition, level: int | None) -> Rows:
    """Each passage's community, or -1."""
    homes = np.full(partition.passages.size, -1)
    for community in _story_sized(partition, level):
        homes[partition.communities.lists("passages")[community]] = community
    return homes


def _finding(partition: Partition, community: int, best_first: Rows, request: MapRequest) -> str:
    """What a model wrote of these passages, if one wrote the report."""
    written = [
        (sum(term.text in terms(finding["text"]) for term in request.query.terms), -cited.argmax(), finding["text"])
        for finding in partition.communities.values("findings")[community]
        if finding["text"] and (cited := np.isin(best_first, finding["passages"])).any()
    ]
    return str(max(written)[-1]) if written else ""


@kept
def list_communities(partition: Partition, request: CommunitiesRequest) -> CommunitiesReply:
    """Those that are the size of a story, best first."""
    ratings = partition.communities.values("rating")
    rows = sorted(_story_sized(partition, None), key=lambda row: (-ratings[row], row))
    described = (_described(partition, row) for row in rows[:_MOST_SEEDS])
    return CommunitiesReply(tuple(community for community in described if community.entities))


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
