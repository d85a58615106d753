"""Briefs outlast restarts, rebuilds and backups, and hold no text that has left the store."""

import json
from dataclasses import replace

import pytest

from eragraph import index, publish, rebuild, remove
from eragraph.federator.saved.briefs import Briefs
from eragraph.shared.errors import UsageError
from support.saved import ask, listed, save, with_saved
from support.stores import SECRET, docs, holding, id_of, store, write_files

__all__ = ["docs", "store"]

QUESTION = "Which plan is there to buy Halden Marine?"


def with_briefs(store, state, work):
    return with_saved(store, state, lambda saved: work(Briefs(saved)))


def pinned(store, state, *answers):
    async def work(briefs):
        brief = await briefs.create("Plans")
        for answer in answers:
            brief = await briefs.pin(brief.id, "answer", answer, "My own words.", None)
        return brief

    return with_briefs(store, state, work)


@pytest.mark.parametrize("is_reached", [True, False])
def test_removed_text_is_struck_by_the_command_or_by_the_sweep(store, tmp_path, is_reached):
    state = store / "state" if is_reached else tmp_path / "federator"
    secret, other = ask(store, QUESTION), ask(store, "How many turbines did Norvik ship?", period="2024-Q1")
    brief = pinned(store, state, secret, other)
    rebuild(store, by="year")
    assert holding(state / "briefs")

    assert remove(store, documents=id_of(store, SECRET)).struck_answers == is_reached
    assert bool(holding(state / "briefs")) != is_reached
    (after,), _ = with_briefs(store, state, Briefs.all)
    assert not holding(state)
    assert [(pin.struck, pin.note) for pin in after.pins] == [(True, "My own words."), (False, "My own words.")]
    assert [quote.text for quote in after.pins[1].answer.evidence] == [quote.text for quote in other.evidence]
    assert after.pins[1].answer.evidence[0].period == "2024"

    invented = replace(other, evidence=(replace(other.evidence[0], text="Norvik shipped no turbines."),))
    for stale in (secret, invented):
        with pytest.raises(UsageError, match="no longer in the documents"):
            with_briefs(store, state, lambda briefs, stale=stale: briefs.pin(brief.id, "answer", stale, "", None))


def test_a_brief_of_a_later_format_is_named_and_never_deleted(store):
    brief = pinned(store, store / "state", ask(store, QUESTION))
    path = store / f"state/briefs/{brief.id}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    (warning,) = remove(store, documents=id_of(store, SECRET)).warnings
    assert "may still hold removed text" in warning and "format 2" in warning and path.exists()
    assert "Upgrade eragraph" in with_briefs(store, store / "state", Briefs.all)[1][0]


def test_a_backup_has_what_the_user_made_and_loses_nothing_of_its_own(docs, store, tmp_path):
    backup, part, answer = tmp_path / "backup", tmp_path / "part", ask(store, QUESTION)
    brief, saved = pinned(store, store / "state", answer), save(store, store / "state", answer)
    write_files(store, {"overrides.txt": 'merge "Norvik" "Bergen"\n', "glossary.txt": "margin = cut\n"})
    publish(store, backup)
    assert (backup / "glossary.txt").read_text() == "margin = cut\n" and listed(backup, backup / "state") == [saved]

    write_files(backup, {"overrides.txt": 'merge "Norvik" "Bergen"\nsplit "Halden" "Bergen"\n'})
    with_briefs(store, store / "state", lambda briefs: briefs.rename(brief.id, "Later"))
    publish(store, backup)
    assert (backup / "overrides.txt").read_text() == 'split "Halden" "Bergen"\nmerge "Norvik" "Bergen"\n'
    (copied,), _ = with_briefs(backup, backup / "state", Briefs.all)
    assert (copied.name, copied.pins) == ("Later", brief.pins)

    # A brief may quote periods that are not published, which no removal there could reach.
    publish(store, part, period="2024-Q1")
    assert not holding(part)
    index(write_files(docs, {"memo-2024-Q2.txt": "Nothing is planned."}), store)
    publish(store, backup)
    assert not holding(backup)
