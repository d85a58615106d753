import shutil

import pytest

from eragraph.building.indexing import index
from eragraph.client import open_store
from eragraph.partition_server.store.layout import read_store_settings
from eragraph.shared.embedding import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from eragraph.shared.errors import UsageError
from support.stores import (
    REPORTS,
    actions,
    documents,
    generations,
    holding,
    is_tidy,
    snapshot,
    texts,
    write_files,
    write_rows,
)

CHINESE = "北风公司本季度交付了九台风力发电机。营业利润率上升到百分之十二，主要因为新工厂已经投产。"


def test_a_second_run_does_no_work(docs, store):
    before, told = snapshot(store), []
    summary = index(docs, store, progress=told.append)
    assert actions(summary) == {"2024-Q1": "unchanged", "2024-Q2": "unchanged"}
    assert snapshot(store) == before
    assert {progress.stage for progress in told} <= {"reading"}


def test_a_new_period_leaves_every_old_file_as_it_was(docs, store):
    before = snapshot(store / "partitions")
    summary = index(write_files(docs, {"norvik-2024-Q3.txt": "Norvik hired ninety welders."}), store)
    assert actions(summary)["2024-Q3"] == "added"
    assert before.items() < snapshot(store / "partitions").items()


def test_an_edited_file_replaces_its_old_text_and_keeps_its_id(docs, store):
    other, ids = snapshot(store / "partitions/2024-Q1"), [document.id for document in documents(store)["2024-Q2"]]
    write_files(docs, {"norvik-2024-Q2.txt": REPORTS["norvik-2024-Q2.txt"].replace("12.6%", "12.1%")})
    first, second = index(docs, store).periods
    assert (first.action, second.action, second.corrected, second.added) == ("unchanged", "rebuilt", 1, 0)
    assert second.reused and second.embedded == 1
    assert [document.id for document in documents(store)["2024-Q2"]] == ids
    assert holding(store, "was 12.1%") and not holding(store, "was 12.6%")
    assert snapshot(store / "partitions/2024-Q1") == other
    assert is_tidy(store)


def test_a_period_does_not_depend_on_the_order_in_which_its_files_came(docs, store, tmp_path):
    for name in sorted(REPORTS, reverse=True):
        index(docs / name, tmp_path / "gradual")
    assert generations(tmp_path / "gradual") == generations(store)


def test_a_moved_folder_is_not_indexed_twice(docs, store, tmp_path):
    before = texts(store)
    summary = index(docs.rename(tmp_path / "elsewhere"), store)
    assert [(period.moved, period.added, period.embedded) for period in summary.periods] == [(1, 0, 0), (2, 0, 0)]
    assert texts(store) == before
    assert all("elsewhere" in document.source for held in documents(store).values() for document in held)


def test_a_copied_file_is_named_and_passed_over(docs, store):
    before = snapshot(store / "partitions")
    shutil.copy(docs / "norvik-2024-Q1.txt", docs / "norvik-2024-Q1 (1).txt")
    (skipped,) = index(docs, store).skipped
    assert skipped.source.endswith("(1).txt") and skipped.reason.startswith("a copy of")
    assert snapshot(store / "partitions") == before
    before = snapshot(store)
    assert index(docs, store).skipped and snapshot(store) == before


def test_a_deleted_file_stays_until_sync(docs, store):
    (docs / "memo-2024-Q2.txt").unlink()
    (docs / "norvik-2024-Q1.txt").unlink()
    assert actions(index(docs, store)) == {"2024-Q2": "unchanged"}
    assert actions(index(docs, store, sync=True)) == {"2024-Q1": "removed", "2024-Q2": "rebuilt"}
    assert texts(store) == {"2024-Q2": [REPORTS["norvik-2024-Q2.txt"]]}
    assert not holding(store) and not (store / "partitions/2024-Q1").exists()


def test_sync_keeps_what_came_from_other_paths_and_from_files_that_cannot_be_read(docs, store, tmp_path):
    index(write_files(tmp_path / "docs-2", {"other-2024-Q1.txt": "Halden Marine bought a ferry."}), store)
    rows = write_rows(docs / "rows.jsonl", [{"date": "2024-08-01", "text": "The ferry was repainted."}])
    index(docs, store)
    before = texts(store)
    rows.write_text('{"date": "2024-08-01", "text": ')
    assert index(docs, store, sync=True).failed
    assert texts(store) == before


def test_a_changed_date_leaves_an_earlier_version_until_sync(tmp_path):
    rows, store = tmp_path / "policy.jsonl", tmp_path / "store"
    for day, days in (("2024-02-01", 30), ("2024-05-01", 45)):
        write_rows(rows, [{"key": "refunds", "date": day, "text": f"Refunds take {days} days."}])
        summary = index(rows, store, id_column="key")
    assert summary.earlier_versions == 1 and list(texts(store)) == ["2024-Q1", "2024-Q2"]
    assert index(rows, store, id_column="key", sync=True).earlier_versions == 0
    assert texts(store) == {"2024-Q2": ["Refunds take 45 days."]}


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({}, ["2024-Q2", "2024-Q4"]),
        ({"by": "year"}, ["2024"]),
        ({"by": "month"}, ["2024-06", "2024-12"]),
        ({"by": "week"}, ["2024-W26", "2025-W01"]),
        ({"by": "day"}, ["2024-06-30", "2024-12-30"]),
        ({"fiscal_year_start": 7}, ["FY2024-Q4", "FY2025-Q2"]),
        ({"fiscal_year_start": 7, "by": "year"}, ["FY2024", "FY2025"]),
    ],
)
def test_every_calendar_is_built_remembered_and_asked(tmp_path, options, labels):
    store = tmp_path / "store"
    for day, given in (("2024-06-30", options), ("2024-12-30", {})):
        index(write_rows(tmp_path / f"{day}.jsonl", [{"date": day, "text": "Norvik sold a turbine."}]), store, **given)
    assert list(generations(store)) == labels
    with open_store(store) as client:
        assert {item.period for item in client.ask("What did Norvik sell?", period=labels[-1]).evidence} == {labels[-1]}


@pytest.mark.parametrize("text", ["", "Hello."])
def test_empty_and_one_sentence_periods_are_built_and_asked(tmp_path, text):
    index(write_files(tmp_path / "docs", {"note.txt": text}), tmp_path / "store", period="2024-Q1")
    with open_store(tmp_path / "store") as client:
        for mode in ("local", "global"):
            assert list(client.ask("What about turbines?", mode=mode).coverage.searched) == ["2024-Q1"]


def test_a_dry_run_says_where_each_file_would_go_and_writes_nothing(docs, tmp_path):
    summary = index(docs, tmp_path / "store", dry_run=True)
    assert [(found.period, found.date_origin) for found in summary.documents if "Q1" in found.source] == [
        ("2024-Q1", "file name")
    ]
    assert actions(summary) == {"2024-Q1": "added", "2024-Q2": "added"}
    assert not (tmp_path / "store").exists()


def test_a_store_inside_its_documents_is_not_read_as_documents(docs):
    index(docs, docs / "store")
    assert set(actions(index(docs, docs / "store")).values()) == {"unchanged"}
    with pytest.raises(UsageError, match="both the documents and the store"):
        index(docs, docs)


def test_like_gives_a_new_store_the_settings_of_another(docs, tmp_path):
    index(docs, tmp_path / "main", by="year", fiscal_year_start=4, chunk_size=300)
    index(docs / "norvik-2024-Q1.txt", tmp_path / "branch", like=tmp_path / "main")
    assert read_store_settings(tmp_path / "branch") == read_store_settings(tmp_path / "main")
    with pytest.raises(UsageError, match="--by quarter would not fit"):
        index(docs, tmp_path / "third", like=tmp_path / "main", by="quarter")


def test_other_settings_are_refused_with_the_command_that_changes_them(docs, store):
    with pytest.raises(UsageError, match=f"eragraph rebuild --store {store} --by year"):
        index(docs, store, by="year")


def test_the_embedder_is_chosen_by_language_and_later_misfits_are_warned_of(store, tmp_path):
    chinese = write_files(tmp_path / "zh", {"报告-2024-Q3.txt": CHINESE})
    assert index(chinese, tmp_path / "new", dry_run=True).embedder == MULTILINGUAL_EMBEDDER
    summary = index(chinese, store)
    assert summary.embedder == DEFAULT_EMBEDDER
    assert f"rebuild --store {store} --embedder {MULTILINGUAL_EMBEDDER}" in summary.warnings[-1]
