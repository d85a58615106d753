"""A user's correction of a date, a version or a subject outlasts every later build."""

import pytest

from eragraph import index, publish, rebuild, remove
from eragraph.building.amendments import Amendment
from eragraph.building.upkeep import amend
from eragraph.shared.errors import StoreError, UsageError
from support.saved import ask, read, save
from support.stores import SECRET, actions, documents, holding, id_of, snapshot

MEMO = "memo-2024-Q2.txt"


def memo(store):
    (found,) = ((label, d) for label, held in documents(store).items() for d in held if SECRET in d.text)
    return found[0], str(found[1].date.start), found[1].version, found[1].subject


def test_a_correction_outlasts_builds_edits_moves_and_a_backup(docs, store, tmp_path):
    key = id_of(store, SECRET)
    assert actions(amend(store, [Amendment(key, date="2023-11-05")])) == {"2023-Q4": "added", "2024-Q2": "rebuilt"}
    amend(store, [Amendment(key, version="v2.1", subject=" Tessaly  Freight")])
    corrected = "2023-Q4", "2023-11-05", "2.1", "Tessaly Freight"
    assert set(actions(index(docs, store, sync=True)).values()) == {"unchanged"}
    moved = docs.rename(docs.with_name("moved"))
    index(moved, store)
    assert memo(store) == corrected
    rebuild(store, period="2023-Q4")
    publish(store, tmp_path / "backup")
    (moved / MEMO).write_text(f"Project {SECRET} is called off.")
    for place in (store, tmp_path / "backup"):
        index(moved, place, sync=True)
        assert memo(place) == corrected

    remove(store, documents=id_of(store, SECRET))
    assert not holding(store, SECRET, "Tessaly")


def test_a_saved_quote_follows_its_document_to_the_corrected_date(store):
    key = save(store, store / "state", ask(store, f"What is Project {SECRET}?"))
    amend(store, [Amendment(id_of(store, SECRET), date="2025-02-03")])
    saved = read(store, store / "state", key)
    dates = {(quote["period"], quote["date"]) for quote in saved["answer"]["evidence"] if SECRET in quote["text"]}
    assert dates == {("2025-Q1", "2025-02-03")} and not saved.get("struck")


def test_a_bad_correction_changes_nothing_and_a_damaged_record_undoes_none(docs, store):
    key, before = id_of(store, SECRET), snapshot(store)
    for fields, fault in (
        ({"date": "2024-02-30"}, "not a period"),
        ({"date": "0224"}, "Check the year"),
        ({"version": "final"}, "not a version number"),
    ):
        with pytest.raises(UsageError, match=fault):
            amend(store, [Amendment(key, **fields)])
    assert snapshot(store) == before
    amend(store, [Amendment(key, date="")])
    (store / "state/corrections.json").write_text("{")
    with pytest.raises(StoreError, match=r"corrections\.json in .* is damaged"):
        index(docs, store)
    assert memo(store)[0] == "undated"
