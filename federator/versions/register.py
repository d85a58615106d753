"""Keeping the series in step with the periods and the user's corrections, and listing the documents in scope."""

import asyncio
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from eragraph.federator.alignment.decisions import read_lines
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member
from eragraph.federator.versions.products import Product, find_products
from eragraph.federator.versions.series import Correction, Version, Versions, in_order, recognise
from eragraph.shared.api.history import Edition, EditionsRequest, Selection
from eragraph.shared.api.scope import Filter, PartitionRef
from eragraph.shared.errors import StoreError

MANY_DOCUMENTS = 5_000
"""Among more than this, listing the documents is slow, and is done only for a request that needs their versions."""

_QUOTED = r'("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})+")'
_CORRECTION = re.compile(rf"versions\s+(join|part)\s+{_QUOTED}\s+{_QUOTED}\s*(?:#.*)?")


class Register:
    """Asks each generation once, and only when a request first needs to know about versions."""

    def __init__(self, overrides: Path | None = None) -> None:
        self._overrides = overrides
        self._listed: dict[PartitionRef, Sequence[Edition]] = {}
        self._made_from: object = None
        self._versions = Versions()
        self._products: Sequence[Product] = ()

    async def documents(self, members: Iterable[Member], fan: FanOut) -> list[Version]:
        """Those that may be versions of others, in the periods that have ever replied."""
        asked = list(members)
        await fan.gather((m for m in asked if m.ref not in self._listed), self._list)
        return [Version(m.period.label, edition) for m in asked for edition in self._listed.get(m.ref, ())]

    async def without_subject(self, members: Sequence[Member], fan: FanOut) -> int:
        """How many of their files have no subject."""
        await fan.gather((m for m in members if m.ref not in self._listed), self._list)
        return sum(bool(e.identity) and not e.subject for member in members for e in self._listed.get(member.ref, ()))

    async def versions(self, fan: FanOut) -> Versions:
        members = fan.roster.members
        corrections = read_corrections(self._overrides) if self._overrides else []
        if self._made_from == ([member.ref for member in members], corrections):
            return self._versions
        await fan.gather((m for m in members if m.ref not in self._listed), self._list)
        made_from = [member.ref for member in members if member.ref in self._listed], corrections
        if made_from == self._made_from:
            return self._versions
        self._listed = {ref: self._listed[ref] for ref in made_from[0]}
        documents = [Version(ref.period, edition) for ref, editions in self._listed.items() for edition in editions]
        versions = Versions(await asyncio.to_thread(recognise, documents, corrections))
        self._made_from, self._versions, self._products = made_from, versions, find_products(documents)
        return versions

    async def products(self, fan: FanOut) -> Sequence[Product]:
        await self.versions(fan)
        return self._products

    async def _list(self, member: Member) -> None:
        self._listed[member.ref] = await _editions_in(member, Selection(), with_sketches=True)


async def selected_versions(side: Mapping[str, Filter], fan: FanOut) -> list[Version]:
    """Oldest first, those that the filters let through."""
    members = (fan.roster.by_label[period] for period in side)
    replies = await fan.gather(members, lambda member: _editions_in(member, Selection(side[member.period.label])))
    found = [Version(period, edition) for period, editions in replies.items() for edition in editions]
    return in_order(found)


async def selected_count(side: Mapping[str, Filter], fan: FanOut) -> int:
    """How many documents the filters let through."""

    async def ask(member: Member) -> int:
        request = EditionsRequest(member.ref, Selection(side[member.period.label]), offset=member.info.documents)
        return (await member.api.editions(request)).documents

    return sum((await fan.gather((fan.roster.by_label[period] for period in side), ask)).values())


async def _editions_in(member: Member, selection: Selection, with_sketches: bool = False) -> list[Edition]:
    editions: list[Edition] = []
    while True:
        reply = await member.api.editions(EditionsRequest(member.ref, selection, len(editions), with_sketches))
        editions += reply.editions
        if not (reply.more and reply.editions):
            return editions


def read_corrections(path: Path) -> list[Correction]:
    """From the lines of the overrides file that start with `versions`."""
    corrections = []
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if match := _CORRECTION.fullmatch(line):
            corrections.append(Correction(match[1] == "join", json.loads(match[2]), json.loads(match[3])))
        elif line.startswith("versions"):
            raise StoreError(
                f'{path}, line {number} is not a correction. Write versions join "TITLE" "TITLE" '
                'or versions part "TITLE" "TITLE", or delete it.'
            )
    return corrections


def correction_line(correction: Correction) -> str:
    names = (json.dumps(name, ensure_ascii=False) for name in (correction.first, correction.second))
    return " ".join(["versions", "join" if correction.joins else "part", *names])


def ids_by_period(versions: Iterable[Version]) -> dict[str, tuple[str, ...]]:
    ids: dict[str, list[str]] = {}
    for version in versions:
        ids.setdefault(version.period, []).append(version.id)
    return {period: tuple(found) for period, found in ids.items()}
