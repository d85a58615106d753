"""A question for a figure, as a query. Its dates are those of the figure, and not of the documents."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from eragraph.federator.query.bind.binder import Binder, Interpretation
from eragraph.federator.query.measures import Measure
from eragraph.shared.api.figures import month_boundary
from eragraph.shared.api.queries import FiguresQuery, Scope
from eragraph.shared.periods import DAY, DateRange, add_months


async def bind_measure(binder: Binder, measure: Measure, scope: Scope) -> tuple[list[Interpretation], str]:
    """A date in the question is that of the figure, which a later report may give as well."""
    time, subjects = binder.parsed.time, binder.parsed.subjects
    if measure.refusal or (measure.ranks_unknown and len(subjects) < 2):
        why = measure.refusal or "only times and the documents' subjects are ranked"
        return [], f"Not worked out, as {why}." if measure.is_explicit or subjects else ""
    spans = time.spans or time.near
    if len(subjects) > 1 and measure.compute == "value":
        measure = replace(measure, compute=None)
    if time.every_year or (scope.as_of and measure.compute != "value"):
        return [], ""
    if time.year_end and len(spans) == 1 and spans[0].end != date.max:
        spans = (binder.roster.calendar.period_of(spans[0].last, "year").span,)
    query = FiguresQuery(
        measures=measure.measures,
        time=_figure_time(binder, spans),
        by=measure.by,
        basis=measure.basis,
        compute=measure.compute,
        above=measure.above,
        below=measure.below,
        step=measure.step,
    ).within(await binder.about(Scope().within(binder.question), subjects))
    is_final = (
        measure.is_explicit or (measure.compute == "value" and not time.latest) or (time.each and not measure.compute)
    )
    unmet = f'Not worked out, as no figure was found for "{measure.measures[0]}".'
    # In "Tern revenue 2021", a subject that the store lacks would go unnoticed among the others' figures.
    lacks_subject = measure.compute == "value" and not query.subjects and await binder.is_by_subject(scope)
    queries = [Interpretation(query, is_final)]
    if measure.compute == "average" and len(spans) == 1 and not (time.ends or measure.by or subjects[1:]):
        # An "average fare" that the documents state is not to be worked out from other fares.
        queries.insert(0, Interpretation(replace(query, measures=(f"average {query.measures[0]}",), compute="value")))
    return queries, unmet if measure.is_explicit or lacks_subject else ""


def _figure_time(binder: Binder, spans: Sequence[DateRange]) -> str | None:
    """A subject's years and quarters may not be the store's, so days stay days and "fiscal" stays fiscal."""
    time, period = binder.parsed.time, binder.period(spans)
    if time.year_ended and len(spans) == 1:
        end = month_boundary(time.year_ended)
        return f"{add_months(end, -12)}..{end - DAY}"
    if period and time.is_fiscal:
        return re.sub(r"(?<![\w-])(?=\d{4}-Q)", "FY", period)
    if period and time.names_days and all(date.min < span.start and span.end < date.max for span in spans):
        return ",".join("..".join(dict.fromkeys(map(str, (span.start, span.last)))) for span in sorted(spans))
    return period
