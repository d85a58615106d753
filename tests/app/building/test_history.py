"""Random histories of a store, checked against a plain model of what it should hold and its answers may quote."""

import os
import shutil
import tempfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from eragraph import UsageError, index, publish, rebuild, remove, verify
from eragraph.building.build import recover
from eragraph.partition_server.store import find_store
from support.saved import ask, read, save
from support.stores import documents, holding, is_tidy, write_files

QUARTERS = st.sampled_from(["2024-Q1", "2024-Q2", "2024-Q3"])
FOLDERS = st.sampled_from(["", "old", "share"])
picks = st.integers(0, 11)
kills = st.none() | st.integers(0, 12)


class History(RuleBasedStateMachine):
    """`files` and `held` map a name and a quarter to sentences, each of which is written only once."""

    def __init__(self):
        super().__init__()
        self.root, self.numbers = Path(tempfile.mkdtemp(prefix="history-")), count(1000)
        self.folder, self.store = self.root / "docs", self.root / "store"
        self.states = self.store / "state", self.root / "far"
        self.files, self.held, self.by = {}, {}, "quarter"
        self.answers, self.ever_gone, self.gone = {}, set(), set()
        self.paths, self.share = {}, self.root / "share"
        self.share.mkdir()
        self.folder.mkdir()
        (self.folder / "share").symlink_to(self.share)

    def teardown(self):
        shutil.rmtree(self.root)

    @initialize()
    def begin(self):
        for quarter in ("2024-Q1", "2024-Q2", "2024-Q2"):
            self.add_a_file(quarter, "")
        self.add_a_file("2024-Q3", "share")
        self.index(sync=False, kill=None)
        self.ask_and_save(0)
        self.ask_and_save(1)

    @rule(quarter=QUARTERS, folder=FOLDERS)
    def add_a_file(self, quarter, folder):
        name = "note" + "".join(chr(97 + int(digit)) for digit in str(next(self.numbers)))
        self.paths[name] = folder
        self.write((name, quarter), self.sentences(3))

    @precondition(lambda self: len(self.files) > 2)
    @rule(pick=picks)
    def delete_a_file(self, pick):
        self.write(one_of(self.files, pick), None)

    @rule(pick=picks, sync=st.booleans(), kill=kills)
    def edit(self, pick, sync, kill):
        self.edit_a_file(pick)
        self.index(sync, kill)

    @rule(pick=picks, quarter=QUARTERS, sync=st.booleans())
    def correct_a_date(self, pick, quarter, sync):
        self.index(sync, None)
        sentences = self.files[key := one_of(self.files, pick)]
        self.write(key, None)
        self.write((key[0], quarter), sentences)
        after = self.files if sync else {other: text for other, text in self.held.items() if other != key} | self.files
        self.change(dict(after), None, lambda: index(self.folder, self.store, sync=sync, yes=True))

    @rule(pick=picks, folder=FOLDERS, is_edited=st.booleans(), sync=st.booleans(), kill=kills)
    def move_a_file(self, pick, folder, is_edited, sync, kill):
        self.index(sync, None)
        sentences = self.files[key := one_of(self.files, pick)]
        self.write(key, None)
        self.paths[key[0]] = folder
        self.write(key, sentences)
        if is_edited:
            self.edit_a_file(pick)
        self.index(sync, kill)
        self.index(sync, None)

    @rule(leaves_a_folder=st.booleans())
    def sync_while_the_share_is_not_mounted(self, leaves_a_folder):
        self.index(sync=True, kill=None)
        away = self.share.rename(self.root / "unmounted")
        if leaves_a_folder:
            self.share.mkdir()
        shared = [key for key in self.files if self.paths[key[0]] == "share"]
        try:
            assert index(self.folder, self.store, sync=True).failed or (leaves_a_folder and not shared)
        except UsageError:
            assert len(shared) == len(self.files)
        assert self.look() == self.held
        away.replace(self.share)

    @rule(pick=st.none() | picks, sync=st.booleans())
    def move_the_folder(self, pick, sync):
        self.index(sync=True, kill=None)
        self.folder = self.folder.rename(self.root / f"docs-{next(self.numbers)}")
        if pick is not None:
            self.edit_a_file(pick)
        self.index(sync, kill=None)

    @rule(sync=st.booleans(), kill=kills)
    def index(self, sync, kill):
        after = dict(self.files) if sync else self.held | self.files
        self.change(after, kill, lambda: index(self.folder, self.store, sync=sync, yes=True))

    @precondition(lambda self: len(self.held) > 1)
    @rule(pick=picks, kill=kills)
    def remove_a_document(self, pick, kill):
        key = one_of(self.held, pick)
        (doomed,) = (d.id for held in documents(self.store).values() for d in held if key_of(d) == key)
        after = {other: text for other, text in self.held.items() if other != key}
        self.change(after, kill, lambda: remove(self.store, documents=doomed))

    @precondition(lambda self: len(self.periods(self.held)) > 1)
    @rule(pick=picks, kill=kills)
    def remove_a_period(self, pick, kill):
        label = one_of(self.periods(self.held), pick)
        after = {key: text for key, text in self.held.items() if key[1] != label}
        self.change(after, kill, lambda: remove(self.store, period=label))

    @rule(kill=kills)
    def change_the_calendar(self, kill):
        by = "year" if self.by == "quarter" else "quarter"
        self.change(self.held, kill, lambda: rebuild(self.store, by=by))
        self.by = find_store(self.store).settings().calendar.by
        assert self.by == by or kill is not None

    @rule(pick=picks, kill=kills)
    def publish_an_edit(self, pick, kill):
        self.edit_a_file(pick)
        index(self.folder, branch := self.root / f"branch-{next(self.numbers)}", like=self.store)
        others = {key: text for key, text in self.held.items() if not self.periods([key]) <= self.periods(self.files)}
        self.change(others | self.files, kill, lambda: publish(branch, self.store, replace=True))

    @rule(pick=picks)
    def lose_a_period_for_a_while(self, pick):
        folder = self.store / "partitions" / one_of(self.periods(self.held), pick)
        away = folder.rename(self.root / "away")
        assert [check.period for check in verify(self.store) if check.problem] == [folder.name]
        for saved, quoted in self.answers.items():
            assert self.quoted(self.states[0], saved) >= self.whole(quoted)
        away.rename(folder)

    @rule(pick=picks)
    def ask_and_save(self, pick):
        key = one_of(self.held, pick)
        answer = ask(self.store, self.held[key][1], period=key[1], evidence_words=12, mode="local")
        answer = replace(answer, question="What was shipped?", query=None, answer=answer.answer.split("Understood")[0])
        quoted = {frozenset(quote.text.split("\n\n")) for quote in answer.evidence}
        assert answer.status == "answered" and quoted and all(quote <= self.stored() for quote in quoted)
        saved = save(self.store, self.states[0], answer)
        (self.states[1] / "answers").mkdir(parents=True, exist_ok=True)
        shutil.copy(self.states[0] / f"answers/{saved}.json", self.states[1] / "answers")
        self.answers[saved] = quoted

    def change(self, after, kill, command):
        if kill is None:
            command()
        else:
            killed_at(kill, self.store, command)
            seen = self.look()
            assert seen in (self.held, after)
            after = seen
            recover(find_store(self.store))
        self.gone |= self.stored()
        self.held = after
        self.gone -= self.stored()
        self.ever_gone |= self.gone

        assert self.look() == self.held and set(documents(self.store)) - {"2024"} <= {key[1] for key in self.held}
        assert is_tidy(self.store) and not any(check.problem for check in verify(self.store))
        assert not holding(self.store, *self.gone)

    @invariant()
    def answers_stay_and_quote_just_the_text_that_does(self):
        for state in self.states:
            for saved, quoted in self.answers.items():
                shown = self.quoted(state, saved)
                assert shown >= self.whole(quoted) and all(quote <= self.stored() for quote in shown)
            assert not holding(state / "answers", *self.gone)

    def quoted(self, state, saved):
        fields = read(self.store, state, saved)
        shown = {frozenset(quote["text"].split("\n\n")) for quote in fields["answer"]["evidence"]}
        assert fields.get("struck") or len(shown) == len(self.answers[saved])
        return shown

    def whole(self, quotes):
        return {quote for quote in quotes if quote.isdisjoint(self.ever_gone)}

    def look(self):
        held = [document for period in documents(self.store).values() for document in period]
        assert len(held) == len(set(map(key_of, held)))
        return {key_of(document): tuple(document.text.strip().split("\n\n")) for document in held}

    def stored(self):
        return {sentence for sentences in self.held.values() for sentence in sentences}

    def periods(self, keys):
        return {quarter if self.by == "quarter" else "2024" for _, quarter in keys}

    def sentences(self, number):
        return tuple(f"Norvik shipped crate K{next(self.numbers)}Z to Bergen." for _ in range(number))

    def edit_a_file(self, pick):
        key = one_of(self.files, pick)
        self.write(key, (*self.files[key][1:], *self.sentences(1)))

    def write(self, key, sentences):
        name = Path(self.paths[key[0]], f"{key[0]}-{key[1]}.txt")
        if sentences is None:
            (self.folder / name).unlink()
            del self.files[key]
        else:
            write_files(self.folder, {name: "\n\n".join(sentences)})
            self.files[key] = sentences


def one_of(keys, pick):
    return sorted(keys)[pick % len(keys)]


def key_of(document):
    return tuple(Path(document.source).stem.split("-", 1))


def killed_at(step, store, command):
    """Leave the store as a kill just before that rename would have: by taking a copy then, and putting it back."""
    steps, image = count(), store.with_name("image")

    def watched(rename):
        def call(source, target, **options):
            if Path(target).is_relative_to(store) and next(steps) == step:
                shutil.copytree(store, image)
            return rename(source, target, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(os, name, watched(getattr(os, name)))
        command()
    if image.exists():
        shutil.rmtree(store)
        image.rename(store)


TestHistory = History.TestCase
# Shrinking would repeat the builds for minutes, and a history this short can be read as it is.
TestHistory.settings = settings(
    max_examples=int(os.environ.get("HISTORIES", "8")),
    stateful_step_count=12,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
