"""What every request about change has: its periods, its limit, and the entity that it names and how to seek it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from eragraph.federator.members.roster import Member, Roster
from eragraph.federator.members.snapshot import Snapshot
from eragraph.shared.api.federator import AlignedEntity, EntityRef
from eragraph.shared.api.history import Sought
from eragraph.shared.api.scope import Filter
from eragraph.shared.errors import NotFoundError, UsageError
from eragraph.shared.periods import DateRange

MAX_LIMIT, MAX_NAME = 500, 500


@dataclass(frozen=True, slots=True)
class Stretch:
    """Some dates, and the periods that hold them."""

    span: DateRange
    members: tuple[Member, ...]

    def filter_for(self, member: Member) -> Filter:
        return Filter() if self.span.covers(member.period.span) else Filter((self.span,))


def stretch_of(period: str | None, roster: Roster) -> Stretch:
    span = roster.calendar.parse_range(period) if period is not None else DateRange()
    members = tuple(roster.overlapping([span]))
    if not (members or roster.unplaced):
        if not roster.members:
            raise NotFoundError("No period is indexed yet.")
        held = f"{roster.members[0].period.label} to {roster.members[-1].period.label}"
        raise NotFoundError(f"Nothing is indexed for {roster.date_label(span)}. The periods run from {held}.")
    return Stretch(span, members)


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"The limit must be from 1 to {MAX_LIMIT}, not {limit:,}.")


def entities_called(name: str, snapshot: Snapshot) -> list[AlignedEntity]:
    """The likeliest first: a subject, then one that is spelled just so, then the most mentioned."""
    if not 0 < len(name.strip()) <= MAX_NAME:
        raise UsageError(f"A name must have from 1 to {MAX_NAME} characters.")

    def likelihood(entity: AlignedEntity) -> tuple[bool, bool, int]:
        presence = snapshot.presence(entity)
        # People type names in lower case too, so that spelling tells nothing.
        spelled = not name.islower() and name.strip() in presence.names
        return bool(presence.subject_in), spelled, sum(mention.count for mention in entity.mentions)

    return sorted(snapshot.alignment.find(name.strip()), key=likelihood, reverse=True)


def not_found(lead: str, name: str, snapshot: Snapshot, failed: int = 0) -> NotFoundError:
    near = snapshot.alignment.suggest(name)
    caveat = f" in the periods that replied ({failed} failed)" if failed else ""
    return NotFoundError(f'{lead} "{name}"{caveat}.' + (f" Near names: {', '.join(near)}." if near else ""))


_MOST_NAMES = 8
_ACRONYM = re.compile(r"[A-Z]{2,}s?")


@dataclass(frozen=True, slots=True)
class Seeker:
    ref: EntityRef
    ids: Mapping[str, tuple[str, ...]]
    names: tuple[str, ...]
    phrases: tuple[str, ...]
    namesakes: Mapping[str, tuple[str, ...]]

    def in_period(self, period: str) -> Sought:
        return Sought(self.ids.get(period, ()), self.names, self.phrases, self.namesakes.get(period, ()))


def ref_of(entity: AlignedEntity) -> EntityRef:
    return EntityRef(entity.id, entity.name)


def seeker_of(entity: AlignedEntity, snapshot: Snapshot) -> Seeker:
    # Spellings with no count of their own, such as a first name, mean the entity only where they were found.
    spellings = tuple(dict.fromkeys([entity.name, *(m.name for m in entity.mentions if m.count)]))[:_MOST_NAMES]
    ids = snapshot.presence(entity).ids
    if entity.type == "concept":
        return Seeker(ref_of(entity), ids, (), spellings, {})
    namesakes: dict[str, tuple[str, ...]] = {}
    for other in snapshot.alignment.find(entity.name):
        if other.id != entity.id and other.type != "concept":
            for period, held in snapshot.presence(other).ids.items():
                namesakes[period] = (*namesakes.get(period, ()), *held)
    if _ACRONYM.fullmatch(entity.name):
        # The stemmer leaves "PCs" as it is.
        spellings = tuple(dict.fromkeys([*spellings, singular(entity.name), f"{singular(entity.name)}s"]))
    return Seeker(ref_of(entity), ids, spellings, (), namesakes)


def singular(name: str) -> str:
    return name.removesuffix("s") if _ACRONYM.fullmatch(name) else name


def seeker_of_words(words: str, as_spelled: bool = False) -> Seeker:
    """For words that no graph has as an entity. They are their own id."""
    return Seeker(EntityRef(words, words), {}, (words,) * as_spelled, (words,) * (not as_spelled), {})
