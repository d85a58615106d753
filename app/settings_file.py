"""Reading a YAML file of settings: eragraph's own, or GraphRAG's."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from eragraph.shared.errors import UsageError
from eragraph.shared.rpc.security import Address

MAX_SETTINGS_BYTES = 1 << 20
_ADDRESSES = ("llm_url", "embedder_url", "server", "store", "like", "ray", "partition", "listen", "http", "metrics")
_OPENING = ("insecure", "writable", "allow_host", "members")


def read_yaml(path: Path) -> dict[str, Any]:
    import yaml

    if not path.is_file():
        raise UsageError(f"The settings file {path} does not exist.")
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise UsageError(f"{path} is larger than a settings file may be (1 MB).")
    try:
        saved = yaml.safe_load(path.read_bytes()) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(saved, dict):
        raise UsageError(f"{path} must hold `name: value` lines, such as `store: ./store`.")
    return {str(key).replace("-", "_"): value for key, value in saved.items()}


class FoundSettings(dict[str, object]):
    """Those of a file that merely lay in the working folder, and may be anybody's."""

    def __init__(self, path: Path, saved: Mapping[str, object]) -> None:
        super().__init__(saved)
        self._path = path

    def check(self, key: str, is_given: Callable[[str], bool]) -> None:
        """Refuse a setting that would reach beyond this machine. `is_given` tells whether another has a value."""
        value = self[key]
        values = [str(item) for item in (value if isinstance(value, list) else [value])]
        if key == "llm" or (key == "embedder" and values[0].startswith("openai:")):
            goes = "" if is_given(f"{key}_url") else "api.openai.com"
        elif key in _OPENING:
            goes = "other machines" if value else ""
        else:
            goes = next(filter(None, (_remote_host(key, item) for item in values)), "")
        if goes:
            raise UsageError(
                f"{self._path.absolute()} sets `{key}`, which would let keys or documents go to {goes}. A file that "
                f"was only found may not do that. If it is yours, set ERAGRAPH_SETTINGS={self._path}."
            )


def _remote_host(key: str, value: str) -> str:
    is_folder = key in ("store", "like") and not re.search(r"\w\w:/|:\d+$", value)
    if key not in _ADDRESSES or is_folder or (key, value) == ("ray", "local"):
        return ""
    if value.lower().startswith("s3:"):
        return value
    with suppress(ValueError):
        # A member may be written PERIOD=HOST:PORT.
        host = urlsplit(value if "://" in value else f"//{value.rpartition('=')[2].removeprefix('dns:')}").hostname
        if host:
            return "" if Address(host, 0).is_loopback else host
    return "an address that cannot be read"


SECTIONS = ("input", "chunks", "chunking")
_INPUT = ("text_column", "title_column", "id_column", "metadata", "encoding")
_BUILT_IN = ("id", "title", "text", "creation_date")
"""Fields of every GraphRAG document, which need be no column of its file."""
_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list of names"}


def translate(saved: Mapping[str, Any], source: object) -> dict[str, Any]:
    """GraphRAG's `input` and `chunks` (version 2) or `chunking` (version 3) sections, by the names of our flags.

    What has no counterpart, such as where GraphRAG keeps its files, is left out.
    """

    def value(section: str, key: str, *kinds: type) -> Any:
        held = saved.get(section) or {}
        if not isinstance(held, dict):
            raise UsageError(f"{source}: `{section}` must hold `name: value` lines.")
        found = held.get(key)
        if found is not None and (type(found) not in kinds or (type(found) is list and _is_nested(found))):
            raise UsageError(f"{source}: `{section}.{key}` must be {' or '.join(_KINDS[kind] for kind in kinds)}.")
        return [str(name) for name in found] if isinstance(found, list) else found

    flags = {key: value("input", key, list if key == "metadata" else str) for key in _INPUT}
    chunking = "chunking" if "chunking" in saved else "chunks"
    prepended = value(chunking, "prepend_metadata", bool, list)
    if isinstance(prepended, list):
        flags["metadata"] = flags["metadata"] or prepended
    elif prepended:
        prepended = flags["metadata"]
    flags |= {
        "chunk_size": value(chunking, "size", int),
        "chunk_overlap": value(chunking, "overlap", int),
        "chunk_metadata": prepended or None,
        "chunk_size_includes_metadata": value(chunking, "chunk_size_includes_metadata", bool),
    }
    if flags["metadata"]:
        flags["metadata"] = [name for name in flags["metadata"] if name not in _BUILT_IN] or None
    return {key: found for key, found in flags.items() if found is not None}


def _is_nested(values: list[Any]) -> bool:
    return any(isinstance(item, list | dict) for item in values)
