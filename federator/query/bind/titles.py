"""Which documents a question's own words for them mean. Most such words mean all of them, and choose none."""

import re
from collections.abc import Iterator, Sequence

from eragraph.federator.versions.series import MOSTLY, Series, Version, Versions
from eragraph.shared.terms import is_unspaced, terms, words


def title_meant(phrase: str, documents: Sequence[Version], versions: Versions, total: int) -> str | None:
    """The longest part of the phrase that names a series, or documents whose titles are like no other's."""
    for part in _parts(phrase):
        opens = re.compile(rf"(?<![a-z]){re.escape(part)}", re.IGNORECASE)
        titled = {document.id for document in documents if opens.search(document.edition.title)}
        series = [each for each in versions.series if any(version.id in titled for version in each.versions)]
        if len(titled.union(*((version.id for version in each.versions) for each in series))) >= MOSTLY * total:
            return None
        others = {term for document in documents if document.id not in titled for term in terms(document.edition.title)}
        # "Board meetings" must not leave out those that are titled "Board call".
        is_distinct = len(titled) > 1 and len(terms(part)) > 1 and others.isdisjoint(terms(part))
        if is_distinct or (series and 2 * sum(len(each.versions) for each in series) > len(titled)):
            return part
    return None


def _parts(phrase: str) -> Iterator[str]:
    tokens = phrase.split()
    for length in range(len(tokens), 0, -1):
        for start in range(len(tokens) - length + 1):
            run = tokens[start : start + length]
            if words(run[0]) and words(run[-1]):
                yield from dict.fromkeys([" ".join(run), " ".join(run).removesuffix("s")])


def series_named(text: str, series: Sequence[Series]) -> tuple[list[Series], str]:
    """The series whose titles the text comes closest to, and the text without the words of those titles."""
    held = set(terms(text))
    common = frozenset.intersection(*(each.name_terms for each in series)) if len(series) > 1 else frozenset()
    matches = [len(held & each.name_terms - common) / max(1, len(each.name_terms - common)) for each in series]
    named = [each for each, match in zip(series, matches, strict=True) if match and match == max(matches)]
    dropped = common.union(*(each.name_terms for each in named))
    # Pairs of characters overlap, so all are found before any is blanked.
    pairs = {n for n in range(len(text)) if is_unspaced(text[n]) and text[n : n + 2] in dropped}
    tokens = "".join(" " if {n - 1, n} & pairs else character for n, character in enumerate(text)).split()
    return named, " ".join(token for token in tokens if not (own := terms(token)) or not dropped.issuperset(own))
