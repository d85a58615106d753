import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph import rebuild
from eragraph.building.indexing import index
from eragraph.client import open_store
from eragraph.exchange.graphrag_tables import TextUnitRow
from eragraph.exchange.grounding import place_units
from eragraph.exchange.importing import import_graphrag
from eragraph.partition_server.indexing.passages import passage_texts, split_passages
from eragraph.partition_server.store import find_store, read_current
from eragraph.settings_file import translate
from eragraph.shared.errors import InputError, UsageError
from support.commands import run, run_json
from support.extraction import document
from support.graphrag import TEXT, tables, write_index
from support.stores import contents_of


def imported(tmp_path, written, period="2024-Q1"):
    summary = import_graphrag(write_index(tmp_path / "output", written), tmp_path / "store", period)
    return summary, read_current(find_store(tmp_path / "store"), period, contents_of)


@pytest.mark.parametrize("version", [2, 3])
def test_everything_is_kept_and_tied_to_its_sentences(tmp_path, version):
    summary, contents = imported(tmp_path, tables(version))
    texts = passage_texts(contents.documents, contents.passages)
    (source,) = contents.documents
    assert (source.text, source.metadata, source.date.start.year, summary.warnings) == (
        TEXT,
        {"desk": "ports"},
        2024,
        (),
    )
    assert {entity.name: entity.passages for entity in contents.entities} == {
        "Velmark Port Authority": (0, 2),
        "Norvik Marine": (2, 4),
        "Ada Lind": (4,),
        "FLEET RENEWAL": (5,),
        "methanol": (5,),
    }
    assert [relation.passages for relation in contents.relations] == [(2,), (4,), (5,)]
    whole, part = contents.communities
    assert (whole.title, whole.rating, whole.parent, part.parent) == ("Velmark's berth", 7.5, None, 0)
    (finding,) = whole.findings
    assert finding.text == "A long lease. Norvik took the berth."
    assert [texts[n][:24] for n in finding.passages] == ["Norvik Marine leased the"]
    assert part.findings


def test_two_indexes_are_asked_together(tmp_path):
    store = tmp_path / "store"
    for period, text in (("2023", TEXT), ("2024", TEXT.replace("ten years", "six years"))):
        run("import-graphrag", write_index(tmp_path / period, tables(3, text)), "--store", store, "--period", period)
    with open_store(store) as client:
        texts = {source.id: source.text for source in client.documents()}
        for mode in ("local", "global"):
            answer = client.ask("For how long did Norvik Marine lease the berth?", mode=mode)
            assert {item.period for item in answer.evidence if "leased" in item.text} == {"2023", "2024"}
            assert all(texts[item.document][item.start : item.end] == item.text for item in answer.evidence)


def test_an_imported_graph_is_given_up_only_when_an_extractor_is_named(tmp_path):
    import_graphrag(write_index(tmp_path / "output", tables()), store := tmp_path / "store", "2024-Q1")
    (late := tmp_path / "2024-Q1.txt").write_text("Norvik hired ninety welders.")
    for command in (lambda: index(late, store), lambda: rebuild(store)):
        with pytest.raises(UsageError, match=r"would lose its graph.*--extractor fast"):
            command()
    rebuild(store, period="2024-Q1", extractor="fast")
    assert index(late, store).periods[0].added == 1


def test_importing_again_changes_only_what_changed(tmp_path):
    imported(tmp_path, tables())
    (again,) = imported(tmp_path, tables())[0].periods
    assert (again.action, again.embedded) == ("unchanged", 0)
    (changed,) = imported(tmp_path, tables(3, TEXT.replace("ten", "six")))[0].periods
    assert (changed.action, changed.embedded) == ("replaced", 1)


@pytest.mark.parametrize("missing", [["community_reports"], ["community_reports", "communities"]])
def test_an_unfinished_index_gets_reports_of_quotes(tmp_path, missing):
    summary, contents = imported(tmp_path, {name: rows for name, rows in tables().items() if name not in missing})
    assert "quotes" in summary.warnings[0]
    assert contents.communities
    assert all(community.findings and community.title for community in contents.communities)


def test_loose_ends_are_reported_and_do_not_stop_an_import(tmp_path):
    written = tables()
    written["text_units"][2]["text"] = "Words that no document holds."
    written["communities"][0] |= {"parent": 7, "entity_ids": ["gone"]}
    written["relationships"][0] |= {"weight": float("nan"), "description": None, "text_unit_ids": None}
    summary, contents = imported(tmp_path, written)
    assert summary.warnings[0].startswith("1 of 3 text units")
    assert (len(contents.entities), len(contents.relations), len(contents.communities)) == (5, 3, 2)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "text_units.parquet").unlink(), "text_units.parquet is missing"),
        (lambda folder: (folder / "documents.parquet").write_text("id,text"), "cannot be read"),
        (lambda folder: write_index(folder, {"relationships": [{"from": "A"}]}), "no column 'source'"),
        (lambda folder: (folder / "entities.parquet").rename(folder / "create_final_entities.parquet"), "older"),
        (lambda folder: (folder / "entities.parquet").unlink(), "no entities.parquet"),
    ],
)
def test_a_damaged_index_is_named_and_makes_no_store(tmp_path, damage, message):
    damage(folder := write_index(tmp_path / "output", tables()))
    with pytest.raises(InputError, match=message):
        import_graphrag(folder, tmp_path / "store", "2024-Q1")
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(("period", "message"), [("2024-Q1", "already holds"), ("2024-05", "Try 2024-Q2")])
def test_a_period_that_is_taken_or_does_not_fit_is_refused(tmp_path, period, message):
    (tmp_path / "2024-Q1.txt").write_text("Halden Foods opened a dairy.")
    index(tmp_path / "2024-Q1.txt", tmp_path / "store")
    with pytest.raises(UsageError, match=message):
        imported(tmp_path, tables(), period)


def test_settings_beside_the_output_become_those_of_a_new_store(tmp_path):
    (tmp_path / "settings.yaml").write_text("chunking: {size: 300, overlap: 40, prepend_metadata: [title, desk]}")
    write_index(tmp_path / "output", tables())
    import_graphrag(tmp_path, tmp_path / "store", "2024-03")
    ours = find_store(tmp_path / "store").settings()
    assert (ours.chunk_size, ours.chunk_overlap, ours.chunk_metadata) == (300, 40, ("title", "desk"))
    assert (ours.calendar.by, ours.extractor) == ("month", "fast")


def test_index_takes_graphrags_settings_file_and_no_model_from_it(tmp_path):
    saved = {"llm": {"model": "paid"}, "input": {"text_column": "a", "title_column": "b"}, "chunks": {"size": 300}}
    (tmp_path / "settings.yaml").write_text(json.dumps(saved))
    (tmp_path / "2024-Q1.csv").write_text("a,b\nHalden Foods opened a dairy.,Dairy news\n")
    summary = run_json("index", "2024-Q1.csv", "--store", "s", cwd=tmp_path, env={"ERAGRAPH_SETTINGS": "settings.yaml"})
    assert (summary["usage"], find_store(tmp_path / "s").settings().chunk_size) == (None, 300)
    with open_store(tmp_path / "s") as client:
        assert [source.title for source in client.documents()] == ["Dairy news"]


def test_version_two_prepends_the_metadata_that_its_input_keeps():
    saved = {"input": {"metadata": ["title", "desk"]}, "chunks": {"prepend_metadata": True, "size": 500}}
    assert translate(saved, "") == {"metadata": ["desk"], "chunk_metadata": ["title", "desk"], "chunk_size": 500}


@pytest.mark.parametrize("saved", [{"input": "x"}, {"chunks": {"size": "big"}}, {"input": {"metadata": [["a"]]}}])
def test_a_wrong_setting_is_named(saved):
    with pytest.raises(UsageError, match=r"settings\.yaml: `(input|chunks)"):
        translate(saved, "settings.yaml")


@given(st.integers(60, 300), st.integers(0, 20), st.sampled_from(["", "a: b.\n", "note: two\nlines.\nb: c.\n"]))
def test_units_are_found_behind_any_metadata(size, overlap, metadata):
    text = "\n".join(f"Item: the plant at 第{n}号 made {n} valves in that week." for n in range(30))
    documents, starts = [document(text)], range(0, len(text), size - overlap)
    passages = split_passages(documents)
    units = [TextUnitRow(str(start), f"{metadata}\ufffd{text[start : start + size]}\ufffd", ("d",)) for start in starts]
    placed = place_units(units, documents, {"d": 0}, passages)
    for start in (start for start in starts if start + size <= len(text)):
        (chunk,) = placed[str(start)]
        assert passages[chunk.start].start - 1 <= start <= passages[chunk.start].end
        assert passages[chunk.end - 1].start <= start + size <= passages[chunk.end - 1].end + 1


def test_a_unit_may_join_two_documents():
    first, second = "Norvik Marine leased a berth in the spring.", "Halden Foods opened a dairy in the autumn."
    documents = [document(first), document(second)]
    placed = place_units(
        [TextUnitRow("u", first + second, ("a", "b"))], documents, {"a": 0, "b": 1}, split_passages(documents)
    )
    assert [(chunk.start, chunk.end) for chunk in placed["u"]] == [(0, 1), (1, 2)]
