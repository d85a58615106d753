"""What dictionaries know of an English word. They take a moment to load, so no question should wait for them."""

from functools import cache, lru_cache


@lru_cache(maxsize=1 << 16)
def lemmas(word: str) -> dict[str, str]:
    """For each part of speech that an English word can be, its base form. Empty for names and for rare words."""
    from lemminflect import getAllLemmas

    return {part: forms[0] for part, forms in getAllLemmas(word).items()}


@cache
def given_names() -> frozenset[str]:
    """In lower case, with their short forms."""
    from nicknames import NickNamer

    known = NickNamer()
    return frozenset((*known.nickname_lookup, *known.canonical_lookup))
