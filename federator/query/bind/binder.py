"""What every part of binding works with, and what each gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Roster
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.operations.requests import parse_periods
from eragraph.federator.query.parse import Parsed
from eragraph.federator.search.targets import has_subjects
from eragraph.federator.search.window import ALWAYS
from eragraph.federator.versions.series import Series
from eragraph.federator.writing.mentions import Tally
from eragraph.shared.api.answers import Question
from eragraph.shared.api.queries import DiffQuery, FiguresQuery, GrepQuery, Scope, TimelineQuery
from eragraph.shared.periods import DateRange


@dataclass(frozen=True, slots=True)
class Interpretation:
    """One way to take the question."""

    query: GrepQuery | FiguresQuery | DiffQuery | TimelineQuery
    is_final: bool = False
    """Its outcome is the answer even if it finds nothing."""
    tally: Tally | None = None
    edits: str = ""
    """The one kind of edit that is asked about."""
    about: str = ""
    """The identifier to whose edits a diff is kept."""
    listing: str = ""
    """What is to be told of the versions themselves."""
    unknown: str = ""
    """The number of a version that is asked about, and that no document has."""
    ends: tuple[DateRange, DateRange] | None = None
    """The two dates between which a story is asked for."""


@dataclass(frozen=True, slots=True)
class Binder:
    parsed: Parsed
    question: Question
    today: date
    snapshot: Snapshot
    fan: FanOut

    @property
    def roster(self) -> Roster:
        return self.snapshot.roster

    def period(self, spans: Sequence[DateRange]) -> str | None:
        return ",".join(map(self.roster.date_label, sorted(spans))) if spans and list(spans) != [ALWAYS] else None

    def spans(self, scope: Scope) -> tuple[DateRange, ...]:
        return parse_periods(scope.period, self.roster.calendar)

    def periods_of_subjects(self) -> set[str]:
        named = (entity for name in self.parsed.subjects for entity in self.snapshot.alignment.find(name))
        return {period for entity in named for period in self.snapshot.presence(entity).subject_in}

    async def series(self) -> Sequence[Series]:
        versions = await self.snapshot.register.versions(self.fan)
        return versions.titled(self.question.title) if self.question.title else versions.series

    async def about(self, scope: Scope, subjects: Sequence[str]) -> Scope:
        """Held to the subjects that the question names, where that chooses among the documents."""
        chooses = subjects and not scope.subjects and await self.is_by_subject(scope)
        return replace(scope, subjects=tuple(subjects)) if chooses else scope

    async def is_by_subject(self, scope: Scope) -> bool:
        members = self.roster.overlapping(self.spans(scope))
        return len(self.snapshot.alignment.subjects()) > 1 and await has_subjects(members, self.snapshot, self.fan)
