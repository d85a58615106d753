"""What a model is shown of a community, and the reading of its report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from eragraph.partition_server.contents import Community, Entity, Finding, Passage, Relation
from eragraph.shared.documents import ROW, Document
from eragraph.shared.model.numbers import claimed_figures, stands_in
from eragraph.shared.model.texts import (
    Prompt,
    Reply,
    as_list,
    as_number,
    as_text,
    as_whole_numbers,
    clip,
    first_lines,
    json_objects,
    line_tokens,
    sections,
)
from eragraph.shared.terms import count_tokens

MATERIAL_TOKENS = 1_800
REPLY_TOKENS = 800
FEWEST_PASSAGES = 3
"""A community with less evidence than this is best reported by quoting all of it."""
MOST_FINDINGS = 10
_PART_SHARE = 0.2
"""Of the material, for each of entities, relations and the reports of its parts. The rest is evidence."""
_DESCRIPTION_TOKENS, _SUMMARY_TOKENS, _TITLE_TOKENS, _QUOTE_TOKENS, _WRITTEN_TOKENS = 40, 90, 30, 150, 300


@dataclass(frozen=True, slots=True)
class Brief:
    """One community's prompt. It holds no position in the partition, so it outlives a change elsewhere."""

    prompt: Prompt
    evidence: dict[int, tuple[int, str]]
    """By its number in the prompt: the passage, and the line that shows it."""
    documents: frozenset[str]


class Briefs:
    def __init__(
        self,
        documents: Sequence[Document],
        passages: Sequence[Passage],
        entities: Sequence[Entity],
        relations: Sequence[Relation],
        wording: str,
        prompt_room: int,
    ) -> None:
        self._documents, self._passages, self._entities, self._wording = documents, passages, entities, wording
        self._room = min(MATERIAL_TOKENS, prompt_room - count_tokens(wording))
        self._outgoing: dict[int, list[Relation]] = {}
        for relation in relations:
            self._outgoing.setdefault(relation.source, []).append(relation)

    def brief(self, quoted: Community, parts: Sequence[Community]) -> Brief | None:
        """`quoted` has its report of chosen sentences, and `parts` are its children, already reported."""
        members = set(quoted.entities)
        entities = sorted((self._entities[n] for n in members), key=lambda e: (-len(e.passages), e.name, e.type))
        inside = [r for n in quoted.entities for r in self._outgoing.get(n, ()) if r.target in members]
        inside.sort(key=lambda r: (-r.weight, self._entities[r.source].name, self._entities[r.target].name))
        parts = sorted(parts, key=lambda part: (-part.rating, part.title))
        share = int(self._room * _PART_SHARE)
        entity_lines = first_lines(map(_entity_line, entities), share)
        relation_lines = first_lines((self._relation_line(r) for r in inside if r.description), share)
        part_lines = first_lines((f"{p.title}: {clip(p.summary, _SUMMARY_TOKENS)}" for p in parts), 2 * share)
        if parts:
            entity_lines, relation_lines = (
                first_lines(entity_lines, share // 2),
                first_lines(relation_lines, share // 2),
            )

        leading = (n for part in parts for finding in part.findings[:1] for n in finding.passages[:1])
        chosen = (n for finding in quoted.findings for n in finding.passages)
        sources = list(dict.fromkeys([*leading, *chosen, *(n for r in inside for n in r.passages[:1])]))
        left = self._room - sum(map(line_tokens, [*entity_lines, *relation_lines, *part_lines]))
        lines = first_lines((f"[{number}] {self._quote(n)}" for number, n in enumerate(sources, 1)), left)
        if len(sources) < FEWEST_PASSAGES or not lines:
            return None
        material = {"entities": entity_lines, "relations": relation_lines, "reports": part_lines, "evidence": lines}
        data = sections(**{tag: "\n".join(held) for tag, held in material.items()})
        drawn_on = [*sources, *(n for entity in entities for n in entity.passages)]
        return Brief(
            Prompt(self._wording, data, REPLY_TOKENS),
            dict(enumerate(zip(sources, lines, strict=False), 1)),
            documents_of(self._documents, self._passages, drawn_on),
        )

    def _relation_line(self, relation: Relation) -> str:
        source, target = self._entities[relation.source].name, self._entities[relation.target].name
        return f"{source} - {target}: {clip(relation.description, _DESCRIPTION_TOKENS)}"

    def _quote(self, n: int) -> str:
        passage = self._passages[n]
        document = self._documents[passage.document]
        about = document.subject or document.title
        heading = f"{about}; {passage.context}" if passage.kind == ROW else about
        return (
            f"({clip(heading, _DESCRIPTION_TOKENS)}) {clip(document.text[passage.start : passage.end], _QUOTE_TOKENS)}"
        )


def parts_of(communities: Sequence[Community]) -> list[list[int]]:
    parts: list[list[int]] = [[] for _ in communities]
    for n, community in enumerate(communities):
        if community.parent is not None:
            parts[community.parent].append(n)
    return parts


def documents_of(documents: Sequence[Document], passages: Sequence[Passage], some: Iterable[int]) -> frozenset[str]:
    return frozenset(documents[passages[n].document].id for n in some)


def read_report(quoted: Community, brief: Brief, reply: Reply) -> Community | None:
    """A finding needs a real source, and one with a figure that its sources lack gives way to the sources."""
    report = next(iter(json_objects(reply.text, "findings")), {})
    findings = []
    for written in as_list(report.get("findings"))[:MOST_FINDINGS]:
        if not isinstance(written, dict):
            continue
        cited = [brief.evidence[n] for n in as_whole_numbers(written.get("sources")) if n in brief.evidence]
        text = clip(as_text(written.get("text")), _WRITTEN_TOKENS)
        if cited and any(map(str.isalnum, text)):
            source = " ".join(line.partition(" ")[2] for _, line in cited)
            is_sound = all(stands_in(figure, source) for figure in claimed_figures(text))
            findings.append(Finding(tuple(n for n, _ in cited), text if is_sound else ""))
    title, summary = as_text(report.get("title")), as_text(report.get("summary"))
    if not (findings and title and summary):
        return None
    rating = as_number(report.get("rating"))
    return replace(
        quoted,
        title=clip(title, _TITLE_TOKENS),
        summary=clip(summary, _WRITTEN_TOKENS),
        rating=quoted.rating if rating is None else min(max(rating, 0.0), 10.0),
        findings=tuple(findings),
    )


def _entity_line(entity: Entity) -> str:
    return f"{entity.name}: {clip(entity.description, _DESCRIPTION_TOKENS)}" if entity.description else entity.name
