"""The steps of one question, done by a language model within one allowance of tokens."""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from pathlib import Path

from eragraph.federator.answerer import Background, Refinement
from eragraph.federator.research.citations import CITATION, NO_ANSWER, Checked, Sluice, check_answer
from eragraph.federator.research.context import contexts, coverage_text, worked_out
from eragraph.federator.research.judging import Batch, point_batches, read_judgements, reduce_points
from eragraph.federator.writing.draft import gap_lines
from eragraph.shared.api.answers import ANSWERED, LOW, NO_EVIDENCE, Answer, Evidence, Point, Question, Update
from eragraph.shared.api.queries import MAX_QUESTION_CHARACTERS
from eragraph.shared.errors import BudgetError, ModelError, UsageError
from eragraph.shared.model.calls import each
from eragraph.shared.model.settings import Model
from eragraph.shared.model.spending import Spending
from eragraph.shared.model.texts import (
    CallError,
    Prompt,
    PromptTooLongError,
    RejectedError,
    Reply,
    as_text,
    as_texts,
    clip,
    echoes_prompt,
    instructions,
    json_objects,
    sections,
)
from eragraph.shared.terms import count_tokens, count_words

# Prompt tokens for a whole question at depth 1. They are a little under 3,000 and 7,000, since ours is an estimate.
_LOCAL_TOKENS, _GLOBAL_TOKENS = 2_850, 6_650
_JUDGING_SHARE = 0.58
_PROMPT_SHARE_OF_BUDGET = 0.5
"""The rest of a token budget is for replies, and for a server that counts more than we do."""
_REPLY_TOKENS = 700
_TAG_TOKENS = 40
_SERIES_SHARE = 0.35
_FITTINGS = 3
_NEAREST_ONLY = "Low confidence: these are only the nearest passages."
_USUAL = Question("")
_FAILURES = (ModelError, UsageError)
_ADDRESS = re.compile(r" at https?://\S+")

_KEYWORD_MODES = ("global", "relations", "hybrid")
"""These search by theme, which a question seldom names in the documents' words."""
_COMPOUND_WORDS = 25
"""A question this long usually needs several facts."""
_REFINEMENT_TOKENS = 300
_TURNS = 3
_MOST_KEYWORDS, _MOST_SUB_QUESTIONS = 8, 4
_TURN_TOKENS, _KEYWORD_TOKENS, _SUB_QUESTION_TOKENS = 60, 12, 60


class ModelAnswerer:
    """Implements `Answerer`."""

    reads_background = True

    def __init__(self, model: Model, token_budget: int | None = None) -> None:
        self._budget = min(filter(None, (model.token_budget, token_budget)), default=None)
        self._spending = Spending(replace(model, token_budget=self._budget))
        self._folder = model.prompts
        self._question = _USUAL
        self._planned = 0
        self._outage: Exception | None = None
        self._setbacks: dict[str, dict[str, None]] = {}
        """For each cause, what had to be done without the model."""

    async def refine(self, question: Question) -> Refinement:
        self._question = question
        if not _needs_refining(question):
            return Refinement(question.text)
        try:
            refinement = _read_refinement(question, await self._ask(_refine_prompt(question, self._folder)))
            if refinement is None:
                raise CallError("The model's reply is not in the form asked for.")
        except _FAILURES as error:
            self._warn("The question was searched as it was typed.", error)
            return Refinement(question.text)
        self._question = replace(question, text=refinement.text)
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
        answer, has_streamed = draft, False
        try:
            if draft.evidence and draft.status != NO_EVIDENCE:
                async with aclosing(self._write_to_fit(draft, background)) as updates:
                    async for update in updates:
                        answer = update.answer or answer
                        if update.text:
                            has_streamed = True
                            yield Update(text=update.text)
        except _FAILURES as error:
            self._warn("The answer is made of quotes, not written by the model.", error)
        if not has_streamed:
            yield Update(text=answer.answer)
        warnings = (*answer.warnings, *(" ".join([*outcomes, cause]) for cause, outcomes in self._setbacks.items()))
        yield Update(answer=replace(answer, warnings=warnings, usage=draft.usage + self._spending.usage))

    async def _write_to_fit(self, draft: Answer, background: Sequence[Background]) -> AsyncGenerator[Update]:
        """Start again if the server's context turns out smaller. Text that has gone out is then left to the answer."""
        is_silent = False
        for attempt in range(1, _FITTINGS + 1):
            planned, room, has_streamed = self._planned, self._spending.prompt_room(_REPLY_TOKENS), is_silent
            try:
                async with aclosing(self._write(draft, background)) as updates:
                    async for update in updates:
                        has_streamed = has_streamed or bool(update.text)
                        yield replace(update, text="") if is_silent else update
                return
            except PromptTooLongError as error:
                if attempt == _FITTINGS or self._spending.prompt_room(_REPLY_TOKENS) == room:
                    raise
                self._planned, is_silent = planned, has_streamed
                self._warn("The evidence was fitted to a smaller context.", error)

    async def _write(self, draft: Answer, background: Sequence[Background]) -> AsyncGenerator[Update]:
        """Evidence too long for the model is read in parts, each improving the answer. The last one is streamed."""
        allowance = self._allowance(_GLOBAL_TOKENS if draft.points else _LOCAL_TOKENS)
        room = self._spending.prompt_room(_REPLY_TOKENS)
        worked = worked_out(draft, int(min(allowance, room) * _SERIES_SHARE))
        wording = instructions("answer", self._folder, no_answer=NO_ANSWER)
        if draft.result or draft.series:
            wording += f"\n\n{instructions('answer_figures', self._folder)}"
        again = f"{wording}\n\n{instructions('answer_more', self._folder)}"
        asked = {**worked.sections, "coverage": coverage_text(draft), "question": self._question.text or draft.question}
        overhead = count_tokens(wording) + count_tokens(sections(**asked)) + _TAG_TOKENS
        allowance, room = allowance - overhead, room - overhead
        if allowance > room:
            room -= min(_REPLY_TOKENS, room // 3)
        parts = contexts(draft, background, allowance, room)
        if not parts:
            raise BudgetError("No evidence fits beside the question. Raise --token-budget, --llm-context or --depth.")

        coverage, shown = draft.coverage, list(worked.evidence)
        periods = (draft.scope, *coverage.searched, *coverage.not_indexed, *(f.period for f in coverage.failed))
        check = partial(check_answer, evidence=shown, periods=periods, result=draft.result, series=draft.series)
        sluice, so_far, reply = Sluice(check, _opening(draft)), "", Reply("")
        for part in parts:
            shown += part.evidence
            prompt = Prompt(
                again if so_far else wording, sections(**part.sections, draft=so_far, **asked), _REPLY_TOKENS
            )
            if part is not parts[-1]:
                checked = check((await self._ask(prompt)).text)
                so_far = checked.text if checked.cites else so_far
                continue
            async with aclosing(self._stream(prompt)) as pieces:
                async for piece in pieces:
                    if isinstance(piece, Reply):
                        reply = piece
                    else:
                        yield Update(text=sluice.feed(piece))
        checked = check(reply.text)
        answer = _answer(draft, check(so_far) if so_far and not checked.cites else checked, reply.truncated)
        yield Update(text=sluice.rest_of(answer.answer), answer=answer)

    async def _stream(self, prompt: Prompt) -> AsyncGenerator[str | Reply]:
        """The pieces of a reply, then the whole. Leaving off early ends the call."""
        loop, pieces = asyncio.get_running_loop(), asyncio.Queue[str | None]()

        def arrive(piece: str) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(pieces.put_nowait, piece)

        call = asyncio.create_task(self._ask(prompt, arrive))
        call.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while (piece := await pieces.get()) is not None:
                yield piece
            yield await call
        finally:
            call.cancel()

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

    def _allowance(self, usual: int) -> int:
        """The prompt tokens still to be had. Asking for more depth, or for more evidence, buys more."""
        question = self._question
        bought = usual * max(question.depth, question.evidence_words / _USUAL.evidence_words, 1)
        return int(min(bought, self._budget * _PROMPT_SHARE_OF_BUDGET) if self._budget else bought) - self._planned

    def _warn(self, outcome: str, error: Exception) -> None:
        # A warning reaches whoever asks, to whom the federator does not tell its model's address.
        self._setbacks.setdefault(_ADDRESS.sub("", str(error)), {})[outcome] = None


def _opening(draft: Answer) -> str:
    """The lines that stand above whatever the model writes: the result, and a warning of low confidence."""
    lines, opening = draft.answer.splitlines(), []
    if draft.result:
        opening.append(next((line for line in lines if line.startswith(draft.result.text)), draft.result.text))
    if draft.confidence == LOW:
        first = next((line for line in lines if line not in opening), "")
        caution = first if first and not CITATION.search(first) else _NEAREST_ONLY
        opening.insert(0 if lines[:1] == [caution] else len(opening), caution)
    return "".join(f"{line}\n" for line in opening)


def _answer(draft: Answer, checked: Checked, truncated: bool) -> Answer:
    if echoes_prompt(checked.text):
        raise CallError("Its reply repeated the prompt.")
    if truncated and len(checked.sentences) > 1:
        checked = replace(checked, sentences=checked.sentences[:-1])
    if not (checked.cites or checked.declines):
        raise CallError("Its reply was cut off." if truncated else "Its reply cited none of the evidence.")
    if checked.declines and (draft.result or draft.series):
        raise CallError("It found no answer, though one was worked out.")
    cut = ("The model's answer was cut off at its length limit.",) if truncated else ()
    text = checked.text or "The evidence does not answer this question."
    return replace(
        draft,
        # Whether a gap is told is not left to the model.
        answer="\n".join([_opening(draft) + text, *gap_lines(draft.coverage, draft.scope, has_evidence=True)]),
        status=NO_EVIDENCE if checked.declines and draft.status == ANSWERED else draft.status,
        warnings=(*draft.warnings, *checked.warnings(), *cut),
    )


def _needs_refining(question: Question) -> bool:
    if question.history:
        return True
    if question.mode == "naive" or question.only:
        return False
    marks = question.text.count("?") + question.text.count("？")
    return question.mode in _KEYWORD_MODES or marks > 1 or count_words(question.text) >= _COMPOUND_WORDS


def _refine_prompt(question: Question, folder: Path | None) -> Prompt:
    history = "\n".join(
        f"Q: {clip(turn.question, _TURN_TOKENS)}\nA: {clip(turn.answer, _TURN_TOKENS)}"
        for turn in question.history[-_TURNS:]
    )
    return Prompt(instructions("refine", folder), sections(history=history, question=question.text), _REFINEMENT_TOKENS)


def _read_refinement(question: Question, reply: Reply) -> Refinement | None:
    """The user's own words are replaced only in a follow-up, which cannot be searched as it is."""
    found = next(iter(json_objects(reply.text, "question")), {})
    text = as_text(found.get("question"))
    if not _has_words(text) or len(text) > MAX_QUESTION_CHARACTERS:
        return None

    def listed(key: str, most: int, tokens: int) -> tuple[str, ...]:
        return tuple(clip(item, tokens) for item in as_texts(found.get(key)) if _has_words(item))[:most]

    return Refinement(
        text if question.history else question.text,
        listed("specific_keywords", _MOST_KEYWORDS, _KEYWORD_TOKENS),
        listed("theme_keywords", _MOST_KEYWORDS, _KEYWORD_TOKENS),
        listed("sub_questions", _MOST_SUB_QUESTIONS, _SUB_QUESTION_TOKENS),
    )


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
