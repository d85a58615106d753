"""A model calls tools until it can answer, or reaches a limit.

No `tool_choice` is sent, since Ollama ignores it. At a limit the loop just ends, and its caller asks for the answer
afresh, with no tools.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain

from eragraph.federator.research.citations import Checked, Sources, check_answer
from eragraph.federator.research.context import in_turn
from eragraph.federator.research.toolbox import Outcome, Toolbox
from eragraph.shared.api.answers import Evidence, Step
from eragraph.shared.errors import BudgetError
from eragraph.shared.model.spending import Spending
from eragraph.shared.model.texts import (
    Message,
    NoToolsError,
    Prompt,
    PromptTooLongError,
    Reply,
    instructions,
    json_objects,
    sections,
)

MOST_CALLS = 6
"""In one round."""
_IDLE_ROUNDS, _FITTINGS = 2, 3
_KEPT_FOR_THE_ANSWER = 10_000
_SMALL_CONTEXT, _LEAST_RESULT = 6_000, 100

OpeningPrompt = Callable[[int], Prompt]
"""The instructions, the question and the first evidence, in at most so many tokens."""


@dataclass(frozen=True, slots=True)
class _Round:
    """A model's message and all the replies to it. Servers reject a history that has a part of one."""

    messages: tuple[Message, ...]
    commands: tuple[str, ...] = ()


@dataclass(slots=True)
class Research:
    spending: Spending
    toolbox: Toolbox
    sources: Sources
    most_tokens: int
    on_step: Callable[[Step], None]
    has_corrected: bool = False
    """An answer has been sent back for its faults, which is done only once."""
    rejected: Checked | None = None
    """That answer."""
    stopped: str = ""
    """Why it ended without an answer."""
    outcomes: list[Outcome] = field(default_factory=list)
    _rounds: list[_Round] = field(default_factory=list)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(outcome.step for outcome in self.outcomes if outcome.step)

    @property
    def evidence(self) -> list[Evidence]:
        """The best of every call first, the latest leading."""
        return list(dict.fromkeys(in_turn([outcome.evidence for outcome in reversed(self.outcomes)])))

    async def run(self, opening: OpeningPrompt) -> Checked | None:
        """The model's answer, unless it was stopped first."""
        rounds = idle = 0
        while rounds < self.spending.model.rounds:
            if not (asked := await self._ask(opening)):
                return None
            reply, room = asked
            if reply.calls:
                rounds, idle = rounds + 1, idle + (not await self._run_calls(reply, room))
                if idle == _IDLE_ROUNDS:
                    self.stopped = "the model kept making calls that were wrong or the same"
                    return None
                continue
            checked = check_answer(reply.text, self.sources, reply.truncated)
            # llama.cpp drops the tools in silence if the model's template has none, and vLLM may leave a call as text.
            if not self.outcomes and (json_objects(reply.text, "arguments") or not (checked.cited or self.rejected)):
                raise NoToolsError("The model called no tool. Its server may offer none.")
            if not (checked.cited or checked.declines or checked.is_count) and (checked.is_sound or self.has_corrected):
                self.stopped = "the model neither called a tool nor cited a source"
                return None
            if checked.is_sound or self.has_corrected:
                return checked
            self._send_back(checked)
        self.stopped = f"it reached its limit of {rounds} round{'s' * (rounds > 1)}"
        return None

    async def _ask(self, opening: OpeningPrompt) -> tuple[Reply, int] | None:
        """With the tokens that there is room for in one round."""
        for _ in range(_FITTINGS):
            room = self.spending.prompt_room(opening(0).reply_tokens)
            first = replace(opening(room // 3), tools=self.toolbox.schemas(fewest=room < _SMALL_CONTEXT))
            if room - first.tokens < _LEAST_RESULT:
                break
            prompt = self._fitted(first, room)
            try:
                self._afford(prompt)
                return await self.spending.ask(prompt), (room - first.tokens) * 3 // 4
            except BudgetError:
                self.stopped = f"it reached its limit of {self.most_tokens:,} tokens"
                return None
            except PromptTooLongError:
                if self.spending.prompt_room(first.reply_tokens) == room:
                    break
        self.stopped = "the model's context is too small for it"
        return None

    def _fitted(self, first: Prompt, room: int) -> Prompt:
        """Without the oldest rounds, if need be. A server that does this itself may drop the question too."""
        while True:
            prompt = replace(first, turns=tuple(chain.from_iterable(own.messages for own in self._rounds)))
            if prompt.tokens <= room or not self._rounds:
                return prompt
            del self._rounds[0]

    def _afford(self, prompt: Prompt) -> None:
        usage, kept = self.spending.usage, min(_KEPT_FOR_THE_ANSWER, self.most_tokens // 3)
        if (
            usage.prompt_tokens + usage.completion_tokens + prompt.tokens + prompt.reply_tokens
            > self.most_tokens - kept
        ):
            raise BudgetError

    async def _run_calls(self, reply: Reply, room: int) -> bool:
        """Whether any was run. Every call gets a reply, or the server would reject the next request."""
        answered = [command for own in self._rounds for command in own.commands]
        known, messages = len(answered), [reply.message]
        for number, call in enumerate(reply.calls):
            if number >= MOST_CALLS:
                call = replace(call, problem=f"Not run: make at most {MOST_CALLS} calls at a time.")
            outcome = await self.toolbox.run(call, answered, room // min(len(reply.calls), MOST_CALLS))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": outcome.text})
            self.outcomes.append(outcome)
            if outcome.step:
                answered.append(outcome.step.command)
                self.on_step(outcome.step)
        self._rounds.append(_Round(tuple(messages), tuple(answered[known:])))
        return len(answered) > known

    def _send_back(self, checked: Checked) -> None:
        self.has_corrected, self.rejected = True, checked
        told = f"{instructions('correct', self.spending.model.prompts)}\n{sections(faults=checked.faults)}"
        self._rounds.append(
            _Round(({"role": "assistant", "content": checked.written}, {"role": "user", "content": told}))
        )
