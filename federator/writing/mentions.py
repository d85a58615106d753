"""What `grep` found, as an answer: the first or last mention, a count or a list, and what exactly was counted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from eragraph.federator.members.roster import Roster
from eragraph.federator.versions.series import Series, Version, Versions
from eragraph.federator.writing.draft import Finding, either
from eragraph.federator.writing.lines import INCOMPLETE, first_few, first_words, flat, from_to, label_of, marks
from eragraph.shared.api.answers import Evidence, Result
from eragraph.shared.api.federator import Matches
from eragraph.shared.api.queries import GrepQuery
from eragraph.shared.terms import count_words

FIRST, LAST, COUNT, LIST, REMOVED = "first", "last", "count", "list", "removed"
_LINE_WORDS, _QUOTE_WORDS, _TITLE_WORDS = 30, 70, 10
_SHOWN, _LISTED, _MARKS, _SPELLINGS, _STRETCHES = 3, 10, 5, 6, 6


@dataclass(frozen=True, slots=True)
class Tally:
    """What is to be read from the matches."""

    kind: str
    negated: bool = False
    of_periods: bool = False
    is_event: bool = False
    """Something that happened was asked about, of which the words are only a sign."""
    needs_versions: bool = False
    is_sure: bool = True
    """False where other words were matched than the very ones asked about."""


def tell_mentions(
    tally: Tally, query: GrepQuery, matches: Matches, versions: Versions, roster: Roster
) -> Finding | None:
    """`matches` must list the versions that lack the words too. None if they cannot show what was asked."""
    evidence, kind = matches.evidence, tally.kind
    series = versions.series_of(evidence[0].document) if evidence else None
    if tally.needs_versions and not (series or (kind == FIRST and evidence and evidence[0].version)):
        return None
    counted = _counted(tally, query, matches, versions)
    if kind in (FIRST, LAST, REMOVED) and evidence and not (evidence[0].date or evidence[0].version):
        line, result = f"Not worked out, as only undated documents match. {counted}", None
    elif tally.is_event:
        evidence, result = evidence[:1], None
        found = counted if kind == COUNT else f"{kind.capitalize()} {_sought(query, 'mention of')}: {evidence[0].when}."
        line = f"Not worked out, since a mention need not be the event. {found}"
    elif kind in (COUNT, LIST):
        line, (count, _, noun) = f"{'Count: ' if kind == COUNT else ''}{counted}", _numbers(tally, matches)
        result = Result(kind, "", count, noun, evidence=() if tally.negated else tuple(item.n for item in evidence))
    elif evidence:
        first = evidence[0]
        line = f"{'First' if kind == FIRST else 'Last'}: {first.when}. {counted}"
        if series and kind == FIRST and first.version:
            line = f"First: {first.when}, {_since(series, first, matches, roster)}. {counted}"
        line = _removal(series, first, matches, roster) if series and kind == REMOVED else line
        result = Result(
            FIRST if kind == FIRST else LAST, "", None, None, first.subject or None, first.period, first.date, (1,)
        )
    else:
        line, result = f"There is no {LAST if kind == REMOVED else kind} mention: {counted}", None
    line = _shortened(line, INCOMPLETE if matches.coverage.failed else "")
    cited = marks(result.evidence[:_MARKS] if result else [item.n for item in evidence[:1]])
    shown = evidence[: _LISTED if kind in (COUNT, LIST) else _SHOWN]
    lines = [f"{line} {cited}".strip(), *_quotes(shown, query, kind == LIST)]
    if shown and matches.count > len(shown) and not tally.is_event:
        lines.append(f"Not shown: {matches.count - len(shown):,} more.")
    lines += _gaps(series, matches, roster) if series and not tally.is_event else ()
    lines += () if tally.is_event else _spellings(query, matches)
    is_sure = tally.is_sure and result is not None
    return Finding(
        query, "\n".join(lines), evidence, matches.coverage, result and replace(result, text=line), is_sure=is_sure
    )


def _numbers(tally: Tally, matches: Matches) -> tuple[int, int, str]:
    if tally.of_periods:
        count, among, noun = len({d.period for d in matches.documents}), len(matches.coverage.searched), "periods"
    else:
        count, among, noun = matches.count, matches.of, "documents"
    return among - count if tally.negated else count, among, noun


def _counted(tally: Tally, query: GrepQuery, matches: Matches, versions: Versions) -> str:
    """The documents go by what is known of them, and not by what the question called them."""
    count, among, noun = _numbers(tally, matches)
    if query.title and not tally.of_periods:
        noun = f'{"versions of" if versions.titled(query.title) else "documents titled"} "{query.title}"'
    noun += f" of {' and '.join(query.subjects)}" if query.subjects else ""
    noun += _dates(query.period) if query.period else ""
    if not query.phrases:
        return flat(f"{among:,} {noun}." if tally.kind == COUNT else f"There are {among:,} {noun}.")
    verb = "do not mention" if tally.negated else "mention"
    places = sum(document.count for document in matches.documents)
    in_all = (
        f", {places:,} times in all"
        if tally.kind == COUNT and places > count and noun == "documents" and not (tally.negated or query.all_phrases)
        else ""
    )
    return flat(f"{count:,} of {among:,} {noun} {_sought(query, verb)}{in_all}.")


def _dates(period: str) -> str:
    if "," not in period and period.endswith(".."):
        return f" since {period.removesuffix('..')}"
    return f" up to {period[2:]}" if "," not in period and period.startswith("..") else f" in {period}"


def _sought(query: GrepQuery, verb: str) -> str:
    words = f"{either(query.phrases, 'and')} together" if query.all_phrases else either(query.phrases)
    return f"{verb} {words}" + (f" in the words of {query.speaker}" if query.speaker else "")


def _shortened(line: str, warning: str) -> str:
    """The line is cut before the warning is."""
    kept = line.split(" ")
    while len(kept) > 2 and count_words(" ".join(kept) + warning) > _LINE_WORDS:
        kept[-2:] = ["…"]
    return " ".join(kept) + warning


def _since(series: Series, first: Evidence, matches: Matches, roster: Roster) -> str:
    """Versions between those that are indexed, or before them, may have had it too."""
    earlier = series.before(next(version for version in series.versions if version.id == first.document))
    if earlier and any(document.id == earlier[-1].id for document in matches.missing):
        return f"not yet in {earlier[-1].label(roster)}"
    return "the oldest version in scope" if earlier else "the oldest version indexed"


def _removal(series: Series, last: Evidence, matches: Matches, roster: Roster) -> str:
    lacking = {document.id for document in matches.missing}
    ids = [version.id for version in series.versions]
    if later := [version for version in series.versions[ids.index(last.document) + 1 :] if version.id in lacking]:
        others = "The one later version lacks it" if len(later) == 1 else f"All {len(later)} later versions lack it"
        return f"Gone by {later[0].label(roster)}, last there on {last.when}. {others}."
    if len(stretches := _stretches(series, matches)) > 1:
        gone, back = (run[0].label(roster) for run in stretches[-2:])
        return f"Gone by {gone}, but it came back on {back}, and is still there on {last.when}."
    return f"Not removed: it is still there on {last.when}, in the newest version in scope."


def _stretches(series: Series, matches: Matches) -> list[list[Version]]:
    """From the first version that matches to the last: those that do and those that do not, in turn."""
    holders = {document.id for document in matches.documents}
    searched = holders.union(document.id for document in matches.missing)
    versions = [version for version in series.versions if version.id in searched]
    held = [n for n, version in enumerate(versions) if version.id in holders]
    return [list(run) for _, run in groupby(versions[held[0] : held[-1] + 1], lambda v: v.id in holders)]


def _gaps(series: Series, matches: Matches, roster: Roster) -> list[str]:
    gaps = [from_to(run[0].label(roster), run[-1].label(roster)) for run in _stretches(series, matches)[1::2]]
    return [f"In between, it is missing from the versions of {first_few(gaps, _STRETCHES)}."] if gaps else []


def _quotes(evidence: Sequence[Evidence], query: GrepQuery, is_list: bool) -> Iterator[str]:
    """A list says which documents they are. A sentence that the one above already gave is not given again."""
    with_titles = is_list and query.phrases and len({item.title for item in evidence}) > 1
    previous = ""
    for item in evidence:
        text = flat(item.text if query.phrases else item.title or item.source)
        label = (
            f"{label_of(item)}, {first_words(item.title, _TITLE_WORDS)}"
            if with_titles and item.title
            else label_of(item)
        )
        yield f"{label}: {'the same' if text == previous else _around(text, query.phrases)} [{item.n}]"
        previous = text


def _around(text: str, phrases: Sequence[str]) -> str:
    """Of a long passage, the part that holds the phrase."""
    tokens = text.split(" ")
    opening = phrases[0].split()[0][:4].casefold() if phrases else ""
    at = next((n for n, token in enumerate(tokens) if opening in token.casefold()), 0)
    start = max(0, min(at - _QUOTE_WORDS // 2, len(tokens) - _QUOTE_WORDS))
    return (
        ("… " if start else "")
        + " ".join(tokens[start : start + _QUOTE_WORDS])
        + (" …" if tokens[start + _QUOTE_WORDS :] else "")
    )


def _spellings(query: GrepQuery, matches: Matches) -> list[str]:
    typed = {phrase.casefold() for phrase in query.phrases}
    others = list({s.text.casefold(): s.text for s in matches.spellings if s.text.casefold() not in typed}.values())
    return [f"Also matched: {either(others[:_SPELLINGS], 'and')}."] if others else []
