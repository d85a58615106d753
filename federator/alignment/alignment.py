"""The aligned entities of all periods, and which of them a typed name means. Nothing is read until it is asked for."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache, partial

from eragraph.federator.alignment.database import ENTITY_COLUMNS, MENTION_COLUMNS, Database, Row, entity_from
from eragraph.federator.alignment.decisions import Rule, Selector
from eragraph.federator.alignment.linking import read_links
from eragraph.federator.alignment.matching import Lookup, Meaning
from eragraph.federator.alignment.members import Kind, block_of, key_of, stem_of
from eragraph.shared.api.federator import AlignedEntity, EntityRef, Mention
from eragraph.shared.errors import NotFoundError, UsageError
from eragraph.shared.names import fold, normal_form, singular

_SUGGESTIONS = 5
_NEAR = 0.75
"""The share of letters that a suggested name has in common with the one that was typed."""
_SUBJECT_BONUS = 0.1
_SHORTEST_OPENING = 4
_LONGEST_SUGGESTED = 100
_LAST_CHARACTER = "\U0010ffff"
_OPENING_ALIKE = """
SELECT key, name, is_subject FROM spellings CROSS JOIN entities ON id = entity WHERE key >= ? AND key < ?
ORDER BY mentions DESC, key, id LIMIT 5000
"""


@dataclass(frozen=True, slots=True)
class Link:
    """A name in a text, with any legal suffix and possessive, and the entities that it may mean."""

    start: int
    end: int
    entities: tuple[AlignedEntity, ...]


class Alignment:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._entity = lru_cache(maxsize=4096)(partial(_read_entity, database))
        self.ref = lru_cache(maxsize=1 << 16)(partial(_read_ref, database))
        """The id and name of a member's entity, which cost far less to read than the whole of it."""
        self._lookup = Lookup(database)
        # One question's text is linked when it is parsed, and again when it is planned.
        self._links = lru_cache(maxsize=8)(partial(read_links, lookup=self._lookup))

    def entities(self, limit: int | None = None, holding: str = "") -> list[AlignedEntity]:
        """Most mentioned first: all, or those with `holding` in a name. Only those that are returned are read whole."""
        most = limit if limit and not holding else -1
        rows = self._database.rows("SELECT id FROM entities ORDER BY mentions DESC, name, id LIMIT ?", (most,))
        if part := fold(holding):
            names = self._database.rows("SELECT entity, name FROM members")
            holders = {id_ for id_, name in names if part in fold(name)}
            rows = [row for row in rows if row[0] in holders]
        return [_read_entity(self._database, id_) for (id_,) in rows[:limit]]

    def ending_in(self, name: str) -> list[AlignedEntity]:
        """Those with a longer name whose last words are this one."""
        ending = f" {normal_form(name)}"
        longer = self._by_last_word.get(ending.rpartition(" ")[2], ())
        return [self._entity(id_) for id_ in sorted({id_ for form, id_ in longer if form.endswith(ending)})]

    def subjects(self) -> list[AlignedEntity]:
        return self._subjects

    @cached_property
    def _subjects(self) -> list[AlignedEntity]:
        rows = self._database.rows("SELECT id FROM entities WHERE is_subject ORDER BY mentions DESC, name, id")
        return [self._entity(id_) for (id_,) in rows]

    def group_id(self, member_id: str) -> str | None:
        return ref.id if (ref := self.ref(member_id)) else None

    def get(self, id_: str) -> AlignedEntity | None:
        group = self.group_id(id_)
        return self._entity(group) if group else None

    def find(self, name: str) -> list[AlignedEntity]:
        """What a name or an id means, likeliest first. There are several for namesakes and for a shared short name."""
        if entity := self.get(name):
            return [entity]
        form = normal_form(name)
        meanings = self._meanings(form) or self._meanings(singular(form))
        meanings = meanings or [meaning for meaning in self._meanings(stem_of(form)) if _is_whole_subject(meaning)]
        surest = min((meaning.kind for meaning in meanings), default=0)
        subjects = [meaning for meaning in meanings if meaning.is_subject]
        kept = (m for m in meanings if m.kind == (subjects[0].kind if m.is_subject else surest))
        return [self._entity(meaning.entity) for meaning in kept]

    def suggest(self, name: str) -> list[str]:
        """Known names that resemble this one, nearest first."""
        key = block_of(name)[:_LONGEST_SUGGESTED]
        matcher = SequenceMatcher(b=key)
        scores: dict[str, float] = {}
        rows = [*self._subject_spellings, *self._database.rows(_OPENING_ALIKE, (key[:2], key[:2] + _LAST_CHARACTER))]
        for other, known, is_subject in rows:
            matcher.set_seq1(other)
            if min(len(key), len(other)) >= _SHORTEST_OPENING and (key.startswith(other) or other.startswith(key)):
                score = max(_NEAR, matcher.ratio())
            elif (
                matcher.real_quick_ratio() < _NEAR
                or matcher.quick_ratio() < _NEAR
                or (score := matcher.ratio()) < _NEAR
            ):
                continue
            scores[known] = max(scores.get(known, 0.0), score + _SUBJECT_BONUS * is_subject)
        return sorted(scores, key=lambda known: (-scores[known], known))[:_SUGGESTIONS]

    def link(self, text: str) -> list[Link]:
        """The names and key phrases in a question, in order and without overlap."""
        return [
            Link(reading.start, reading.end, tuple(self._entity(meaning.entity) for meaning in reading.meanings))
            for reading in self._links(text)
        ]

    def is_ordinary(self, word: str) -> bool:
        """Whether this word of a name, in lower case, is also a word of the language."""
        return self._lookup.is_ordinary(word)

    def _meanings(self, form: str) -> list[Meaning]:
        return list(self._lookup.probe(key_of(form)) or ())

    @cached_property
    def _by_last_word(self) -> dict[str, list[Row]]:
        found: dict[str, list[Row]] = {}
        for row in self._database.rows("SELECT DISTINCT form, entity FROM members WHERE instr(form, ' ')"):
            found.setdefault(row[0].rpartition(" ")[2], []).append(row)
        return found

    @cached_property
    def _subject_spellings(self) -> list[Row]:
        return self._database.rows(
            "SELECT key, name, is_subject FROM entities CROSS JOIN spellings ON id = entity WHERE is_subject"
        )


def _is_whole_subject(meaning: Meaning) -> bool:
    return bool(meaning.is_subject) and meaning.kind == Kind.NAME


def _read_ref(database: Database, member_id: str) -> EntityRef | None:
    query = "SELECT entity, entities.name FROM members JOIN entities ON entities.id = entity WHERE members.id = ?"
    return next((EntityRef(*row) for row in database.rows(query, (member_id,))), None)


def _read_entity(database: Database, id_: str) -> AlignedEntity:
    [row] = database.rows(f"SELECT {ENTITY_COLUMNS} FROM entities WHERE id = ?", (id_,))
    return entity_from(row, database.rows(f"SELECT {MENTION_COLUMNS} FROM members WHERE entity = ?", (id_,)))


def rule_for(alignment: Alignment, same: bool, first: str, second: str) -> tuple[Rule, tuple[str, str]]:
    """The rule, and the id of a member on each of its sides."""
    (one, ones), (other, others) = _resolve(alignment, first), _resolve(alignment, second)
    if one.period and not other.period:
        others = [mention for mention in others if mention not in ones]
    elif other.period and not one.period:
        ones = [mention for mention in ones if mention not in others]
    if not same and (one == other or not ones or not others):
        raise UsageError(
            f'"{first}" and "{second}" cannot be split: they are one name, or were read as one within a period. '
            'To part the namesakes of two periods, give one a period, as in "Ann Lee@2023-Q1".'
        )
    members = ones or others, others or ones
    return Rule(same, one, other), (members[0][0].id, members[1][0].id)


def _resolve(alignment: Alignment, typed: str) -> tuple[Selector, list[Mention]]:
    """A rule speaks of the name that a period files an entity under, so any other spelling is turned into that."""
    if entity := alignment.get(typed):
        member = _members(entity)[typed]
        return Selector(member.name, member.period), [member]
    name, period = typed, ""
    if "@" in typed and not _spelt(alignment, typed):
        name, _, period = typed.rpartition("@")
    spelt = _spelt(alignment, name)
    if not spelt:
        near = alignment.suggest(name)
        remedy = f"Near names: {'; '.join(near)}." if near else "`eragraph entities` lists the names."
        raise NotFoundError(f'No entity is called "{name}". {remedy}')
    within = [member for member in spelt if period.upper() in ("", member.period)]
    if not within:
        periods = ", ".join(sorted({member.period for member in spelt}))
        raise NotFoundError(f'"{name}" is not mentioned in "{period}", only in {periods}.')
    best = min(within, key=lambda member: (member.name != name, member.name.casefold() != name.casefold()))
    return Selector(best.name, period.upper()), [member for member in within if member.name == best.name]


def _spelt(alignment: Alignment, name: str) -> list[Mention]:
    """The members with this name; failing that, those of the one entity that has it as another spelling."""
    entities = alignment.find(name)
    members = [member for entity in entities for member in _members(entity).values()]
    if exact := [member for member in members if block_of(member.name) == block_of(name)]:
        return exact
    if len(entities) > 1:
        raise UsageError(f'"{name}" could be {" or ".join(entity.name for entity in entities)}. Give the whole name.')
    return [member for member in members if member.name == entities[0].name]


def _members(entity: AlignedEntity) -> dict[str, Mention]:
    """A member's first mention has its main name."""
    members: dict[str, Mention] = {}
    for mention in entity.mentions:
        members.setdefault(mention.id, mention)
    return members
