"""Fitting the weights of the ranking function and of confidence, on all the sets together."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

import eragraph
from benchmarks.bench import Bench, Rows
from benchmarks.sets import SETS, Case
from eragraph.federator.members.evidence import to_evidence
from eragraph.federator.search import confidence, local, rank

Weights = dict[str, float]
# Keeps a signal that few questions have from taking a large weight.
_SHRINK = 0.0004
# `archives` is seven collections. A made-up set is needed for the links, but must not teach the rest its quirks.
_COUNTS = {"archives": 3.0, "chains": 0.25}
# `archives` has most of the unanswerable questions that were written as such. The analysts' questions on reports
# need more than a glance can hold.
_CONFIDENCE_COUNTS = _COUNTS | {"archives": 10.0, "filings": 0.0, "annual": 0.0}
# In these sets a thing is said once, so that a question has no answer in the periods to one side of it.
_SAID_ONCE = ("news", "chats", "hotpotqa")
# The share of right replies that is given up to low confidence, for the sake of marking the wrong ones.
_RIGHT_BUT_LOW = 0.23


@dataclass(frozen=True)
class Pool:
    """The candidates for one needed thing: those that give it, and those that give nothing that is needed."""

    signals: Sequence[Mapping[str, float]]
    right: Sequence[bool]


@dataclass(frozen=True)
class Observed:
    case: Case
    answer: eragraph.Answer
    pools: Sequence[Pool]
    confidence: Mapping[str, float]
    """The signals of the reply's confidence. Empty if the question was refused or not searched."""


def measure(bench: Bench) -> Rows:
    """Rewrites `weights.json`. The candidates depend a little on the weights, so a large change needs two runs."""
    cases = {name: questions.split(bench)[0] for name, questions in SETS.items()}
    rank.WEIGHTS["rank"] = Table({name: list(observe(own)) for name, own in cases.items()}).fit()
    seen = replies(cases)
    rank.WEIGHTS["confidence"] = fit_confidence(seen)
    rank.WEIGHTS_FILE.write_text(json.dumps(rank.WEIGHTS, indent=2) + "\n", encoding="utf-8")
    yield from confidence_rows(seen)


def confidence_rows(seen: Mapping[str, Sequence[Observed]]) -> Rows:
    """Of the replies that a local search gave. A refusal is not sure."""
    yield "set", "sure, and right", "right, and marked low", "unanswerable, and marked low or refused"
    yield ("---",) * 4
    for name, every in seen.items():
        own = [one for one in every if one.confidence or not one.answer.evidence]
        sure = [rank.score(one.confidence, "confidence") >= 0 if one.confidence else False for one in own]
        right = [one.case.is_answered_by(one.answer) for one in own]
        shares = (
            [is_right for is_sure, is_right in zip(sure, right, strict=True) if is_sure],
            [not is_sure for is_sure, is_right in zip(sure, right, strict=True) if is_right],
            [not is_sure for is_sure, one in zip(sure, own, strict=True) if not one.case.needs],
        )
        yield name, *(f"{np.mean(share):.2f}" if share else "" for share in shares)


def replies(cases: Mapping[str, Sequence[Case]]) -> dict[str, list[Observed]]:
    seen = {name: list(observe(own)) for name, own in cases.items()}
    return {name: [*own, *(_without_answers(own[::2]) if name in _SAID_ONCE else ())] for name, own in seen.items()}


def _without_answers(seen: Sequence[Observed]) -> Iterator[Observed]:
    """Each question again, of the periods before its answer or of those after, whichever are more."""
    cases = defaultdict(list)
    for one in (one for one in seen if one.answer.scope == "all periods" and one.case.is_answered_by(one.answer)):
        held = [item.period for item in one.answer.evidence if any(need(item) for need in one.case.needs)]
        searched = one.answer.coverage.searched
        if side := max([p for p in searched if p < min(held)], [p for p in searched if p > max(held)], key=len):
            cases[f"{side[0]}..{side[-1]}"].append(replace(one.case, needs=()))
    return (one for period, own in cases.items() for one in observe(own, period=period))


def fit_confidence(seen: Mapping[str, Sequence[Observed]]) -> Weights:
    """Logistic regression of the written replies that are right against the rest, unanswerable questions among them."""
    rows = [
        (1 if one.case.is_answered_by(one.answer) else -1, _CONFIDENCE_COUNTS.get(name, 1) / len(own), one.confidence)
        for name, own in seen.items()
        for one in own
        if one.confidence
    ]
    names = list(rows[0][2])
    signs, shares = (np.array([row[n] for row in rows]) for n in range(2))
    shares /= shares.sum()
    x = np.array([[signals[name] for name in names] for _, _, signals in rows])
    fitted = minimize(lambda w: shares @ np.logaddexp(0, -signs * (x @ w)) + _SHRINK * w[1:] @ w[1:], 0 * x[0]).x
    fitted[0] -= np.quantile((x @ fitted)[signs > 0], _RIGHT_BUT_LOW, weights=shares[signs > 0], method="inverted_cdf")
    return dict(zip(names, fitted.round(2).tolist(), strict=True))


def observe(cases: Sequence[Case], **options: Any) -> Iterator[Observed]:
    """Ask each question, and keep what its local searches ranked."""
    searches: list[tuple[Any, Any, dict[str, float]]] = []

    def spy(steps: Any, ranked: Any, plan: Any) -> dict[str, float]:
        searches.append((ranked, plan, confidence.confidence_signals(steps, ranked, plan)))
        return searches[-1][2]

    with ExitStack() as stack:
        stack.enter_context(patch.object(local, "confidence_signals", spy))
        clients = {store: stack.enter_context(eragraph.open_store(store)) for store in {case.store for case in cases}}
        for case in cases:
            searches.clear()
            answer = clients[case.store].ask(case.question, today=case.today, **options)
            pools = [pool for ranked, plan, _ in searches for pool in _pools(case, ranked, plan)]
            yield Observed(case, answer, pools, searches[0][2] if searches and not answer.result else {})


def _pools(case: Case, ranked: Sequence[Any], plan: Any) -> Iterator[Pool]:
    """A needed thing competes in the cell in which it does best."""
    evidence = [to_evidence(plan.queries.fan.roster, pick.period, pick.quote) for pick in ranked]
    gives = [[need(item) for item in evidence] for need in case.needs]
    useless = [not any(column) for column in zip(*gives, strict=True)]
    for right in filter(any, gives):
        cell = ranked[right.index(True)].cell
        rows = [n for n, pick in enumerate(ranked) if pick.cell == cell and (right[n] or useless[n])]
        yield Pool([ranked[n].signals for n in rows], [right[n] for n in rows])


class Table:
    """The pools of several sets as arrays. A set counts no more for having more questions."""

    def __init__(self, seen: Mapping[str, Sequence[Observed]]) -> None:
        pools = {name: [pool for one in own for pool in one.pools] for name, own in seen.items()}
        every = [pool for own in pools.values() for pool in own]
        self.names = sorted({name for pool in every for signals in pool.signals for name in signals})
        self._x = np.array(
            [[s.get(name, 0) for name in self.names] for pool in every for s in pool.signals], np.float32
        )
        self._right = np.array([right for pool in every for right in pool.right])
        sizes = [len(pool.right) for pool in every]
        self._pool, self._starts = np.repeat(np.arange(len(every)), sizes), np.cumsum([0, *sizes[:-1]])
        self._set = np.array([name for name, own in pools.items() for _ in own])
        self._share = np.array([_COUNTS.get(n, 1) / len(own) / len(pools) for n, own in pools.items() for _ in own])

    def fit(self, without_set: str = "", without: str = "") -> Weights:
        """Make it as likely as can be that a right candidate is drawn from each pool, with odds of e^(score / UNIT)."""
        share, free = self._share * (self._set != without_set), np.array([name != without for name in self.names])

        def loss(weights: NDArray[Any]) -> tuple[float, NDArray[Any]]:
            odds = self._odds(weights * free)
            every, right = np.add.reduceat(odds, self._starts), np.add.reduceat(odds * self._right, self._starts)
            pull = share[self._pool] * odds * (1 / every[self._pool] - self._right / right[self._pool])
            slope = (pull.astype(np.float32) @ self._x + 2 * _SHRINK * weights) * free
            return float(share @ np.log(every / right) + _SHRINK * weights @ weights), slope

        first = self._vector(rank.WEIGHTS["rank"]) * free
        best = minimize(loss, first, jac=True, method="L-BFGS-B", options={"ftol": 1e-8}).x
        return {
            name: round(w * rank.UNIT, 3) for name, w, kept in zip(self.names, best.tolist(), free, strict=True) if kept
        }

    def reciprocal_rank(self, weights: Weights, of_set: str) -> float:
        odds = self._odds(self._vector(weights))
        best = np.maximum.reduceat(odds * self._right, self._starts)
        ahead = np.add.reduceat((odds >= best[self._pool]) & ~self._right, self._starts)
        return float(np.mean(1 / (1 + ahead[self._set == of_set])))

    def _vector(self, weights: Weights) -> NDArray[Any]:
        return np.array([weights.get(name, 0) / rank.UNIT for name in self.names])

    def _odds(self, weights: NDArray[Any]) -> NDArray[Any]:
        scores = (self._x @ weights.astype(np.float32)).astype(np.float64)
        return np.exp(np.maximum(-500, scores - np.maximum.reduceat(scores, self._starts)[self._pool]))
