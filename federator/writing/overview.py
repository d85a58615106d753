"""The answer to a global question: ranked points, each with the periods that support it."""

from collections.abc import Iterator, Mapping, Sequence

from eragraph.federator.search.found import Cited, FoundPoint
from eragraph.federator.writing.lines import flat, quoted, runs
from eragraph.shared.api.answers import Evidence, Point
from eragraph.shared.api.partition import Quote

_POINTS_SHOWN, _RUNS_SHOWN = 10, 3


def to_points(found: Sequence[FoundPoint], cited: Cited) -> Iterator[Point]:
    """A point none of whose sources found room in the evidence is left out."""
    for point in found:
        if sources := [cited[source] for source in point.sources if source in cited]:
            numbers = tuple(dict.fromkeys(source.n for source in sources))
            text = point.finding or sources[0].text
            yield Point(text, point.score, point.periods, point.communities, numbers, point.title, point.documents)


def overview_answer(
    points: Sequence[Point], evidence: Sequence[Evidence], quotes: Mapping[int, Quote], searched: Sequence[str]
) -> str:
    numbered = {item.n: item for item in evidence}
    several_subjects = len({item.subject for item in evidence}) > 1
    lines = []
    for rank, point in enumerate(points[:_POINTS_SHOWN], 1):
        # A point about a change has its counts and periods in its title, and a quote from either side.
        support = f" ({_support(point, searched)})" if point.documents else ""
        lines.append(f"{rank}. {flat(point.title)}{support}")
        shown = (numbered[n] for n in point.evidence[: 1 if point.documents else 2])
        for item in sorted(shown, key=lambda item: item.period):
            subject = f", {flat(item.subject)}" if several_subjects and item.subject else ""
            lines.append(f"   {item.when}{subject}: {quoted(item, quotes[item.n])}")
    return "\n".join(lines)


def _support(point: Point, searched: Sequence[str]) -> str:
    periods = runs(point.periods, searched)
    if periods.count(",") >= _RUNS_SHOWN:
        periods = f"{len(point.periods)} periods in {min(point.periods)}..{max(point.periods)}"
    return f"{point.documents:,} document{'s' * (point.documents != 1)}, {periods}"
