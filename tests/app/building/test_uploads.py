"""Uploads, from their arrival to their removal, without a server."""

import io
import json
import zipfile

import pytest

from eragraph import index, publish, rebuild, remove
from eragraph.building import jobs, uploads
from eragraph.building.amendments import Amendment
from eragraph.building.build import silent
from eragraph.building.uploads import Waiting
from eragraph.shared.errors import StoreError, UsageError
from support.stores import REPORTS, SECRET, documents, holding, id_of, snapshot, texts, write_files


def add(store, files, order=None):
    for name, content in files.items():
        Waiting(store).add(name, io.BytesIO(content if isinstance(content, bytes) else content.encode()))
    return list(jobs.read(store, order, silent))


def build(store, correct=()):
    return list(jobs.build(store, [one.key for one in Waiting(store).uploads()], correct, (), None, None, silent))


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def kept(store):
    return sorted(path.read_text() for path in (store / "state/uploads").glob("?" * 32))


def test_a_zip_is_read_corrected_built_copied_and_removed_file_by_file(tmp_path):
    store, backup = tmp_path / "new/store", tmp_path / "backup"
    files = {"2024/Q3/notes.txt": "Norvik hired ninety welders.", "../../film.mp4": "x", **REPORTS}
    (left_out,) = add(store, {"all.zip": zipped(files)})
    assert left_out.startswith("all.zip/film.mp4 was left out")
    read = {upload.name.removeprefix("all.zip/"): upload.documents[0] for upload in Waiting(store).uploads()}
    assert read["2024/Q3/notes.txt"].date == "2024-Q3" and not documents(store)

    assert build(store, [Amendment(read["memo-2024-Q2.txt"].id, date="2024-01-09")]) == ["Added 4 documents."]
    assert [len(held) for held in texts(store).values()] == [2, 1, 1] and not Waiting(store).uploads()
    assert store.stat().st_mode & 0o777 == 0o700
    with pytest.raises(UsageError, match="has this file already"):
        add(store, {"all.zip/memo-2024-Q2.txt": REPORTS["memo-2024-Q2.txt"]})

    # The store lies within the folder, and no file there gives these documents.
    index(write_files(store.parent, {"late-2025-Q1.txt": "Norvik paid a dividend."}), store, sync=True)
    rebuild(store, by="year")
    publish(store, backup)
    assert len(kept(store)) == 4 and kept(backup) == kept(store)
    for place in (store, backup):
        remove(place, documents=id_of(place, SECRET))
        assert not holding(place) and len(kept(place)) == 3
    remove(store, period="2024")
    assert not list((store / "state/uploads").glob("*.json"))


def test_a_file_of_many_documents_goes_with_any_of_them_and_a_copy_is_not_kept(store):
    rows = [{"date": "2025-01-02", "text": "Bergen ordered winches."}, {"date": "2025-01-03", "text": "Quito did not."}]
    add(store, {"rows.jsonl": "\n".join(map(json.dumps, rows)), "memo-2024-Q2.txt": REPORTS["memo-2024-Q2.txt"]})
    assert "a copy of" in build(store)[1] and len(kept(store)) == 1
    remove(store, documents=id_of(store, "Quito"))
    assert not holding(store, "Quito") and texts(store)["2025-Q1"] == ["Bergen ordered winches."]


def test_an_upload_that_a_stopped_build_left_waiting_goes_too_but_can_be_added_again(store, monkeypatch):
    trip = {"trip-2025-Q1.txt": "A crew went to Quito."}
    add(store, trip)
    with monkeypatch.context() as patch:
        patch.setattr(Waiting, "keep", lambda *_: None)
        build(store)
    remove(store, documents=id_of(store, "Quito"))
    assert not holding(store, "Quito")
    add(store, trip)
    assert build(store) == ["Added 1 document."] and kept(store) == list(trip.values())


def test_a_file_that_gives_nothing_says_why_and_can_be_read_again(tmp_path):
    store = tmp_path / "store"
    add(store, {"a 03-04-2024.txt": "Norvik met.", "b.pdf": "%PDF-1.4 broken", "c.zip": "not a zip"})
    assert [(one.count, bool(one.notes)) for one in Waiting(store).uploads()] == [(0, True)] * 3
    add(store, {}, "day-first")
    assert Waiting(store).uploads()[0].documents[0].date == "2024-04-03"


@pytest.mark.parametrize("name", ["../../a.txt", "/etc/a.txt", "..\\..\\a.txt", "C:\\a.txt", "x\0/\n/a.txt"])
def test_a_name_never_chooses_where_a_file_is_written(tmp_path, name):
    upload = Waiting(tmp_path / "a/b/store").add(name, io.BytesIO(b"Norvik"))
    assert holding(tmp_path, "Norvik") == [tmp_path / "a/b/store/state/uploads/waiting" / upload.key]
    assert upload.name.endswith("a.txt") and ".." not in upload.name


def test_what_is_refused_leaves_nothing(docs, tmp_path, monkeypatch):
    before = snapshot(tmp_path)
    with pytest.raises(StoreError, match="is not a store, and is not empty"):
        add(docs, {"a.txt": "Norvik"})
    monkeypatch.setattr(uploads, "MOST_FILE_BYTES", 10)
    for name, fault in (("..", "needs a name"), (".env", "hidden"), ("a.exe", "not a kind"), ("a.txt", "at most")):
        with pytest.raises(UsageError, match=fault):
            add(tmp_path / "store", {name: "Norvik met Halden."})
    assert snapshot(tmp_path) == before


def test_the_files_of_a_zip_count_toward_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_WAITING", 3)
    (left_out,) = add(tmp_path / "store", {"all.zip": zipped(REPORTS)})
    assert "At most 3 files" in left_out and len(Waiting(tmp_path / "store").uploads()) == 2
