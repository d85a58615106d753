"""Version numbers: finding one in a name, and putting them in order."""

import re

from eragraph.shared.language import patterns

VERSION_WORDS = patterns("version_words")
_EARLY = ("snapshot", "nightly", "canary", "next", "dev", "pre", "preview", "m", "a", "alpha", "b", "beta", "rc")
"""The kinds of pre-release, in order."""
_SUFFIX = (
    rf"(?:[-~. ]?(?:{'|'.join(word for word in _EARLY if word[1:] and word != 'next')})(?![a-z])(?:[.-]?\d+)?"
    r"|[-.]?(?:next\.|[abmp]|post)\d+|(?<=\.\d)[a-z](?=[\s)\]]|$))"
)
NUMBER = rf"\d{{1,8}}(?:\.\d{{1,8}}){{0,4}}{_SUFFIX}?(?![a-z\d%]|\.\d)"
"""The pattern of a version number, in any letter case."""
_IN_NAME = re.compile(
    rf"(?:(?<![a-z\d])(?P<label>v|(?:{VERSION_WORDS['labels']})[ .:_-]{{0,2}}v?)|(?<![\d.$€£]))(?P<number>{NUMBER})",
    re.IGNORECASE,
)
_DATE_OR_TIME = re.compile(
    r"(?<![\dv.])(?:\d\d?\.\d\d?\.(?:19|20)\d\d|(?:19|20)\d\d\.\d\d(?:\.\d\d)?|0\d(?:\.\d+)+|\d\d?\.0\d\.\d\d"
    r"|(?:\d{4}-\d\d-\d\d|\bat)[ _T]\d\d?(?:\.\d\d)+)(?!\.?\d)",
    re.IGNORECASE,
)
_SINCE = re.compile(r"\b(?:from|between) \D{0,30}\d[\w.*-]* (?:to|and)(?= \D{0,30}\d)", re.IGNORECASE)
"""The earlier version, in "Changes from 1.4 to 1.5"."""
_SECTION = re.compile(rf"(?:\b(?:{VERSION_WORDS['sections']})\b|§)[\W_]*$", re.IGNORECASE)
_ENDS = re.compile(rf"\s*(?:$|[-–—(\[\]|·:/,_]|(?:{VERSION_WORDS['documents']})(?![a-z]))", re.IGNORECASE)


def version_in(name: str, is_entry: bool = False) -> str:
    """The version number in a title or a file's name, or "". `is_entry` says that it heads an entry of a changelog.

    "v2", "Tiller 1.4.0 is out" and "Tiller 1.4 manual" have one; "1.4 Setting up" and "Sales of 1.4 million" do not.
    """
    for found in _IN_NAME.finditer(name := _DATE_OR_TIME.sub(" ", _SINCE.sub("", name[:200]))):
        before, after, dots = name[: found.start()], name[found.end() :], found["number"].count(".")
        if found["label"]:
            # "Press release 12" and "the version 2024" are no versions.
            if dots or (found["label"][0] in "vV版" and len(found["number"]) < 4):
                return found["number"].replace(" ", "-")
        elif dots and not _SECTION.search(before):
            leads = not any(map(str.isalpha, before))
            is_numbered_section = leads and any(map(str.isalpha, after)) and not _ENDS.match(after.lstrip(" -_:–—."))
            if is_entry or (not is_numbered_section and (dots > 1 or _ENDS.match(after))):
                return found["number"].replace(" ", "-")
    return ""


def version_key(version: str) -> tuple[tuple[int, ...], int, tuple[int, ...], str]:
    """Sorts 1.9 before 1.10, and 2.0-beta.1 before 2.0rc1, 2.0 and 2.0.post1. No version comes before any."""
    numbers, suffix = split_version(version)
    while numbers and not numbers[-1]:
        numbers = numbers[:-1]
    word, counts = "".join(re.findall("[a-z]+", suffix)[:1]), tuple(map(int, re.findall(r"\d{1,9}", suffix)))
    # A letter with no number, as in 1.1.1a, marks a later patch.
    is_early = word in _EARLY and bool(word[1:] or counts)
    return numbers, _EARLY.index(word) - len(_EARLY) if is_early else bool(suffix), counts, word


def is_pre_release(version: str) -> bool:
    return version_key(version)[1] < 0


def split_version(version: str) -> tuple[tuple[int, ...], str]:
    """The numbers, and what follows them."""
    found = re.match(r"\d{1,9}(?:\.\d{1,9})*", version)
    return (tuple(map(int, found[0].split("."))), version[found.end() :].lower()) if found else ((), version.lower())
