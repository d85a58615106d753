"""The answer to a local question, made of source sentences alone.

The best comes first. Where each subject, period or listed thing was asked for, they are laid out in order.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from eragraph.federator.search.found import Cell, Cited, Found, Pick
from eragraph.federator.search.neighbours import opens
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.rank import UNIT, is_title
from eragraph.federator.search.select import is_about_another, is_on_topic, within
from eragraph.federator.writing.lines import flat, heading_of, quoted, runs
from eragraph.shared.api.partition import Trait
from eragraph.shared.names import normal_form
from eragraph.shared.terms import count_words

# What can be read at a glance. Cells that were each asked for may run longer.
_WORDS, _WORDS_IN_CELLS, _WORDS_FOR_LEADERS = 170, 290, 900
# A runner-up is shown only if it scores this close to the best of its cell.
_CLOSE, _CLOSE_IN_CELLS = 4 * UNIT, 2 * UNIT
# The sentence after a good one often holds the answer, and few of the question's words.
_CLOSE_IF_NEXT = 10 * UNIT
_QUOTES, _NEAREST, _DIRECT, _IN_A_CELL = 5, 4, 2, 3
_AT_A_GLANCE = 45


def with_needed(found: Found, plan: Plan) -> Found:
    """The quotes that the answer will show come first, each followed by the neighbours that it needs."""
    shown = [pick for pick in found.picks if pick.leads] if _is_table(found, plan) else _best(found)
    needed = [[Pick(p.period, q, p.score, p.cell, superseded=p.superseded) for q in p.beside] for p in shown]
    # The steps of a path stay together.
    first = chain(shown, *needed) if found.path else chain(*([p, *own] for p, own in zip(shown, needed, strict=True)))
    rest = (replace(pick, beside=(), leads=False) if pick.beside or pick.leads else pick for pick in found.picks)
    return replace(found, picks=tuple(within([*first, *rest], plan.query.evidence_words)))


def quoted_answer(found: Found, cited: Cited, plan: Plan, searched: Sequence[str]) -> str:
    found = replace(found, picks=tuple(pick for pick in found.picks if pick.key in cited))
    if _is_table(found, plan):
        return "\n".join([*_by_cell(found.picks, cited, plan, searched), *_nothing_found(found.empty, searched)])
    shown, steps = _best(found), len(found.path)
    lines = [quote_line(group, cited) for group in _grouped(shown[steps:])]
    if found.path:
        names = [flat(name) for name in found.path]
        others = [f"Also on {names[0]}, and not by this path:", *lines] if lines else []
        lines = [f"Path: {' → '.join(names)}", *(quote_line([step], cited) for step in shown[:steps]), *others]
    return "\n".join(lines)


def _is_table(found: Found, plan: Plan) -> bool:
    return plan.is_grid and not (found.path or plan.query.only)


def _best(found: Found) -> list[Pick]:
    """The leaders, and the runners-up that are nearly as good while there is room."""
    if found.path:
        steps, rest = found.picks[: len(found.path)], found.picks[len(found.path) :]
        # A subject's own figure would be taken for that of the name at the path's end.
        direct = (pick for pick in rest if not (pick.via or pick.cell.target) and found.path[0] in pick.quote.text)
        return [*steps, *[pick for pick in direct if pick.score >= steps[-1].score - _CLOSE_IN_CELLS][:_DIRECT]]
    shown: list[Pick] = []
    read: dict[tuple[str, int], int] = {}
    for pick in found.picks:
        has_room = len(shown) < (_QUOTES if found.confident else _NEAREST) and sum(read.values()) <= _WORDS
        if pick.key not in read and (pick.leads or not shown or (has_room and _is_runner_up(pick, shown[0], read))):
            shown.append(replace(pick, beside=tuple(q for q in pick.beside if (pick.period, q.passage) not in read)))
            read |= {(pick.period, quote.passage): count_words(quote.text) for quote in pick.excerpt}
    return shown


def _is_runner_up(pick: Pick, best: Pick, read: Container[tuple[str, int]]) -> bool:
    period, passage = pick.key
    if is_title(pick.quote) or is_about_another(pick, best) or (opens(pick.quote) and (period, passage + 1) in read):
        return False
    # A row of the same table that lacks one of the asked words is another thing's, and its figures would mislead.
    if pick.quote.traits & best.quote.traits & Trait.ROW and _place(pick) == _place(best) and best.slots & ~pick.slots:
        return False
    reads_on = (period, passage - 1) in read and _place(pick) == _place(best)
    return pick.score >= best.score - (_CLOSE_IF_NEXT if reads_on else _CLOSE)


def _grouped(picks: Sequence[Pick]) -> list[list[Pick]]:
    groups: list[list[Pick]] = []
    for pick in picks:
        if group := next((group for group in groups if _joins(pick, group, group is groups[-1])), None):
            group.append(pick)
        else:
            groups.append([pick])
    return groups


def _joins(pick: Pick, group: Sequence[Pick], is_last: bool) -> bool:
    """Quotes of one section share a line. A lesser goes in front of a better only if both can be read at a glance."""
    own, theirs = pick.quote, group[0].quote
    if (own.document.id, own.context) != (theirs.document.id, theirs.context) or own.traits & Trait.ROW:
        return False
    passages = [quote.passage for each in group for quote in each.excerpt]
    if pick.excerpt[0].passage < min(passages):
        quotes = {quote.passage: quote for each in (pick, *group) for quote in each.excerpt}
        return sum(count_words(quote.text) for quote in quotes.values()) <= _AT_A_GLANCE
    return is_last or pick.excerpt[0].passage <= max(passages) + 1


def _by_cell(picks: Sequence[Pick], cited: Cited, plan: Plan, searched: Sequence[str]) -> Iterator[str]:
    shown, left_out = _shown(picks)
    groups: defaultdict[str, list[Pick]] = defaultdict(list, {subject.name: [] for subject in plan.subjects})
    for pick in shown:
        groups[pick.cell.target].append(pick)
    asked = {each.label: place for place, each in enumerate(plan.asked)}
    for name, group in groups.items():
        last: Pick | None = None
        if name and group:
            yield flat(name)
        for pick in sorted(group, key=lambda pick: (pick.cell.period, asked.get(pick.cell.asked, 0), not pick.leads)):
            same = last and last.cell == pick.cell and _place(last) == _place(pick)
            line = f"  {_text([pick], cited)}" if same else quote_line([pick], cited, name)
            yield f"  {line}" if name else line
            last = pick
    if left_out:
        yield f"More is in the evidence, for {runs((pick.period for pick in left_out), searched)}."


def _place(pick: Pick) -> tuple[str, str]:
    return pick.quote.document.id, heading_of(pick.quote)


def _shown(picks: Sequence[Pick]) -> tuple[list[Pick], list[Pick]]:
    """The picks to show, and the leaders for which there is no room. A list's items speak for the whole question."""
    picks = [pick for pick in picks if pick.cell.asked] or picks
    shown: dict[Cell, list[Pick]] = {}
    left_out, words = [], 0
    for pick in picks:
        length, own = sum(count_words(quote.text) for quote in pick.excerpt) + 3, shown.get(pick.cell)
        if pick.leads and not own and (not shown or words + length <= _WORDS_FOR_LEADERS):
            shown[pick.cell] = [pick]
        elif pick.leads:
            left_out.append(pick)
            continue
        elif own and _is_close(pick, own) and words + length <= _WORDS_IN_CELLS:
            own.append(pick)
        else:
            continue
        words += length
    return [pick for own in shown.values() for pick in own] or list(picks[:1]), left_out


def _is_close(pick: Pick, shown: Sequence[Pick]) -> bool:
    close = pick.score >= shown[0].score - _CLOSE_IN_CELLS and is_on_topic(pick, shown[0])
    is_new = pick.quote not in shown[0].beside and not opens(pick.quote)
    return close and is_new and len(shown) < _IN_A_CELL


def quote_line(group: Sequence[Pick], cited: Cited, under: str = "") -> str:
    """Quotes of one section after their date, subject, and speaker or heading. `under` is a subject named above."""
    pick, quote = group[0], group[0].quote
    subject = quote.document.subject if normal_form(quote.document.subject) != normal_form(under) else ""
    when = pick.period if pick.cell.period and under else cited[pick.key].when
    # The heading of a changelog's entry only repeats its version and date.
    is_entry = quote.document.version and quote.document.title.endswith(f": {heading_of(quote)}")
    parts = (when, subject, pick.cell.asked if under else "", "" if is_entry else heading_of(quote))
    label = ", ".join(dict.fromkeys(filter(None, map(flat, parts))))
    return f"{'Earlier, now superseded, ' if pick.superseded else ''}{label}: {_text(group, cited)}"


def _text(group: Sequence[Pick], cited: Cited) -> str:
    """In the document's order, with a mark wherever something is left out."""
    quotes = {(pick.period, quote.passage): quote for pick in group for quote in pick.excerpt}
    keys = sorted(key for key in quotes if key in cited)
    cut = {(pick.period, pick.excerpt[-1].passage) for pick in group if pick.goes_on}
    parts = []
    for period, passage in keys:
        key, following = (period, passage), (period, passage + 1)
        parts.append(quoted(cited[key], quotes[key]))
        if following not in keys and (key != keys[-1] or key in cut or following in quotes):
            parts.append("…")
    return " ".join(parts)


def _nothing_found(empty: Sequence[Cell], searched: Sequence[str]) -> Iterator[str]:
    periods: defaultdict[str, list[str]] = defaultdict(list)
    for cell in empty:
        periods[", ".join(filter(None, [cell.target, cell.asked]))].append(cell.period)
    for label, found in periods.items():
        where = f" in {runs(found, searched)}" if all(found) else ""
        yield f"No close match{f' for {flat(label)}' if label else ''}{where}."
