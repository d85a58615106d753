import shlex

import pytest

from eragraph.federator.research.calculator import calculate
from eragraph.shared.errors import UsageError


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(120 - 96) / 96 * 100", 25),
        ("$1,200 × 2 − 400", 2_000),
        ("(121 / 100) ^ (1 / 2) - 1", 0.1),
        ("-2.5e3", -2_500),
    ],
)
def test_arithmetic(expression, value):
    assert calculate(expression).value == pytest.approx(value)


def test_the_command_holds_only_the_arithmetic():
    assert shlex.split(calculate("1,500\n^ 2").command) == ["python3", "-c", "print(1500 ** 2)"]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        *(
            (text, "only numbers")
            for text in ("", "abs(1)", "e", "1 .e", "'1' * 9", "()", "2(3)", "...", "7 // 2", "1 +")
        ),
        ("9 ** 9 ** 9", "power"),
        ("(10 ** 20) ** 20", "overflows"),
        ("1e20 * 1e20", "above"),
        ("1e999", "above"),
        ("1 / 0", "zero"),
        ("(-8) ** 0.5", "root"),
        ("1 + " * 200 + "1", "at most"),
        ("(" * 240 + "1" + ")" * 240, "only numbers"),
    ],
)
def test_anything_else_is_refused(expression, cause):
    with pytest.raises(UsageError, match=cause):
        calculate(expression)
