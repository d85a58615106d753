"""Taking a sentence apart into figures, each with the words that say what it measures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from eragraph.partition_server.figures.amounts import GAP, Amount, Figure, phrases, read_amounts, tidy
from eragraph.partition_server.figures.times import DAY, EARLIER, PART, UNSAID, Time, read_times, stated_time
from eragraph.shared.api.figures import ADJUSTED, AT_A_DATE, CONSTANT_CURRENCY, FORECAST, REPORTED, StatedTime
from eragraph.shared.language import word_list
from eragraph.shared.terms import words

_MOST_CHARACTERS = 1_200
_COMPARED_DOUBT, _OF_A_PART = 0.12, 0.2

_LINK = re.compile(
    rf"{phrases('link', 'up', 'down', 'growth', 'roughly')}|\b(?<!-)[a-z]{{2,}}[^e\W]ed\b|\b[a-z]{{3,}}[^p\W]ly\b"
)
_ADJUSTED, _AT_A_DATE = re.compile(phrases(ADJUSTED)), re.compile(phrases("at_a_date"))
_BASIS = re.compile(
    rf"(?:\b(?:in|on an?|at) )?(?:(?P<constant>{phrases(CONSTANT_CURRENCY)})(?: basis| terms)?"
    rf"|(?:(?P<adjusted>{phrases(ADJUSTED)})|gaap|reported) basis|\bin (?:u\.?s\.? )?dollars|\bas reported)"
)
_TAIL_END = re.compile(
    rf"\b(?:and|or)\b|\bto\b(?! [a-z]{{4}}.*\w)|(?<=\w{{3}} )to\b(?<!illion to)|{phrases('against')}"
)
_OPENERS = frozenset([*word_list("sentence_openers"), "overall"])
_PAST = re.compile(r"\w+ed|grew|rose|fell")
_LISTED = re.compile(r",|,? ?(?:and|和|、)")
_DOWN, _GROWTH = (re.compile(phrases(name)) for name in ("down", "growth"))
_MOVES = re.compile(phrases("up", "down"))
_LOSS, _AHEAD = re.compile(phrases("loss")), re.compile(phrases("ahead"))
_ROUGHLY = re.compile(rf"{phrases('roughly')} ?$")
_TURN = re.compile(rf"[,;(。!?、]|\. |--| - |—|{phrases('turn')}")
_AGAINST = re.compile(rf"{phrases('against')}|\bfrom\b")
_COMPARED = re.compile(
    rf"(?:{phrases('against')}|\b(?:from|above|below|exceeding)|[从由]|[高低]于)(?: an?| the)?[ {GAP}]*$"
)
_TO_A_LEVEL = re.compile(rf"(?:\b(?:to|at)|[至到为达报])[ {GAP}]*$")
_BY = re.compile(rf"(?:{phrases('up', 'down')}(?: of|[为达])?|\bby)[ {GAP}]*$")
_ARTICLE = re.compile(r"\ban? $")
_INCLUDED = re.compile(rf"\binclude[ds]?[ {GAP}]*$")
_ASIDE = re.compile(
    r",? ?as a percent(?:age)? of (?:total |net )?\w+,?|,? (?:including|which) [^\d]{1,120}?,?(?= (?:was|were) )"
)
_NOUN = re.compile(r"(?: (?:of|in)(?= ))?(?: (?:[a-z][\w&'-]*)){1,6}|/[a-z]+|[\u4e00-\u9fff]{1,8}")
_NARROWS = re.compile(rf"[ {GAP}]*(?:in|for|at|from|on|across|within|excluding|ex|before|after|of|per|qoq|to)\b")


@lru_cache(maxsize=1 << 13)
def _names_something(text: str) -> bool:
    return bool(words(_LINK.sub(" ", text.lower())))


@lru_cache(maxsize=1 << 10)
def read_sentence(text: str) -> tuple[Figure, ...]:
    """A value that another is only compared with is left out, unless its year is given."""
    # A transcript may spell an abbreviation out: "P, P, and E".
    text = re.sub(r"([A-Z])(?<!\w.), ?([A-Z]),? and ([A-Z])\b", r"\1\2&\3", text)
    return tuple(_figures(tidy(text))) if len(text) <= _MOST_CHARACTERS else ()


def _figures(text: str) -> Iterator[Figure]:
    hidden, times = read_times(text)
    bases = list(_BASIS.finditer(hidden.lower()))
    for aside in (*bases, *_ASIDE.finditer(hidden)):
        hidden = hidden[: aside.start()] + " " * len(aside[0]) + hidden[aside.end() :]
    lower, amounts = hidden.lower(), read_amounts(hidden)
    in_turn, ahead = _in_turn(lower, amounts, times) if times[1:] else {}, _AHEAD.search(lower)
    # "Against a strong prior-year quarter, sales rose" is of no earlier time.
    times = [t for t in times if t.kind != EARLIER or t.start < 10 or not re.match(r"[a-z ]*, \D{12}", lower[t.end :])]
    named: Figure | None = None
    last: Figure | None = None
    time = named_time = None
    start, said = 0, ""
    for amount, following in zip(amounts, [*amounts[1:], None], strict=False):
        stop = following.start if following else len(lower)
        roughly = _ROUGHLY.search(lower, max(start, amount.start - 16), amount.start)
        opening = roughly.start() if roughly else amount.start
        before = lower[start:opening]
        noun_end = _noun_end(lower, amount, stop)
        tail_end = _tail_end(lower, noun_end, stop, bool(following))
        counted, tail = hidden[amount.end : noun_end].strip(), hidden[noun_end:tail_end].strip()
        if following and not counted and lower[amount.end : stop] == " and " and following.unit == amount.unit:
            # "$3 and $2 of tooling" are both of tooling.
            shared = hidden[following.end : _noun_end(lower, following, len(lower))].strip()
            counted = shared if shared.startswith(("of ", "in ")) else ""
        figure = Figure(amount.low, amount.high, amount.unit, amount.precision, text[opening : amount.end])
        figure, goes_on = _labelled(figure._replace(counted=counted), named, hidden, start, opening)
        own_time = _time_of(times, start, amount.start, _reach(lower, amount, following, tail_end))
        time = in_turn.get(amount.start) or own_time or time
        # "Grew 73% and 75% in constant currency": the second is a movement as the first is.
        joint = before.strip(f" ,{GAP}")
        alike = goes_on and last and (joint == "or" or (joint in ("and", "") and last.unit in ("", amount.unit)))
        said = said if alike else before
        figure = _directed(figure, said, lower[amount.end : tail_end], goes_on)
        figure = figure._replace(
            tail=tail if _NARROWS.match(tail.lower()) else "",
            time=_placed(
                time, text[: amount.start] if not named else text[start:tail_end], text[amount.end : tail_end]
            ),
            basis=FORECAST if ahead and ahead.end() <= amount.start else _basis(figure, bases, lower, amount, stop),
            step=0 if figure.moved else _step(lower[max(0, opening - 80) : opening]),
        )
        if goes_on and last and not figure.moved and not figure.counted.endswith("share"):
            # In "220 people, 120 at home and 100 abroad", the later ones are parts.
            is_alike = (last.unit, last.time, last.basis, last.moved) == (figure.unit, figure.time, figure.basis, False)
            figure = figure._replace(
                doubt=_OF_A_PART if is_alike and figure.value < last.value and not figure.step else 0
            )
        if not goes_on:
            named, named_time = figure, time
            if "respectively" in lower and amount.start not in in_turn and re.search(r"\band\b", figure.label):
                # Of "A and B were 1 and 2, respectively", only the first pair is sure.
                figure = figure._replace(label=re.split(r"\band\b", figure.label)[0])
        is_unpaired = alike and amount.start not in in_turn and not own_time and re.search("respectively|分别", lower)
        # "Hurt the margin by $2 million" and "up 9%, including 2 points" give neither a level nor a whole movement.
        is_share = goes_on and named and amount.unit == "points" != named.unit
        is_effect = (before.rstrip().endswith(" by") or is_share) and amount.unit and not figure.moved
        if _is_compared(before, goes_on) or (time and time.kind == EARLIER and not figure.moved):
            is_like = goes_on and named and (named.unit, named.moved) == (figure.unit, False)
            if is_like and own_time and own_time.start > amount.start and figure.time and figure.time.year:
                yield figure._replace(moved=False, low=amount.low, high=amount.high, step=0, doubt=_COMPARED_DOUBT)
            time = named_time if named_time and named_time.kind != EARLIER else None
        elif not (is_unpaired or is_effect):
            # "Up 5% on last year" is this year's movement.
            is_set_against = time and time.kind == EARLIER and time.start > amount.start and _MOVES.search(said)
            yield figure._replace(time=(named and named.time) or UNSAID) if is_set_against else figure
        start, last = tail_end if following and _TURN.match(lower, tail_end) else noun_end, figure


def _labelled(figure: Figure, named: Figure | None, hidden: str, start: int, end: int) -> tuple[Figure, bool]:
    """And whether it goes on with the measure that was last named: "Sales were $5 million, up 3%"."""
    lower, counted = hidden.lower(), figure.counted
    is_a_thing = _ARTICLE.search(lower, start, end) and _names_something(counted) and not _MOVES.search(counted.lower())
    if is_a_thing or _INCLUDED.search(lower, start, end):
        # "Cash flow was hit by a $2 billion tax payment" and "Costs included $2 billion of tax" measure the tax.
        return figure._replace(lead=hidden[:end]), False
    label_start = _label_start(lower, start, end)
    # In "We added 3 shops, to reach 40", the second is not what was added.
    is_the_sum = named and named.turnover and re.search(r"\bto\b|[至到达]", lower[start:end])
    if label_start is None and named and not (is_the_sum or _names_another(counted, lower[start:end])):
        return figure._replace(label=named.label, lead=named.lead, counted=f"{named.counted} {counted}".strip()), True
    label_start = start if label_start is None else label_start
    return figure._replace(label=hidden[label_start:end].strip(), lead=hidden[:label_start]), False


def _in_turn(lower: str, amounts: Sequence[Amount], times: Sequence[Time]) -> dict[int, Time]:
    """The time of each amount in "$3, $2 and $1 in 2022, 2021 and 2020", by where the amount starts."""

    def runs(spans: Sequence[tuple[int, int]]) -> list[list[int]]:
        found = [[0]]
        for n, ((_, end), (start, _)) in enumerate(pairwise(spans), 1):
            between = _ROUGHLY.sub("", lower[end:start]).strip()
            found += [] if not between or _LISTED.fullmatch(between) else [[]]
            found[-1].append(n)
        return [run for run in found if len(run) > 1]

    paired = {}
    for listed in runs([(time.start, time.end) for time in times])[:1]:
        first = times[listed[0]]
        for run in (run for run in runs([(a.start, a.end) for a in amounts]) if len(run) == len(listed)):
            for amount, time in zip((amounts[n] for n in run), (times[n] for n in listed), strict=True):
                # "Years ended June 30, 2022 and 2021" says the day once.
                shared = re.sub(r"(?:19|20)\d\d", time.text, first.text) if time.text.isdigit() else ""
                paired[amount.start] = replace(first, text=shared) if shared else time
    return paired


def _reach(lower: str, amount: Amount, following: Amount | None, tail_end: int) -> int:
    """How far on a figure's time may stand. In "up 7% to $9 million for the year" it comes after both."""
    if following and _ROUGHLY.sub("", lower[amount.end : following.start]).strip(f" {GAP}") in ("to", "至", "到"):
        return _tail_end(lower, following.end, len(lower), False)
    return tail_end


def _placed(time: Time | None, before: str, after: str) -> StatedTime | None:
    stated = stated_time(time.kind, time.text) if time else UNSAID
    if stated and stated.months in (None, 1, 3, 12) and _AT_A_DATE.search(f"{before} {after}".lower()):
        return replace(stated, months=AT_A_DATE)
    return stated


def _basis(figure: Figure, bases: Sequence[re.Match[str]], lower: str, amount: Amount, stop: int) -> str:
    after = [b for b in bases if amount.end <= b.start() < stop and not words(lower[amount.end : b.start()])[1:]]
    after = [b for b in after if not re.search(r"\band\b|, (?!or)", lower[amount.end : b.start()])]
    # One that follows an earlier value is that value's.
    before = [b for b in bases if b.end() <= amount.start and not re.search(r"[\d%]\D{0,12}$", lower[: b.start()])]
    for basis in (*after[:1], *before[-1:]):
        return CONSTANT_CURRENCY if basis["constant"] else ADJUSTED if basis["adjusted"] else REPORTED
    return ADJUSTED if _ADJUSTED.search(f"{figure.label} {figure.counted}".lower()) else REPORTED


@lru_cache(maxsize=1 << 12)
def _step(before: str) -> int:
    moves = _MOVES.findall(before) if before.rstrip(f" {GAP}").endswith((" to", "至", "到")) else []
    return 0 if not moves else -1 if _DOWN.fullmatch(moves[-1]) else 1


def _label_start(lower: str, start: int, end: int) -> int | None:
    """Where the last clause that names something begins, or None if none does."""
    edges = [start, *(turn.end() for turn in _TURN.finditer(lower, start, end))]
    for edge, following in zip(reversed(edges), [end, *reversed(edges)], strict=False):
        clause = _TURN.sub(" ", lower[edge:following])
        if _names_something(_AGAINST.sub(" ", clause).replace("qoq", "").replace("环比", "")):
            return _list_start(lower, start, edge) if re.search(r"\band\b", clause) else edge
        if start and re.search(r"\bwe\b", clause):
            return edge
    return None


def _list_start(lower: str, start: int, edge: int) -> int:
    """The commas in "selling, general and administrative" end no clause."""
    while lower.endswith(",", start, edge):
        before = max((turn.end() for turn in _TURN.finditer(lower, start, edge - 1)), default=start)
        item = lower[before : edge - 1].split()
        if not 0 < len(item) <= 3 or any(not words(w) or w in _OPENERS or _LINK.fullmatch(w) for w in item):
            break
        edge = before
    return edge


def _noun_end(lower: str, amount: Amount, stop: int) -> int:
    """Past what the number counts or measures: "new stores", "in sales", "per share"."""
    noun = _NOUN.match(lower, amount.end, stop)
    if not noun or not noun[0].startswith(" "):
        return noun.end() if noun and not _LINK.match(noun[0]) else amount.end
    end = amount.end
    for position, word in enumerate(re.finditer(r"\S+", noun[0])):
        if word[0] in ("of", "in") and not position and amount.unit not in ("%", "pp", "points"):
            continue
        if word[0] == "and" and re.search(r"\w-\w* and \w+-\w", noun[0]):
            # "Full-time and part-time staff" is one noun.
            continue
        if (
            not words(word[0])
            or _TURN.match(lower, amount.end + word.start())
            or _AGAINST.match(lower, amount.end + word.start())
        ):
            break
        if _LINK.fullmatch(word[0]) and end > amount.end and not _ADJUSTED.fullmatch(word[0]) and word[0] != "growth":
            break
        end = amount.end + word.end()
    return end


def _tail_end(lower: str, start: int, stop: int, more: bool) -> int:
    ends = _TURN.search(lower, start, stop), _TAIL_END.search(lower, start, stop)
    # Words that run on into the next value are its label.
    return min((end.start() for end in ends if end), default=start if more else stop)


def _names_another(counted: str, before: str) -> bool:
    """ "$5 million in sales and $1 million in profit", but not "or $2 per share" or "up 3% to 9 million seats"."""
    goes_on = counted.startswith(("per ", "/", "qoq")) or _MOVES.search(before) or before.strip(f" ,{GAP}") == "to"
    return _names_something(counted) and not goes_on


def _time_of(times: Sequence[Time], start: int, at: int, end: int) -> Time | None:
    """The one after the value, or else the last before it. Part of a year outranks the quarter that ends it."""
    after = [time for time in times if at <= time.start < end]
    before = [time for time in reversed(times) if start <= time.start < at]
    return min([*after, *before], key=lambda time: (time.kind == DAY, time.kind != PART), default=None)


@lru_cache(maxsize=1 << 12)
def _is_compared(before: str, goes_on: bool) -> bool:
    return bool(_COMPARED.search(before) or (goes_on and _AGAINST.search(before) and not _TO_A_LEVEL.search(before)))


def _directed(figure: Figure, before: str, after: str, goes_on: bool) -> Figure:
    """Tells a movement from a level, and gives a fall or a loss its sign."""
    nouns = (word for word in after.split()[:2] if not _PAST.fullmatch(word))
    follows = _MOVES.search(" ".join(nouns)) or _GROWTH.search(figure.counted.lower())
    to_a_level = _TO_A_LEVEL.search(before) and not follows
    moves = list(_MOVES.finditer(before))
    by = moves and (
        _BY.search(before) or figure.unit == "pp" or (re.search(r"\d", after) is None and after.startswith(" to "))
    )
    of_growth = _GROWTH.search(figure.label.lower()) and (figure.unit == "%" or not goes_on)
    moved = bool(of_growth or (not to_a_level and (by or follows or figure.unit == "pp")))
    direction = follows if follows and not by else moves[-1] if moves and not to_a_level else None
    falls = direction and _DOWN.fullmatch(direction[0]) if moved else _LOSS.search(figure.label.lower()[-20:])
    if of_growth and figure.unit in ("pp", "points"):
        # A change in the rate of growth is neither the measure nor its growth.
        figure = figure._replace(counted=f"{figure.counted} pace")
    if falls and figure.low > 0:
        figure = figure._replace(low=-figure.high, high=-figure.low)
    return figure._replace(
        moved=moved, unit="pp" if moved and figure.unit == "points" and figure.high < 20 else figure.unit
    )
