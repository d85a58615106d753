"""`eragraph ask`, and an answer as a person reads it in a terminal."""

import re
import sys
from collections.abc import Iterator
from typing import IO, Any

import click

from eragraph.cli.charts import with_drawing
from eragraph.cli.options import Destination, json_option, model_options, query_options, target_options
from eragraph.cli.output import say, say_json, say_table, warn_of
from eragraph.printable import evidence_csv, printable
from eragraph.shared.api.answers import Answer, Evidence, Explanation, Question, Step
from eragraph.shared.errors import InputError, UsageError
from eragraph.shared.model.settings import Model

MAX_BATCH_BYTES = 64 << 20


@click.command(short_help="Answer a question, with citations.")
@click.argument("question", required=False)
@target_options
@click.option("--batch", type=click.File("rb"), metavar="FILE", help="Ask each line of this file; - is standard input.")
@query_options(Question, skip=["text"], settings=["today", "mode", "evidence_words", "depth"])
@click.option("--evidence", "all_evidence", is_flag=True, help="Print all the evidence, not only what is cited.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the evidence alone, as CSV for a spreadsheet.")
@json_option
@model_options
def ask(
    question: str | None,
    batch: IO[bytes] | None,
    target: Destination,
    model: Model | None,
    all_evidence: bool,
    as_csv: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Answer QUESTION from the periods that it is about, and cite the source of every claim.

    Dates in the question set its scope: "in Q2 2024", "since 2022", "latest", "currently".
    """
    if (question is None) == (batch is None):
        raise UsageError("Give either a question or --batch FILE.")
    if as_csv and as_json:
        raise UsageError("Give either --csv or --json, not both.")
    questions = list(_lines(batch)) if batch else [question or ""]
    budget = click.get_current_context().params["token_budget"]
    with target.open(model) as client:
        for number, text in enumerate(questions):
            if budget is not None:
                # The budget is the whole command's. With one token left, a question gets the quoted answer.
                options["token_budget"] = max(1, budget)
            if as_csv:
                warn_of(answer := client.ask(text, **options))
                click.echo(evidence_csv(answer, heading=not number).encode("utf-8", "replace"), nl=False)
            elif as_json:
                say_json(answer := client.ask(text, **options))
            elif options["brief"]:
                say((answer := client.ask(text, on_step=_say_step, **options)).answer + "\n" * bool(batch))
                warn_of(answer)
            else:
                if batch:
                    say("\n" * bool(number) + f"> {text}\n")
                report = AnswerReport()
                answer = client.ask(text, on_text=report.stream, on_step=report.step, **options)
                report.finish(answer, all_evidence)
            if budget is not None:
                budget -= answer.usage.prompt_tokens + answer.usage.completion_tokens


def _say_step(step: Step) -> None:
    """Apart from the answer, so that a pipe gets only that."""
    click.secho(printable(f"$ {step.command}\n  {step.summary}"), dim=True, err=True)


def _lines(batch: IO[bytes]) -> Iterator[str]:
    from eragraph.ingest.text import decode

    content = batch.read(MAX_BATCH_BYTES + 1)
    if len(content) > MAX_BATCH_BYTES:
        raise UsageError(f"{batch.name} is larger than a batch of questions may be (64 MB). Split it.")
    try:
        text = decode(content)
    except InputError as error:
        raise InputError(f"{batch.name} cannot be read as text. Save it as UTF-8, one question a line.") from error
    return filter(None, map(str.strip, text.replace("\r", "\n").split("\n")))


_LISTED_PERIODS = 6


class AnswerReport:
    def __init__(self) -> None:
        self._streamed = ""

    def stream(self, text: str) -> None:
        """A pipe gets only the checked answer, since what has been written to one cannot be taken back."""
        if sys.stdout.isatty():
            click.echo(printable(text), nl=False)
            self._streamed += text

    def step(self, step: Step) -> None:
        if self._streamed:
            say("\n")
            self._streamed = ""
        _say_step(step)

    def finish(self, answer: Answer, all_evidence: bool) -> None:
        if not answer.answer.startswith(self._streamed.rstrip()):
            say("\n\nThe answer, once checked:\n")
            self._streamed = ""
        text = answer.answer[len(self._streamed) :]
        # A streamed answer has already been shown, so its chart can only follow it.
        say(text + with_drawing("", answer.series) if self._streamed else with_drawing(text, answer.series))
        cited = {int(n) for n in re.findall(r"\[(\d{1,9})\]", answer.answer)}
        shown = [item for item in answer.evidence if all_evidence or item.n in cited]
        if shown:
            say("\nSources")
            charted = {n for point in answer.series for n in point.evidence}
            say_sources(shown, answer.answer, all_evidence, charted)
        say(f"\n{_coverage(answer)}")
        if answer.usage.calls:
            usage = answer.usage
            say(f"Model: {usage.calls} calls, {usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out.")
        if answer.explanation:
            _say_explanation(answer.mode, answer.explanation, shown)
        if answer.query:
            say(f"Understood as: {answer.query.command}")
        warn_of(answer)


def say_sources(evidence: list[Evidence], text: str, with_quotes: bool, charted: set[int]) -> None:
    """Quotes that the answer already shows share one line for each page of a document."""
    places: dict[tuple[str, int | None, int], list[Evidence]] = {}
    for item in evidence:
        # The answer gives a row's cells one by one, each with its heading.
        opening = re.split(r"[:;] ", " ".join(item.text.split())[:40])
        apart = with_quotes or not (item.n in charted or all(piece in text for piece in opening))
        places.setdefault((item.document, item.page, item.n * apart), []).append(item)
    for (_, page, alone), items in places.items():
        first = items[0]
        parts = dict.fromkeys([first.title or first.subject, first.when, first.source, f"page {page}" if page else ""])
        numbers = "".join(f"[{item.n}]" for item in items)
        say(f"  {numbers} {', '.join(filter(None, parts))}{' (superseded)' * first.superseded}")
        if alone:
            say("      " + " ".join(f"{first.text} {f'({first.context})' if first.context else ''}".split()))


def _coverage(answer: Answer) -> str:
    searched = answer.coverage.searched
    listed = ", ".join(searched) or "nothing"
    if len(searched) > _LISTED_PERIODS:
        listed = f"{len(searched)} periods from {searched[0]} to {searched[-1]}"
    scope = answer.scope.removesuffix("..") + " onward" if answer.scope.endswith("..") else answer.scope
    return f"Scope: {scope}. Searched {listed} ({answer.mode})."


def _say_explanation(mode: str, explanation: Explanation, shown: list[Evidence]) -> None:
    say(f"\nMode: {mode}, because {explanation.why_mode}.")
    say(f"Entities: {'; '.join(explanation.entities) or 'none'}")
    say(f"Asked: {'; '.join(explanation.asked) or 'nothing in particular'}")
    say(f"Time: {explanation.milliseconds:.1f} ms, of which embedding took {explanation.embedding_milliseconds:.1f}.")
    parts = {score.evidence: sorted(score.parts.items(), key=lambda part: -part[1]) for score in explanation.scores}
    for item in (item for item in shown if item.n in parts):
        say(f"[{item.n}] scores {item.score:.2f}: {', '.join(f'{name} {part:+.2f}' for name, part in parts[item.n])}")
    rows = ((work.period, work.calls, work.milliseconds, work.hits) for work in explanation.partitions)
    say_table(("period", "calls", "ms", "hits"), rows)
