"""Keeping an alignment of the periods that there are now, family by family.

A family's members could have a bearing on each other, and on no member outside. So cost grows near-linearly, a new
period touches only the families of its names, and order does not matter.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from sqlite3 import Connection

from eragraph.federator.alignment.alignment import Alignment
from eragraph.federator.alignment.database import (
    Database,
    doubt_from,
    doubt_text,
    entity_row,
    member_from,
    member_row,
    rule_from,
)
from eragraph.federator.alignment.decisions import Doubt, Doubted, Judge, Judgement, Judgements, Rule, read_overrides
from eragraph.federator.alignment.joining import (
    join_abbreviated,
    join_contracted,
    join_near,
    join_shortened,
    join_stated,
    join_successors,
    join_variants,
)
from eragraph.federator.alignment.members import (
    CONCEPT,
    NAME,
    PERSON,
    SAME_OPENING,
    Group,
    PeriodEntity,
    block_of,
    common_words,
    contractions,
    has_acronym,
    initials,
    key_of,
    kind_of,
    loose_key,
    member_of,
    outline,
    parts,
    respellings,
    spellings_of,
)
from eragraph.federator.alignment.senses import (
    Cluster,
    Clusters,
    Sense,
    apply_judgements,
    apply_overrides,
    by_name,
    divided,
    senses_of,
)
from eragraph.shared.api.federator import Join
from eragraph.shared.api.partition import EntityInfo
from eragraph.shared.names import singular

_SAME_FORM = "the same name but for case, punctuation, number or legal form"


MOST_JUDGED = 200
"""Pairs put to the model in one update, most mentioned first. A question waits for them; the rest wait for the next."""

_IN = "IN (SELECT value FROM json_each(?))"


def ties(rules: Iterable[Rule]) -> dict[str, list[str]]:
    """For the block of each name in a rule, those of the names on the other side."""
    found: dict[str, list[str]] = {}
    for rule in rules:
        first, second = block_of(rule.first.name), block_of(rule.second.name)
        found.setdefault(first, []).append(second)
        found.setdefault(second, []).append(first)
    return found


def blocks_of(member: PeriodEntity, tied: Mapping[str, Sequence[str]]) -> list[str]:
    """Members that share a block are of one family. The first block is the member's own name."""
    blocks = [*_name_blocks(member.form, member.type, member.is_subject)]
    if member.is_subject:
        blocks += (f"{loose_key(form)[:SAME_OPENING]} " for form in respellings(member.name))
    if member.aliases:
        blocks += (block_of(alias.name) for alias in member.aliases)
    return [*blocks, *tied.get(blocks[0], ())]


@lru_cache(maxsize=1 << 16)
def _name_blocks(form: str, type_: str, is_subject: bool) -> tuple[str, ...]:
    key = key_of(form)
    if type_ == CONCEPT and not is_subject:
        return key, singular(key)
    words = parts(form) or (form,)
    # A space marks the blocks that are openings, to keep them from key phrases such as "cost".
    blocks = [key, singular(key), *(f"{opening[:SAME_OPENING]} " for opening in (key, words[0], loose_key(form)))]
    if kind_of(type_) == PERSON:
        blocks.append(words[-1])
    elif has_acronym(form, kind_of(type_)):
        blocks += filter(None, [initials(form)])
    if is_subject:
        blocks += filter(None, (initials(form), outline(form)))
    blocks += map(key_of, contractions(form))
    return tuple(dict.fromkeys(blocks))


def families(
    members: Sequence[PeriodEntity], tied: Mapping[str, Sequence[str]]
) -> list[tuple[list[str], list[PeriodEntity]]]:
    """Each family's blocks and members."""
    parents: dict[str, str] = {}

    def root(block: str) -> str:
        while (parent := parents.setdefault(block, block)) != block:
            parents[block] = parents[parent]
            block = parents[block]
        return block

    firsts = []
    for member in members:
        first, *others = blocks_of(member, tied)
        firsts.append(root(first))
        for other in others:
            parents[root(other)] = root(first)
    found: dict[str, tuple[list[str], list[PeriodEntity]]] = {}
    for first, member in zip(firsts, members, strict=True):
        found.setdefault(root(first), ([], []))[1].append(member)
    for block in parents:
        found[root(block)][0].append(block)
    return list(found.values())


def align(members: Sequence[PeriodEntity], rules: Sequence[Rule]) -> tuple[list[Group], list[Doubt]]:
    """Surer evidence goes first, since each step counts its candidates among what the earlier ones have joined."""
    by_key = by_name(members)
    ruled = {block_of(selector.name) for rule in rules for selector in (rule.first, rule.second)}
    wholes = [
        divided(sense, rules) if ruled and any(key_of(m.form) in ruled for m in sense.members) else [sense]
        for key in sorted(by_key)
        for sense in senses_of(by_key[key])
    ]
    clusters = Clusters([piece for pieces in wholes for piece in pieces])
    if len(clusters.senses) > 1:
        apply_overrides(clusters, rules)
        for pieces in wholes:
            for first, second in combinations(pieces, 2):
                clusters.join(first, second, _SAME_FORM)
        for step in (
            join_stated,
            join_variants,
            join_abbreviated,
            join_shortened,
            join_contracted,
            join_near,
            join_successors,
            join_shortened,
            join_stated,
        ):
            step(clusters)
        apply_judgements(clusters, rules)
    doubts = [_doubt(*pair) for pair in dict.fromkeys(clusters.doubts) if clusters.may_join(*pair)]
    return [_group(cluster) for cluster in clusters.all()], doubts


def _group(cluster: Cluster) -> Group:
    members = sorted(member for sense in cluster.senses for member in sense.members)
    if len(members) == 1:
        return Group((members[0],), members[0].name, members[0].type, ())
    respelt = [
        Join(sense.name, name, _SAME_FORM)
        for sense in cluster.senses
        for name in sorted({member.name for member in sense.members} - {sense.name})
    ]
    joins = (join for join in (*respelt, *cluster.joins) if (join.first, join.reason) != (join.second, _SAME_FORM))
    return Group(tuple(members), _name(members), _type(members), tuple(dict.fromkeys(joins)))


def _name(members: Sequence[PeriodEntity]) -> str:
    """A subject's latest name, or else the commonest full one; and never one that has been given up."""
    former = {block_of(alias.name) for member in members for alias in member.aliases if alias.kind == "former"}
    former |= {key_of(member.form) for member in members for alias in member.aliases if alias.kind == "later"}
    present = [member for member in members if key_of(member.form) not in former] or members
    if subjects := [member for member in present if member.is_subject]:
        return max(subjects, key=lambda member: (member.period, member.mentions)).name
    counts: Counter[str] = Counter()
    for member in present:
        counts[member.name] += member.mentions
    words = {member.name: set(member.form.split()) for member in present}
    return max(counts, key=lambda name: (not any(words[name] < other for other in words.values()), counts[name]))


def _type(members: Sequence[PeriodEntity]) -> str:
    counts: Counter[str] = Counter()
    for member in [member for member in members if member.is_subject] or members:
        counts[member.type] += member.mentions
    return max(counts, key=lambda type_: (type_ not in (NAME, CONCEPT), counts[type_]))


def _doubt(first: Sense, second: Sense) -> Doubt:
    return Doubt(_doubted(first), _doubted(second), min(first.mentions, second.mentions))


def _doubted(sense: Sense) -> Doubted:
    best = sense.members[0]
    return Doubted(best.name, best.type, best.description, best.neighbours, best.period)


class Aligner:
    """Call `missing`, list the entities of those periods, and pass them to `update`. One caller at a time."""

    def __init__(self, state: Path | None, overrides: Path | None, judge: Judge | None = None) -> None:
        self._state = state
        self._overrides = overrides
        self._judge = judge
        self._judgements = Judgements(state)
        self._overrides_read: tuple[int, ...] | None = None
        self._use(Database.empty())

    def missing(self, generations: Mapping[str, str]) -> list[str]:
        """The periods whose present generation has not been listed, here or by another process."""
        if self._state and self._database.generations != generations and (saved := Database.saved(self._state)):
            self._use(min(saved, self._database, key=lambda database: len(_lacking(database, generations))))
        return _lacking(self._database, generations)

    def update(self, generations: Mapping[str, str], listed: Mapping[str, Sequence[EntityInfo]]) -> Alignment:
        """A period that is not in `listed` keeps what it last listed. One that is not in `generations` is forgotten."""
        stamp = self._overrides_stamp()
        overrides = read_overrides(self._overrides) if self._overrides else []
        held = self._database.generations
        if left := held.keys() - generations.keys():
            self._judgements.forget(left)
        after = {period: held[period] for period in generations if period in held}
        after |= {period: generations[period] for period in listed}
        self._apply(after, listed, overrides)
        if self._judge and self._judge_doubts(self._judge):
            self._apply(after, {}, overrides)
        self._overrides_read = stamp
        return self._alignment

    def overrides_changed(self) -> bool:
        return self._overrides_stamp() != self._overrides_read

    def _apply(
        self, generations: Mapping[str, str], listed: Mapping[str, Sequence[EntityInfo]], overrides: list[Rule]
    ) -> None:
        rules = [*overrides, *(judgement.rule for judgement in self._judgements.about(generations))]
        applied = [rule_from(text) for (text,) in self._database.rows("SELECT rule FROM rules ORDER BY rowid")]
        if listed or generations != self._database.generations or rules != applied:
            self._use(self._database.changed(Realignment(generations, listed, rules, applied).apply, self._state))

    def _judge_doubts(self, judge: Judge) -> bool:
        rows = self._database.rows("SELECT doubt FROM doubts ORDER BY mentions DESC, doubt LIMIT ?", (MOST_JUDGED,))
        doubts = [doubt_from(text) for (text,) in rows]
        verdicts = zip(doubts, judge(doubts) if doubts else (), strict=True)
        judged = [Judgement.of(doubt, verdict) for doubt, verdict in verdicts if verdict]
        self._judgements.add(judged)
        return bool(judged)

    def _use(self, database: Database) -> None:
        self._database = database
        self._alignment = Alignment(database)

    def _overrides_stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._overrides.stat() if self._overrides else None
        except FileNotFoundError:
            return None
        return (status.st_ino, status.st_mtime_ns, status.st_size) if status else None


def _lacking(database: Database, generations: Mapping[str, str]) -> list[str]:
    held = database.generations
    return [period for period, generation in generations.items() if generation and held.get(period) != generation]


@dataclass(frozen=True, slots=True)
class Realignment:
    generations: Mapping[str, str]
    """Of every period that is held afterwards."""
    listed: Mapping[str, Sequence[EntityInfo]]
    rules: Sequence[Rule]
    earlier_rules: Sequence[Rule]

    def apply(self, tables: Connection) -> None:
        held = [period for (period,) in tables.execute("SELECT period FROM periods")]
        gone = {period for period in held if period in self.listed or period not in self.generations}
        new = [member_of(period, entity) for period, entities in self.listed.items() for entity in entities]
        touched = self._touched_families(tables, new, gone)
        kept = _take_out(tables, touched, gone)
        self._put_in(tables, kept, new)
        tables.execute("DELETE FROM periods")
        tables.executemany("INSERT INTO periods VALUES (?, ?)", self.generations.items())
        tables.execute("DELETE FROM rules")
        tables.executemany("INSERT INTO rules VALUES (?)", [(json.dumps(rule),) for rule in self.rules])
        if gone or not set(self.rules).issuperset(self.earlier_rules):
            # Deleted rows linger in the file's free space until it is rewritten.
            tables.commit()
            tables.execute("VACUUM")

    def _touched_families(self, tables: Connection, new: Sequence[PeriodEntity], gone: set[str]) -> set[str]:
        tied = ties(self.rules)
        blocks = {block for member in new for block in blocks_of(member, tied)}
        if self.earlier_rules != self.rules:
            blocks.update(tied, ties(self.earlier_rules))
        found = tables.execute(f"SELECT family FROM blocks WHERE block {_IN}", _listed(blocks)).fetchall()
        if gone:
            query = f"SELECT family FROM members JOIN entities ON entities.id = entity WHERE period {_IN}"
            found += tables.execute(query, _listed(gone))
        return {family for (family,) in found}

    def _put_in(
        self, tables: Connection, kept: Sequence[tuple[PeriodEntity, str]], new: Sequence[PeriodEntity]
    ) -> None:
        rules_by_block: dict[str, list[int]] = {}
        for position, rule in enumerate(self.rules):
            rules_by_block.setdefault(block_of(rule.first.name), []).append(position)
        groups: list[tuple[str, Group]] = []
        blocks: list[tuple[str, str]] = []
        for own, members in families([*(member for member, _ in kept), *new], ties(self.rules)):
            family = min(own)
            positions = sorted(position for block in own for position in rules_by_block.get(block, ()))
            aligned, doubts = align(members, [self.rules[position] for position in positions])
            groups += ((family, group) for group in aligned)
            blocks += ((block, family) for block in own)
            for doubt in doubts:
                tables.execute("INSERT INTO doubts VALUES (?, ?, ?)", (family, doubt.mentions, doubt_text(doubt)))

        entity_of = {member.id: group.id for _, group in groups for member in group.members}
        moved = [(entity_of[member.id], member.id) for member, entity in kept if entity_of[member.id] != entity]
        tables.executemany("UPDATE members SET entity = ? WHERE id = ?", moved)
        for table, width, rows in (
            ("members", 10, (member_row(member, entity_of[member.id]) for member in new)),
            ("entities", 7, (entity_row(group, family) for family, group in groups)),
            ("blocks", 2, sorted(blocks)),
            ("spellings", 5, (spelling for _, group in groups for spelling in spellings_of(group))),
            ("common_words", 3, ((*word, group.id) for _, group in groups for word in common_words(group).items())),
        ):
            tables.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * width)})", rows)


def _take_out(tables: Connection, touched: set[str], gone: set[str]) -> list[tuple[PeriodEntity, str]]:
    """Delete what was made of these families. Gives their members that stay, each with its entity until now."""
    if gone:
        tables.execute(f"DELETE FROM members WHERE period {_IN}", _listed(gone))
    of_touched = f"entity IN (SELECT id FROM entities WHERE family {_IN})"
    values = _listed(touched)
    kept = [(member_from(row), row[-1]) for row in tables.execute(f"SELECT * FROM members WHERE {of_touched}", values)]
    for table in ("spellings", "common_words"):
        tables.execute(f"DELETE FROM {table} WHERE {of_touched}", values)
    for table in ("entities", "blocks", "doubts"):
        tables.execute(f"DELETE FROM {table} WHERE family {_IN}", values)
    return kept


def _listed(values: Iterable[str]) -> tuple[str]:
    return (json.dumps(sorted(values)),)
