"""Questions and queries as HTTP clients write them, made from the fields of their dataclasses."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from eragraph.federator.service import MAX_TURNS
from eragraph.shared.api.answers import Question, Turn
from eragraph.shared.api.queries import MAX_NAME_CHARACTERS, MAX_QUESTION_CHARACTERS, Parameter, Scope, parameters

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARACTERS)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)]
Periods = Annotated[str, Field(min_length=1, max_length=100)]


class Strict(BaseModel):
    # A misspelt filter must not pass as an unfiltered question.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


def _field(parameter: Parameter, in_address: bool) -> Any:
    """In an address, a mapping is a list of `KEY=VALUE`."""
    limits, kind, default = parameter.argument, parameter.value_type, parameter.default
    one: Any = kind
    if limits.choices:
        one = Literal[limits.choices]
    elif kind is str:
        one = Annotated[str, Field(min_length=1, max_length=int(limits.most))]
    elif kind is not bool:
        one = Annotated[kind, Field(ge=limits.least, le=limits.most)]
    if parameter.is_list or parameter.is_mapping:
        several = list[one] if in_address else dict[one, one] if parameter.is_mapping else tuple[one, ...]
        one = Annotated[several, Field(max_length=limits.most_items)]
        default = [] if in_address else default
    hint = one | None if default is None else one
    return hint, Field(... if parameter.required else default, description=limits.description)


def address_model(kind: type[Scope]) -> type[BaseModel]:
    """A query's fields under the names of its flags."""
    fields = {parameter.public_name: _field(parameter, in_address=True) for parameter in parameters(kind)}
    return create_model(f"{kind.__name__}Parameters", __base__=Strict, **fields)


class EarlierTurn(Strict):
    question: Text
    answer: Annotated[str, Field(max_length=1_000_000)] = ""


_Asked: Any = create_model(
    "Asked",
    __base__=Strict,
    **{"question" if own.name == "text" else own.name: _field(own, in_address=False) for own in parameters(Question)},
)


class Ask(_Asked):  # type: ignore[misc]
    model_config = ConfigDict(json_schema_extra={"examples": [{"question": "What are the main themes?"}]})

    history: Annotated[tuple[EarlierTurn, ...], Field(max_length=MAX_TURNS)] = ()
    """Earlier turns, against which a follow-up is read."""
    token_budget: Annotated[int, Field(ge=1, le=2_000_000_000)] | None = None
    """Can lower the server's own budget for a question, never raise it."""

    def to_question(self) -> Question:
        history = tuple(Turn(turn.question, turn.answer) for turn in self.history)
        return Question(self.question, history=history, **self.model_dump(exclude={"question", "history"}))
