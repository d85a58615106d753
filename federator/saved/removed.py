"""What a store's record of removals means for an answer that was saved.

It goes only when a document that it quotes was removed or edited, and the quote is in none of that document's heirs.
A document that is merely absent proves nothing.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter

from eragraph.shared.api.answers import Answer, Evidence
from eragraph.shared.api.federator import IndexedDocument
from eragraph.shared.api.partition import Removal
from eragraph.shared.documents import ROW_COLUMNS

Fields = dict[str, Any]
"""A saved answer as JSON: its `id`, `asked_at` and `answer`, its `error`, and whatever else its saver keeps with it."""
Documents = Mapping[str, IndexedDocument]

_ANSWER: TypeAdapter[Answer | None] = TypeAdapter(Answer | None)
_CUT = "…"


@dataclass(frozen=True, slots=True)
class Saved:
    fields: Fields
    asked_at: float
    answer: Answer | None

    @classmethod
    def of(cls, fields: Fields) -> "Saved":
        asked_at = datetime.fromisoformat(fields["asked_at"]).timestamp() if "asked_at" in fields else 0.0
        return cls(fields, asked_at, _ANSWER.validate_python(fields.get("answer")))

    @property
    def evidence(self) -> Sequence[Evidence]:
        return self.answer.evidence if self.answer else ()

    def heading(self) -> Fields:
        return {**self.fields, "answer": None, "error": None, "status": self.answer.status if self.answer else None}


class Removals:
    """The records of one store or several, as one."""

    def __init__(self, removals: Iterable[Removal]) -> None:
        self._heirs: dict[str, list[str]] = defaultdict(list)
        self._lost_at: dict[str, float] = defaultdict(float)
        """When text last left each document, and each period."""
        self._unread: list[Removal] = []
        for removal in removals:
            for key in (removal.document, removal.period):
                self._lost_at[key] = max(self._lost_at[key], removal.lost_at)
            if removal.document:
                self._heirs[removal.document] += removal.heirs
            else:
                self._unread.append(removal)
        self._last_loss = max(self._lost_at.values(), default=0.0)

    def affected(self, saved: Saved) -> Iterator[tuple[Evidence, list[str]]]:
        """The quotes that the record speaks of, each with the documents in which it must be if it is anywhere."""
        for quote in saved.evidence:
            unread = [r for r in self._unread if r.period == quote.period and saved.asked_at <= r.lost_at]
            if unread:
                yield quote, self._living(heir for removal in unread for heir in removal.heirs)
            elif quote.document in self._heirs:
                yield quote, self._living([quote.document])

    def revise(self, saved: Saved, found: Documents) -> Saved | None:
        """The answer as it may still be shown, or None. `found` has those of the heirs that could be reached."""
        quotes, cuts = {quote.n: quote for quote in saved.evidence}, dict[str, str]()
        for quote, heirs in self.affected(saved):
            homes = (_rehomed(quote, found[key]) for key in (quote.document, *heirs) if key in found)
            if home := next(filter(None, homes), None):
                quotes[quote.n] = home
                if self._lost_at.get(quote.document):
                    quotes[quote.n] = home = _relabelled(home, found[home.document])
                    cuts |= {quote.title: home.title, quote.context: home.context, quote.subject: home.subject}
            elif all(heir in found for heir in heirs):
                return None
        answer, error = saved.answer, saved.fields.get("error")
        if answer:
            answer = replace(answer, evidence=tuple(quotes.values()))
            unquoted = dict.fromkeys(self._unquoted(answer, saved.asked_at), _CUT)
            answer = _reworded(answer, {old: new for old, new in cuts.items() if old and old != new} | unquoted)
        if error and saved.asked_at <= self._last_loss:
            error = {**error, "message": error["message"].partition(" Near names:")[0]}
        if (answer, error) == (saved.answer, saved.fields.get("error")):
            return saved
        fields = {**saved.fields, "answer": answer and _ANSWER.dump_python(answer, mode="json"), "error": error}
        return Saved(fields, saved.asked_at, answer)

    def _living(self, documents: Iterable[str]) -> list[str]:
        """Follow heirs to those that the store still holds."""
        line = list(dict.fromkeys(documents))
        seen = set(line)
        for document in line:
            line += (new := [heir for heir in dict.fromkeys(self._heirs.get(document, ())) if heir not in seen])
            seen.update(new)
        return [document for document in line if document in self._heirs.get(document, (document,))]

    def _unquoted(self, answer: Answer, asked_at: float) -> list[str]:
        """Names that the answer gives with no quote to trace them by, and which a later removal may have taken."""
        if asked_at > self._last_loss:
            return []
        names = [*answer.suggestions, *answer.path, *(answer.explanation.entities if answer.explanation else ())]
        for point in answer.points:
            if any(asked_at <= self._lost_at.get(period, 0.0) for period in point.periods):
                names += re.split(r"[,;:] | and ", point.title)
        quoted = (part for q in answer.evidence for part in (q.text, q.title, q.subject, q.context))
        known = "\n".join((answer.question, _CUT, *quoted)).casefold()
        return [name for name in names if name.casefold() not in known]


def _rehomed(quote: Evidence, document: IndexedDocument) -> Evidence | None:
    """The quote as a part of this document, wherever it now stands and however its lines are broken."""
    if document.text[quote.start : quote.end] != quote.text:
        found = re.search(r"\s+".join(map(re.escape, quote.text.split())), document.text)
        if found is None:
            return None
        quote = replace(quote, start=found.start(), end=found.end(), text=found[0])
    if document.period != quote.period:
        quote = replace(quote, period=document.period, date=document.stated_date or document.date)
    return replace(quote, document=document.id, source=document.source)


def _relabelled(quote: Evidence, document: IndexedDocument) -> Evidence:
    """What was edited out may have been the title, or the heading above the quote."""
    held = "\n".join((document.text, document.title, ROW_COLUMNS, *document.metadata, *document.metadata.values()))
    stands = all(word in held for word in re.findall(r"\w+", quote.context))
    return replace(quote, title=document.title, subject=document.subject, context=quote.context if stands else "")


def _reworded(answer: Answer, cuts: Mapping[str, str]) -> Answer:
    """Put other words in place of these, everywhere but in the quotes."""
    if not cuts:
        return answer
    kept = {text: text for quote in answer.evidence for text in (quote.text, " ".join(quote.text.split()))}
    changes = {**cuts, **kept}
    pattern = re.compile("|".join(map(_whole_words, sorted(filter(None, changes), key=len, reverse=True))))

    def cut(text: str) -> str:
        return pattern.sub(lambda found: changes[found[0]], text)

    explanation, result = answer.explanation, answer.result
    return replace(
        answer,
        answer=cut(answer.answer),
        suggestions=tuple(name for name in answer.suggestions if name not in cuts),
        path=tuple(map(cut, answer.path)),
        points=tuple(replace(point, title=cut(point.title), text=cut(point.text)) for point in answer.points),
        result=result and replace(result, text=cut(result.text), subject=result.subject and cut(result.subject)),
        series=tuple(replace(point, subject=cut(point.subject), measure=cut(point.measure)) for point in answer.series),
        warnings=tuple(map(cut, answer.warnings)),
        explanation=explanation and replace(explanation, entities=tuple(map(cut, explanation.entities))),
    )


def _whole_words(text: str) -> str:
    return rf"(?<![A-Za-z0-9]){re.escape(text)}(?![A-Za-z0-9])"
