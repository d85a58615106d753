from hypothesis import given
from hypothesis import strategies as st

from eragraph.partition_server.store.plan import revise
from eragraph.shared.documents import Document
from eragraph.shared.periods import Calendar

DAYS = [Calendar().parse(day).span for day in ("2024-01-01", "2024-01-02")]
files = st.dictionaries(st.sampled_from("abcd"), st.tuples(st.sampled_from("xyz"), st.sampled_from(DAYS)))


def read(folder):
    return [Document(f"{name}{day.start}", name, name, name, text, day) for name, (text, day) in folder.items()]


def revised(stored, folder, sync=False):
    return revise(stored, read(folder), lambda document: sync, folder.__contains__, {}, {})


def contents(documents):
    return {(document.text, document.date) for document in documents}


@given(files, files, st.booleans())
def test_reading_the_same_files_again_changes_nothing(before, after, sync):
    once = revised(revised((), before).documents, after, sync)
    assert not revised(once.documents, after, sync).changes


@given(files, files)
def test_all_that_was_read_is_held(before, after):
    assert contents(revised(revised((), before).documents, after).documents) >= set(after.values())


@given(files, files)
def test_after_sync_a_period_holds_just_what_the_files_do(before, after):
    assert contents(revised(revised((), before).documents, after, sync=True).documents) == set(after.values())


@given(files, files, st.booleans())
def test_the_counts_add_up(before, after, sync):
    stored = revised((), before).documents
    revision = revised(stored, after, sync)
    assert len(revision.documents) == len(stored) + revision.added - len(revision.removed)
