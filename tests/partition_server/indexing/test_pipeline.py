import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from eragraph.partition_server.contents import Entity, Relation
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.writer import write_generation
from eragraph.partition_server.indexing import analysis
from eragraph.partition_server.indexing.graph import merge_graph
from eragraph.partition_server.indexing.leiden import LARGEST_LEAF, find_communities
from eragraph.partition_server.indexing.passages import passage_texts, split_passages
from eragraph.partition_server.indexing.pipeline import build_contents
from eragraph.shared.embedding import DEFAULT_EMBEDDER, load_embedder
from eragraph.shared.errors import InputError
from support.extraction import document

SETTINGS = BuildSettings(DEFAULT_EMBEDDER)
CALL = """Good morning, everyone, and thank you for joining us. These remarks hold forward-looking statements.

The board raised the cash dividend by {n}% and approved a larger share buyback for our shareholders.
The share buyback and the cash dividend together returned ${n} million to shareholders during the year.
A further share buyback is planned for {name}, since the cash dividend is well covered by profit.

Storm damage closed the harbour crane at {name} for {n} days in the winter.
Repairs to the harbour crane after the storm damage cost ${n} million, which insurers will pay.
Engineers at {name} have strengthened each harbour crane against further storm damage.

Thank you, operator, we will now take your questions."""
CALLS = [document(CALL.format(name=name, n=n), name) for n, name in enumerate(["Norvik", "Halden", "Tessel"], 4)]


class Counting:
    """The real embedder, with a record of what it was given."""

    def __init__(self):
        self._real = load_embedder(DEFAULT_EMBEDDER)
        self.dimensions = self._real.dimensions
        self.texts = []

    def embed_passages(self, texts, progress=None):
        self.texts += texts
        return self._real.embed_passages(texts, progress)


def build(documents, **options):
    return build_contents(documents, SETTINGS, load_embedder(DEFAULT_EMBEDDER), **options).contents


@pytest.mark.parametrize("texts", [[], [""], [" \n"], ["Hello."], ["***"], ["Norvik Marine sold a ship."]])
@pytest.mark.parametrize("subject", ["", "Tessel"])
def test_empty_and_tiny_periods_build(texts, subject):
    contents = build([document(text, subject) for text in texts])
    for kind in ("passages", "entities", "communities"):
        vectors = getattr(contents.vectors, kind)
        assert vectors.shape == (len(getattr(contents, kind)), 384)
        assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-2)
    assert sorted(n for community in contents.communities for n in community.entities) == [
        *range(len(contents.entities))
    ]


def test_themes_cross_companies_and_hold_no_filler():
    contents = build(CALLS)
    texts = passage_texts(contents.documents, contents.passages)
    for words, strange in ((("dividend", "buyback"), "crane"), (("crane", "storm"), "dividend")):
        (theme,) = [c for c in contents.communities if all(word in c.title.lower() for word in words)]
        quoted = [finding.passages[0] for finding in theme.findings]
        assert len({contents.passages[n].document for n in quoted}) > 1
        assert not any(strange in texts[n] or "hank you" in texts[n] for n in quoted)
        assert theme.summary.startswith(texts[quoted[0]])
        assert 0 < theme.rating <= 10


def test_islands_get_reports():
    contents = build([*CALLS, document("Velmark Optics sued Brena Foods over a patent.")])
    (island,) = [community for community in contents.communities if "Velmark Optics" in community.title]
    assert "patent" in island.summary


def test_no_text_is_embedded_twice():
    embedder = Counting()
    built = build_contents(CALLS, SETTINGS, embedder)
    assert built.embedded == len(embedder.texts) == len(set(embedder.texts)) < len(built.contents.passages)


def written(folder, documents, previous=None, embedder=None):
    built = build_contents(documents, SETTINGS, embedder or load_embedder(DEFAULT_EMBEDDER), previous=previous)
    write_generation(folder, SETTINGS.calendar.parse("2024-Q1"), SETTINGS, built.contents, previous)
    return Partition(folder)


CORRECTED = replace(CALLS[0], text=CALLS[0].text.replace("4 days", "9 days"))
TWICE = replace(CALLS[1], text=f"{CALLS[1].text}\n\n{CALLS[1].text}")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (CALLS[1:], CALLS),
        (CALLS, CALLS[::2]),
        (CALLS, [CORRECTED, *CALLS[1:]]),
        (CALLS, [replace(CALLS[0], title="Harbour news"), *CALLS[1:]]),
        (CALLS, [CALLS[0], TWICE]),
        ([CALLS[0], TWICE], CALLS),
        ([], CALLS),
        (CALLS, []),
    ],
)
def test_a_period_that_changed_equals_one_built_afresh(tmp_path, before, after):
    changed = written(tmp_path / "changed", after, written(tmp_path / "before", before))
    assert changed.manifest == written(tmp_path / "fresh", after).manifest


def test_a_correction_reads_and_embeds_only_what_changed(tmp_path, monkeypatch):
    previous, embedder, read = written(tmp_path / "before", CALLS), Counting(), []
    monkeypatch.setattr(analysis, "split_passages", lambda given: read.extend(given) or split_passages(given))
    written(tmp_path / "after", [CORRECTED, *CALLS[1:]], previous, embedder)
    assert embedder.texts == ["Storm damage closed the harbour crane at Norvik for 9 days in the winter."]
    assert read == [CORRECTED]

    monkeypatch.setattr(analysis, "_rules", lambda: b"a later version")
    written(tmp_path / "upgraded", CALLS, previous)
    assert read == [CORRECTED, *CALLS]


def test_progress_ends_at_its_total():
    last = {}
    build(CALLS, progress=lambda stage, done, total: last.update({stage: (done, total)}))
    assert last.keys() == {"embedding", "extracting", "reporting"}
    assert all(done == total > 0 for done, total in last.values())


def test_a_build_is_the_same_in_every_process():
    script = "import test_pipeline as t; c = t.build(t.CALLS); print(c.entities, c.relations, c.communities)"
    path = os.pathsep.join(map(str, (Path(__file__).parent, Path(__file__).parents[2])))
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": path}
        )
        for seed in "12"
    )
    assert first == second


def test_settings_that_need_a_model_say_so():
    with pytest.raises(InputError, match="--llm"):
        build_contents(CALLS, replace(SETTINGS, extractor="llm"), load_embedder(DEFAULT_EMBEDDER))


def test_children_share_out_their_parents_entities():
    graph = nx.disjoint_union(nx.relaxed_caveman_graph(120, 8, 0.15, seed=1), nx.empty_graph(3))
    nx.set_edge_attributes(graph, 1.0, "weight")
    communities = find_communities(graph)
    assert sorted(n for c in communities if c.level == 0 for n in c.entities) == sorted(graph)
    parents = {community.parent for community in communities} - {None}
    assert parents
    for n in parents:
        children = [child for child in communities if child.parent == n]
        assert sorted(e for child in children for e in child.entities) == sorted(communities[n].entities)
        assert {child.level for child in children} == {communities[n].level + 1}
        assert len(communities[n].entities) > LARGEST_LEAF


def test_a_large_graph_loses_only_the_edges_that_are_weak_at_both_ends(monkeypatch):
    entities = [Entity(name, "name", ()) for name in "abcde"]
    weights = {(0, 1): 50.0, (2, 3): 50.0, (1, 2): 1.0, (3, 4): 1.0}
    parts = entities, [Relation(*pair, weight, ()) for pair, weight in weights.items()], np.zeros((0, 1), np.float32)
    assert set(merge_graph(*parts).edges) == weights.keys()
    monkeypatch.setattr("eragraph.partition_server.indexing.graph.MANY_EDGES", 0)
    assert set(merge_graph(*parts).edges) == weights.keys() - {(1, 2)}
