"""Arithmetic for a model, and nothing else: the expression is parsed, and only its numbers and operators are read."""

import ast
import math
import operator
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from eragraph.shared.errors import UsageError

MAX_CHARACTERS, MAX_POWER, MAX_VALUE = 500, 100, 1e30

_ARITHMETIC = re.compile(r"[0-9.eE+\-*/() ]+")
_GROUPING = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_SIGNS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "$": "", "€": "", "£": ""})
_OPERATORS: dict[type[ast.AST], Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_HOW = "Give only numbers, + - * / ** and brackets, like (120 - 96) / 96 * 100."


@dataclass(frozen=True, slots=True)
class Calculation:
    expression: str
    value: float
    inputs: tuple[str, ...]
    """Its numbers, as they are written."""

    @property
    def command(self) -> str:
        return f"python3 -c {shlex.quote(f'print({self.expression})')}"

    def __str__(self) -> str:
        return f"{self.expression} = {self.value:.12g}"


def calculate(expression: str) -> Calculation:
    if len(expression) > MAX_CHARACTERS:
        raise UsageError(f"An expression may have at most {MAX_CHARACTERS} characters.")
    text = " ".join(_GROUPING.sub("", expression).translate(_SIGNS).split())
    if not _ARITHMETIC.fullmatch(text):
        raise UsageError(_HOW)
    try:
        tree = ast.parse(text, mode="eval").body
        value = _value(tree)
    except (SyntaxError, RecursionError):
        raise UsageError(_HOW) from None
    except (ArithmeticError, ValueError):
        raise UsageError("That has no value: it divides by zero, overflows or takes a root of a negative.") from None
    numbers = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return Calculation(text, value, tuple(text[node.col_offset : node.end_col_offset] for node in numbers))


def _value(node: ast.AST) -> float:
    """In floating point, so that no number can grow long."""
    match node:
        case ast.Constant(value=int() | float() as number):
            value = float(number)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_value(operand))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            second = _value(right)
            if isinstance(op, ast.Pow) and abs(second) > MAX_POWER:
                raise UsageError(f"A power may be at most {MAX_POWER}.")
            value = _OPERATORS[type(op)](_value(left), second)
        case _:
            raise UsageError(_HOW)
    if abs(value) > MAX_VALUE:
        raise UsageError(f"No number may be above {MAX_VALUE:g}.")
    return value
