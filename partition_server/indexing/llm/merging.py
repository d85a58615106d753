"""The records of all chunks, merged into one entity for each thing and one relation for each pair, and summarised."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from eragraph.partition_server.contents import Entity, Relation
from eragraph.partition_server.indexing.llm.asking import Asker
from eragraph.partition_server.indexing.llm.extraction import MOST_KEYWORDS, Extraction
from eragraph.shared.model.texts import Prompt, Reply, batches, clip, line_tokens, sections
from eragraph.shared.names import normal_form
from eragraph.shared.terms import count_tokens, terms

DESCRIPTION_BREAK = "\n"
"""Between joined descriptions, none of which holds one."""

_Key = tuple[str, str]
"""A name's normal form, and its type, which is empty if unknown."""

LONG_TOKENS = 200
"""About what an embedder reads. A shorter list serves as it is, and costs nothing."""
SUMMARY_WORDS = 100
SUMMARY_TOKENS = 300
MOST_INPUT_TOKENS = 4_000
LEAST_SHARED_TERMS = 0.3
"""A summary that takes fewer of its terms from the descriptions is about something else."""


@dataclass(slots=True)
class _Pile:
    labels: Counter[str] = field(default_factory=Counter)
    """An entity's spellings, or a relation's keywords."""
    descriptions: list[str] = field(default_factory=list)
    passages: list[int] = field(default_factory=list)
    weight: float = 0.0

    def add(self, labels: Iterable[str], description: str, passages: Iterable[int], weight: float = 0.0) -> None:
        self.labels.update(labels)
        self.descriptions += [description] if description else []
        self.passages += passages
        self.weight += weight

    def description(self, merge: str) -> str:
        if merge == "fullest":
            return max(self.descriptions, key=len, default="")
        return DESCRIPTION_BREAK.join(dict.fromkeys(self.descriptions))


def merge_extractions(
    extractions: Sequence[Extraction], types: Sequence[str], merge: str
) -> tuple[list[Entity], list[Relation]]:
    """One name with two of the given types stays two entities. A name of no known type joins the commonest."""
    known = {kind.casefold() for kind in types}
    records = [entity for extraction in extractions for entity in extraction.entities]
    typed = Counter((normal_form(record.name), record.type) for record in records if record.type in known)
    usual_type = dict(key for key, _ in reversed(typed.most_common()))

    def key_of(name: str, kind: str = "") -> _Key:
        form = normal_form(name)
        return form, kind if kind in known else usual_type.get(form, "")

    nodes: dict[_Key, _Pile] = {}
    edges: dict[tuple[_Key, _Key], _Pile] = {}
    for extraction in extractions:
        listed: dict[str, _Key] = {}
        for entity in extraction.entities:
            key = key_of(entity.name, entity.type)
            listed.setdefault(key[0], key)
            nodes.setdefault(key, _Pile()).add([entity.name], entity.description, entity.passages)
        for relation in extraction.relations:
            names = relation.source, relation.target
            source, target = (listed.get(normal_form(name)) or key_of(name) for name in names)
            for key, name, passages in zip((source, target), names, relation.ends, strict=True):
                if key[0] not in listed:
                    nodes.setdefault(key, _Pile()).add([name], "", passages)
            if source != target:
                pile = edges.get((target, source)) or edges.setdefault((source, target), _Pile())
                pile.add(relation.keywords, relation.description, relation.passages, relation.strength)

    positions = {key: n for n, key in enumerate(nodes)}
    return (
        [_entity(kind, pile, merge) for (_, kind), pile in nodes.items()],
        [_relation(positions[source], positions[target], pile, merge) for (source, target), pile in edges.items()],
    )


def _entity(kind: str, pile: _Pile, merge: str) -> Entity:
    name, *forms = (spelling for spelling, _ in pile.labels.most_common())
    kind = kind or ("concept" if name.islower() else "name")
    return Entity(name, kind, tuple(sorted(set(pile.passages))), pile.description(merge), tuple(forms))


def _relation(source: int, target: int, pile: _Pile, merge: str) -> Relation:
    keywords = tuple(keyword for keyword, _ in pile.labels.most_common(MOST_KEYWORDS))
    return Relation(source, target, pile.weight, tuple(dict.fromkeys(pile.passages)), pile.description(merge), keywords)


def is_long(description: str) -> bool:
    return DESCRIPTION_BREAK in description and count_tokens(description) > LONG_TOKENS


async def summarise(name: str, description: str, documents: Collection[str], wording: str, asker: Asker) -> str:
    """A list too long for one prompt is summarised in parts, and then the parts are."""
    overhead = count_tokens(wording) + count_tokens(sections(thing=name, descriptions="-"))
    room = max(min(MOST_INPUT_TOKENS, asker.spending.prompt_room(SUMMARY_TOKENS) - overhead), 16)

    async def merged(lines: list[str]) -> str:
        prompt = Prompt(wording, sections(thing=name, descriptions="\n".join(lines)), SUMMARY_TOKENS)
        return await asker.ask(prompt, documents, lambda reply: _read(reply, prompt.data))

    lines = description.split(DESCRIPTION_BREAK)
    while len(lines) > 1:
        # Any two lines fit together, so that each round leaves fewer.
        runs = batches((clip(line, room // 2 - 2) for line in lines), line_tokens, room)
        lines = [await merged(run) if len(run) > 1 else run[0] for run in runs]
    return lines[0]


def _read(reply: Reply, given: str) -> str | None:
    written = set(terms(reply.text))
    is_about_it = written and len(written.intersection(terms(given))) >= LEAST_SHARED_TERMS * len(written)
    return clip(reply.text, SUMMARY_TOKENS) if is_about_it else None
