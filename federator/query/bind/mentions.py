"""A question for a first, a last, a count or a list, as `grep` queries on the documents that it means."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eragraph.federator.members.roster import document_count
from eragraph.federator.query.bind.binder import Binder, Interpretation
from eragraph.federator.query.bind.titles import title_meant
from eragraph.federator.query.mentions import Mentions
from eragraph.federator.query.tokens import is_name, pieces_of
from eragraph.federator.search.targets import read_names
from eragraph.federator.writing.mentions import COUNT, FIRST, LAST, LIST, REMOVED, Tally
from eragraph.shared.api.queries import GrepQuery, Scope
from eragraph.shared.periods import DateRange
from eragraph.shared.terms import words

_MOST_SPELLINGS = 3


async def bind_mentions(binder: Binder, asked: Mentions, scope: Scope) -> list[Interpretation]:
    names = read_names(", ".join(asked.sources), binder.snapshot, ())
    scope = await binder.about(scope, [name for span in names.spans for name in span.subjects])
    speaker = next((source for source in asked.sources if source in names.people), None)
    if not scope.title:
        scope = replace(scope, title=await _title(binder, [source for source in asked.sources if source != speaker]))
    is_known = bool(scope.title) or all(source.lower() in ("documents", "files") for source in asked.sources)
    tally = Tally(asked.kind, asked.negated, asked.of_periods, asked.is_event, asked.needs_versions, asked.is_sure)
    if not asked.topics:
        is_bare = is_known or all(len(source.split()) == 1 for source in asked.sources)
        wordings = [(GrepQuery(), is_known)] if is_bare else []
    elif asked.is_event:
        wordings = [(query, False) for query in _signs(binder, asked)]
    else:
        wordings = list(_wordings(binder, asked))
    if speaker and wordings:
        together = GrepQuery(phrases=(speaker, *asked.topics[:1]), all_phrases=True, with_headings=True, forms=True)
        wordings = [*((replace(query, speaker=speaker), is_sure) for query, is_sure in wordings), (together, False)]
    interpretations = [
        Interpretation(query, tally=replace(tally, is_sure=tally.is_sure and is_sure))
        for wording, is_sure in wordings
        for query in _quoting(binder, wording, asked, scope)
    ]
    if asked.needs_versions and asked.kind == FIRST and asked.is_explicit and interpretations:
        return [*interpretations, replace(interpretations[0], tally=Tally(FIRST, is_event=True))]
    if asked.is_explicit and interpretations and not (asked.is_event or asked.needs_versions):
        # That nothing has a name is known. A description may stand there in other words.
        strict = _quoting(binder, wordings[bool(asked.longer_topic)][0], asked, scope)[-1]
        is_sure = tally.is_sure and (asked.quoted or all(map(is_name, asked.topics)) or " " not in asked.topics[0])
        interpretations.append(Interpretation(strict, True, replace(tally, is_sure=is_sure)))
    return interpretations


def _quoting(binder: Binder, wording: GrepQuery, asked: Mentions, scope: Scope) -> list[GrepQuery]:
    """With one quote for each document. What is undated is never the first or the last by date."""
    kind = asked.kind
    query = replace(
        wording.within(scope),
        speaker=scope.speaker or wording.speaker,
        each_document=True,
        newest_first=kind in (LAST, REMOVED),
        missing=kind == REMOVED or asked.negated,
    )
    dated = binder.roster.dated
    is_open = not (scope.period or scope.as_of or binder.parsed.numbers.products)
    if kind == FIRST and is_open and dated and dated != binder.roster.members:
        return [replace(query, period=binder.period([DateRange(dated[0].period.span.start)])), query]
    return [query]


async def _title(binder: Binder, sources: Sequence[str]) -> str | None:
    if not sources:
        return None
    versions = await binder.snapshot.register.versions(binder.fan)
    documents = await binder.snapshot.register.documents(binder.roster.members, binder.fan)
    total = document_count(binder.roster.members)
    return next(filter(None, (title_meant(source, documents, versions, total) for source in sources)), None)


def _wordings(binder: Binder, asked: Mentions) -> Iterator[tuple[GrepQuery, bool]]:
    """The strictest first, each with whether it is the very thing that was asked about."""
    topics, topic = asked.topics, asked.topics[0]
    if asked.longer_topic:
        yield GrepQuery(phrases=(asked.longer_topic,), forms=True), True
    if asked.quoted or all(map(is_name, topics)):
        # "Tern" is the name and not the bird, where a word can be either.
        is_word = asked.quoted or all(" " not in t and binder.snapshot.alignment.is_ordinary(t.lower()) for t in topics)
        if is_word and topic != topic.lower():
            yield GrepQuery(phrases=topics, case_sensitive=True), True
        spellings = [] if asked.quoted else [other for name in topics for other in _short_forms(binder, name)]
        yield GrepQuery(phrases=(*topics, *spellings)), True
    else:
        yield GrepQuery(phrases=topics, forms=True), True
    pieces = pieces_of(topic)
    if len(pieces) > 1 and not (asked.quoted or topics[1:] or asked.kind == LIST or asked.negated):
        # In "hiring a Harbour Master", the name is what is spoken of.
        if is_name(pieces[-1]) and not words(topic.removesuffix(pieces[-1]).split()[-1]):
            yield GrepQuery(phrases=(pieces[-1],)), False
        yield GrepQuery(phrases=pieces, all_phrases=True, with_headings=True, forms=True), False


def _short_forms(binder: Binder, name: str) -> list[str]:
    """Other spellings of a name of several words. One that only adds words or drops them would find too much."""
    entities = binder.snapshot.alignment.find(name)[:1] if " " in name else ()
    known = {mention.name for entity in entities for mention in entity.mentions if mention.count}
    return sorted(other for other in known if set(words(name)).isdisjoint(words(other)))[:_MOST_SPELLINGS]


def _signs(binder: Binder, event: Mentions) -> Iterator[GrepQuery]:
    """All its words in one sentence; failing that, without the verb of "Which release fixed…"; or only its names."""
    pieces = pieces_of(event.topics[0])
    names = tuple(filter(is_name, pieces)) if event.kind == COUNT or not binder.parsed.subjects else ()
    without_verb = pieces[1:] if event.sources and pieces[:1] != names[:1] else ()
    for phrases in filter(None, dict.fromkeys((pieces, without_verb, names))):
        yield GrepQuery(phrases=phrases, all_phrases=len(phrases) > 1, with_headings=len(phrases) > 1, forms=True)
