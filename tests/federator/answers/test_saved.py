"""Only a recorded removal strikes text from a saved answer, and then that text is nowhere."""

import json
import shutil
from dataclasses import replace

import pytest

from eragraph import index, open_store, publish, rebuild, remove
from eragraph.federator.saved import answers as module
from eragraph.federator.saved.striking import Striker
from eragraph.partition_server.service import PartitionService
from eragraph.partition_server.store import find_store, removals
from eragraph.shared.api.answers import Answer, Evidence, Point, Result, SeriesPoint
from support.saved import ask, fields_of, listed, read, save, with_saved
from support.stores import SECRET, docs, generation_folder, holding, id_of, store, write_files, write_rows

__all__ = ["docs", "store"]

MEMO = "memo-2024-Q2.txt"
PLAN, QUIET = f"Project {SECRET} is a plan to buy Halden Marine.", f"Norvik keeps Project {SECRET} quiet."


@pytest.fixture(params=["in the store", "out of the store's reach"])
def state(request, store, tmp_path):
    return store / "state" if request.param == "in the store" else tmp_path / "federator"


def quoting(store, sentence):
    (found,) = (quote for quote in ask(store, sentence, mode="naive").evidence if sentence in quote.text)
    start = found.start + found.text.index(sentence)
    quote = replace(found, n=1, start=start, end=start + len(sentence), text=sentence)
    return Answer("Why?", "answered", f"{sentence} [1] ({quote.title})", "local", evidence=(quote,))


def is_struck(store, state, key):
    fields = read(store, state, key)
    answer = fields["answer"]
    return fields.get("struck") and not answer["evidence"] and answer["warnings"] == [module.STRUCK_NOTICE]


def move_the_folder(docs, store):
    index(docs.rename(docs.with_name("moved")), store, sync=True)


def rename_the_file(docs, store):
    (docs / MEMO).rename(docs / "note-2024-Q2.txt")
    index(docs, store)


def correct_the_date(docs, store):
    (docs / MEMO).rename(docs / "memo-2024-Q3.txt")
    index(docs, store, sync=True)


def correct_the_date_and_sync_later(docs, store):
    (docs / MEMO).rename(docs / "memo-2024-Q3.txt")
    index(docs, store)
    index(docs, store, sync=True)


def change_the_calendar(docs, store):
    rebuild(store, by="year")


def edit_another_sentence(docs, store):
    index(write_files(docs, {MEMO: f"Nothing is decided yet. {PLAN}"}), store)


def split_the_file(docs, store):
    (docs / MEMO).unlink()
    index(write_files(docs, {"plan-2024-Q2.txt": PLAN, "quiet-2024-Q2.txt": QUIET}), store, sync=True)


@pytest.mark.parametrize(
    "change",
    [
        move_the_folder,
        rename_the_file,
        correct_the_date,
        correct_the_date_and_sync_later,
        change_the_calendar,
        edit_another_sentence,
        split_the_file,
    ],
)
def test_an_answer_follows_its_quote_until_that_is_removed(docs, store, state, change):
    key = save(store, state, quoting(store, PLAN))
    change(docs, store)
    unread = shutil.copytree(state, state.with_name("unread"))
    (quote,) = read(store, state, key)["answer"]["evidence"]
    with open_store(store) as client:
        (document,) = client.documents(id=quote["document"])
    assert document.text[quote["start"] : quote["end"]] == quote["text"] == PLAN

    remove(store, documents=document.id)
    for folder in (state, unread):
        assert is_struck(store, folder, key) and not holding(folder / "answers", "plan to buy")


@pytest.mark.parametrize("change", [move_the_folder, correct_the_date, change_the_calendar])
def test_a_saved_quote_can_be_ticked_after_it_has_moved(docs, store, state, change):
    answer = ask(store, PLAN, mode="naive")
    key = save(store, state, answer)
    change(docs, store)
    fields = read(store, state, key)
    ticked = [quote["id"] for quote in fields["answer"]["evidence"]]
    assert {quote.text for quote in ask(store, "Why?", only=ticked).evidence} == {q.text for q in answer.evidence}
    assert "struck" not in fields


def test_the_quotes_of_an_answer_that_an_earlier_release_saved_can_be_ticked_after_a_rebuild(docs, store, state):
    answer = ask(store, PLAN, mode="naive")
    first = replace(answer.evidence[0], id=f"2024-Q2:{generation_folder(store, '2024-Q2').name}:0")
    fields = {**fields_of(replace(answer, evidence=(first,))), "request": {"only": [first.id]}}
    write_files(state, {f"answers/{fields['id']}.json": json.dumps(fields)})
    index(write_files(docs, {"agenda-2024-Q2.txt": "The board meets in June."}), store)
    ticked = read(store, state, fields["id"])["request"]["only"]
    assert [quote.text for quote in ask(store, "Why?", only=ticked).evidence] == [first.text]


def test_an_answer_stays_while_its_period_is_away_or_lost(docs, store, state):
    key = save(store, state, quoting(store, PLAN))
    edit_another_sentence(docs, store)
    remove(store, documents=id_of(store, "Bergen"))
    assert read(store, state, key, periods=["2024-Q1"])["answer"]["evidence"]
    shutil.rmtree(store / "partitions/2024-Q2")
    assert read(store, state, key)["answer"]["evidence"]


def edit_it_out(docs, store):
    index(write_files(docs, {MEMO: "Norvik has no plans."}), store)


def sync_without_it(docs, store):
    (docs / MEMO).unlink()
    index(docs, store, sync=True)


def remove_its_damaged_period(docs, store):
    (generation_folder(store, "2024-Q2") / "documents.parquet").unlink()
    remove(store, period="2024-Q2")


def publish_an_edit(docs, store):
    index(write_files(docs, {MEMO: "Norvik has no plans."}), store.with_name("branch"))
    publish(store.with_name("branch"), store)


@pytest.mark.parametrize("change", [edit_it_out, sync_without_it, remove_its_damaged_period, publish_an_edit])
def test_removed_text_leaves_quotes_near_names_titles_and_errors(docs, store, state, change):
    other, near = quoting(store, "The operating margin was 11.2%."), f"Near names: Project {SECRET}, Norvik."
    theme = Point("Margins.", 1.0, ("2024-Q2",), (), (1,), f"margin, {SECRET}")
    doomed = save(store, state, quoting(store, PLAN))
    kept = [
        save(
            store, state, Answer("Who is Zanzibor?", "no_evidence", near, "local", suggestions=(f"Project {SECRET}",))
        ),
        save(store, state, replace(other, answer=f"margin, {SECRET}: {other.answer}", points=(theme,))),
        save(store, state, other),
    ]
    failed = {**fields_of(other), "answer": None, "error": {"type": "not_found", "message": f"No such name. {near}"}}
    with_saved(store, state, lambda saved: saved.put(failed))
    untouched = read(store, state, kept[-1])

    change(docs, store)
    assert holding(store) == []
    assert is_struck(store, state, doomed)
    assert listed(store, state) == [failed["id"], *reversed(kept), doomed] and not holding(state / "answers")
    assert read(store, state, kept[-1]) == untouched
    assert read(store, state, kept[1])["answer"]["answer"] == f"margin, …: {other.answer}"


def test_a_heading_that_is_edited_out_leaves_the_quotes_below_it(docs, store, state):
    for heading in (f"Project {SECRET}", "Purchases"):
        text = f"# {heading} report\n\n## {heading}\n\nThe ferry yard cost nine million."
        index(write_files(docs.with_name("more"), {"yard-2024-Q3.md": text}), store)
        if SECRET in heading:
            key = save(store, state, quoting(store, "The ferry yard cost nine million."))
            assert holding(state / "answers")
    assert "nine million" in read(store, state, key)["answer"]["answer"] and not holding(state / "answers")


def test_a_subject_that_is_corrected_leaves_the_result_and_the_series(store, state, tmp_path):
    for subject in (SECRET, "Orrin"):
        rows = [{"date": "2024-08-01", "firm": subject, "n": 1, "text": "Sales of ferries were $9 million."}]
        index(write_rows(tmp_path / "sales.jsonl", rows), store, subject_column="firm", id_column="n")
        if subject == SECRET:
            result = Result("highest", f"{SECRET} sold most.", subject=SECRET, evidence=(1,))
            series = (SeriesPoint(SECRET, "sales", "2024-Q3", "2024-08-01", 9e6, "USD", (1,)),)
            key = save(store, state, replace(quoting(store, rows[0]["text"]), result=result, series=series))
    assert read(store, state, key)["answer"]["series"][0]["subject"] == "Orrin" and not holding(state / "answers")


def test_a_document_that_is_indexed_again_can_be_quoted_again(docs, store, state):
    remove(store, documents=id_of(store, SECRET))
    index(docs, store)
    key = save(store, state, quoting(store, PLAN))
    assert read(store, state, key, periods=["2024-Q1"])["answer"]["evidence"]
    remove(store, period="2024-Q1")
    assert read(store, state, key)["answer"]["evidence"]


@pytest.mark.parametrize("periods", ["2024-Q2", "2024"])
def test_an_answer_that_was_being_written_during_a_removal_is_saved_without_the_text(store, state, periods):
    fields = fields_of(quoting(store, PLAN))
    remove(store, period=periods)
    shown = with_saved(store, state, lambda saved: saved.put(fields))
    assert shown["struck"] and SECRET not in json.dumps(shown)
    assert (state / f"answers/{fields['id']}.json").exists() and not holding(state / "answers")


def test_so_is_one_whose_servers_cannot_see_the_record(store):
    doomed, kept = (fields_of(quoting(store, text)) for text in (PLAN, "Norvik opened a plant in Bergen."))
    remove(store, documents=id_of(store, SECRET))
    (store / "removals.json").unlink()
    assert with_saved(store, store / "state", lambda saved: saved.put(doomed))["struck"] and not holding(store)
    assert with_saved(store, store / "state", lambda saved: saved.put(kept)) == kept


def test_an_edit_strikes_only_what_it_removed_and_says_from_how_many_answers(docs, store):
    state, plan, quiet = store / "state", quoting(store, PLAN), quoting(store, QUIET)
    both = replace(plan, answer=f"{PLAN} [1]\n{QUIET} [2]", evidence=(*plan.evidence, replace(quiet.evidence[0], n=2)))
    theme = Point("Plants.", 1.0, ("2024-Q2",), (), (1,), "Bergen, operating margin")
    keys = [save(store, state, answer) for answer in (both, replace(plan, points=(theme,), path=("Bergen",)))]
    untouched = read(store, state, keys[1])
    summary = index(write_files(docs, {MEMO: f"{PLAN} {QUIET.replace('quiet', 'secret')}"}), store)
    assert summary.struck_answers == 1 and read(store, state, keys[1]) == untouched
    struck = read(store, state, keys[0])["answer"]
    assert struck["answer"] == f"{PLAN} [1]\n[removed]" and [quote["n"] for quote in struck["evidence"]] == [1]
    assert struck["warnings"] == [module.STRUCK_NOTICE] and not holding(store, "quiet")


@pytest.mark.parametrize(
    ("prose", "left"),
    [
        ("They hired a crew [1]. Fares rose [2].", "[removed] Fares rose [2]."),
        ("Fares rose [2]; both helped [2][1].", "Fares rose [2]; [removed]"),
        ("[1] A crew was hired, the report says.", "[removed]"),
        ("Path: Norvik → Quillon, with 140 of them", "Path: Norvik → …, with … of them"),
        ("It seems they took on seasonal crew from abroad.", "It seems they … abroad."),
        ("No crew is named in 2024-Q2.", "No crew is named in 2024-Q2."),
    ],
)
def test_prose_loses_the_claims_names_figures_and_phrases_of_a_struck_quote(prose, left):
    def quote(n, text):
        return Evidence(n, "2024-Q2", "d", "Call", "Norvik", "2024-Q2", "a.txt", None, 0, len(text), "", False, text)

    gone = quote(1, "We took on seasonal crew from Quillon, 140 in all.")
    assert Striker([quote(2, "Norvik put its fares up.")], [gone]).text(prose) == left


def test_the_record_of_removals_is_bounded_and_still_tells_what_to_strike(docs, store, tmp_path, monkeypatch):
    monkeypatch.setattr(removals, "MOST_ENTRIES", 4)
    state, rows = tmp_path / "federator", docs / "rows.jsonl"
    doomed, kept = (save(store, state, quoting(store, text)) for text in (PLAN, "Norvik opened a plant in Bergen."))
    sync_without_it(docs, store)
    for turn in range(6):
        write_rows(rows, [{"date": f"2024-02-{3 * turn + n:02}", "text": f"Crate {turn}{n} left."} for n in (1, 2, 3)])
        index(docs, store, sync=True)
        assert len(find_store(store).removals()) <= 4 + 3 + 2
    assert [removal.document for removal in find_store(store).removals() if removal.period == "2024-Q2"] == [""]
    assert is_struck(store, state, doomed) and "struck" not in read(store, state, kept)


def test_a_deletion_can_be_undone_for_a_while_but_a_removal_cannot(store, state, monkeypatch):
    first, second, third = (save(store, state, quoting(store, PLAN)) for _ in range(3))

    async def undo(saved):
        await saved.delete(first)
        assert await saved.get(first) is None and not (state / f"answers/{first}.json").exists()
        await saved.restore(first)
        assert await saved.get(first)
        await saved.delete(second)
        monkeypatch.setattr(module, "UNDO_SECONDS", 0)
        await saved.delete(third)
        await saved.restore(third)
        assert await saved.get(third) is None
        remove(store, documents=id_of(store, SECRET))
        await saved.restore(second)
        assert second not in str(holding(state / "answers")) and (await saved.get(second))["struck"]

    with_saved(store, state, undo)


def test_reading_and_listing_cost_what_they_return(docs, store, tmp_path, monkeypatch):
    state, answer = tmp_path / "federator", quoting(store, "The operating margin was 11.2%.")
    keys = [save(store, state, answer) for _ in range(5)]
    edited = save(store, state, quoting(store, PLAN))
    edit_another_sentence(docs, store)
    opened, asked, load, list_documents = [], [], module.load, PartitionService.list_documents
    monkeypatch.setattr(module, "load", lambda path: opened.append(path.stem) or load(path))
    monkeypatch.setattr(
        PartitionService, "list_documents", lambda self, call: asked.append(call.ids) or list_documents(self, call)
    )

    async def look(saved):
        assert await saved.get(keys[0]) and (opened, asked) == ([keys[0]], [])
        for _ in range(4):
            assert [heading["id"] for heading in await saved.headings(2)] == [edited, keys[-1]]
        # The one that moved is read again before it is written, and once more to see that it stayed so.
        assert opened == [keys[0], edited, keys[-1], edited, edited] and asked == [(id_of(store, SECRET),)] * 2

    with_saved(store, state, look)


@pytest.mark.parametrize("folder", ["state", "file/state", None])
def test_all_are_kept_in_a_folder_and_the_newest_without_one(store, tmp_path, monkeypatch, folder):
    monkeypatch.setattr(module, "MAX_IN_MEMORY", 2)
    write_files(tmp_path, {"file": "", f"state/answers/{'0' * 24}.json": "{damaged"})
    answers = [fields_of(Answer("Why?", "no_evidence", "", "local")) for _ in range(3)]

    async def fill(saved):
        assert await saved.headings() == []
        for fields in answers:
            await saved.put(fields)
        return [await saved.get(fields["id"]) for fields in answers]

    expected = answers if folder == "state" else [None, *answers[1:]]
    assert json.dumps(with_saved(store, folder and tmp_path / folder, fill)) == json.dumps(expected)
