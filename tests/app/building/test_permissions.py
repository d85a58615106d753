"""A store is no more open than its sources."""

import os
import stat

import pytest

from eragraph import export, index, publish
from support.stores import write_files


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [("memo-2024-Q2.txt", 0o644, 0o755), ("memo-2024-Q2.txt", 0o640, 0o750), (".", 0o700, 0o700)],
)
def test_a_new_store_is_closed_to_whoever_may_not_read_a_source(docs, tmp_path, name, given, expected):
    (docs / name).chmod(given)
    assert index(docs, tmp_path / "store").warnings == () and mode(tmp_path / "store") == expected


def test_a_store_in_use_is_closed_with_a_warning_and_so_is_what_is_made_of_it(docs, store, tmp_path):
    (docs / "memo-2024-Q2.txt").chmod(0o600)
    assert index(docs, store, keep_permissions=True).warnings == () and mode(store) == 0o755
    (warning,) = index(docs, store).warnings
    assert "memo-2024-Q2.txt" in warning and mode(store) == 0o700
    publish(store, tmp_path / "copy")
    export(store, tmp_path / "graph", period="2024-Q2")
    assert mode(tmp_path / "copy") == 0o700 and {mode(path) for path in (tmp_path / "graph").iterdir()} == {0o600}


def test_in_a_folder_with_other_files_only_the_stores_own_parts_are_closed(docs, tmp_path):
    (docs / "memo-2024-Q2.txt").chmod(0o600)
    index(docs, home := write_files(tmp_path / "home", {"letter.txt": "Hello."}))
    assert [mode(home / name) for name in (".", "partitions", "state")] == [0o755, 0o700, 0o700]
