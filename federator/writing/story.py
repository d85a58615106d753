"""A topic's story as text: in order, and with its gist in the first few lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from eragraph.federator.members.roster import Roster
from eragraph.federator.search.found import Cell, Cited, Pick
from eragraph.federator.search.stories import Story
from eragraph.federator.search.stretches import Course, Stretch
from eragraph.federator.versions.wording import figures, wording_of
from eragraph.federator.writing.lines import flat, from_to, label_of, marks
from eragraph.federator.writing.quoting import quote_line
from eragraph.shared.api.history import MentionsReply
from eragraph.shared.errors import counted
from eragraph.shared.terms import UNSPACED, count_words, terms

_GLANCE, _FEWEST_WORDS, _STEPS = 58, 14, 4
# Two characters of unspaced script take the room of a word.
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}[^\s\w]*|[^\s{UNSPACED}]+")


def tell_course(topic: str, mentions: Mapping[str, MentionsReply], course: Course, cited: Cited) -> Iterator[str]:
    counts = {period: reply.counts[0] for period, reply in mentions.items() if reply.counts[0]}
    peak = max(counts, key=counts.__getitem__)
    yield (
        f'"{flat(topic)}" is in {sum(counts.values()):,} passages, from {min(counts)} to {max(counts)}, '
        f"and most often in {peak} ({counts[peak]:,})."
    )
    if course.first:
        yield f"First: {_line(course.first, cited)}"
    for stretch in course.stretches:
        yield f"{from_to(stretch.periods[0], stretch.periods[-1], '..')}: {_level(stretch)}."
        if stretch.quote:
            yield f"  {_line(stretch.quote, cited)}"
    if course.latest:
        yield f"Latest: {_line(course.latest, cited)}"


def _level(stretch: Stretch) -> str:
    if not stretch.mentions:
        return "not mentioned"
    rate = stretch.mentions / stretch.passages
    share = f"{rate:.1%}" if rate >= 0.001 else "under 0.1%"
    level = f"{share} of the text ({counted(stretch.mentions, 'passage')})"
    if stretch.change:
        level = f"{'rose to' if stretch.change > 0 else 'fell to'} {level}".replace("rose to under", "back, in under")
    return f"{level}, with {', '.join(map(flat, stretch.names))}" if stretch.names else level


def tell_stories(
    topic: str, stories: Sequence[Story], others: Sequence[Pick], are_versions: bool, cited: Cited, roster: Roster
) -> Iterator[str]:
    """The earlier and the later wording, cut to the words that matter; then the rest in order."""
    for n, story in enumerate(stories):
        yield from ["Also:"] if n else ()
        shown = _most_telling(story.steps) if are_versions else story.steps
        indent = "  " if n else ""
        notes = list(_notes(story, roster)) if are_versions else []
        room = _GLANCE * (1 if are_versions else max(1, len(shown) // 2))
        yield from (indent + line for line in (*_at_a_glance(topic, shown, room, are_versions, cited), *notes))
        if more := len(story.steps) - len(shown):
            yield f"{indent}Wordings from between these, in the evidence: {more}."
    if more_steps := [pick for pick in others if all(pick.key != step.key for step in stories[0].steps)]:
        is_longer = len(more_steps) > len(stories[0].steps)
        steps = [*more_steps, *stories[0].steps] if is_longer else more_steps
        yield "In order:" if is_longer else "Also:"
        yield from (f"  {_line(pick, cited)}" for pick in sorted(steps, key=lambda p: (p.quote.document.date, p.key)))


def _notes(story: Story, roster: Roster) -> Iterator[str]:
    for version, note in ((story.absent_before, "It is not in"), (story.absent_after, "It is gone from")):
        if version:
            yield f"{note} the version of {version.label(roster)}."
    if len(story.steps) == 1 and not (story.absent_before or story.absent_after):
        yield "This sentence is the same in every version that was compared."


def _line(pick: Pick, cited: Cited) -> str:
    return quote_line([replace(pick, cell=Cell())], cited)


def _at_a_glance(topic: str, steps: Sequence[Pick], room: int, are_versions: bool, cited: Cited) -> Iterator[str]:
    texts = [flat(" ".join(quote.text for quote in step.excerpt)) for step in steps]
    room -= sum(len(label_of(cited[step.key]).split()) + 1 for step in steps)
    for n, (step, text) in enumerate(zip(steps, texts, strict=True)):
        # What the later ones leave unused goes to this one.
        later = [len(_WORD.findall(other)) for other in texts[n + 1 :]]
        size = max(_FEWEST_WORDS, room - sum(min(length, room // (1 + len(later))) for length in later))
        others = " ".join(texts[:n] or texts[1:]) if are_versions else ""
        excerpt = _excerpt(text, size, topic, others or text)
        room -= len(_WORD.findall(excerpt))
        numbers = (cited[step.period, quote.passage].n for quote in step.excerpt)
        yield f"{label_of(cited[step.key])}: {excerpt} {marks(numbers)}"


def _most_telling(steps: Sequence[Pick]) -> list[Pick]:
    """The first and the last; and of those between, the ones that bring a new figure, or new words and fit whole."""
    seen, news = set[str](), []
    for step in steps:
        new = set(wording_of(step.quote.text).split()) - seen
        news.append((bool(new & figures(step.quote.text)), len(new)))
        seen |= new
    shown = {0, len(steps) - 1}
    for n in sorted(range(len(steps)), key=news.__getitem__, reverse=True):
        fits = sum(count_words(steps[m].quote.text) + 2 for m in shown | {n}) <= _GLANCE
        if len(shown) < _STEPS and (news[n][0] or (fits and news[n][1] > 2)):
            shown.add(n)
    return [steps[n] for n in sorted(shown)]


def _excerpt(text: str, size: int, topic: str, others: str) -> str:
    """The run of `size` words that has most of the topic, of figures, and of what the other wordings lack."""
    words = list(_WORD.finditer(text))
    if len(words) <= size:
        return text
    asked, usual, weights = set(terms(topic)), set(wording_of(others).split()), []
    for word in words:
        is_own, is_figure = not usual.issuperset(wording_of(word[0]).split()), any(map(str.isdigit, word[0]))
        weights.append(2 * bool(asked.intersection(terms(word[0]))) + is_own + is_figure * (0.5 + 5 * is_own))

    def worth(first: int) -> tuple[float, float]:
        held = weights[first : first + size]
        middle = sum(n * weight for n, weight in enumerate(held)) / (sum(held) or 1)
        return sum(held), -abs(middle - (size - 1) / 2)

    first = max(range(len(words) - size + 1), key=worth)
    start, end = words[first].start(), words[first + size - 1].end()
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
