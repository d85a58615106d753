"""Writing what changed, so that the gist of it can be read in the first few lines."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from eragraph.federator.change.stories import Story
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.search.found import Cited, Pick, Written
from eragraph.federator.versions.series import Version, undated
from eragraph.federator.versions.wording import (
    ADDED,
    REMOVED,
    REWORDED,
    Edit,
    Sentence,
    edits_of,
    figures,
    sentences_of,
    unnumbered,
)
from eragraph.federator.writing.lines import flat, quoted
from eragraph.shared.api.partition import Trait
from eragraph.shared.sentences import Span, changed_spans, comparable
from eragraph.shared.terms import UNSPACED, count_words, terms

_GLANCE, _WARNING, _FEWEST_WORDS, _STEPS = 56, 10, 14, 4
_EDITS, _EDIT_WORDS, _CONTEXT_WORDS = 8, 40, 5
_SECTIONS, _SECTION_WORDS, _MOST_WEIGHED = 3, 6, 300
# Two characters of unspaced script take the room of a word.
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}[^\s\w]*|[^\s{UNSPACED}]+")
_ADDRESS = re.compile(r"https?://\S+")


@dataclass(frozen=True, slots=True)
class Comparison:
    """Of two versions."""

    heading: str
    counts: Mapping[str, int]
    sections: Mapping[str, Mapping[str, Sentence]]
    """The longest that were added or removed whole, by name, each with its first sentence."""
    edits: Sequence[Edit]
    """The weightiest first. Where nothing changed, the opening sentences."""


async def compare(earlier: Version, later: Version, kind: str, room: int, fan: FanOut) -> Comparison | None:
    """With edits of up to `room` words in all, and of one kind if it is given. None if a period fails."""
    before, after = await sentences_of(earlier, fan), await sentences_of(later, fan)
    if not (before and after):
        return None
    edits = await edits_of(before, after)
    dates = " → ".join(fan.roster.date_label(version.edition.date) for version in (earlier, later))
    sections = {
        ADDED: _whole_sections([edit.after for edit in edits if edit.after and not edit.before], after, before),
        REMOVED: _whole_sections([edit.before for edit in edits if edit.before and not edit.after], before, after),
    }
    sections = {own: names if kind in ("", own) else {} for own, names in sections.items()}
    chosen = _weightiest([edit for edit in edits if edit.kind == kind] or edits, before, after, room) or [
        Edit(before[0], after[0])
    ]
    chosen += [edit for s in sections[ADDED].values() if (edit := Edit(None, s)) not in chosen]
    chosen += [edit for s in sections[REMOVED].values() if (edit := Edit(s, None)) not in chosen]
    heading = ", ".join(filter(None, [flat(later.title), dates]))
    return Comparison(heading, Counter(edit.kind for edit in edits), sections, chosen)


def _sections(sentence: Sentence) -> list[str]:
    """Those that it stands in, the outermost first."""
    return [name for part in sentence.quote.context.split(" > ") if (name := unnumbered(flat(part)))]


def _whole_sections(
    lone: Sequence[Sentence], own: Sequence[Sentence], other: Sequence[Sentence]
) -> dict[str, Sentence]:
    known = {name.casefold() for sentence in other for name in _sections(sentence)}
    sizes, held = Counter(name for sentence in own for name in _sections(sentence)), defaultdict(list)
    for sentence in lone:
        # What leads in to a list is no section.
        new = [name for name in _sections(sentence) if name.casefold() not in known and not name.endswith(":")]
        if new and not sentence.quote.traits & (Trait.ROW | Trait.HEADING):
            held[new[0]].append(sentence)
    whole = sorted((name for name in held if 2 * len(held[name]) >= sizes[name]), key=lambda name: -len(held[name]))
    return {name: held[name][0] for name in whole[:_SECTIONS]}


def _weightiest(edits: Sequence[Edit], before: Sequence[Sentence], after: Sequence[Sentence], room: int) -> list[Edit]:
    """Those with the most words that the other version has nowhere. A word counts for the first edit that has it."""
    known = [{term for sentence in side for term in terms(sentence.quote.text)} for side in (before, after)]
    told, known_figures = set[str](), {figure for sentence in before for figure in figures(sentence.quote.text)}

    def parts(edit: Edit) -> tuple[Edit, set[str], float]:
        # Every version has a new date.
        texts = [
            undated(unnumbered(_ADDRESS.sub(" ", sentence.quote.text))) if sentence else "" for sentence in edit.sides
        ]
        old, new = (set(terms(text)) for text in texts)
        was, now = map(figures, texts)
        figure = 5 if was - now and now - was else 3 * bool(now - known_figures)
        is_heading = any(sentence.quote.traits & Trait.HEADING for sentence in edit.sides if sentence)
        return (
            edit,
            (new - known[0]) | (old - known[1]),
            0.05 * len(old ^ new) + figure - 100 * is_heading,
        )

    def weight(entry: tuple[Edit, set[str], float]) -> float:
        """What a text has gained matters more to its reader than what it has lost."""
        return (2 * math.sqrt(len(entry[1] - told)) + entry[2]) * (1 if entry[0].after else 0.7)

    waiting, chosen = sorted(map(parts, edits), key=weight, reverse=True)[:_MOST_WEIGHED], list[Edit]()
    while waiting and (room > 0 or not chosen):
        waiting.remove(best := max(waiting, key=weight))
        room -= sum(count_words(sentence.quote.text) for sentence in best[0].sides if sentence)
        if room >= 0 or not chosen:
            chosen.append(best[0])
            told |= best[1]
    return chosen


def tell_edits(compared: Sequence[Comparison], left_out: int, cited: Cited) -> Written:
    lines = []
    for each in compared:
        counts = ", ".join(
            f"{each.counts[kind]:,} {kind}" for kind in (ADDED, REMOVED, REWORDED) if kind in each.counts
        )
        if not counts:
            marks = "".join(f"[{cited[sentence.source].n}]" for sentence in each.edits[0].sides if sentence)
            lines.append(f"{each.heading}: the wording is the same. {marks}")
            continue
        lines.append(f"{each.heading}: {counts}.")
        for kind, firsts in each.sections.items():
            names = (f"{_excerpt(name, [], _SECTION_WORDS)} [{cited[s.source].n}]" for name, s in firsts.items())
            lines += [f"  Sections {kind}: {'; '.join(names)}"] * bool(firsts)
        shown = each.edits[: max(2, _EDITS // len(compared))]
        lines += (f"  {_edit(edit, cited)}" for edit in shown)
        if more := sum(each.counts.values()) - len(shown):
            lines.append(f"  And {more:,} more. A diff of the two dates lists them all.")
    if left_out:
        lines.append(f"{left_out:,} more documents have versions of that time. Name one to compare it.")
    return Written("\n".join(lines))


def _edit(edit: Edit, cited: Cited) -> str:
    sentences = [sentence for sentence in edit.sides if sentence]
    section = "".join(_sections(sentences[-1])[-1:])
    lead = edit.kind.capitalize() + (f" ({_excerpt(section, [], _SECTION_WORDS)})" if section else "")
    texts = [flat(sentence.quote.text) for sentence in sentences]
    if len(texts) == 1:
        shown = [_excerpt(texts[0], [], _EDIT_WORDS)]
    else:
        spans = zip(*changed_spans(*texts), strict=True)
        shown = [_around(text, changed) for text, changed in zip(texts, spans, strict=False)] or texts
    return f"{lead}: " + " → ".join(f"{text} [{cited[s.source].n}]" for text, s in zip(shown, sentences, strict=True))


def _around(text: str, changed: Sequence[Span]) -> str:
    reach = len(_WORD.findall(text[changed[0][0] : changed[-1][1]]))
    weights = [(span, 1.0 + 5 * _is_figure(text[slice(*span)])) for span in changed]
    return _excerpt(text, weights, min(_EDIT_WORDS // 2, reach + 2 * _CONTEXT_WORDS))


def tell_stories(stories: Sequence[Story], topic: str, are_versions: bool, cited: Cited) -> Written:
    """What was said at each date, cut to the words that matter; then the likeliest story's two ends in full."""
    lines = list(_story(stories[0], topic, are_versions, cited))
    ends = {step.key: step for step in (stories[0].steps[0], stories[0].steps[-1])}.values()
    cut = [step for step in ends if not any(flat(step.quote.text) in line for line in lines)]
    for n, story in enumerate(stories[1:]):
        lines += ["Also:"] * (are_versions or not n)
        lines += (f"  {line}" for line in _story(story, topic, are_versions, cited))
    lines += ["In full:"] * bool(cut)
    lines += (f"  {cited[step.key].date}: {quoted(cited[step.key], step.quote)}" for step in cut)
    return Written("\n".join(lines))


def _story(story: Story, topic: str, are_versions: bool, cited: Cited) -> Iterator[str]:
    shown, room = (
        _most_telling(story.steps) if are_versions else story.steps,
        _GLANCE - len(story.note.split()) - _WARNING * (not story.is_on_topic),
    )
    texts = [flat(step.quote.text) for step in shown]
    for n, (step, text) in enumerate(zip(shown, texts, strict=True)):
        # What the later ones leave unused goes to this one.
        later = [len(_WORD.findall(other)) + 2 for other in texts[n + 1 :]]
        size = max(_FEWEST_WORDS, room - sum(min(length, room // (1 + len(later))) for length in later)) - 2
        excerpt = _excerpt(text, list(_telling(texts, n, topic, are_versions)), size)
        room -= len(_WORD.findall(excerpt)) + 2
        yield f"{cited[step.key].date}: {excerpt} [{cited[step.key].n}]"
    yield from [story.note] * bool(story.note)
    if more := len(story.steps) - len(shown):
        yield f"The evidence has {more} more wording{'s' * (more > 1)} from between these."


def _most_telling(steps: Sequence[Pick]) -> list[Pick]:
    """The first and the last; and of those between, the ones that bring a new figure, or new words and fit whole."""
    seen, news = set[str](), []
    for step in steps:
        new = set(comparable(step.quote.text).split()) - seen
        news.append((bool(new & figures(step.quote.text)), len(new)))
        seen |= new
    shown = {0, len(steps) - 1}
    for n in sorted(range(len(steps)), key=news.__getitem__, reverse=True):
        fits = sum(count_words(steps[m].quote.text) + 2 for m in shown | {n}) <= _GLANCE
        if len(shown) < _STEPS and (news[n][0] or (fits and news[n][1] > 2)):
            shown.add(n)
    return [steps[n] for n in sorted(shown)]


def _telling(texts: Sequence[str], n: int, topic: str, are_versions: bool) -> Iterator[tuple[Span, float]]:
    """The weight of each word of one text: for being asked about, a figure, or what sets it apart from the others."""
    asked, others = set(terms(topic)), set(comparable(" ".join(texts[:n] or texts[1:])).split())
    for word in _WORD.finditer(texts[n]):
        is_own = are_versions and len(texts) > 1 and not others.issuperset(comparable(word[0]).split())
        is_asked = not asked.isdisjoint(terms(word[0]))
        yield word.span(), 2 * is_asked + is_own + _is_figure(word[0]) * (0.5 + 5 * is_own)


def _is_figure(word: str) -> bool:
    return any(map(str.isdigit, word))


def _excerpt(text: str, weights: Sequence[tuple[Span, float]], size: int) -> str:
    """The run of `size` words with the most weight in it, and of those the one that has it nearest its middle."""
    words = [word.span() for word in _WORD.finditer(text)]
    if len(words) <= size + 1:
        return text
    own = [sum(weight for (first, last), weight in weights if first < end and start <= last) for start, end in words]

    def worth(first: int) -> tuple[float, float]:
        held = own[first : first + size]
        middle = sum(n * weight for n, weight in enumerate(held)) / (sum(held) or 1)
        return sum(held), -abs(middle - (size - 1) / 2)

    first = max(range(len(words) - size + 1), key=worth)
    start, end = words[first][0], words[first + size - 1][1]
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
