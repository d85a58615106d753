"""What `index` takes for a correction, a copy or a clash, and that it loses nothing else."""

import shutil

import pytest

from eragraph import InputError, index, remove
from support.commands import run
from support.stores import REPORTS, actions, documents, holding, id_of, snapshot, texts, write_files, write_rows

FEE, RISE = "The quay fee is ninety crowns a day.", "The quay fee is now two hundred crowns, by order of the board."


def note(day, text=FEE, title="Fees"):
    return f"---\ntitle: {title}\ndate: {day}\n---\n{text}"


def held(store):
    return {label: len(found) for label, found in texts(store).items()}


def row(day, text, **more):
    return {"date": day, "text": text, **more}


@pytest.mark.parametrize(
    ("history", "periods"),
    [
        ([{"a.md": note("2042-03-01")}, {"a.md": note("2024-03-01")}], ["2024-Q1"]),
        ([{"a.md": note("2023-03-01")}, {"a.md": note("2024-03-01")}], ["2024-Q1"]),
        ([{"a.md": note("2042-03-01")}, {"a.md": note("2024-03-01", RISE)}], ["2024-Q1"]),
        ([{"a-2042-03-01.txt": FEE}, {"a-2024-03-01.txt": FEE}], ["2024-Q1"]),
        ([{"2042-Q1/a.txt": FEE}, {"2024-Q1/a.txt": FEE}], ["2024-Q1"]),
        (
            [{"log.md": f"## 2023-11-01\n\n{RISE}\n\n## {y}-03-01\n\n{FEE}"} for y in (2042, 2024)],
            ["2023-Q4", "2024-Q1"],
        ),
        ([{"a.csv": f"date,text\n2023-11-01,{FEE}\n{y}-03-01,Shut."} for y in (2042, 2024)], ["2023-Q4", "2024-Q1"]),
        # These are no corrections: a new version, a text that comes back, another report, and the next export.
        ([{"a.md": note("2023-03-01")}, {"a.md": note("2024-03-01", RISE)}], ["2023-Q1", "2024-Q1"]),
        (
            [{"a.md": note(f"{y}-03-01", text)} for y, text in ((2022, FEE), (2023, RISE), (2024, FEE))],
            ["2022-Q1", "2023-Q1", "2024-Q1"],
        ),
        ([{"a.md": note("2023-03-01")}, {"b.md": note("2024-03-01", title="Dues")}], ["2023-Q1", "2024-Q1"]),
        ([{"a.csv": f"date,text\n{y}-03-01,Shut.\n{y}-03-02,Fee {y}."} for y in (2023, 2024)], ["2023-Q1", "2024-Q1"]),
    ],
)
def test_the_same_text_under_another_date_or_a_date_that_moves_back_is_a_correction(tmp_path, history, periods):
    docs, store = tmp_path / "docs", tmp_path / "store"
    for files in history:
        shutil.rmtree(docs, ignore_errors=True)
        summary = index(write_files(docs, files), store)
    assert list(texts(store)) == periods
    assert any("is corrected from" in warning for warning in summary.warnings) == (
        "removed" in actions(summary).values()
    )
    assert set(actions(index(docs, store)).values()) == {"unchanged"}


def test_older_versions_can_be_filled_in_with_the_period_flag(tmp_path):
    for period, text in (("2024-Q1", RISE), ("2023-Q1", FEE)):
        index(write_files(tmp_path / "docs", {"fees.txt": text}), tmp_path / "store", period=period)
    assert held(tmp_path / "store") == {"2023-Q1": 1, "2024-Q1": 1}


def test_an_undated_manual_that_is_overwritten_keeps_its_earlier_version(tmp_path):
    for version, text in (("1.9.0", FEE), ("1.10.0", RISE), ("1.10.0", FEE + RISE)):
        index(write_files(tmp_path / "docs", {"manual.md": f"# Winch {version}\n\n{text}"}), tmp_path / "store")
    assert sorted(document.version for document in documents(tmp_path / "store")["undated"]) == ["1.10.0", "1.9.0"]


def test_one_file_that_is_moved_and_edited_is_the_same_document(docs, store):
    edited = REPORTS["norvik-2024-Q2.txt"].replace("Bergen", "Tromso")
    (docs / "norvik-2024-Q2.txt").unlink()
    (warning,) = index(write_files(docs, {"checked/norvik-2024-Q2.txt": edited}), store).warnings
    assert "moved and edited" in warning and held(store)["2024-Q2"] == 2 and not holding(store, "Bergen")


def test_two_files_with_one_date_and_body_but_different_titles_are_two_documents(tmp_path):
    files = {f"{title}.md": note("2024-03-01", title=title) for title in ("North", "South")}
    summary = index(write_files(tmp_path / "docs", {**files, "North again.md": files["North.md"]}), tmp_path / "store")
    assert [document.title for document in documents(tmp_path / "store")["2024-Q1"]] == ["North", "South"]
    assert [omission.source.endswith("again.md") for omission in summary.skipped] == [True]


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_text_stays_while_a_copy_in_another_indexed_folder_holds_it(docs, store, tmp_path, is_edited):
    other = write_files(tmp_path / "other", {"copy-2024-Q2.txt": REPORTS["memo-2024-Q2.txt"], "a-2024-Q2.txt": FEE})
    assert index(other, store).skipped
    (docs / "memo-2024-Q2.txt").unlink()
    index(write_files(docs, {"memo-2024-Q2.txt": RISE} if is_edited else {}), store, sync=True)
    (kept,) = (document for document in documents(store)["2024-Q2"] if "quiet" in document.text)
    assert kept.source == str(other / "copy-2024-Q2.txt") and held(store)["2024-Q2"] == 3 + is_edited
    (other / "copy-2024-Q2.txt").unlink()
    index(other, store, sync=True)
    assert not holding(store)


def test_a_removed_document_is_not_kept_for_its_copy_nor_is_the_name_of_the_copy(docs, store, tmp_path):
    index(write_files(tmp_path / "other", {"Zanzibar-2024-Q2.txt": REPORTS["memo-2024-Q2.txt"]}), store)
    remove(store, documents=id_of(store, "quiet"))
    assert not holding(store)


@pytest.mark.parametrize("options", [{}, {"skip_undated": True}])
def test_sync_keeps_an_undated_file_that_the_period_flag_placed(docs, store, options):
    write_files(docs, {"fees.txt": FEE, "dues.csv": "text\nDues are ten crowns.\nDues are paid in May."})
    index([docs / "fees.txt", docs / "dues.csv"], store, period="2024-Q3")
    before = snapshot(store)
    assert not index(docs, store, sync=True, **options).failed and snapshot(store) == before
    index(write_files(docs, {"fees.txt": RISE}), store, sync=True)
    assert RISE in texts(store)["2024-Q3"] and held(store) == {"2024-Q1": 1, "2024-Q2": 2, "2024-Q3": 3}


def test_only_a_real_store_in_a_folder_is_passed_over_and_only_its_own_files(docs, store):
    write_files(docs, {"shop/store.json": '{"opened": "2024-08-01", "text": "A shop."}', "shop/a-2024-Q3.txt": FEE})
    index(write_files(docs, {"kept/b-2024-Q4.txt": RISE}), store)
    index(docs / "norvik-2024-Q1.txt", docs / "kept")
    summary = index(docs, store, sync=True)
    assert set(actions(summary).values()) == {"unchanged"} and FEE in texts(store)["2024-Q3"]
    assert texts(store)["2024-Q4"] == [RISE] and holding(store, "A shop")


def numbered(path, day, goods="cranes"):
    return write_rows(path, [row(day, f"The {path.stem} sold {n} {goods}.", n=n) for n in (1, 2)])


@pytest.mark.parametrize("day", ["2024-02-01", "2024-05-01"])
def test_the_ids_of_another_file_are_refused_unless_it_is_said_to_be_corrected(tmp_path, day):
    store, north, south = tmp_path / "store", tmp_path / "north.jsonl", numbered(tmp_path / "south.jsonl", day)
    index(numbered(north, "2024-02-01"), store, id_column="n")
    before = snapshot(store)
    for paths, target in ((south, store), ([north, south], tmp_path / "new")):
        with pytest.raises(InputError, match=r"both have the id .*--corrects"):
            index(paths, target, id_column="n")
    assert snapshot(store) == before

    index(south, store, id_column="n", corrects=north)
    index([north, south], tmp_path / "new", id_column="n", corrects=north)
    assert texts(store) == texts(tmp_path / "new") and sum(held(store).values()) == (2 if day < "2024-04" else 4)
    index(numbered(south, day, "winches"), store, id_column="n")

    index([north, south], store)
    keys = [key for period in documents(store).values() for document in period for key in document.series]
    assert sum(held(store).values()) == 4 and len(keys) == len(set(keys))


@pytest.mark.parametrize("is_named", [False, True])
def test_a_file_that_cannot_be_read_is_named_keeps_what_it_gave_and_stops_no_other(docs, store, is_named):
    rows = write_rows(docs / "rows.jsonl", [row("2024-08-01", FEE)])
    index(docs, store)
    write_files(docs, {"rows.jsonl": '{"date": ', "new-2024-Q4.txt": RISE})
    paths = [rows, docs / "absent.txt", docs / "new-2024-Q4.txt"] if is_named else [docs]
    done = run("index", *paths, "--store", store, "--sync", status=1)
    assert "rows.jsonl could not be read" in done.stderr and "Nothing was changed" not in done.stderr
    assert (texts(store)["2024-Q3"], texts(store)["2024-Q4"]) == ([FEE], [RISE])

    write_files(docs, {"new-2024-Q4.txt": FEE})
    if is_named:
        with pytest.raises(InputError, match=r"(?s)absent\.txt.*rows\.jsonl"):
            index(paths, store)
    else:
        assert [failure.source for failure in index(paths, store).failed] == [str(rows)]
    assert texts(store)["2024-Q4"] == [FEE]


def test_kinds_of_file_that_are_not_read_are_no_failure(docs, store):
    summary = index(write_files(docs, {"film.mp4": "x", "old.doc": "x"}), store)
    assert not summary.failed and len(summary.skipped) == 2 and "Save it as .docx" in summary.warnings[0]


def test_a_reader_that_crashes_fails_only_its_file(docs, tmp_path, monkeypatch):
    monkeypatch.setattr("eragraph.ingest.formats.records.read_json_lines", lambda text: 1 / 0)
    summary = index(write_files(docs, {"rows.jsonl": "{}"}), tmp_path / "store", dry_run=True)
    assert len(summary.documents) == 3 and "ZeroDivisionError" in summary.failed[0].reason
