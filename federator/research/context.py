"""What a model is shown when it writes an answer, fitted to a number of tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, zip_longest
from typing import TypeVar

from eragraph.federator.answerer import Background
from eragraph.shared.api.answers import Answer, Evidence, Point, SeriesPoint
from eragraph.shared.api.figures import amount_text
from eragraph.shared.model.texts import CITATION, clip, first_lines, line_tokens

Item = TypeVar("Item")

_BACKGROUND_SHARE = 0.15
"""Kept for the graph when there is evidence enough to fill the prompt. Only evidence can be cited."""
_POINTS_SHARE = 0.45
_QUOTE_TOKENS = 400
_HEADING_TOKENS, _CONTEXT_TOKENS, _LINE_TOKENS, _POINT_TOKENS = 40, 60, 45, 90
_NAMED_PERIODS, _CITATIONS = 6, 4


@dataclass(frozen=True, slots=True)
class Context:
    """One prompt's material."""

    evidence: tuple[Evidence, ...]
    sections: dict[str, str]


def contexts(draft: Answer, background: Sequence[Background], allowance: int, room: int) -> list[Context]:
    """As much as `allowance` covers, best first, in as many parts of at most `room` tokens as that takes."""
    first_room = min(allowance, room)
    points = _leading_points(draft.points, int(first_room * _POINTS_SHARE))
    reserved = sum(line_tokens(_point_line(point, point.evidence)) for point in points)
    reserved += int(first_room * _BACKGROUND_SHARE) if background else 0
    waiting = _in_order(draft.evidence, points)
    parts: list[tuple[list[Evidence], int]] = []
    while waiting and (space := min(allowance, room) - reserved) > 0:
        taken, size = _take(waiting, space)
        if not taken:
            break
        parts.append((taken, size))
        waiting, allowance, reserved = waiting[len(taken) :], allowance - size - reserved, 0
        # A further prompt repeats the instructions and the draft, which a few quotes would not repay.
        if allowance < room // 4:
            break
    if not parts:
        return []
    shown = {item.n for item in parts[0][0]}
    cited = ((point, [n for n in point.evidence if n in shown]) for point in points)
    point_lines = [_point_line(point, numbers) for point, numbers in cited if numbers]
    left = first_room - parts[0][1] - sum(map(line_tokens, point_lines))
    extra = {**_graph(background, min(left, first_room // 3)), "points": "\n".join(point_lines)}
    return [
        Context(tuple(taken), {**(extra if n == 0 else {}), "evidence": _evidence_text(taken)})
        for n, (taken, _) in enumerate(parts)
    ]


def worked_out(draft: Answer, tokens: int) -> Context:
    """The result, and as much of the series as fits, with the evidence that they let the model cite."""
    result = draft.result
    behind = result.evidence if result else ()

    def is_picked(point: SeriesPoint) -> bool:
        return result is not None and (point.period, point.value) == (result.period, result.value)

    # If it must be cut: the point that the result picks out, then inwards from both ends.
    ends = in_turn([draft.series, draft.series[::-1]])
    wanted = list(dict.fromkeys([*filter(is_picked, draft.series), *ends]))
    kept = set(wanted[: len(first_lines(map(_series_line, wanted), tokens))])
    lines = [_series_line(point) for point in draft.series if point in kept]
    if left_out := len(wanted) - len(kept):
        lines.append(f"{left_out} more points are not shown.")
    cited = {*behind[:_CITATIONS], *(n for point in kept for n in point.evidence[:_CITATIONS])}
    said = f"{plain(result.text, _POINT_TOKENS)} {_marks(behind)}" if result else ""
    evidence = tuple(item for item in draft.evidence if item.n in cited)
    return Context(evidence, {"result": said, "series": "\n".join(lines)})


def _series_line(point: SeriesPoint) -> str:
    when = point.period if point.date in ("", point.period) else f"{point.period} ({point.date})"
    about = plain(f"{point.subject} {point.measure}", _HEADING_TOKENS)
    return f"{when}, {about}: {plain(amount_text(point.value, point.unit), _HEADING_TOKENS)} {_marks(point.evidence)}"


def _marks(numbers: Sequence[int]) -> str:
    return "".join(f"[{n}]" for n in numbers[:_CITATIONS])


def coverage_text(draft: Answer) -> str:
    coverage = draft.coverage
    kinds = {
        "Scope": [draft.scope] if draft.scope else [],
        "Searched": coverage.searched,
        "Not indexed": coverage.not_indexed,
        "Could not be searched": [failure.period for failure in coverage.failed],
    }
    return "\n".join(f"{kind}: {period_list(periods)}" for kind, periods in kinds.items() if periods)


def period_list(periods: Sequence[str]) -> str:
    if len(periods) <= _NAMED_PERIODS:
        return ", ".join(periods)
    return f"{len(periods)} periods from {periods[0]} to {periods[-1]}"


def _evidence_text(evidence: Iterable[Evidence]) -> str:
    """Oldest first, under one heading for each document, which also keeps namesakes apart."""
    lines: list[str] = []
    above = None
    for item in sorted(evidence, key=lambda item: (item.period, item.subject, item.document, item.start)):
        is_same = above is not None and (above.period, above.document) == (item.period, item.document)
        lines += [] if is_same else [_heading(item)]
        lines.append(_quote_line(item, with_context=not (is_same and above and above.context == item.context)))
        above = item
    return "\n".join(lines)


@lru_cache(maxsize=2048)
def plain(text: str, tokens: int) -> str:
    """On one line, and with nothing that could be taken for one of our citations."""
    return CITATION.sub(r"(\1)", clip(text, tokens))


def _heading(item: Evidence) -> str:
    subject = "" if item.subject in item.title else item.subject
    date = "" if item.when == item.period else f"dated {item.when}"
    about = plain(", ".join(filter(None, (subject, item.title))), _HEADING_TOKENS)
    return ", ".join(filter(None, (f"# {item.period}", date, about)))


def _quote_line(item: Evidence, with_context: bool) -> str:
    context = plain(item.context, _CONTEXT_TOKENS) if with_context else item.context and "as above"
    notes = "; ".join(filter(None, ("superseded" * item.superseded, "forecast" * item.forecast, context)))
    return f"[{item.n}] {f'({notes}) ' if notes else ''}{plain(item.text, _QUOTE_TOKENS)}"


def _take(evidence: Sequence[Evidence], tokens: int) -> tuple[list[Evidence], int]:
    taken: list[Evidence] = []
    headed: set[tuple[str, str]] = set()
    used = 0
    for item in evidence:
        size = line_tokens(_quote_line(item, with_context=True))
        size += 0 if (item.period, item.document) in headed else line_tokens(_heading(item))
        if used + size > tokens:
            break
        taken.append(item)
        headed.add((item.period, item.document))
        used += size
    return taken, used


def _in_order(evidence: Sequence[Evidence], points: Sequence[Point]) -> list[Evidence]:
    """Every point gets one quote before any gets a second."""
    by_number = {item.n: item for item in evidence}
    wanted = in_turn([point.evidence for point in points]) if points else by_number
    return [by_number[n] for n in dict.fromkeys(wanted) if n in by_number]


def _leading_points(points: Sequence[Point], tokens: int) -> Sequence[Point]:
    return points[: len(first_lines((_point_line(point, point.evidence) for point in points), tokens))]


def _point_line(point: Point, numbers: Sequence[int]) -> str:
    return f"{period_list(point.periods)}: {plain(point.text, _POINT_TOKENS)} {_marks(numbers)}"


def _graph(background: Sequence[Background], tokens: int) -> dict[str, str]:
    """Newest first, each period in turn."""
    periods = sorted(background, key=lambda one: one.period, reverse=True)
    kinds = {
        "entities": [[(e.name, f"{e.name} ({e.type}) {e.description}") for e in p.graph.entities] for p in periods],
        "relations": [
            [(pair := f"{r.source_name} - {r.target_name}", f"{pair} {r.description}") for r in p.graph.relations]
            for p in periods
        ],
        "reports": [[(r.title, f"{r.title}. {r.summary}") for r in p.graph.reports] for p in periods],
    }
    filled = {}
    for done, (kind, listed) in enumerate(kinds.items()):
        dated = [[(key, f"{p.period}: {text}") for key, text in own] for p, own in zip(periods, listed, strict=True)]
        lines = first_lines(_once_each(in_turn(dated)), tokens // (len(kinds) - done))
        tokens -= sum(map(line_tokens, lines))
        filled[kind] = "\n".join(lines)
    return filled


def _once_each(keyed: Iterable[tuple[str, str]]) -> Iterator[str]:
    seen = set()
    for key, text in keyed:
        if key not in seen:
            seen.add(key)
            yield plain(text, _LINE_TOKENS)


def in_turn(lists: Sequence[Sequence[Item]]) -> list[Item]:
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]
