"""The steps of one question, done by a language model within one allowance of tokens.

The model first gets the evidence and no tools, so a question that this answers costs one call, which is streamed.
Only if it asks for more, or its answer fails the check, does it go on to research.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from eragraph.federator.answerer import Background, Refinement
from eragraph.federator.research.citations import NO_ANSWER, Checked, Sluice, Sources, check_answer
from eragraph.federator.research.context import contexts, coverage_text, plain, worked_out
from eragraph.federator.research.framing import after_research, framed, opening_lines, stop_lines
from eragraph.federator.research.judging import Batch, point_batches, read_judgements, reduce_points
from eragraph.federator.research.loop import Research
from eragraph.federator.research.refining import history_text, needs_refining, read_refinement, refine_prompt
from eragraph.federator.research.toolbox import Toolbox
from eragraph.shared.api.answers import Answer, Evidence, Point, Question, Step, Update
from eragraph.shared.api.federator import FederatorApi
from eragraph.shared.errors import BudgetError, ModelError, UsageError
from eragraph.shared.model.calls import each
from eragraph.shared.model.settings import Model
from eragraph.shared.model.spending import Spending
from eragraph.shared.model.texts import (
    CallError,
    NoToolsError,
    Prompt,
    PromptTooLongError,
    RejectedError,
    Reply,
    first_lines,
    instructions,
    sections,
)
from eragraph.shared.periods import Calendar
from eragraph.shared.terms import count_tokens

# Prompt tokens for a whole question at depth 1. They are a little under 3,000 and 7,000, since ours is an estimate.
_LOCAL_TOKENS, _GLOBAL_TOKENS = 2_700, 6_650
_RESULT_TOKENS = 1_100
"""Where the answer has been worked out, and is only to be explained."""
_RESEARCH_TOKENS = 60_000
"""For all the calls of a question at depth 1, prompts and replies together."""
_LEAST_FOR_RESEARCH = 10_000
_JUDGING_SHARE = 0.58
_PROMPT_SHARE_OF_BUDGET = 0.5
"""The rest of a token budget is for replies, and for a server that counts more than we do."""
_REPLY_TOKENS, _BRIEF_TOKENS = 700, 2_000
_TAG_TOKENS, _NOTE_TOKENS = 40, 100
_SERIES_SHARE, _NOTES_SHARE = 0.35, 0.15
_FITTINGS = 3
_USUAL = Question("")
_FAILURES = (ModelError, UsageError)
_ADDRESS = re.compile(r" at https?://\S+")
_ONE_PASS = "The answer was written in one pass, with no research."


class ModelAnswerer:
    """Implements `Answerer`. Its tools are the operations of `federator`; with none, it answers in one pass."""

    reads_background = True

    def __init__(
        self,
        model: Model,
        token_budget: int | None = None,
        federator: FederatorApi | None = None,
        calendar: Calendar = Calendar(),
    ) -> None:
        self._budget = min(filter(None, (model.token_budget, token_budget)), default=None)
        self._spending = Spending(replace(model, token_budget=self._budget))
        self._federator, self._calendar, self._folder = federator, calendar, model.prompts
        self._question = _USUAL
        self._planned, self._budget_left = 0, self._budget
        self._outage: Exception | None = None
        self._setbacks: dict[str, dict[str, None]] = {}
        """For each cause, what had to be done without the model."""
        self._sources = Sources()
        self._updates = asyncio.Queue[Update | None]()
        self._streamed, self._steps = "", list[Step]()

    async def refine(self, question: Question) -> Refinement:
        self._question = question
        if not needs_refining(question):
            return Refinement(question.text)
        try:
            refinement = read_refinement(question, await self._ask(refine_prompt(question, self._folder)))
        except _FAILURES as error:
            self._warn("The question was searched as it was typed.", error)
            return Refinement(question.text)
        self._question = replace(question, text=refinement.text, history=())
        return refinement

    async def judge(self, question: str, points: Sequence[Point], evidence: Sequence[Evidence]) -> Sequence[Point]:
        by_number = {item.n: item for item in evidence}
        judged: dict[int, Point] = {}

        async def judge_batch(batch: Batch) -> None:
            try:
                scored = read_judgements(batch, by_number, await self._ask(batch.prompt))
                judged.update(scored)
                if len(scored) < len(batch.points):
                    raise CallError("The model's reply left them out, or is not in the form asked for.")
            except _FAILURES as error:
                self._warn("Some points were ranked without the model.", error)

        try:
            wording = instructions("judge_points", self._folder)
        except UsageError as error:
            self._warn("The points were ranked without the model.", error)
            return points
        allowance, room = (
            int(self._allowance(_GLOBAL_TOKENS) * _JUDGING_SHARE),
            self._spending.prompt_room(_REPLY_TOKENS),
        )
        made = point_batches(self._question.text or question, points, by_number, wording, allowance, room)
        await each(made, judge_batch, self._spending.model.concurrency)
        shown = {rank: point for batch in made for rank, point in batch.points.items()}
        # Unless the model judged something, nothing is known against the points that it was not shown.
        return reduce_points(shown, judged) if judged else points

    async def write(self, draft: Answer, background: Sequence[Background]) -> AsyncGenerator[Update]:
        """Leaving off early ends the model's calls and the tools'."""
        writing = asyncio.create_task(self._write(draft, background))
        writing.add_done_callback(lambda _: self._updates.put_nowait(None))
        try:
            while update := await self._updates.get():
                yield update
            answer = await writing
        except _FAILURES as error:
            answer = draft
            self._warn("The answer is made of quotes, not written by the model.", error)
        finally:
            writing.cancel()
        if answer.answer.startswith(self._streamed) and (rest := answer.answer.removeprefix(self._streamed)):
            yield Update(text=rest)
        setbacks = (" ".join([*outcomes, cause]).strip() for cause, outcomes in self._setbacks.items())
        usage, steps = draft.usage + self._spending.usage, tuple(self._steps)
        yield Update(answer=replace(answer, warnings=(*answer.warnings, *setbacks), usage=usage, steps=steps))

    async def _write(self, draft: Answer, background: Sequence[Background]) -> Answer:
        question, coverage = self._question, draft.coverage
        periods = (*coverage.searched, *coverage.not_indexed, *(failure.period for failure in coverage.failed))
        self._sources.asked += (question.text or draft.question, draft.scope, *periods)
        self._sources.results += filter(None, [draft.result])
        self._sources.series += draft.series
        research, checked = self._research_for(draft), None
        if draft.evidence and not (research and question.brief):
            # An overview is never whole, so one that was only guessed at leads on just if it answers nothing.
            is_offered = bool(research) and not draft.points
            checked = await self._one_pass(draft, background, may_research=is_offered, streams=not question.brief)
        if research and not (checked and checked.is_sound and checked.cited and NO_ANSWER not in checked.written):
            return await self._researched(draft, research, checked if checked and checked.cited else None)
        return framed(draft, await self._corrected(draft, checked), question.brief) if checked else draft

    def _research_for(self, draft: Answer) -> Research | None:
        """A global question has had its map and reduce, and chosen quotes are all that may be used."""
        question, most = self._question, min(_RESEARCH_TOKENS * self._scale, self._budget or float("inf"))
        is_settled = question.only or (question.mode == "global" and not question.brief)
        if not self._federator or is_settled or not self._spending.model.rounds or most < _LEAST_FOR_RESEARCH:
            return None
        if not self._spending.has_tools:
            self._warn(_ONE_PASS, "The model's server offers no tools.")
            return None
        toolbox = Toolbox(self._federator, self._calendar, question, draft, self._sources)
        return Research(self._spending, toolbox, self._sources, int(most), self._show_step)

    async def _researched(self, draft: Answer, research: Research, first: Checked | None) -> Answer:
        """If the research is stopped, the answer is asked for afresh from all that it found."""
        if self._outage:
            raise self._outage
        faulty, checked = first if first and not first.is_sound else None, None
        research.has_corrected, research.rejected = bool(faulty), faulty
        try:
            checked = await research.run(partial(self._opening_prompt, draft, faulty))
        except NoToolsError as error:
            self._warn(_ONE_PASS, error)
        except CallError as error:
            research.stopped = "a call to the model failed"
            self._warn("The research broke off.", error)
        except ModelError as error:
            self._outage = error
        gathered = replace(draft, evidence=tuple(dict.fromkeys((*research.evidence, *draft.evidence))))
        if not checked and research.rejected:
            checked = await self._corrected(gathered, research.rejected)
        elif not checked and gathered.evidence:
            self._renew_allowance()
            checked = await self._corrected(gathered, await self._one_pass(gathered, (), is_last=True))
        if not checked:
            if self._outage:
                raise self._outage
            return replace(draft, warnings=(*draft.warnings, *stop_lines(research.stopped)))
        found = after_research(draft, checked, research) if research.steps else draft
        return framed(found, checked, self._question.brief, research.stopped, is_renumbered=bool(research.steps))

    async def _corrected(self, draft: Answer, checked: Checked) -> Checked:
        """What fails the check goes back once. If no better answer comes, the first stays, with its marks."""
        if not checked.is_sound:
            self._renew_allowance()
            cited = (self._sources.evidence[n] for n in checked.cited)
            draft = replace(draft, evidence=tuple(dict.fromkeys((*cited, *draft.evidence))), points=())
            with suppress(*_FAILURES):
                again = await self._one_pass(draft, (), faulty=checked, is_last=bool(self._steps))
                return again if again.cited or again.declines else checked
        return checked

    async def _one_pass(
        self,
        draft: Answer,
        background: Sequence[Background],
        *,
        may_research: bool = False,
        streams: bool = False,
        faulty: Checked | None = None,
        is_last: bool = False,
    ) -> Checked:
        """An answer with no tools. `is_last` is for the one that follows research, and has more to read."""
        wording = self._wording(draft, *["answer_or_research"] * may_research, *["correct"] * bool(faulty))
        usual = _RESULT_TOKENS if may_research and draft.result and not draft.series[1:] else _LOCAL_TOKENS
        usual = _GLOBAL_TOKENS if draft.points or is_last or self._question.brief else usual
        return await self._to_fit(partial(self._in_parts, draft, background, wording, usual, faulty, streams))

    async def _to_fit(self, write: Callable[[], Awaitable[Checked]]) -> Checked:
        """Start again if the server's context turns out smaller."""
        for _ in range(_FITTINGS - 1):
            planned, room = self._planned, self._spending.prompt_room(_REPLY_TOKENS)
            try:
                return await write()
            except PromptTooLongError as error:
                if self._spending.prompt_room(_REPLY_TOKENS) == room:
                    raise
                self._planned = planned
                self._warn("The evidence was fitted to a smaller context.", error)
        return await write()

    async def _in_parts(
        self,
        draft: Answer,
        background: Sequence[Background],
        wording: str,
        usual: int,
        faulty: Checked | None,
        streams: bool,
    ) -> Checked:
        """Evidence too long for the model is read in parts, each improving the answer. The last one is streamed."""
        allowance, room = self._allowance(usual), self._spending.prompt_room(self._reply_tokens)
        asked = self._asked(draft, faulty, min(allowance, room))
        overhead = count_tokens(wording) + count_tokens(sections(**asked)) + _TAG_TOKENS
        allowance, room = allowance - overhead, room - overhead
        if allowance > room:
            room -= min(self._reply_tokens, room // 3)
        parts = contexts(draft, background, min(allowance, room) if faulty else allowance, room)
        if not parts:
            raise BudgetError("No evidence fits beside the question. Raise --token-budget, --llm-context or --depth.")
        so_far = None
        for part in parts:
            self._sources.show(part.evidence)
            again = f"{wording}\n\n{instructions('answer_more', self._folder)}" if so_far else wording
            data = sections(**{**part.sections, "draft": so_far.written if so_far else "", **asked})
            on_text = self._streaming(draft) if streams and part is parts[-1] and not self._streamed else None
            reply = await self._ask(Prompt(again, data, self._reply_tokens), on_text)
            checked = check_answer(reply.text, self._sources, reply.truncated)
            so_far = checked if checked.cited else so_far
        return so_far or checked

    def _opening_prompt(self, draft: Answer, faulty: Checked | None, tokens: int) -> Prompt:
        wording = self._wording(draft, "research", *["correct"] * bool(faulty))
        tokens = min(tokens, _GLOBAL_TOKENS if self._question.brief else _LOCAL_TOKENS)
        asked = self._asked(draft, faulty, tokens, with_notes=False)
        left = tokens - count_tokens(wording) - count_tokens(sections(**asked))
        parts = contexts(draft, (), left, left)
        self._sources.show(item for part in parts[:1] for item in part.evidence)
        return Prompt(wording, sections(**(parts[0].sections if parts else {}), **asked), self._reply_tokens)

    def _wording(self, draft: Answer, *more: str) -> str:
        names = ["brief"] if self._question.brief else ["answer"]
        names += ["answer_figures"] * bool(not self._question.brief and (draft.result or draft.series))
        return "\n\n".join(instructions(name, self._folder, no_answer=NO_ANSWER) for name in (*names, *more))

    def _asked(self, draft: Answer, faulty: Checked | None, tokens: int, with_notes: bool = True) -> dict[str, str]:
        """The sections that every prompt has after its evidence."""
        worked = worked_out(draft, int(tokens * _SERIES_SHARE))
        self._sources.show(worked.evidence)
        notes = (plain(f"{step.command}: {step.summary}", _NOTE_TOKENS) for step in self._steps[::-1] if with_notes)
        return {
            **worked.sections,
            "notes": "\n".join(first_lines(notes, int(tokens * _NOTES_SHARE))),
            **({"draft": faulty.written, "faults": faulty.faults} if faulty else {}),
            "coverage": coverage_text(draft),
            "history": history_text(self._question.history),
            "question": self._question.text or draft.question,
        }

    @property
    def _reply_tokens(self) -> int:
        return _BRIEF_TOKENS if self._question.brief else _REPLY_TOKENS

    def _streaming(self, draft: Answer) -> Callable[[str], None]:
        """To be called from the thread that receives the reply."""
        loop, sluice = asyncio.get_running_loop(), Sluice(self._sources, opening_lines(draft))

        def feed(piece: str) -> None:
            if text := sluice.feed(piece):
                self._streamed += text
                self._updates.put_nowait(Update(text=text))

        def arrive(piece: str) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(feed, piece)

        return arrive

    def _show_step(self, step: Step) -> None:
        self._steps.append(step)
        self._updates.put_nowait(Update(step=step))

    async def _ask(self, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Reply:
        """A server that has failed is not waited for again at each later step."""
        if self._outage:
            raise self._outage
        self._planned += prompt.tokens
        try:
            return await self._spending.ask(prompt, on_text)
        except ModelError as error:
            if not isinstance(error, BudgetError | RejectedError | PromptTooLongError):
                self._outage = error
            raise

    @property
    def _scale(self) -> float:
        """Asking for more depth, or for more evidence, buys more tokens."""
        return max(self._question.depth, self._question.evidence_words / _USUAL.evidence_words, 1)

    def _allowance(self, usual: int) -> int:
        """The prompt tokens still to be had."""
        bought, budget = usual * self._scale, self._budget_left
        return int(bought if budget is None else min(bought, budget * _PROMPT_SHARE_OF_BUDGET)) - self._planned

    def _renew_allowance(self) -> None:
        usage = self._spending.usage
        self._planned = 0
        self._budget_left = self._budget and self._budget - usage.prompt_tokens - usage.completion_tokens

    def _warn(self, outcome: str, cause: object) -> None:
        # A warning reaches whoever asks, to whom the federator does not tell its model's address.
        self._setbacks.setdefault(_ADDRESS.sub("", str(cause)), {})[outcome] = None
