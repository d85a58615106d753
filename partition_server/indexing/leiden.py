"""Hierarchical Leiden clustering. leidenalg and igraph are under the GPL, and only this module imports them."""

from collections import deque
from collections.abc import Iterable, Sequence

import igraph
import leidenalg
import networkx as nx

from eragraph.partition_server.contents import Community

SEED = 42
LARGEST_LEAF = 20
"""A community with more entities than this is more than one report can cover, and is split."""
MOST_THEMES = 25
"""About as many broad themes as a reader, or a global search, can take in for one period."""
SMALLEST_THEME = 16
"""Plain modularity finds a few sprawling themes. It is made finer while they keep this many entities on average."""
PLAIN_RESOLUTION = 1.0
RESOLUTIONS = (2.0, 1.4, PLAIN_RESOLUTION, 0.7, 0.5)
"""Tried in turn at level 0, until the communities are few enough. Lower values join unrelated topics."""
DEEPEST_LEVEL = 3


def find_communities(graph: "nx.Graph[int]") -> list[Community]:
    """Communities without reports: level by level, largest first. Each node is in exactly one at level 0."""
    if not graph:
        return []
    # Not `graph.edges`: that makes the graph a cycle of objects, which would outlast many periods.
    edges = [(a, b, edge["weight"]) for a, neighbours in graph.adjacency() for b, edge in neighbours.items() if a < b]
    whole = igraph.Graph(n=len(graph), edges=[(source, target) for source, target, _ in edges])
    whole.es["weight"] = [weight for _, _, weight in edges]
    communities: list[Community] = []
    waiting = deque(Community(0, None, members) for members in _broadest(whole))
    while waiting:
        community = waiting.popleft()
        if len(community.entities) > LARGEST_LEAF and community.level < DEEPEST_LEVEL:
            clustering = _cluster(whole.induced_subgraph(community.entities), PLAIN_RESOLUTION)
            parts = _parts(community.entities, clustering.membership)
            if len(parts) > 1:
                waiting += (Community(community.level + 1, len(communities), part) for part in parts)
        communities.append(community)
    return communities


def _broadest(graph: igraph.Graph) -> list[tuple[int, ...]]:
    """A lower resolution only joins what the first one found, which is far quicker than starting again, and as good."""
    islands = len(graph.connected_components())
    wanted = min(MOST_THEMES, graph.vcount() // SMALLEST_THEME)
    finest = _cluster(graph, RESOLUTIONS[0])
    coarse = finest.aggregate_partition().graph
    for resolution in RESOLUTIONS:
        joined = _cluster(coarse, resolution)
        # No resolution joins two islands, so they do not count.
        if len(joined) - islands < (wanted if resolution > PLAIN_RESOLUTION else MOST_THEMES):
            break
    return _parts(range(graph.vcount()), map(joined.membership.__getitem__, finest.membership))


def _cluster(graph: igraph.Graph, resolution: float) -> leidenalg.RBConfigurationVertexPartition:
    """A second iteration would take half as long again, and raise the modularity by about 0.002."""
    kind = leidenalg.RBConfigurationVertexPartition
    return leidenalg.find_partition(
        graph, kind, weights="weight", n_iterations=1, seed=SEED, resolution_parameter=resolution
    )


def _parts(nodes: Sequence[int], membership: Iterable[int]) -> list[tuple[int, ...]]:
    parts: dict[int, list[int]] = {}
    for node, part in zip(nodes, membership, strict=True):
        parts.setdefault(part, []).append(node)
    return sorted(map(tuple, parts.values()), key=lambda members: (-len(members), members))
