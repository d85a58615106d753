"""How often the needed evidence comes first on every set, beside a plain search; and what each signal adds."""

from collections.abc import Mapping, Sequence
from statistics import mean
from typing import Any
from unittest.mock import patch

from benchmarks.bench import Bench, Rows
from benchmarks.fit import Observed, Table, Weights, confidence_rows, observe, replies
from benchmarks.sets import SETS, Case
from eragraph.federator.search import rank, select


def measure(bench: Bench) -> Rows:
    parts = {name: questions.split(bench) for name, questions in SETS.items()}
    seen = {name: list(observe(fitted)) for name, (fitted, _) in parts.items()}
    table = Table(seen)
    left_out = {name: table.fit(without_set=name) for name in SETS}
    plain = dict.fromkeys(rank.WEIGHTS["rank"], 0.0) | {"cosine": 0.5, "bm25": 0.5}

    yield "set", "questions", "measure", "plain hybrid", "eragraph", "held back", "set left out"
    yield ("---",) * 7
    for name, (fitted, held_back) in parts.items():
        every, unseen = fitted + held_back, list(observe(held_back))
        with patch.multiple(select, _SAID_BEFORE=0, _SAME_DOCUMENT=0):
            baseline = _asked_with(plain, every, mode="naive")
        runs = (baseline, seen[name] + unseen, unseen, _asked_with(left_out[name], every))
        scores = (mean(SETS[name].score(one.case, one.answer) for one in run if one.case.needs) for run in runs)
        yield (
            name,
            str(sum(bool(case.needs) for case in every)),
            SETS[name].measure,
            *(f"{score:.2f}" for score in scores),
        )

    yield ("",) * 5
    yield from _signals(table, left_out)
    yield ("",) * 4
    yield from confidence_rows(replies({name: held_back for name, (_, held_back) in parts.items()}))


def _signals(table: Table, left_out: Mapping[str, Weights]) -> Rows:
    """The fall in mean reciprocal rank without each. The means leave out the made-up set."""
    weights, real = rank.WEIGHTS["rank"], [name for name in SETS if name != "chains"]
    yield "signal", "weight", "switched off", "most on", "refitted, set left out"
    yield ("---",) * 5
    for signal, weight in weights.items():
        off = {n: table.reciprocal_rank(weights, n) - table.reciprocal_rank(weights | {signal: 0}, n) for n in SETS}
        refitted = (
            table.reciprocal_rank(left_out[n], n) - table.reciprocal_rank(table.fit(n, signal), n) for n in real
        )
        most = max(off, key=off.__getitem__)
        lost = f"{mean(off[name] for name in real):.3f}"
        yield f"`{signal}`", f"{weight:.2f}", lost, f"{most}, {off[most]:.2f}", f"{mean(refitted):.3f}"


def _asked_with(weights: Weights, cases: Sequence[Case], **options: Any) -> list[Observed]:
    with patch.dict(rank.WEIGHTS, rank=weights):
        return list(observe(cases, **options))
