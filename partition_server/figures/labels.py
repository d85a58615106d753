"""How surely a figure's label names the measure that was asked for, and no other."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from eragraph.partition_server.figures.amounts import GAP, WORDS, Figure, phrases, tidy, weigh
from eragraph.shared.api.figures import ADJUSTED
from eragraph.shared.terms import is_unspaced, stem, words

ANOTHER_MEASURE = 1.0
# What each of these adds to the doubt.
_SLIGHT, _NEAR, _NARROWED, _IN_A_PART, _FROM_AFAR, _UNLIKELY = 0.02, 0.05, 0.1, 0.15, 0.25, 0.4
_NOT_ITS_OWN = 0.35
_MOST_OTHER_WORDS, _LONG_NAME = 3, 4


class Role(Enum):
    NAMING = auto()
    APART = auto()
    """It names, and makes the measure another: "deferred"."""
    OUTLAY = auto()
    PLAIN = auto()
    OPTIONAL = auto()
    WHOLE = auto()
    ARTICLE = auto()
    PREPOSITION = auto()
    AND = auto()
    BREAK = auto()
    """A verb, a pronoun or a time, at which a name ends."""


_ROLES = {
    Role.ARTICLE: re.compile("the|an?|our|its|their|的"),
    Role.PREPOSITION: re.compile("of|for|from|in|on|to|at|by|under"),
    Role.AND: re.compile("and|or|[,/—和与及]"),
    Role.PLAIN: re.compile(phrases("plain", ADJUSTED)),
    Role.WHOLE: re.compile(phrases("whole")),
    Role.OPTIONAL: re.compile(phrases("optional")),
    Role.OUTLAY: re.compile(phrases("outlay")),
    Role.APART: re.compile(phrases("apart")),
}
_LINK = re.compile(rf"{phrases('link', 'up', 'down', 'growth', 'roughly', 'ahead')}|\b[a-z]{{3,}}[^p\W]ly\b")
_MOVEMENT = re.compile(rf"{phrases('growth')}|\b(?:changes?|(?:in|de)creases?)\b(?: in)?|%", re.IGNORECASE)
_SPELLINGS = (
    (re.compile(r"\b(non|pre|after|pro|company)[- ](?=tax|forma|wide)|\b(non)-", re.IGNORECASE), r"\1\2"),
    (re.compile(r"\bU\.S\.?(?:A\b\.?)?|\bUS\b|\bUnited States\b"), "USA"),
    (re.compile(r"\bex-?(?= ?[A-Z])"), "excluding "),
    (re.compile(r"'s?(?!\w)"), ""),
    (re.compile(r" & "), " and "),
    (re.compile(r"%(?= of)|\bpercentage\b", re.IGNORECASE), "percent"),
)
_TOKEN = re.compile(rf"[\u4e00-\u9fff]+|[^\W_\u4e00-\u9fff]+(?:[&.][^\W_]+)*|[,/—;:|>]|\.(?= )|{GAP}+")
# What follows the name in a row's label, and says only how or when it was reckoned.
_REMARK = re.compile(
    r"\([^()]*\)|(?<= net) of\b.*|\b(?:less (?=allow|accum)|including|at cost).*|\b(?:provided|generated|used)\b"
    r"|\b(?:less|excluding) current (?:portion|maturities|installments).*|\bdue after one year"
    r"|\band other$|\b(?:attributable|applicable|available) to (?!non|redeem).*?(?= per | — |$)"
    r"|(?<=paid) to (?:common |ordinary )?(?:share|stock)(?:holder|owner)s$"
    r"|\b(?:at |as of )?(?:the )?end of (?:the )?(?:period|year|quarter)|(?<!\d)\d{1,2}$",
    re.IGNORECASE,
)
_OWNERS_SHARE = re.compile(r"attributable|(?:available|applicable) to")
_MOVES = re.compile(phrases("up", "down"))
_KIND = re.compile(phrases("kind"))
_STATEMENT = re.compile(phrases("statement"))
_FOREIGN, _HOLDINGS = re.compile(phrases("foreign")), re.compile(phrases("holdings"))
_ASIDE = re.compile(phrases("aside", "foreign", "holdings"))
_SEGMENT = re.compile(r"\b(?:segment|division)\b", re.IGNORECASE)
_OPENING = re.compile(r"(?:^|\. )(?:and |but |now,? )?(?:in|for|at|within|across|excluding) ([^,]+),")
_SETS_APART = re.compile(r"\b(?:excluding|ex|without|before|per|qoq)\b.*|环比", re.IGNORECASE)
_AFTER_A_VALUE = re.compile(r"\d%|\$\d|\b(?:bringing|resulting)\b")
_SHARE_OF = re.compile(r"(?:percent(?:age)?|%|share) of\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    stem: str
    role: Role
    is_name: bool
    names: bool = False
    """It says what is measured."""


@lru_cache(maxsize=1 << 15)
def read_words(text: str, in_prose: bool = False) -> tuple[Word, ...]:
    text, tokens = _tokens(text)
    if not in_prose:
        return tuple([word for _, word in tokens])
    links = {n for link in _LINK.finditer(text.lower()) for n in range(*link.span())}
    found: list[Word] = []
    for start, word in tokens:
        is_link = start in links and not (word.is_name and start)
        # A participle is a verb after its subject, and otherwise part of a name: "unearned revenue".
        is_verb = word.text.endswith("ed") and word.role is Role.NAMING and text[start - 1] != "-"
        if (is_link and word.role in (Role.NAMING, Role.APART)) or (is_verb and _ends_a_subject(found)):
            word = Word(word.text, word.stem, Role.BREAK, word.is_name)
        found.append(word)
    return tuple(found)


@lru_cache(maxsize=1 << 10)
def _tokens(text: str) -> tuple[str, list[tuple[int, Word]]]:
    """The text in one spelling, and its words with their places."""
    for pattern, spelling in _SPELLINGS:
        text = pattern.sub(spelling, text) if pattern.search(text) else text
    found = []
    for token in _TOKEN.finditer(text):
        start = token.start()
        for word in _cut(token[0]):
            found.append((start, _word(word, start == 0)))
            start += len(word)
    return text, found


@lru_cache(maxsize=1 << 15)
def _word(text: str, is_first: bool) -> Word:
    lower = text.lower()
    role = next((role for role, pattern in _ROLES.items() if pattern.fullmatch(lower)), None)
    role = role or (Role.NAMING if words(lower) else Role.BREAK)
    is_name = text.isascii() and text[0].isalpha() and not text.islower() and not (is_first and text[1:].islower())
    return Word(text, _stem(lower), role, is_name, role in (Role.NAMING, Role.APART, Role.OUTLAY))


def _stem(word: str) -> str:
    """A receivable was not received, and an effective rate is no effect."""
    return word.removesuffix("s") if word.endswith(("able", "ables", "ive", "ives")) else stem(word)


def _cut(token: str) -> list[str]:
    if token.isascii() or not is_unspaced(token):
        return [token]
    import rjieba

    return list(rjieba.cut(token))


def _ends_a_subject(before: Sequence[Word]) -> bool:
    return bool(before) and before[-1].role not in (Role.ARTICLE, Role.PREPOSITION) and before[-1].text[0] != GAP


@dataclass(frozen=True, slots=True, eq=False)
class Name:
    """One name of the measure that was asked for."""

    words: tuple[Word, ...]
    """Those that a label must have."""
    stems: frozenset[str]
    wholes: frozenset[str]
    """The stems of words such as "global", which may mean the whole, or be part of a name."""
    is_total: bool


@lru_cache(maxsize=1 << 10)
def read_name(text: str) -> Name:
    found = read_words(tidy(text))
    needed = tuple(w for w in found if w.names or w.role is Role.PLAIN) or tuple(w for w in found if words(w.text))
    wholes = frozenset(word.stem for word in found if word.role is Role.WHOLE) - {"total", "consolid"}
    return Name(needed, frozenset(word.stem for word in needed), wholes, bool(re.match(r"(?i)total\b", text)))


@dataclass(frozen=True, slots=True, eq=False)
class Setting:
    """What stands around a passage."""

    headings: tuple[str, ...]
    """The nearest first."""
    title: str
    previous: str
    """The sentence before, if it is short enough to be a heading: "Now to the cloud business."."""
    subject: frozenset[str]
    """The stems of its document's subject."""


class Fit(NamedTuple):
    doubt: float
    variant: str
    label: str
    part: str = ""
    """The part of the subject that the text around it is about, where the label itself names none."""
    is_borrowed: bool = False
    """Some of the name's words stand outside the figure's own clause."""


@lru_cache(maxsize=1 << 15)
def fit(figure: Figure, name: Name, setting: Setting) -> Fit | None:
    """None unless all the words of the name are said of this figure."""
    if figure.is_cell:
        head = {word.stem for word in name.words[-1:]}
        found = _fit_cell(figure, name.stems - setting.subject or name.stems, head, setting)
    else:
        found = _fit_sentence(figure, name.stems, setting)
    if not found:
        return None
    if name.wholes and not name.wholes <= _stems(found.label, figure.label, figure.lead, figure.counted):
        found = found._replace(doubt=found.doubt + _NARROWED)
    if found.variant and name.is_total:
        # "Total assets" are no kind of assets.
        return found._replace(doubt=found.doubt + (_UNLIKELY if figure.is_cell else _IN_A_PART))
    # "Norvik Cloud" is a name of its own, for which no other cloud stands in.
    return None if found.variant and figure.is_cell and name.stems & setting.subject else found


@lru_cache(maxsize=1 << 16)
def _stems(*texts: str) -> frozenset[str]:
    return frozenset([word.stem for text in texts for word in read_words(text)])


def _other_words(found: Sequence[Word], asked: frozenset[str], setting: Setting) -> tuple[list[str], bool]:
    """The words that were not asked for, and whether they make the name that of another measure.

    "Trade receivables" may be what "receivables" means. "Sales of receivables" and "receivables turnover" are not.
    """
    held = [n for n, word in enumerate(found) if word.stem in asked]
    others, is_another = [], False
    for n, word in enumerate(found):
        is_unasked = word.names and word.stem not in asked and word.stem not in setting.subject
        if not is_unasked or (word.role is Role.OUTLAY and held and n > held[0]):
            continue
        others.append(word.text.lower())
        if not held or word.role is Role.APART:
            is_another = True
        elif n < held[0]:
            is_another |= any(between.role is Role.PREPOSITION for between in found[n : held[0]])
        elif n > held[-1]:
            is_another |= not any(between.role in (Role.PREPOSITION, Role.AND) for between in found[held[-1] : n])
    return others, is_another or len(others) > _MOST_OTHER_WORDS


def _phrase(found: Sequence[Word], stems: Iterable[str]) -> Sequence[Word]:
    """The unbroken run of words around the first of these in a longer text."""
    wanted = set(stems)
    held = [n for n, word in enumerate(found) if word.stem in wanted]
    if not held:
        return ()
    start, end = held[0], held[0] + 1
    while start and (found[start - 1].names or found[start - 1].role in (Role.PLAIN, Role.WHOLE)):
        start -= 1
    if start > 1 and found[start - 1].text == "of" and found[start - 2].role in (Role.OUTLAY, Role.APART):
        start -= 2
    while end < len(found) and (found[end].names or found[end].stem in wanted):
        end += 1
    return found[start:end]


@lru_cache(maxsize=1 << 13)
def _core(label: str, moved: bool) -> tuple[Word, ...]:
    return read_words(_REMARK.sub(" ", _MOVEMENT.sub(" ", label) if moved else label))


def _fit_cell(figure: Figure, asked: frozenset[str], head: set[str], setting: Setting) -> Fit | None:
    """Its name is its row's label and its column's heading. Words that those lack must stand above them."""
    *outer, group = figure.lead.split(" > ")
    shown = [figure.label, figure.counted]
    missing = asked - _stems(*shown)
    if not missing <= _stems(figure.lead, *setting.headings):
        return None
    # "Net income" under "Results of operations" is no operating income.
    if head.isdisjoint(missing) and missing & _stems(WORDS["kind"]) - _stems(*_KIND.findall(group.lower())):
        return None
    name = [_core(text, figure.moved) for text in shown]
    is_named = any(word.stem in asked for part in name for word in part)
    # These remarks are no part of its name.
    doubt = weigh(
        (_SLIGHT, _OWNERS_SHARE.search(figure.label) and asked.isdisjoint(_stems("attributable available"))),
        (_NARROWED, re.search(r"including|\(ex", figure.label) and asked.isdisjoint(("includ", "exclud"))),
    )
    if missing & _stems(group) or figure.part or not is_named:
        name.append(_core(re.sub(r" by .*", "", group), figure.moved))
        shown.insert(0, group)
        doubt, missing = doubt + (_SLIGHT if missing else 0), missing - _stems(group)
    elif _ASIDE.search(group.lower()):
        doubt += _IN_A_PART

    is_consolidated = any(word.text.lower() == "consolidated" for part in name for word in part)
    if missing and is_named and is_consolidated:
        # The whole is not the part that a heading further up names.
        return None
    variant: list[str] = []
    for distance, heading in enumerate((*outer, *setting.headings)):
        if borrowed := missing & _stems(heading):
            phrase = _phrase(read_words(heading, True), borrowed)
            # A heading that names a part names little else, and one that names the measure names all of it.
            naming = _core(heading, True) if is_named and not borrowed & head else phrase
            doubt += _NARROWED + _NEAR * min(distance, 2)
            doubt += weigh(
                (_FROM_AFAR, _other_words(naming, asked, setting)[0]),
                (_IN_A_PART, is_named and any(word.stem in asked - borrowed for word in phrase)),
                (ANOTHER_MEASURE, any(word.role is Role.APART and word.stem not in asked for word in phrase)),
            )
            # A row that is just "Total" is of all that its heading names: "insured liabilities".
            variant += [] if is_named else _other_words(phrase, asked, setting)[0]
            shown.insert(0, " ".join(word.text for word in phrase))
            missing -= borrowed
    is_pieced = len(shown) > 2

    for part in name:
        others, is_another = _other_words(part, asked, setting)
        variant += others
        doubt += weigh((ANOTHER_MEASURE, is_another), (_NARROWED, others)) + _SLIGHT * len(others) ** 1.5
        doubt += _SLIGHT * sum(word.role in (Role.PLAIN, Role.OUTLAY) and word.stem not in asked for word in part)
    is_an_outlay = any(word.role is Role.OUTLAY and word.stem not in asked for word in name[0])
    is_a_share = _SHARE_OF.search(f"{group} {figure.label} {figure.counted}") and "percent" not in asked
    doubt += weigh(
        (_UNLIKELY, variant and is_pieced and is_named),
        # "Interest expense" under "Other income" is no income.
        (_FROM_AFAR, is_an_outlay and is_pieced and head.isdisjoint(_stems(figure.label))),
        (-_SLIGHT, any(word.role is Role.WHOLE for part in name for word in part)),
        (_UNLIKELY if is_pieced else _FROM_AFAR, is_a_share),
        # A row that is just "Net income" may stand under "Per share".
        (ANOTHER_MEASURE, figure.precision <= 0.01 and "per" in _stems(group) - asked and figure.unit != "%"),
    )
    doubt += _doubt_of_table(figure, asked, setting, names_its_owner=is_pieced or is_consolidated)
    return Fit(doubt, " ".join(variant), joined(*shown))


def _doubt_of_table(figure: Figure, asked: frozenset[str], setting: Setting, names_its_owner: bool) -> float:
    """Negative for the subject's main accounts."""
    near = " | ".join(setting.headings[:2]).lower()
    if re.search("pro ?forma", f"{figure.lead.lower()} {near}"):
        return ANOTHER_MEASURE
    above = " | ".join(setting.headings).lower()
    # A note on some of the assets has its own "Total assets".
    is_generic = asked <= _stems("assets liabilities")
    others = _FOREIGN.search(above) or (is_generic and _HOLDINGS.search(above))
    if others and not (names_its_owner or _ASIDE.search(figure.label.lower())):
        return ANOTHER_MEASURE if is_generic else _NOT_ITS_OWN
    if _ASIDE.search(near):
        return 0 if names_its_owner else _NEAR
    return -_NEAR if _STATEMENT.search(near) and not _ASIDE.search(above) else 0


def _fit_sentence(figure: Figure, asked: frozenset[str], setting: Setting) -> Fit | None:
    missing = asked - _stems(figure.label, figure.counted)
    if missing == asked:
        return None
    clause = _AFTER_A_VALUE.split(figure.lead)[-1]
    around = (
        (figure.tail, _NEAR),
        (clause, _NARROWED),
        (setting.previous, _IN_A_PART),
        (figure.part, _IN_A_PART),
        (" | ".join((figure.lead, *setting.headings, setting.title)), _FROM_AFAR),
    )
    is_borrowed = bool(missing - setting.subject)
    if is_borrowed and not missing - setting.subject <= _stems(*[text for text, _ in around]):
        return None
    label, counted = read_words(figure.label, True), read_words(figure.counted, True)
    earlier, name = _name_in(label, asked)
    variant, is_another = _other_words(name, asked, setting)
    is_whole = any(word.role is Role.WHOLE for word in (*name, *read_words(clause)[-4:]))
    doubt = weigh((_NARROWED, is_another), (-_NEAR, is_whole))
    shown = [_spelled(name, asked)]
    if (
        any(word.stem in asked for word in counted)
        or figure.counted.startswith(("per ", "/"))
        or "pace" in figure.counted
    ):
        variant += _other_words(counted, asked, setting)[0]
        if not name and len(label) > 1 and label[-1].text == "of" and label[-2].names:
            # "A cut of 500 jobs" is no number of jobs.
            variant.append(label[-2].text.lower())
        shown = [f"{shown[0]} {_spelled(counted, asked)}"]
    if (verb := figure.turnover) and asked.isdisjoint(_stems(verb, "new")):
        return Fit(ANOTHER_MEASURE, verb, joined(f"{verb} {shown[0]}"))
    for text, distance in around:
        if borrowed := missing and missing & _stems(text):
            # A word that is borrowed from a longer name brings the rest of it: "the Intelligent Cloud segment".
            phrase = _phrase(read_words(text, True), borrowed)
            variant += _names(phrase, asked, setting)
            doubt, missing = doubt + distance, missing - borrowed
            shown.insert(0, _spelled(phrase, asked))
    variant += _narrowing(figure, clause, asked, setting) + (_names(earlier, asked, setting) if setting.subject else [])
    is_bare = not (is_borrowed or is_whole or any(word.is_name for word in name))
    if is_bare and _SEGMENT.search(figure.label):
        variant.append("segment")
    beside = (*earlier, *read_words(figure.lead, True), *read_words(setting.previous, True))
    doubt += weigh(
        (_IN_A_PART, is_bare and (figure.part or _ASIDE.search(" ".join(setting.headings[:1]).lower()))),
        (_NARROWED, _names(beside, asked, setting) or _other_words(read_words(figure.tail, True), asked, setting)[0]),
    )
    return Fit(doubt, " ".join(dict.fromkeys(variant)), joined(*shown), figure.part if is_bare else "", is_borrowed)


def _narrowing(figure: Figure, clause: str, asked: frozenset[str], setting: Setting) -> list[str]:
    """Words outside its label that make it a part's: "In China, …", "… excluding fuel"."""
    opening = _OPENING.search(figure.lead.lower())
    place = read_words(figure.lead[opening.start() : opening.end()], True) if opening else ()
    # "In wholesale" narrows "revenue", but only places a longer name.
    is_a_place = setting.subject and not any(word.role is Role.BREAK for word in place[1:])
    is_a_place = is_a_place and (len(asked) < _LONG_NAME or "excluding" in figure.lead.lower())
    found = _other_words(place, asked, setting)[0] if is_a_place else _names(place, asked, setting)
    found += _names(read_words(figure.tail, True), asked, setting)
    for apart in filter(None, map(_SETS_APART.search, (figure.tail, clause))):
        found += _other_words(read_words(apart[0].partition(",")[0], True), asked, setting)[0]
    return [*found, "share"] if figure.unit == "%" and _SHARE_OF.search(figure.label) else found


def _name_in(clause: Sequence[Word], asked: frozenset[str]) -> tuple[Sequence[Word], Sequence[Word]]:
    """A clause before the name of the measure, and from there on. The name may hang from a noun: "a boost to…"."""
    held = {word.stem: n for n, word in enumerate(clause) if word.stem in asked}.values()
    if not held:
        return clause, ()
    start, hangs = min(held), False
    while start:
        word = clause[start - 1]
        follows_a_noun = start > 1 and clause[start - 2].names and not clause[start - 2].text.endswith("ing")
        if (word.text in ("of", "for", "on", "from") or (word.text == "to" and follows_a_noun)) and not hangs:
            hangs = True
        elif (word.role is Role.ARTICLE and start > 1 and clause[start - 2].text in ("of", "for")) or (
            word.text == "and" and start > 1 and clause[start - 2].names
        ):
            pass
        elif not (word.names or word.role in (Role.PLAIN, Role.OPTIONAL, Role.WHOLE) or word.text[0] == GAP):
            break
        start -= 1
    # In "costs are expensed as incurred and were $5", the verb ends the name.
    goes_on = len(clause) > 1 and clause[-2].text == "and" and clause[-1].role is Role.BREAK
    verbs = [n for n in range(min(held), len(clause)) if goes_on and clause[n].role is Role.BREAK]
    return clause[:start], clause[start : min(verbs, default=len(clause))]


def _names(found: Sequence[Word], asked: frozenset[str], setting: Setting) -> list[str]:
    """Its proper names, other than the subject's and those that were asked for."""
    return [
        w.text.lower() for w in found if w.is_name and w.names and not (w.stem in asked or w.stem in setting.subject)
    ]


def _spelled(found: Sequence[Word], asked: frozenset[str] = frozenset()) -> str:
    """From the first word that is part of a name to the last."""
    kept = [n for n, w in enumerate(found) if w.names or w.stem in asked or w.role in (Role.PLAIN, Role.WHOLE)]
    return " ".join(word.text for word in found[kept[0] : kept[-1] + 1]) if kept else ""


def name_of(figure: Figure) -> tuple[str, frozenset[str]]:
    """All that a figure is said to be of, as it is printed and as stems. Empty if nothing is named."""
    if figure.is_cell:
        parts = [figure.lead.rpartition(" > ")[2], figure.label, figure.counted]
        found = [read_words(re.sub(r"\((?:notes? [^()]*|\w)\)", "", part, flags=re.IGNORECASE)) for part in parts]
    else:
        opening = _OPENING.search(figure.lead.lower())
        # A short lead that runs on into the label is part of the name: "Research and development".
        runs_on = re.fullmatch(r"(?:[^\s\d.]+ ){1,6}(?:and|with) ?", figure.lead)
        place = figure.lead[opening.start(1) : opening.end(1)] if opening else ""
        texts = place, f"{figure.lead if runs_on else ''} {figure.label}".strip(), figure.counted, figure.tail
        found = [read_words(text, True) for text in texts]
        parts = list(map(_spelled, found))
        if not parts[1]:
            # Stores that were opened are not those that were closed.
            verbs = [word for word in found[1] if word.text.endswith("ed") and not _MOVES.fullmatch(word.text)]
            parts[1:] = [
                " ".join([*(verb.text for verb in verbs[-1:]), parts[2] or figure.tail]),
                parts[2] and parts[3],
            ]
            found[1] = tuple(replace(verb, names=True) for verb in verbs[-1:] if any(map(_spelled, found[2:])))
    stems = frozenset(word.stem for own in found for word in own if word.names)
    return (joined(*parts), stems) if stems else ("", stems)


@lru_cache(maxsize=1 << 13)
def joined(*parts: str) -> str:
    plain = (" ".join(part.replace(GAP, " ").split()).replace(" ,", ",").strip(" ,:—-") for part in parts)
    return re.sub(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])", "", ", ".join(dict.fromkeys(filter(None, plain))))
