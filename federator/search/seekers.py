"""An entity as the periods are asked to look for it: by its ids, and in the text by its spellings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from eragraph.federator.members.snapshot import Snapshot
from eragraph.shared.api.federator import AlignedEntity, EntityRef
from eragraph.shared.api.history import Sought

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


def spellings_of(entity: AlignedEntity) -> tuple[str, ...]:
    """Those with no count of their own, such as a first name, mean the entity only where they were found."""
    return tuple(dict.fromkeys([entity.name, *(m.name for m in entity.mentions if m.count)]))[:_MOST_NAMES]


def seeker_of(entity: AlignedEntity, snapshot: Snapshot) -> Seeker:
    spellings = spellings_of(entity)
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
        acronym = singular_acronym(entity.name)
        spellings = tuple(dict.fromkeys([*spellings, acronym, f"{acronym}s"]))
    return Seeker(ref_of(entity), ids, spellings, (), namesakes)


def singular_acronym(name: str) -> str:
    return name.removesuffix("s") if _ACRONYM.fullmatch(name) else name


def seeker_of_words(words: str, as_spelled: bool = False) -> Seeker:
    """For words that no graph has as an entity. They are their own id."""
    names, phrases = ((words,), ()) if as_spelled else ((), (words,))
    return Seeker(EntityRef(words, words), {}, names, phrases, {})
