"""Where a federator learns its members' addresses (flags, a watched file, DNS), and what each should be holding."""

import asyncio
import json
import logging
import secrets
import socket
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from eragraph.federator.members.roster import Claim
from eragraph.shared.api.partition import PartitionInfo
from eragraph.shared.errors import UsageError
from eragraph.shared.logs import log
from eragraph.shared.periods import Calendar
from eragraph.shared.rpc.security import Address

MAX_FILE_BYTES = 4 << 20
# A file that is being rewritten looks short for a moment, so a line counts as removed only after this long.
SETTLE_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Listed:
    """A member, as it was named."""

    address: str
    periods: tuple[str, ...] = ()
    """Periods that it is said to hold. They fail, by name, even if it is never reached."""
    dns_name: str = ""
    """`HOST:PORT`, if the member is one of all the addresses that this name has."""
    problem: str = ""
    """Why there is no use in calling it."""
    is_supervised: bool = False
    """It is started again if it dies."""


class Listing(Protocol):
    async def read(self) -> tuple[Listed, ...]:
        """Called for every question. A new tuple, even an equal one, makes the federator look at every member."""


def parse_member(text: str) -> Listed:
    """Read `[PERIOD=]HOST:PORT` or `[PERIOD=]dns:HOST:PORT`."""
    period, equals, target = (part.strip() for part in text.rpartition("="))
    if equals:
        Calendar().parse(period)
    by_dns = target.startswith("dns:") and target.count(":") > 1
    address = str(Address.parse(target.removeprefix("dns:") if by_dns else target))
    return Listed(address, (period,) if equals else (), address if by_dns else "")


class FixedListing:
    def __init__(self, members: Iterable[str]) -> None:
        self._listed = tuple(map(parse_member, members))

    async def read(self) -> tuple[Listed, ...]:
        return self._listed


class FileListing:
    """One member a line; `#` starts a comment. A mistake fails the start, and later makes answers partial."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = self._look()
        self._listed = self._written = self._parse()
        self._settled_at = 0.0

    async def read(self) -> tuple[Listed, ...]:
        if (stamp := self._look()) != self._stamp:
            self._stamp, self._settled_at = stamp, time.monotonic() + SETTLE_SECONDS
            known = tuple(listed for listed in self._listed if not listed.problem)
            try:
                self._written = self._parse()
            except UsageError as error:
                self._written = (*known, Listed(self._path.name, problem=str(error)))
            self._listed = tuple(dict.fromkeys((*self._written, *known)))
        elif len(self._listed) != len(self._written) and time.monotonic() >= self._settled_at:
            self._listed = self._written
        return self._listed

    def _look(self) -> tuple[int, int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns

    def _parse(self) -> tuple[Listed, ...]:
        try:
            with self._path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise UsageError(f"The members file {self._path} cannot be read: {error.strerror}.") from error
        if len(content) > MAX_FILE_BYTES:
            raise UsageError(f"{self._path} is larger than a members file may be (4 MB).")
        members = []
        for number, line in enumerate(content.decode("utf-8-sig", "replace").splitlines(), 1):
            if text := line.partition("#")[0].strip():
                try:
                    members.append(parse_member(text))
                except UsageError as error:
                    raise UsageError(f"{self._path}, line {number}: {error}") from error
        return tuple(dict.fromkeys(members))


# The time for which Kubernetes' DNS lets an answer be kept.
RESOLVE_SECONDS = 5.0
URGENT_SECONDS = 0.25

Resolver = Callable[[str], Awaitable[list[str]]]


async def resolve(host: str) -> list[str]:
    """A name with addresses of both kinds gives only its IPv4 ones, or each server would be counted twice."""
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    hosts = {str(entry[4][0]) for entry in found}
    return sorted({host for host in hosts if ":" not in host} or hosts)


class ResolvedListing:
    """Turns a member written `dns:HOST:PORT` into one member for each address that the name has.

    While its servers answer, questions wait only for a name's first look-up. A name that stops resolving keeps its
    last addresses.
    """

    def __init__(self, listing: Listing, resolver: Resolver = resolve, interval: float = RESOLVE_SECONDS) -> None:
        self._listing, self._resolver, self._interval = listing, resolver, interval
        self._given: tuple[Listed, ...] | None = None
        self._listed: tuple[Listed, ...] = ()
        self._found: dict[str, list[str]] = {}
        self._due = 0.0
        self._renewal: asyncio.Task[None] | None = None
        self._urgent: dict[str, asyncio.Task[None]] = {}

    async def read(self) -> tuple[Listed, ...]:
        given = await self._listing.read()
        if given is not self._given:
            names = {listed.dns_name for listed in given if listed.dns_name}
            await asyncio.gather(*map(self._look_up, names - self._found.keys()))
            self._found = {name: self._found.get(name, []) for name in names}
            self._given, self._listed, self._due = given, self._expand(given), time.monotonic() + self._interval
        elif self._found and time.monotonic() >= self._due and (self._renewal is None or self._renewal.done()):
            self._renewal = asyncio.create_task(self._renew_all())
        return self._listed

    async def renew(self, names: Collection[str]) -> None:
        """Look these names up now, since their servers have gone. A slow DNS holds a question up only briefly."""
        for name in names:
            if name not in self._urgent or self._urgent[name].done():
                self._urgent[name] = asyncio.create_task(self._look_up(name))
        await asyncio.wait([self._urgent[name] for name in names], timeout=URGENT_SECONDS)
        self._list_anew()

    async def _renew_all(self) -> None:
        await asyncio.gather(*map(self._look_up, list(self._found)))
        self._due = time.monotonic() + self._interval
        self._list_anew()

    def _list_anew(self) -> None:
        if (listed := self._expand(self._given or ())) != self._listed:
            self._listed = listed

    async def _look_up(self, name: str) -> None:
        address = Address.parse(name)
        try:
            hosts = await asyncio.wait_for(self._resolver(address.host), RESOLVE_SECONDS)
        except (OSError, UnicodeError):
            return
        if hosts:
            self._found[name] = [str(Address(host, address.port)) for host in hosts]

    def _expand(self, given: tuple[Listed, ...]) -> tuple[Listed, ...]:
        expanded = []
        for listed in given:
            if not listed.dns_name:
                expanded.append(listed)
            elif addresses := self._found.get(listed.dns_name):
                expanded += [replace(listed, address=address) for address in addresses]
            else:
                problem = f"The name in {listed.dns_name} has no address. Check it, and that its servers are running."
                expanded.append(replace(listed, problem=problem))
        return tuple(expanded)


@dataclass(frozen=True, slots=True)
class Seen:
    member: Listed
    held: Sequence[Claim]
    """When it was last reached."""
    problem: str
    """Why it cannot be reached now."""
    dropped: Collection[str] = ()
    """Periods that it has let go of on purpose."""


class Holdings:
    """Taking a member off the listing forgets its periods. DNS also drops servers that are only down, so there a
    period stays known, under the DNS name, until a running server is seen to let go of it."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._known = _read_known(file) if file else {}

    def last_held(self, member: Listed) -> Sequence[Claim]:
        """Nothing for an address from DNS, which may since have passed to another server."""
        return () if member.dns_name else self._known.get(member.address, ())

    def claims(self, members: Sequence[Seen]) -> list[Claim]:
        claims: list[Claim] = []
        known: dict[str, list[Claim]] = {}
        by_name: dict[str, list[Seen]] = {}
        for seen in members:
            if seen.member.dns_name:
                by_name.setdefault(f"dns:{seen.member.dns_name}", []).append(seen)
            else:
                known[seen.member.address] = list(seen.held)
                claims += _claims_of(seen)
        for name, group in by_name.items():
            held = {claim.info.period: replace(claim, server=name) for seen in group for claim in seen.held}
            gone = {*held, *(period for seen in group for period in seen.dropped)}
            strays = [claim for claim in self._known.get(name, ()) if claim.info.period not in gone]
            known[name] = [*held.values(), *strays]
            if strays and group[0].member.problem:
                claims += _claims_of(replace(group[0], held=strays))
            else:
                claims += (claim for seen in group for claim in _claims_of(seen))
                claims += (_failing(claim, f"No server under {name} holds it now. Start one.") for claim in strays)
        if self._file and known != self._known:
            _write_known(self._file, known)
        self._known = known
        return list(dict.fromkeys(claims))


def _claims_of(seen: Seen) -> list[Claim]:
    address, problem = seen.member.address, seen.problem
    claims = [_failing(claim, problem) for claim in seen.held] if problem else list(seen.held)
    held = {claim.info.period for claim in claims}
    for period in seen.member.periods:
        if period not in held and not (claims and _spelt(period, claims[0]) in held):
            reason = problem or f"{address} is listed as holding {period}, and does not. Check the list of members."
            claims.append(Claim.unknown(address, period, reason))
    return claims or ([Claim.unknown(address, "", problem)] if problem else [])


def _failing(claim: Claim, problem: str) -> Claim:
    return replace(claim, info=replace(claim.info, problem=problem))


def _spelt(period: str, like: Claim) -> str:
    try:
        return like.info.calendar.parse(period).label
    except UsageError:
        return period


# `members.json` has what each member held, so that a period that is down is still missed after a restart.
_FORMAT = 1


def _read_known(path: Path) -> dict[str, list[Claim]]:
    """By member. Without the file, a member that is down fails every question, which errs on the safe side."""
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] != _FORMAT:
            raise ValueError("it has another format")
        return {member: [_claim(member, held) for held in claims] for member, claims in saved["members"].items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError, UsageError) as error:
        log(logging.WARNING, "known members not read", file=path, reason=repr(error))
        return {}


def _write_known(path: Path, known: Mapping[str, Sequence[Claim]]) -> None:
    """A full or read-only disk does not stop the questions."""
    members = {member: [_saved(claim) for claim in claims] for member, claims in known.items() if claims}
    staged = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        staged.write_text(json.dumps({"format": _FORMAT, "members": members}, indent=1), encoding="utf-8")
        staged.replace(path)
    except OSError as error:
        log(logging.ERROR, "known members not saved", file=path, reason=error.strerror)


def _saved(claim: Claim) -> dict[str, object]:
    kept = {name: getattr(claim.info, name) for name in ("period", "generation", "embedder", "dimensions")}
    return {**kept, **asdict(claim.info.calendar), "replaced": claim.replaced}


def _claim(member: str, saved: Mapping[str, Any]) -> Claim:
    period, generation, embedder = (str(saved[name]) for name in ("period", "generation", "embedder"))
    calendar = Calendar(saved["by"], saved["fiscal_year_start"])
    info = PartitionInfo(period, generation, calendar, embedder, int(saved["dimensions"]))
    return Claim(member, info, tuple(saved["replaced"]))
