"""The operations and the calculator as a model's tools, held to the caller's scope, with their quotes numbered."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from eragraph.federator.operations.requests import parse_periods
from eragraph.federator.research.calculator import calculate
from eragraph.federator.research.citations import Sources
from eragraph.shared.api.answers import Answer, Coverage, Evidence, Failure, Question, Step
from eragraph.shared.api.federator import Diff, FederatorApi, Figures, Matches, Reading, SearchResults, Timeline
from eragraph.shared.api.queries import GrepQuery, ReadQuery, Scope, SearchQuery, check, parameters
from eragraph.shared.errors import EragraphError, UnavailableError, UsageError
from eragraph.shared.model.texts import CITATION, ToolCall, as_data, clip, first_lines
from eragraph.shared.periods import Calendar
from eragraph.shared.tools import TOOLS, Tool
from eragraph.shared.tools.lines import counted, coverage_lines, named, quote_lines

_QUOTE_CHARACTERS, _MOST_RESULTS, _SUMMARY_TOKENS = 500, 12, 50
_SCOPE = {parameter.public_name: parameter.name for parameter in parameters(Scope)}
_SHOWN_SCOPE = ("period", "subject", "title", "as_of", "version", "speaker")
_QUOTE_ID = re.compile(r"\[([\w.-]+:\w+)\]")
_NUMBER = re.compile(r"\[?(\d{1,9})\]?")


def _search_lines(_: object, reply: SearchResults) -> Iterator[str]:
    yield f"{counted(len(shown := reply.evidence[:_MOST_RESULTS]), 'passage')}."
    yield from quote_lines(shown, _QUOTE_CHARACTERS)
    yield from (*reply.warnings, *coverage_lines(reply.coverage))


_TOOLS = {name: TOOLS[name] for name in ("grep", "figures", "timeline", "diff", "themes", "documents")} | {
    "search": replace(TOOLS["search"], lines=_search_lines, summary="Find passages by meaning.", advice=""),
    "read": replace(
        TOOLS["read"],
        defaults={**TOOLS["read"].defaults, "quotes": True},
        summary="Read the text or table around a quote, given its number as id; or a document, page or section.",
    ),
}
_FEWEST_TOOLS = ("search", "grep", "read")
_CALCULATE = {
    "name": "calculate",
    "description": "Work out arithmetic on figures from the documents, like (120 - 96) / 96 * 100.",
    "parameters": {"type": "object", "properties": {"expression": {"type": "string"}}, "required": ["expression"]},
}


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str
    """For the model."""
    step: Step | None = None
    """Absent if nothing was run."""
    evidence: tuple[Evidence, ...] = ()


class Toolbox:
    """For one question. What a tool shows is added to `sources`."""

    def __init__(
        self, federator: FederatorApi, calendar: Calendar, question: Question, draft: Answer, sources: Sources
    ) -> None:
        self._federator, self._calendar, self._question, self._sources = federator, calendar, question, sources
        self._numbered = {_place(item): item for item in draft.evidence}
        self._last_number = max((item.n for item in draft.evidence), default=0)
        self.coverages: list[Coverage] = []

    def schemas(self, fewest: bool) -> tuple[dict[str, Any], ...]:
        """They are sent in every round, so the scope is described once, in the instructions."""
        free = [name for name in _SHOWN_SCOPE if name == "period" or not getattr(self._question, _SCOPE[name])]
        # A small model fills in every argument, and would narrow the scope at random.
        scope = [] if fewest else free
        return (*(_schema(_TOOLS[name], scope, fewest) for name in (_FEWEST_TOOLS if fewest else _TOOLS)), _CALCULATE)

    async def run(self, call: ToolCall, answered: Sequence[str], tokens: int) -> Outcome:
        """A failure is a result too. `answered` are the commands whose results the model still has."""
        command = ""
        try:
            if call.problem:
                raise UsageError(call.problem)
            if call.name == _CALCULATE["name"]:
                return self._calculate(call.arguments, answered)
            if not (tool := _TOOLS.get(call.name)):
                raise UsageError(f'There is no tool "{call.name[:40]}". Call one of: {", ".join(_TOOLS)}, calculate.')
            query = self._query(tool, call.arguments)
            _refuse_a_repeat(query.command, answered)
            command = query.command
            return self._shown(tool, query, await tool.run(self._federator, query), tokens)
        except EragraphError as error:
            if isinstance(error, UnavailableError):
                if self._question.require_all:
                    raise
                # An outage must not read as documents that say nothing.
                self.coverages.append(Coverage(failed=(Failure(query.period or "some periods", str(error)),)))
            # Near names come from the whole store.
            is_confined = Scope().within(self._question) != Scope()
            said = str(error).partition(" Near names:")[0] if is_confined else str(error)
            step = Step(command, clip(said, _SUMMARY_TOKENS)) if command else None
            return Outcome(_inert(f"Error: {said}"), step)

    def _calculate(self, arguments: Mapping[str, Any], answered: Sequence[str]) -> Outcome:
        calculation, sources = calculate(str(arguments.get("expression") or "")), self._sources
        _refuse_a_repeat(calculation.command, answered)
        if unfounded := sources.unfounded(calculation, sources.evidence, sources.calculated(sources.evidence)):
            raise UsageError(
                f"Not in any text that you were shown: {', '.join(unfounded)}. Use the figures as printed."
            )
        sources.calculations.append(calculation)
        return Outcome(str(calculation), Step(calculation.command, str(calculation)))

    def _query(self, tool: Tool, arguments: Mapping[str, Any]) -> Any:
        query = tool.query(arguments)
        if isinstance(query, SearchQuery):
            # Quotes that are chosen by id pass no filter, and a global search is not one step.
            mode = self._question.mode if self._question.mode not in ("auto", "global") else "local"
            query = replace(query, only=(), mode=mode)
        if isinstance(query, ReadQuery):
            number = _NUMBER.fullmatch(query.id.strip())
            quote = self._sources.evidence.get(int(number[1])) if number else None
            query = replace(query, id=quote.id if quote else query.id, quotes=True)
        check(query)
        return query.within(confined(query, self._question, self._calendar))

    def _shown(self, tool: Tool, query: Any, reply: Any, tokens: int) -> Outcome:
        whole = _inert(tool.text(query, reply)).splitlines()
        lines = first_lines(whole, tokens)
        found = {item.id: item for item in _evidence_in(reply)}
        ids = dict.fromkeys(id_ for line in lines for id_ in _QUOTE_ID.findall(line) if id_ in found)
        shown = {id_: self._number(found[id_]) for id_ in ids}
        self._sources.show(shown.values())
        self._note(query, reply, {found[id_].n: item.n for id_, item in shown.items()})
        lines += ["Cut short here. Ask for less at a time."] * (len(lines) < len(whole))
        text = _QUOTE_ID.sub(lambda id_: f"[{shown[id_[1]].n}]" if id_[1] in shown else id_[0], "\n".join(lines))
        summary = named(reply) if isinstance(reply, Reading) else re.sub(rf" ?{_QUOTE_ID.pattern}", "", whole[0])
        return Outcome(text, Step(query.command, clip(summary, _SUMMARY_TOKENS)), tuple(shown.values()))

    def _number(self, item: Evidence) -> Evidence:
        if _place(item) not in self._numbered:
            self._last_number += 1
            self._numbered[_place(item)] = replace(item, n=self._last_number)
        return self._numbered[_place(item)]

    def _note(self, query: Any, reply: Any, numbers: Mapping[int, int]) -> None:
        """What an operation worked out stands in no quote."""
        sources = self._sources
        self.coverages.append(reply.coverage)
        sources.asked += query.phrases if isinstance(query, GrepQuery) else ()
        sources.asked += reply.coverage.searched
        match reply:
            case Figures():
                sources.results += filter(None, [reply.result])
                for point in reply.series:
                    cited = tuple(numbers[n] for n in point.evidence if n in numbers)
                    sources.series.append(replace(point, evidence=cited))
            case Matches():
                sources.counts |= {reply.count, reply.of, sum(document.count for document in reply.documents)}
            case Timeline():
                mentions = [period.mentions for period in reply.periods if period.mentions]
                sources.counts |= {*mentions, sum(mentions), len(mentions)}
            case Diff():
                sources.counts |= {n for change in (*reply.gained, *reply.lost) for n in (change.before, change.after)}


def confined(wanted: Scope, allowed: Scope, calendar: Calendar) -> Scope:
    """A model may narrow the caller's scope. What lies outside is refused, lest it take one thing for another."""
    parts: dict[str, Any] = {"require_all": allowed.require_all}
    for flag, name in _SCOPE.items():
        own, limit = getattr(wanted, name), getattr(allowed, name)
        if name in parts or not (own and limit):
            parts.setdefault(name, own or limit or getattr(Scope(), name))
        elif name == "period":
            spans = (a.intersection(b) for a in parse_periods(own, calendar) for b in parse_periods(limit, calendar))
            parts[name] = ",".join(calendar.label(span) for span in spans if span)
        elif name == "metadata":
            parts[name] = {**own, **limit} if all(limit.get(key, own[key]) == own[key] for key in own) else None
        elif isinstance(limit, tuple):
            parts[name] = own if {text.casefold() for text in own} <= {text.casefold() for text in limit} else None
        else:
            parts[name] = limit if own.casefold() == limit.casefold() else None
        if own and limit and not parts[name]:
            raise UsageError(f"The user has set `{flag}` to {limit!r}, and that holds for every call. Leave it out.")
    return Scope(**parts)


def _schema(tool: Tool, scope: Collection[str], is_short: bool) -> dict[str, Any]:
    """With only these arguments of the scope. A short one has no other options, and no descriptions of arguments."""
    schema, properties = tool.schema, {}
    for name, described in schema["properties"].items():
        is_required = name in schema["required"]
        if is_required or name in scope or not (is_short or name in _SCOPE):
            # Not every server can express a choice of one text or a list. Either is accepted.
            choices = described.get("anyOf", [described])
            properties[name] = {**choices[-1 if is_required and not is_short else 0], **described}
            for key in ("anyOf", "description") if is_short or name in _SCOPE else ("anyOf",):
                properties[name].pop(key, None)
    return {"name": tool.name, "description": tool.description, "parameters": {**schema, "properties": properties}}


def _refuse_a_repeat(command: str, answered: Sequence[str]) -> None:
    if command in answered:
        raise UsageError("You have made this very call already. Use its result, try another way, or answer.")


def _inert(text: str) -> str:
    """With nothing that could pass for one of our citations, or for a chat template's mark."""
    return as_data(CITATION.sub(r"(\1)", text))


def _place(item: Evidence) -> tuple[str, int, int]:
    return item.document, item.start, item.end


def _evidence_in(value: object) -> Iterator[Evidence]:
    if isinstance(value, Evidence):
        yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _evidence_in(item)
    elif is_dataclass(value):
        yield from _evidence_in([getattr(value, part.name) for part in fields(value)])
