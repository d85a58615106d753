"""A diff as an answer, so that the gist of it can be read in the first few lines."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eragraph.federator.versions.series import undated
from eragraph.federator.versions.wording import ADDED, REMOVED, REWORDED, has_other_figure, unnumbered
from eragraph.federator.writing.draft import Finding
from eragraph.federator.writing.lines import first_words, flat
from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.federator import Change, Diff, WordingChange
from eragraph.shared.api.queries import DiffQuery
from eragraph.shared.sentences import changed_spans
from eragraph.shared.terms import terms

_EDITS, _SECTIONS, _VALUES, _NAMES = 8, 3, 5, 6
_EDIT_WORDS, _SECTION_WORDS, _CONTEXT_WORDS = 40, 6, 5


class Citations:
    """Numbers the evidence in the order in which it is cited."""

    def __init__(self) -> None:
        self.evidence: dict[str, Evidence] = {}

    def number(self, item: Evidence) -> int:
        return self.evidence.setdefault(item.id, replace(item, n=len(self.evidence) + 1)).n

    def __call__(self, *evidence: Evidence) -> str:
        return "".join(f"[{self.number(item)}]" for item in evidence)


def tell_changes(query: DiffQuery, diff: Diff, kind: str, about: str = "") -> Finding | None:
    """Of one kind of edit, and of those in or under some text, if these are given. None if the diff shows nothing."""
    if about:
        own = tuple(e for e in diff.wording if any(about in f"{s.context} {s.text}" for s in (e.before, e.after) if s))
        diff = Diff(diff.before, f'{diff.after}, on "{about}"', wording=own, coverage=diff.coverage)
    cite = Citations()
    lines = list(_wording(diff, kind, cite) if diff.wording else ())
    lines += () if kind and lines else _names_and_values(diff, cite)
    moved = (f"{flat(link.text)} → {flat(link.after)} {cite(link.evidence)}" for link in diff.links[:_SECTIONS])
    lines += [f"  Links that changed ({diff.totals['links']:,}): {'; '.join(moved)}"] if diff.links and not kind else []
    if not lines:
        return None
    return Finding(query, "\n".join(lines), tuple(cite.evidence.values()), diff.coverage, warnings=diff.warnings)


def _wording(diff: Diff, kind: str, cite: Citations) -> Iterator[str]:
    counts = Counter(edit.change for edit in diff.wording)
    titles = dict.fromkeys(flat(_last_side(edit).title) for edit in diff.wording if edit.after)
    listed = ", ".join(f"{counts[own]:,} {own}" for own in (ADDED, REMOVED, REWORDED) if own in counts)
    total = diff.totals.get("wording", 0)
    cut = f", among the first {len(diff.wording):,} of {total:,}" if total > len(diff.wording) else ""
    yield f"{' and '.join(filter(None, list(titles)[:2])) or 'Wording'}, {diff.before} → {diff.after}: {listed}{cut}."
    for own in [kind] if kind else (ADDED, REMOVED):
        if sections := _whole_sections([_last_side(edit) for edit in diff.wording if edit.change == own]):
            names = (f"{first_words(name, _SECTION_WORDS)} {cite(first)}" for name, first in sections.items())
            yield f"  Sections {own}: {'; '.join(names)}"
    shown = _weightiest([edit for edit in diff.wording if edit.change == kind] or diff.wording)
    yield from (f"  {_edit(edit, cite)}" for edit in shown)
    if more := max(total, len(diff.wording)) - len(shown):
        yield f"  And {more:,} more, which the command below lists."


def _last_side(edit: WordingChange) -> Evidence:
    return next(side for side in (edit.after, edit.before) if side)


def _sections(item: Evidence) -> list[str]:
    """Those that it stands in, the outermost first."""
    return [name for part in item.context.split(" > ") if (name := unnumbered(flat(part)))]


def _whole_sections(lone: Sequence[Evidence]) -> dict[str, Evidence]:
    """The longest of those whose heading came or went with their sentences, each with its first."""
    headings = {unnumbered(flat(item.text).lstrip("# ")) for item in lone}
    held: dict[str, list[Evidence]] = {}
    for item in lone:
        # What leads in to a list is no section.
        if new := [name for name in _sections(item) if name in headings and not name.endswith(":")]:
            held.setdefault(new[0], []).append(item)
    return {name: held[name][0] for name in sorted(held, key=lambda name: -len(held[name]))[:_SECTIONS]}


def _weightiest(edits: Sequence[WordingChange]) -> list[WordingChange]:
    """Those with a new figure, or the most words that no edit's other side has. A word counts for only one edit."""
    # Every version has a new date.
    texts = [[undated(unnumbered(side.text)) if side else "" for side in (e.before, e.after)] for e in edits]
    old, new = ({term for pair in texts for term in terms(pair[side])} for side in (0, 1))
    news = [set(terms(" ".join(pair))) & (old ^ new) for pair in texts]
    changed_figure = [has_other_figure(was, now) for was, now in texts]
    told, chosen = set[str](), list[int]()

    def weight(n: int) -> float:
        """What a text has gained matters more to its reader than what it has lost."""
        return (2 * math.sqrt(len(news[n] - told)) + 5 * changed_figure[n]) * (1 if edits[n].after else 0.7)

    while len(chosen) < min(_EDITS, len(edits)):
        chosen.append(max((n for n in range(len(edits)) if n not in chosen), key=weight))
        told |= news[chosen[-1]]
    return [edits[n] for n in chosen]


def _edit(edit: WordingChange, cite: Citations) -> str:
    sides = [side for side in (edit.before, edit.after) if side]
    section = "".join(_sections(sides[-1])[-1:])
    lead = edit.change.capitalize() + (f" ({first_words(section, _SECTION_WORDS)})" if section else "")
    texts = [flat(side.text) for side in sides]
    first = next(changed_spans(*texts), None) if len(texts) == 2 else None
    shown = [_from(text, span[0]) for text, span in zip(texts, first, strict=True)] if first else texts
    size = _EDIT_WORDS // len(sides)
    return f"{lead}: " + " → ".join(
        f"{first_words(text, size)} {cite(s)}" for text, s in zip(shown, sides, strict=True)
    )


def _from(text: str, position: int) -> str:
    """From a few words before the first change."""
    before = text[:position].split(" ")
    return text if len(before) <= _CONTEXT_WORDS + 2 else f"…{' '.join(before[-_CONTEXT_WORDS - 1 :])}{text[position:]}"


def _names_and_values(diff: Diff, cite: Citations) -> Iterator[str]:
    if diff.gained or diff.lost or diff.changed:
        yield f"From {diff.before} to {diff.after}:"
    for lead, changes in (("More is said of", diff.gained), ("Less is said of", diff.lost)):
        listed = [_shift(change, cite) for change in changes[:_NAMES]]
        if listed:
            yield f"  {lead} {'; '.join(listed)}"
    for value in diff.changed[:_VALUES]:
        was, now = f"{value.before} {cite(value.evidence_before)}", f"{value.after} {cite(value.evidence_after)}"
        yield f"  {flat(', '.join(filter(None, (value.subject, value.measure))))}: {was} → {now}"


def _shift(change: Change, cite: Citations) -> str:
    cited = cite(*(*change.evidence_after, *change.evidence_before)[:1])
    return f"{flat(change.name)} ({change.before:,} → {change.after:,}) {cited}"
