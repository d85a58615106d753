"""Striking what has left a store from anything that keeps quotes, and prose about them.

A quote goes only when the record says that its document lost text, and the quote is in none of that document's heirs.
A document that is merely absent proves nothing. Whoever keeps quotes takes three steps:

    wanted = record.wanted(kept)
    found = ...  # look for them: `find` asks a federation, and `purge` is given a way to ask a store
    striker = record.striker(kept, found)  # then keep `striker.quotes`, and pass prose through `striker.text`
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from eragraph.shared.api.answers import Evidence
from eragraph.shared.api.federator import IndexedDocument
from eragraph.shared.api.partition import Removal
from eragraph.shared.api.text import quote_key
from eragraph.shared.documents import CORRECTED, ROW_COLUMNS
from eragraph.shared.terms import UNSPACED, words

STRUCK, CUT = "[removed]", "…"
_CITATION = re.compile(r"\[\^?(\d+)\]")
_CLAIM = re.compile(r".*?(?:\s*\[\^?\d+\])+[.;,。；]?|.+")
_TOKEN = re.compile(rf"\[\^?\d+\]|{re.escape(STRUCK)}|[{UNSPACED}]|\d+(?:[.,]\d+)+|[^\W{UNSPACED}]+")
# So many words in a row are the removed text itself, however common each is.
_RUN = 4


@dataclass(frozen=True, slots=True)
class Kept:
    """What something that was saved has taken from the documents."""

    since: float
    """When it began to read them, in seconds since 1970."""
    quotes: Sequence[Evidence]
    names: Sequence[str] = ()
    """Those that it gives with no quote to trace them by."""
    typed: str = ""
    """Words of the user's own, which give nothing away."""


@dataclass(slots=True)
class Wanted:
    documents: set[str] = field(default_factory=set)
    periods: set[str] = field(default_factory=set)
    """Where they are likely to be."""
    names: set[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Found:
    documents: Mapping[str, IndexedDocument] = field(default_factory=dict)
    names: frozenset[str] = frozenset()
    """Those whose words the documents still have."""
    is_complete: bool = True
    """No period was out of reach."""


class Striker:
    def __init__(
        self,
        quotes: Sequence[Evidence],
        struck: Sequence[Evidence],
        changes: Mapping[str, str] | None = None,
        living: Iterable[str] = (),
    ) -> None:
        """`changes` gives new words for old ones. What the texts of `living` have is never struck."""
        self.quotes, self.struck = tuple(quotes), frozenset(quote.n for quote in struck)
        """The quotes that stay, each at its present place, and the numbers of those that go."""
        self._changes = {**(changes or {}), **{text: text for quote in quotes for text in _forms(quote)}}
        self._changes |= {text: CUT for quote in struck for text in _forms(quote) if text not in self._changes}
        alternatives = (rf"(?<![A-Za-z0-9]){re.escape(old)}(?![A-Za-z0-9])" for old in self._changes if old)
        self._pattern = re.compile("|".join(sorted(alternatives, key=len, reverse=True)) or "(?!)")
        self._gone = {mark for quote in struck for part in _parts(quote) for mark, _ in _marks(part, telling=True)}
        staying = (*(part for quote in quotes for part in _parts(quote)), *(f"{q.period} {q.date}" for q in struck))
        for text in (*living, *staying) if self._gone else ():
            self._gone.difference_update(mark for mark, _ in _marks(text))

    def text(self, text: str) -> str:
        """Prose without the claims that cite a struck quote, nor that quote's names, figures and phrases."""
        text = self._pattern.sub(lambda found: self._changes[found[0]], text)
        return "\n".join(self._without_words(self._without_claims(line)) for line in text.split("\n"))

    def _without_claims(self, line: str) -> str:
        cited = set(map(int, _CITATION.findall(line)))
        if cited.isdisjoint(self.struck):
            return line
        if cited <= self.struck:
            return STRUCK
        claims = ((claim, set(map(int, _CITATION.findall(claim)))) for claim in _CLAIM.findall(line))
        return "".join(f" {STRUCK}" if numbers & self.struck else claim for claim, numbers in claims).strip()

    def _without_words(self, line: str) -> str:
        pieces, end = list[str](), 0
        for start, stop in sorted(span for mark, span in _marks(line) if mark in self._gone):
            if not pieces or line[end:start].strip():
                pieces += [line[end:start], CUT]
            end = max(end, stop)
        return "".join(pieces) + line[end:]


class Removals:
    """The records of one store or several, as one."""

    def __init__(self, removals: Iterable[Removal]) -> None:
        self._heirs: dict[str, list[str]] = defaultdict(list)
        self._lost_at: dict[str, float] = defaultdict(float)
        self._of_periods: dict[str, list[Removal]] = defaultdict(list)
        for removal in removals:
            self._lost_at[removal.document] = max(self._lost_at[removal.document], removal.lost_at)
            if removal.document:
                self._heirs[removal.document] += removal.heirs
            else:
                self._of_periods[removal.period].append(removal)
        self.last_loss = max(self._lost_at.values(), default=0.0)

    def wanted(self, everything: Iterable[Kept]) -> Wanted:
        wanted = Wanted()
        for kept in everything:
            wanted.names.update(self._in_doubt(kept))
            for quote, heirs, _ in self._affected(kept):
                # The quoted document itself is looked for too: another store may have taken it over.
                wanted.documents.update((quote.document, *heirs))
                wanted.periods.add(quote.period)
        return wanted

    def striker(self, kept: Kept, found: Found) -> Striker:
        # An id with two colons names a generation, and would fail once its period is built again.
        quotes = {quote.n: _with_id(quote) if quote.id.count(":") == 2 else quote for quote in kept.quotes}
        struck, living = [], {kept.typed}
        changes = {name: CUT for name in self._in_doubt(kept) if found.is_complete and name not in found.names}
        for quote, heirs, is_traced in self._affected(kept):
            documents = [found.documents[key] for key in (quote.document, *heirs) if key in found.documents]
            living.update(text for document in documents for text in (document.text, document.title, document.subject))
            if home := next(filter(None, (_rehomed(quotes[quote.n], document) for document in documents)), None):
                if not is_traced or self._lost_at.get(quote.document):
                    home = _relabelled(home, found.documents[home.document])
                    labels = {quote.title: home.title, quote.context: home.context, quote.subject: home.subject}
                    changes |= {old: new for old, new in labels.items() if old != new}
                quotes[quote.n] = home
            elif all(heir in found.documents for heir in heirs) and (is_traced or documents or found.is_complete):
                struck.append(quotes.pop(quote.n))
        return Striker(list(quotes.values()), struck, changes, living)

    def _affected(self, kept: Kept) -> Iterator[tuple[Evidence, list[str], bool]]:
        """The quotes that the record speaks of, each with its document's heirs, and whether those are all."""
        for quote in kept.quotes:
            later = [removal for removal in self._of_periods.get(quote.period, ()) if kept.since <= removal.lost_at]
            line = [heir for removal in later for heir in removal.heirs]
            if quote.document in self._heirs:
                yield quote, self._living([quote.document, *line]), True
            elif later:
                yield quote, self._living(line), False

    def _living(self, documents: Iterable[str]) -> list[str]:
        """Follow heirs to those that the store still holds."""
        line = list(dict.fromkeys(documents))
        seen = set(line)
        for document in line:
            line += (new := [heir for heir in dict.fromkeys(self._heirs.get(document, ())) if heir not in seen])
            seen.update(new)
        return [document for document in line if document in self._heirs.get(document, (document,))]

    def _in_doubt(self, kept: Kept) -> list[str]:
        if kept.since > self.last_loss:
            return []
        return [name for name in kept.names if words(name) and name.casefold() not in kept.typed.casefold()]


def _rehomed(quote: Evidence, document: IndexedDocument) -> Evidence | None:
    """The quote as a part of this document, wherever it now stands and however its lines are broken."""
    if document.text[quote.start : quote.end] != quote.text:
        found = re.search(r"\s+".join(map(re.escape, quote.text.split())), document.text)
        if found is None:
            return None
        moved = replace(quote, start=found.start(), end=found.end(), text=found[0])
        quote = moved if moved.text == quote.text else _with_id(moved)
    if document.id != quote.document or document.date_origin == CORRECTED:
        quote = replace(quote, date=document.stated_date or document.date)
    if (document.period, document.id) != (quote.period, quote.document):
        quote = _with_id(replace(quote, period=document.period, document=document.id))
    return replace(quote, source=document.source, version=document.version)


def _with_id(quote: Evidence) -> Evidence:
    return replace(quote, id=f"{quote.period}:{quote_key(quote.document, quote.text)}")


def _relabelled(quote: Evidence, document: IndexedDocument) -> Evidence:
    """What was edited out may have been the title, or the heading above the quote."""
    held = "\n".join((document.text, document.title, ROW_COLUMNS, *document.metadata, *document.metadata.values()))
    stands = all(word in held for word in re.findall(r"\w+", quote.context))
    return replace(quote, title=document.title, subject=document.subject, context=quote.context if stands else "")


def _forms(quote: Evidence) -> tuple[str, str]:
    return quote.text, " ".join(quote.text.split())


def _parts(quote: Evidence) -> tuple[str, ...]:
    return quote.text, quote.title, quote.subject, quote.context


def _marks(text: str, telling: bool = False) -> Iterator[tuple[str, tuple[int, int]]]:
    """Its words and runs of words, with their places. With `telling`, only the words that are names or figures."""
    tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith("[")]
    for n, token in enumerate(tokens):
        if not telling or (token[0] != token[0].lower() and words(token[0])) or any(map(str.isdigit, token[0])):
            yield token[0].casefold(), token.span()
        if len(run := tokens[n : n + _RUN]) == _RUN:
            yield " ".join(word[0] for word in run).casefold(), (token.start(), run[-1].end())
