"""What dictionaries know of an English word. They take a moment to load, so no question should wait for them."""

import gzip
from bisect import bisect
from functools import cache, lru_cache
from pathlib import Path


@lru_cache(maxsize=1 << 16)
def lemmas(word: str) -> dict[str, str]:
    """For each part of speech that an English word can be, its base form. Empty for names and for rare words."""
    rows, lower = _rows(), word.lower()
    own = rows[bisect(rows, f"{lower},") : bisect(rows, f"{lower},~")]
    spelt = str.upper if word.isupper() else str.capitalize if word[:1].isupper() else str.lower
    # The corrections name their part of speech in capitals, so they sort first, and must have the last word.
    entries = (row.rsplit(",", 2) for row in reversed(own) if not row.startswith("#"))
    return {part.upper(): spelt(forms.partition("/")[0]) for entry, part, forms in entries if entry == lower}


@cache
def _rows() -> list[str]:
    """lemminflect's table and its corrections, as `word,part,forms`. Its own loading takes six times as long."""
    from lemminflect import config

    table = gzip.decompress(Path(config.lemma_lu_fn).read_bytes()).decode()
    return sorted([*table.splitlines(), *Path(config.lemma_overrides_fn).read_text(encoding="utf-8").splitlines()])


@cache
def given_names() -> frozenset[str]:
    """In lower case, with their short forms."""
    from nicknames import NickNamer

    known = NickNamer()
    return frozenset((*known.nickname_lookup, *known.canonical_lookup))
