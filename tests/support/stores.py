"""Small folders of reports, and ways to look into the stores that are built from them."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from eragraph.building.indexing import index
from eragraph.partition_server.contents import Chunk, Community, Contents, Entity, Hint, Passage, Relation, Vectors
from eragraph.partition_server.format.manifest import INDEXES
from eragraph.partition_server.format.partition import Partition, records
from eragraph.partition_server.store import current_documents, find_store

SECRET = "Zanzibar"
REPORTS = {
    "norvik-2024-Q1.txt": "Norvik shipped nine turbines to Halden Marine. The operating margin was 11.2%.",
    "norvik-2024-Q2.txt": "Norvik opened a plant in Bergen. The operating margin was 12.6%.",
    "memo-2024-Q2.txt": f"Project {SECRET} is a plan to buy Halden Marine. Norvik keeps Project {SECRET} quiet.",
}


@pytest.fixture
def docs(tmp_path):
    return write_files(tmp_path / "docs")


@pytest.fixture
def store(docs, tmp_path):
    index(docs, tmp_path / "store")
    return tmp_path / "store"


def write_files(folder, files=REPORTS):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def documents(store):
    """Each period's documents."""
    found = find_store(store)
    return {label: current_documents(found, label) for label in found.periods()}


def texts(store):
    return {label: sorted(document.text for document in held) for label, held in documents(store).items()}


def id_of(store, word):
    (found,) = (document.id for held in documents(store).values() for document in held if word in document.text)
    return found


def generations(store):
    found = find_store(store)
    return {label: found.generation(label) for label in found.periods()}


def generation_folder(store, label):
    return store / "partitions" / label / find_store(store).generation(label)


def actions(summary):
    return {period.period: period.action for period in summary.periods}


def snapshot(folder):
    """Equal only if no file was written and none came or went. The lock file is emptied whenever it is taken."""
    paths = (path for path in Path(folder).rglob("*") if path.name != ".lock")
    return {path: path.is_dir() or (path.stat().st_mtime_ns, path.read_bytes()) for path in paths}


def holding(folder, word=SECRET, *others):
    """The files in which any of the words can be found, compressed or not, in any letter case."""

    def content(path):
        return str(pq.read_table(path).to_pylist()).encode() if path.suffix == ".parquet" else path.read_bytes()

    files = (path for path in Path(folder).rglob("*") if path.is_file())
    words = [each.lower().encode() for each in (word, *others)]
    return [path for path in files if any(map(content(path).lower().__contains__, words))]


def is_tidy(store):
    """Whether a store holds nothing of earlier generations or of unfinished builds."""
    expected = {generation_folder(store, label) for label in generations(store)}
    found = {path for path in store.glob("partitions/*/*") if path.name not in ("CURRENT", "cache")}
    return found == expected and not (store / ".staging").exists()


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def contents_of(folder):
    """A generation, back in the records that it was written from."""
    stored = Partition(folder)
    analysed = stored.analysed_documents()
    tables = {
        "passages": Passage,
        "chunks": Chunk,
        "entities": Entity,
        "relations": Relation,
        "communities": Community,
        "hints": Hint,
    }
    return Contents(
        documents=[document for document, _ in analysed],
        analyses=[analysis for _, analysis in analysed],
        vectors=Vectors(**{name: stored._index(name).vectors() for name in INDEXES}),
        **{name: records(kind, getattr(stored, name)) for name, kind in tables.items()},
    )
