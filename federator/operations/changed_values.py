"""Statements that both sides make, with another value. A doubtful pair is worse than none, and is dropped."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from eragraph.federator.figures.checking import grouped
from eragraph.federator.members.evidence import Source
from eragraph.shared.api.history import Statement

# The share of their terms that two statements of one topic must have in common, by how many words name the topic.
_ALIKE = {1: 0.6, 2: 0.25}
_SETTING_WEIGHT = 0.3
# A pair must be this much more alike than any rival with other values.
_CLEAR_LEAD = 0.05
# More statements than this on one topic are a column of some table.
_MOST_RIVALS = 50


@dataclass(frozen=True, slots=True)
class Said:
    period: str
    subject: str
    """The aligned entity's id, or ""."""
    statement: Statement

    @property
    def source(self) -> Source:
        return self.period, self.statement.passage


@dataclass(frozen=True, slots=True)
class Revision:
    before: Said
    after: Said
    old: str
    new: str
    score: float


def find_revisions(before: Sequence[Said], after: Sequence[Said]) -> list[Revision]:
    """First the values that the documents repeat most, as a report does its main ones; then the surest and largest."""
    earlier, later = grouped(before, _topic), grouped(after, _topic)
    pairs = (
        pair for key, said in earlier.items() if key in later for pair in _pairs(_newest(said), _newest(later[key]))
    )
    old, new = Counter(map(_figure, before)), Counter(map(_figure, after))
    revisions = list(filter(None, (_revision(*pair) for pair in pairs)))
    revisions.sort(key=lambda own: (-old[_figure(own.before)] * new[_figure(own.after)], -own.score))
    return [same[0] for same in grouped(revisions, lambda own: (_figure(own.before), _figure(own.after))).values()]


def _figure(said: Said) -> tuple[object, ...]:
    """The same wherever in a document it is given."""
    name, _, kind = said.statement.topic.split("/", 2)
    return said.subject, name, kind, said.statement.amounts


def _topic(said: Said) -> tuple[str, str]:
    return said.subject, said.statement.topic


def _newest(statements: Sequence[Said]) -> list[Said]:
    """What stood at the end of the side: under each title, the statements of the last date, each once."""
    last: dict[str, date] = {}
    for said in statements:
        last[said.statement.setting] = max(last.get(said.statement.setting, date.min), said.statement.date)
    standing = (said for said in statements if said.statement.date == last[said.statement.setting])
    return list({(s.statement.wording, s.statement.setting, s.statement.values): s for s in standing}.values())


def _pairs(before: Sequence[Said], after: Sequence[Said]) -> Iterator[tuple[Said, Said]]:
    if max(len(before), len(after)) > _MOST_RIVALS:
        return
    likeness = [[_likeness(old.statement, new.statement) for new in after] for old in before]
    for row, old in enumerate(before):
        column = _clear_best(likeness[row], after)
        if column is None or _clear_best([scores[column] for scores in likeness], before) != row:
            continue
        if _stands_alone(old, before) and _stands_alone(after[column], after):
            yield old, after[column]


def _stands_alone(said: Said, among: Sequence[Said]) -> bool:
    """ "Margin rose", said under one heading with several values, is of parts that nothing here tells apart."""
    own = said.statement
    return all(o.statement.amounts == own.amounts for o in among if o.statement.setting == own.setting)


def _clear_best(likeness: Sequence[float], among: Sequence[Said]) -> int | None:
    best = max(range(len(among)), key=likeness.__getitem__)
    rivals = (n for n, said in enumerate(among) if said.statement.values != among[best].statement.values)
    return None if any(likeness[n] > likeness[best] - _CLEAR_LEAD for n in rivals) else best


def _likeness(first: Statement, second: Statement) -> float:
    return _overlap(first.wording, second.wording) + _SETTING_WEIGHT * _overlap(first.setting, second.setting)


def _overlap(first: str, second: str) -> float:
    one, other = set(first.split()), set(second.split())
    return len(one & other) / len(one | other) if one or other else 1.0


def _revision(before: Said, after: Said) -> Revision | None:
    old, new = before.statement, after.statement
    needed = _ALIKE.get(len(old.topic.partition("/")[0].split()), 0)
    if _overlap(old.wording, new.wording) < needed or old.amounts == new.amounts:
        return None
    one, other = sum(old.amounts), sum(new.amounts)
    distance = abs(one - other) / (abs(one) + abs(other) or 1)
    detail = math.log(2 + min(6, len(old.wording.split())))
    return Revision(before, after, old.values[0], new.values[0], _likeness(old, new) * detail * (1 + distance))
