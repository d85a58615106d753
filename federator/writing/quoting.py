"""The answer to a local question, made of source sentences alone.

The best comes first. Where each subject, period or listed thing was asked for, they are laid out in order.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from eragraph.federator.search.found import Cell, Cited, Found, Pick
from eragraph.federator.search.plan import Plan
from eragraph.federator.search.rank import UNIT
from eragraph.federator.search.select import is_on_topic
from eragraph.federator.writing.lines import flat, quoted, runs
from eragraph.shared.api.partition import Trait
from eragraph.shared.names import normal_form
from eragraph.shared.terms import count_words

# What can be read at a glance. Cells that were each asked for may run longer.
_WORDS, _WORDS_IN_CELLS, _WORDS_FOR_LEADERS = 170, 290, 900
# A runner-up is shown only if it scores this close to the best of its cell.
_CLOSE, _CLOSE_IN_CELLS = 3 * UNIT, 2 * UNIT
_QUOTES, _NEAREST, _DIRECT, _IN_A_CELL = 6, 4, 2, 3
_AT_A_GLANCE, _LONGEST_HEADING = 45, 12


def quoted_answer(found: Found, cited: Cited, plan: Plan, searched: Sequence[str]) -> str:
    picks = [pick for pick in found.picks if pick.key in cited]
    if found.path:
        return "\n".join(_path(found.path, picks, cited))
    if plan.is_grid and not plan.query.only:
        return "\n".join([*_by_cell(picks, cited, plan, searched), *_nothing_found(found.empty, searched)])
    return "\n".join(_best_first(picks, cited, _QUOTES if found.confident else _NEAREST))


def _path(path: Sequence[str], picks: Sequence[Pick], cited: Cited) -> Iterator[str]:
    yield f"Path: {' → '.join(map(flat, path))}"
    yield from (_line([step], cited) for step in picks[: len(path)])
    # A subject's own figure would be taken for that of the name at the path's end.
    rest = (pick for pick in picks[len(path) :] if not (pick.via or pick.cell.target) and path[0] in pick.quote.text)
    if direct := [pick for pick in rest if pick.score >= picks[0].score - _CLOSE]:
        yield f"Also on {flat(path[0])}, and not by this path:"
        yield from (_line([pick], cited) for pick in direct[:_DIRECT])


def _best_first(picks: Sequence[Pick], cited: Cited, most: int) -> Iterator[str]:
    """Neighbours in one document are read together, in the document's order."""
    groups: list[list[Pick]] = []
    words = 0
    for pick in {pick.key: pick for pick in picks}.values():
        if groups and not pick.leads and (pick.score < picks[0].score - _CLOSE or words > _WORDS):
            continue
        if group := next((group for group in groups if _joins(pick, group)), None):
            group.append(pick)
        elif pick.leads or (len(groups) < most and (pick.via or is_on_topic(pick, picks[0]))):
            groups.append([pick])
        else:
            continue
        words += count_words(pick.quote.text)
    return (_line(sorted(group, key=lambda pick: pick.key), cited) for group in groups)


def _joins(pick: Pick, group: Sequence[Pick]) -> bool:
    """A lesser quote goes in front of a better one only if both can still be read at a glance."""
    own, theirs = pick.quote, group[0].quote
    if (own.document.id, own.context) != (theirs.document.id, theirs.context) or (
        own.traits | theirs.traits
    ) & Trait.ROW:
        return False
    steps = {own.passage - other.quote.passage for other in group}
    is_short = sum(count_words(each.quote.text) for each in (pick, *group)) <= _AT_A_GLANCE
    belongs = pick.leads or is_on_topic(pick, group[0])
    return belongs and (1 in steps or (-1 in steps and is_short))


def _by_cell(picks: Sequence[Pick], cited: Cited, plan: Plan, searched: Sequence[str]) -> Iterator[str]:
    shown, left_out = _shown(picks)
    groups: defaultdict[str, list[Pick]] = defaultdict(list, {subject.name: [] for subject in plan.subjects})
    for pick in shown:
        groups[pick.cell.target].append(pick)
    asked = {each.label: place for place, each in enumerate(plan.asked)}
    for name, group in groups.items():
        last: Pick | None = None
        yield from [flat(name)] * bool(name and group)
        for pick in sorted(group, key=lambda pick: (pick.cell.period, asked.get(pick.cell.asked, 0), not pick.leads)):
            same = last and (last.cell, last.quote.document.id) == (pick.cell, pick.quote.document.id)
            line = f"  {quoted(cited[pick.key], pick.quote)}" if same else _line([pick], cited, name)
            yield "  " * bool(name) + line
            last = pick
    if left_out:
        yield f"More is in the evidence, for {runs((pick.period for pick in left_out), searched)}."


def _shown(picks: Sequence[Pick]) -> tuple[list[Pick], list[Pick]]:
    """The picks to show, and the leaders for which there is no room. A list's items speak for the whole question."""
    picks = [pick for pick in picks if pick.cell.asked] or picks
    shown: dict[Cell, list[Pick]] = {}
    left_out, words = [], 0
    for pick in picks:
        length, own = count_words(pick.quote.text) + 3, shown.get(pick.cell)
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
    """A figure for another length of time, or a plan, would only confuse the one above it."""
    of_the_time = pick.signals.get("span", 0) >= min(0, shown[0].signals.get("span", 0))
    close = pick.score >= shown[0].score - _CLOSE_IN_CELLS and is_on_topic(pick, shown[0])
    return of_the_time and close and len(shown) < _IN_A_CELL


def _line(group: Sequence[Pick], cited: Cited, under: str = "") -> str:
    """Its date and whose words they are, then the quotes."""
    pick, quote = group[0], group[0].quote
    subject = quote.document.subject if normal_form(quote.document.subject) != normal_form(under) else ""
    # Of "Fees > Ida Berg, Treasurer", the name is enough.
    heading = "" if quote.traits & Trait.ROW else quote.context.rpartition(" > ")[2].partition(", ")[0]
    heading = " ".join(heading.split()[:_LONGEST_HEADING])
    when = pick.period if pick.cell.period and under else cited[pick.key].when
    label = ", ".join(dict.fromkeys(filter(None, map(flat, (when, subject, pick.cell.asked * bool(under), heading)))))
    text = " ".join(quoted(cited[each.key], each.quote) for each in group)
    return f"{'Earlier, now superseded, ' * pick.superseded}{label}: {text}"


def _nothing_found(empty: Sequence[Cell], searched: Sequence[str]) -> Iterator[str]:
    periods: defaultdict[str, list[str]] = defaultdict(list)
    for cell in empty:
        periods[", ".join(filter(None, [cell.target, cell.asked]))].append(cell.period)
    for label, found in periods.items():
        where = f" in {runs(found, searched)}" if all(found) else ""
        yield f"No close match{f' for {flat(label)}' if label else ''}{where}."
