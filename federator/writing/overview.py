"""The answer to a global question: ranked points, each with the periods that support it."""

from collections.abc import Iterator, Mapping, Sequence

from eragraph.federator.search.found import Cited, FoundPoint
from eragraph.federator.writing.lines import flat, quoted, runs
from eragraph.shared.api.answers import Evidence, Point
from eragraph.shared.api.partition import Quote
from eragraph.shared.errors import counted

_POINTS_SHOWN, _POINTS_AT_A_GLANCE, _RUNS_SHOWN = 10, 4, 3


def to_points(found: Sequence[FoundPoint], cited: Cited) -> Iterator[Point]:
    """A point none of whose sources found room in the evidence is left out."""
    for point in found:
        if sources := [cited[source] for source in point.sources if source in cited]:
            numbers = tuple(dict.fromkeys(source.n for source in sources))
            text = point.finding or sources[0].text
            yield Point(text, point.score, point.periods, point.communities, numbers, point.title, point.documents)


def overview_answer(
    points: Sequence[Point],
    evidence: Sequence[Evidence],
    quotes: Mapping[int, Quote],
    searched: Sequence[str],
    with_gist: bool,
) -> str:
    numbered = {item.n: item for item in evidence}
    several_subjects = len({item.subject for item in evidence}) > 1
    shown = [(point, numbered[point.evidence[0]]) for point in points[:_POINTS_SHOWN]]
    is_of_one = len({item.document for item in evidence}) == 1
    lines = [f"{flat(evidence[0].title)}, {evidence[0].when}:"] if is_of_one else []
    # A point that has no name is titled by its opening words, which tell nothing at a glance.
    titles = [flat(point.title) for point, _ in shown if not point.title.endswith("…")]
    lines += [f"In brief: {'; '.join(titles)}."] if with_gist and len(titles) > _POINTS_AT_A_GLANCE else []
    for rank, (point, item) in enumerate(shown, 1):
        quote = quoted(item, quotes[item.n])
        if is_of_one:
            lines += [f"{rank}. {flat(point.title)}", f"   {quote}"]
        else:
            subject = f", {flat(item.subject)}" if several_subjects and item.subject else ""
            lines += [f"{rank}. {flat(point.title)} ({_support(point, searched)})", f"   {item.when}{subject}: {quote}"]
    return "\n".join(lines)


def _support(point: Point, searched: Sequence[str]) -> str:
    periods = runs(point.periods, searched)
    if periods.count(",") >= _RUNS_SHOWN:
        periods = f"{len(point.periods)} periods in {min(point.periods)}..{max(point.periods)}"
    return f"{counted(point.documents, 'document')}, {periods}"
