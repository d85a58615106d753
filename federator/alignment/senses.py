"""Senses, which are the members of one name that mean one thing, and the clusters that they are joined into."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from eragraph.federator.alignment.decisions import Rule, Selector
from eragraph.federator.alignment.members import (
    NAME,
    ORGANIZATION,
    PERSON,
    PLACE,
    PeriodEntity,
    block_of,
    key_of,
    kind_of,
)
from eragraph.shared.api.federator import Join
from eragraph.shared.names import normal_form, singular

# The cosines are those of the default embedder. Contexts hold the name itself, so even namesakes score about 0.5.
_AGREEING = 0.6
"""From here, two contexts are about the same matter. Few pairs of unrelated names reach it."""
_CLASHING = 0.35
"""Under this, two contexts have nothing in common. Hardly any two periods of one well-known thing fall so low."""
_ENOUGH_MENTIONS = 3


class Sense:
    """Members of one name, and what is known about the thing from all of them."""

    def __init__(self, first: PeriodEntity) -> None:
        self.members = [first]
        self.form = first.form
        self.key = key_of(first.form)
        self.is_concept = first.is_phrase
        self.kind = kind_of(first.type)
        self.mentions = first.mentions
        self.subject_in = {first.period} if first.is_subject else set()
        self.neighbours = set(first.neighbours)
        self._sum: NDArray[np.float32] | None = None
        self._summed = 0

    @property
    def name(self) -> str:
        return self.members[0].name

    def add(self, member: PeriodEntity) -> None:
        self.members.append(member)
        self.mentions += member.mentions
        self.neighbours.update(member.neighbours)
        if member.is_subject:
            self.subject_in.add(member.period)

    @cached_property
    def periods(self) -> frozenset[str]:
        return frozenset(member.period for member in self.members)

    @cached_property
    def named_neighbours(self) -> frozenset[str]:
        """Look-alikes share key phrases, such as "revenue". It means more to share a person or a product."""
        return frozenset(normal_form(name) for name in self.neighbours if not name.islower())

    def similarity(self, other: "Sense") -> float | None:
        mine, theirs = self._context(), other._context()
        if mine is None or theirs is None or len(mine) != len(theirs):
            return None
        lengths = float(mine @ mine) * float(theirs @ theirs)
        return float(mine @ theirs) / lengths**0.5 if lengths else None

    def agrees(self, other: "Sense") -> bool:
        """Whether there is positive evidence, beyond the names, that the two are one."""
        if self.kind and other.kind and self.kind != other.kind:
            return False
        is_alike = self.similarity(other) is None or self.is_about_the_same(other)
        return is_alike and len(self.named_neighbours & other.named_neighbours) >= 2

    def is_about_the_same(self, other: "Sense") -> bool:
        return (self.similarity(other) or 0.0) >= _AGREEING

    def clashes(self, other: "Sense") -> bool:
        """A kind is only a guess, so even different kinds do not clash where the contexts agree."""
        other_kind = bool(self.kind and other.kind and self.kind != other.kind)
        well_known = min(self.mentions, other.mentions) >= _ENOUGH_MENTIONS
        # From a mention or two, a firm that is called like a person is often taken for one.
        if not well_known and " " in self.form and {self.kind, other.kind} == {PERSON, ORGANIZATION}:
            return False
        if not (other_kind or well_known) or not self.neighbours.isdisjoint(other.neighbours):
            return False
        similarity = self.similarity(other)
        if similarity is None or (not other_kind and PLACE in (self.kind, other.kind)):
            return other_kind
        # People share names far more often than companies do, and keep to fewer matters.
        people = PERSON in (self.kind, other.kind) and " " in self.form and " " in other.form
        return similarity < (_AGREEING if other_kind or people else _CLASHING)

    def is_named_beside(self, other: "Sense") -> bool:
        """Two names in one sentence are two things, unless the sentence says otherwise."""
        return other.form in self.named_neighbours or self.form in other.named_neighbours

    def _context(self) -> NDArray[np.float32] | None:
        for member in self.members[self._summed :]:
            vector = np.frombuffer(member.vector, "<f2", len(member.vector) // 2).astype(np.float32)
            if len(vector):
                self._sum = vector if self._sum is None or len(self._sum) != len(vector) else self._sum + vector
        self._summed = len(self.members)
        return self._sum


def by_name(members: Sequence[PeriodEntity]) -> dict[str, list[PeriodEntity]]:
    """A key phrase is the same in the plural, and goes with a name that is spelt like either. A name is not."""
    names = {key_of(member.form) for member in members if not member.is_phrase}
    homes = {singular(key): key for key in sorted(names, key=lambda key: (singular(key) == key, key))}
    found: dict[str, list[PeriodEntity]] = {}
    for member in sorted(members):
        key = key_of(member.form)
        found.setdefault(homes.get(singular(key), singular(key)) if member.is_phrase else key, []).append(member)
    return found


def senses_of(members: Sequence[PeriodEntity]) -> list[Sense]:
    """Tell apart the members of one name. The best known go first, so that the others can be compared with them."""
    phrases = [member for member in members if member.is_phrase]
    names = [member for member in members if not member.is_phrase]
    senses: list[Sense] = []
    for member in sorted(names, key=lambda member: (not member.is_subject, -member.mentions, member.period, member.id)):
        alone = Sense(member)
        fitting = [sense for sense in senses if _is_subject_mentioned(sense, alone) or not sense.clashes(alone)]
        if len(fitting) > 1:
            fitting.sort(key=lambda sense: -(sense.similarity(alone) or 0.0))
        if fitting:
            fitting[0].add(member)
            fitting[0].kind = fitting[0].kind or alone.kind
        else:
            senses.append(alone)
    if phrases:
        # A heading gives a key phrase capitals, and so makes a name of it in some periods.
        if not (len(senses) == 1 and _may_be_phrase(senses[0])):
            senses.append(Sense(phrases.pop(0)))
        for member in phrases:
            senses[-1].add(member)
    return senses


def _is_subject_mentioned(sense: Sense, other: Sense) -> bool:
    """Others speak of a subject in other words than it does itself, so only another kind makes a namesake of it."""
    return bool(sense.subject_in) and (bool(other.subject_in) or other.kind in ("", sense.kind))


def _may_be_phrase(sense: Sense) -> bool:
    return not sense.subject_in and all(member.type == NAME for member in sense.members)


class Cluster:
    def __init__(self, sense: Sense) -> None:
        self.senses = [sense]
        self.subject_in = set(sense.subject_in)
        self.apart_from: set[Sense] = set()
        self.joins: list[Join] = []


class Clusters:
    def __init__(self, senses: Sequence[Sense]) -> None:
        self.senses = senses
        self.doubts: list[tuple[Sense, Sense]] = []
        self._of = {sense: Cluster(sense) for sense in senses}
        self._by_key: dict[str, list[Sense]] = {}
        for sense in senses:
            self._by_key.setdefault(sense.key, []).append(sense)

    def all(self) -> list[Cluster]:
        return list(dict.fromkeys(self._of.values()))

    def called(self, key: str) -> Sequence[Sense]:
        return self._by_key.get(key, ())

    def distinct(self, senses: Iterable[Sense]) -> list[Sense]:
        """The first of these senses in each cluster."""
        found: dict[Cluster, Sense] = {}
        for sense in senses:
            found.setdefault(self._of[sense], sense)
        return list(found.values())

    def together(self, first: Sense, second: Sense) -> bool:
        return self._of[first] is self._of[second]

    def subject_in(self, sense: Sense) -> set[str]:
        return self._of[sense].subject_in

    def periods_as_rivals(self, first: Sense, second: Sense) -> int:
        """In how many periods each is a subject with documents of its own."""
        return len(self._of[first].subject_in & self._of[second].subject_in)

    def keep_apart(self, first: Sense, second: Sense) -> None:
        self._of[first].apart_from.add(second)
        self._of[second].apart_from.add(first)

    def may_join(self, first: Sense, second: Sense) -> bool:
        other = self._of[second]
        return self._of[first] is not other and all(
            self._of[sense] is not other for sense in self._of[first].apart_from
        )

    def join(self, first: Sense, second: Sense, reason: str) -> bool:
        if not self.may_join(first, second):
            return False
        kept, gone = sorted((self._of[first], self._of[second]), key=lambda cluster: -len(cluster.senses))
        kept.senses += gone.senses
        kept.subject_in |= gone.subject_in
        kept.apart_from |= gone.apart_from
        kept.joins += [*gone.joins, Join(first.name, second.name, reason)]
        self._of.update(dict.fromkeys(gone.senses, kept))
        return True


def side_of(rule: Rule, member: PeriodEntity) -> int:
    """1 if the rule's first name means this member, 2 if its second does, and else 0. The more exact name wins."""
    by_spelling = block_of(rule.first.name) == block_of(rule.second.name)
    first, second = (_fit(selector, member, by_spelling) for selector in (rule.first, rule.second))
    return 0 if not (first or second) else 1 if first >= second else 2


def divided(sense: Sense, rules: Sequence[Rule]) -> list[Sense]:
    """The sense in pieces, such that each of the user's rules speaks of all of a piece or of none of it."""
    by_user = [rule for rule in rules if not rule.judgement]
    if not by_user:
        return [sense]
    pieces: dict[tuple[int, ...], Sense] = {}
    for member in sense.members:
        sides = tuple(side_of(rule, member) for rule in by_user)
        if sides in pieces:
            pieces[sides].add(member)
        else:
            pieces[sides] = Sense(member)
    return [sense] if len(pieces) == 1 else list(pieces.values())


def apply_overrides(clusters: Clusters, rules: Sequence[Rule]) -> None:
    """Later lines are applied first, so they win over the earlier ones that they contradict."""
    for rule in reversed(rules):
        if rule.judgement:
            continue
        first, second = _sides(clusters, rule)
        if not rule.same:
            for one, other in product(first, second):
                if not clusters.together(one, other):
                    clusters.keep_apart(one, other)
        elif first and (second or rule.first == rule.second):
            for one, other in pairwise([*first, *second]):
                clusters.join(one, other, "merged by hand")


def apply_judgements(clusters: Clusters, rules: Sequence[Rule]) -> None:
    """A verdict settles a doubt, and nothing else. One that differs leaves the names as they are."""
    verdicts = {frozenset(map(block_of, (rule.first.name, rule.second.name))): rule for rule in rules if rule.judgement}
    doubts, clusters.doubts = clusters.doubts, []
    for first, second in doubts:
        rule = verdicts.get(frozenset(map(block_of, (first.name, second.name))))
        if not rule:
            clusters.doubts.append((first, second))
        elif rule.same and not clusters.periods_as_rivals(first, second):
            clusters.join(first, second, f"judged by a model: {rule.judgement}")


def _sides(clusters: Clusters, rule: Rule) -> tuple[list[Sense], list[Sense]]:
    blocks = dict.fromkeys(block_of(selector.name) for selector in (rule.first, rule.second))
    sides = [(side_of(rule, sense.members[0]), sense) for key in blocks for sense in clusters.called(key)]
    return [sense for side, sense in sides if side == 1], [sense for side, sense in sides if side == 2]


def _fit(selector: Selector, member: PeriodEntity, by_spelling: bool) -> int:
    if selector.period not in ("", member.period):
        return 0
    if block_of(selector.name) != key_of(member.form):
        return 0
    spelt_alike = selector.name.casefold() == member.name.casefold()
    return 1 + 4 * bool(selector.period) + by_spelling * (spelt_alike + (selector.name == member.name))
