import json
from dataclasses import replace

import pytest

from eragraph.building.indexing import index
from eragraph.building.upkeep import publish, rebuild, remove, verify
from eragraph.client import open_store
from eragraph.partition_server.format.manifest import FORMAT, MANIFEST, generation_id, manifest_to_json, read_manifest
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.writer import write_generation
from eragraph.shared.errors import StoreError
from support.stores import contents_of, generation_folder, snapshot


def from_the_future(path):
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": FORMAT + 1}))


def test_what_is_read_back_writes_the_same_generation(store, tmp_path):
    folder = generation_folder(store, "2024-Q2")
    manifest = read_manifest(folder)
    assert write_generation(tmp_path / "again", manifest.period, manifest.settings, contents_of(folder)) == manifest


def test_a_store_of_a_newer_format_is_refused_by_every_command(docs, store, tmp_path):
    from_the_future(store / "store.json")
    before = snapshot(tmp_path)
    for command in (
        lambda: open_store(store),
        lambda: index(docs, store),
        lambda: remove(store, period="2024-Q1"),
        lambda: rebuild(store),
        lambda: verify(store),
        lambda: publish(store, tmp_path / "copy"),
    ):
        with pytest.raises(StoreError, match=f"format {FORMAT + 1}.*Upgrade eragraph"):
            command()
    assert snapshot(tmp_path) == before


def test_a_period_of_a_newer_format_is_not_taken_for_damage(docs, store):
    from_the_future(generation_folder(store, "2024-Q2") / MANIFEST)
    assert verify(store)[1].problem.endswith("Upgrade eragraph.")
    with pytest.raises(StoreError, match=r"Upgrade eragraph\.$"):
        index(docs, store)


@pytest.mark.parametrize("outside", ["../../../store.json", "/store.json", "..\\..\\store.json"])
def test_no_name_in_a_manifest_becomes_a_path(store, outside):
    folder = generation_folder(store, "2024-Q2")
    sound = read_manifest(folder)
    for manifest in (
        replace(sound, files={**sound.files, outside: "0" * 64}),
        replace(sound, period=replace(sound.period, label=outside)),
    ):
        (folder / MANIFEST).write_text(manifest_to_json(replace(manifest, generation=generation_id(manifest))))
        with pytest.raises(StoreError, match="is damaged"):
            Partition(folder)
    (folder / MANIFEST).write_text(manifest_to_json(replace(sound, generation=outside)))
    with pytest.raises(StoreError, match="altered"):
        Partition(folder)
