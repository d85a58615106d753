"""Whom a document is about, where its cover, title or name makes that plain. No subject is better than a wrong one."""

import re
from collections import Counter
from collections.abc import Sequence

from eragraph.ingest.dates import find_dates
from eragraph.shared.documents import REPORT_NAME
from eragraph.shared.language import calendar_words, word_groups, word_list
from eragraph.shared.names import is_legal_suffix, normal_form
from eragraph.shared.periods import Calendar

_WORDS = word_groups("subject_words", __file__)
_COVER_CHARACTERS = 4000
_COVER_LINES = 6
_SEARCHED_CHARACTERS = 200_000
_MOST_NAME_WORDS = 6
_REGISTRANT = re.compile(rf"\((?:{'|'.join(_WORDS['registrant'])})", re.IGNORECASE)
_OWN = re.compile(rf"{REPORT_NAME.pattern}|(?<![a-z\d])(?:{'|'.join(_WORDS['own'])})(?![a-z])", re.IGNORECASE)
_KINDS = frozenset(_WORDS["kind"])
_STOP_WORDS = frozenset(word_list("stop_words"))
_COMMON = _KINDS.union(_STOP_WORDS, calendar_words(), map(str.lower, word_list("general_words")))
_NEXT_WORD = re.compile(r" ([A-Z]\w+)")
_QUARTER = re.compile(r"q[1-4]", re.IGNORECASE)
_PLACES = frozenset(map(str.lower, word_list("places")))
_CHINESE_COMPANY = re.compile(r"[一-鿿（）]{2,24}?(?:股份有限公司|有限责任公司|有限公司)")
_TICKER = re.compile(r"[A-Z]{2,5}")
_IN_USE = 3
"""A name that a text has this often within sentences is one that its author goes by."""


def infer_subject(title: str, text: str, names: Sequence[str]) -> str:
    """`names` are those of its file and folder, and are left out for a row, whose file says nothing about it."""
    text = text[:_SEARCHED_CHARACTERS]
    spaced = [re.sub(r"(?<=[a-z])(?=[A-Z]{2}|Q\d)|_|(?<!\b\d\d)-|-(?![KQkq]\b)", " ", name) for name in names]
    # One company's reports have covers of many kinds, but their files are named alike.
    if spaced and _OWN.search(spaced[0]) and (name := _name_in_use(_leading_name(spaced[0]), text)):
        return name
    cover = _REGISTRANT.search(text, 0, _COVER_CHARACTERS)
    if cover and len(name := text[: cover.start()].rstrip().rpartition("\n")[2][-100:].strip()) > 1:
        return _spelling(name, text)
    opening = [line.strip() for line in text[:1000].split("\n") if line.strip()][:_COVER_LINES] if names else []
    headings = [line for line in (title, *opening[:1]) if 0 < len(line) < 150 and not _is_sentence(line)]
    for heading in headings:
        if _OWN.search(heading) and (name := _own_name(heading, text)):
            return name
    if line := next((line for line in opening if _is_company(line)), None):
        return _spelling(line, text)
    for heading in spaced:
        name, is_own = _leading_name(heading), bool(_OWN.search(heading))
        is_likely = name and (is_own or _is_only_a_name(name, heading, title))
        if is_likely and (found := _named_in(name, f"{title}\n{text}", is_own)):
            return found
    return ""


def names_a_kind(line: str) -> bool:
    """Whether a heading says what kind of document this is: a report, a review, minutes."""
    return bool(_OWN.search(line) or _KINDS.intersection(line.lower().split()) - _STOP_WORDS)


def _is_only_a_name(name: str, heading: str, title: str) -> bool:
    """Not a post's title, "Tiller 1.0", or the letters of an identifier such as "BUG 2022 4617"."""
    is_numbered = re.search(rf"{re.escape(name)}(?: \d+){{0,2}} (?!(?:19|20)\d\d)\d{{3}}", heading)
    is_title = normal_form(name) == normal_form(title) and not _is_company(title) and not _QUARTER.search(heading)
    return not (is_numbered or is_title or re.search(r"(?:^| )\d[\d.]*(?: |$)", name))


def _name_in_use(name: str, text: str) -> str:
    """The text's spelling of a name such as NORTHQUAY, which may have lost its spaces and capitals."""
    found = _occurrences(name, text) if name else []
    proper = Counter(m[0] for m in found if not m[0].islower() and _is_proper(m, text))
    return " ".join(proper.most_common(1)[0][0].split()) if proper.total() >= _IN_USE else ""


def _is_sentence(line: str) -> bool:
    return line.endswith((".", "。")) and not is_legal_suffix(line.split()[-1])


def _is_company(line: str) -> bool:
    words = line.split()
    named = 1 < len(words) <= _MOST_NAME_WORDS and all(word[0].isupper() or word in ("&", "of") for word in words[:-1])
    suffixed = named and is_legal_suffix(words[-1]) and words[-1].lower() not in _COMMON and ":" not in line
    return suffixed or bool(_CHINESE_COMPANY.fullmatch(line))


def _own_name(heading: str, text: str) -> str:
    """The name in a heading such as "Norvik FY24 Third Quarter Earnings Call"."""
    if company := _CHINESE_COMPANY.match(heading):
        return company[0]
    name = _leading_name(heading)
    if not name or not all(
        word[0].isupper() or not word[0].isalpha() or word in ("of", "and") for word in name.split()
    ):
        return ""
    if _TICKER.fullmatch(name):
        return _behind_ticker(name, text) or name
    return _spelling(name, text)


def _leading_name(heading: str) -> str:
    """The first run of words that are neither a date nor the kind of document."""
    for found in reversed(find_dates(heading, Calendar())):
        heading = f"{heading[: found.start]}|{heading[found.end :]}"
    heading = re.sub(r"\b(?:[QH][1-4]|FY|v\d+)\b|\s[-–—]\s|[:(\[]|['’]s\b", "|", _OWN.sub("|", heading), flags=re.I)
    for part in heading.split("|"):
        words = part.split()
        while words and (words[-1].lower().split("-")[0] in _KINDS - {"group", "company"} or words[-1] == "and"):
            words.pop()
        while words and words[0].lower() in _KINDS:
            words.pop(0)
        name = " ".join(words).strip(" ,-")
        if any(word.lower() not in _COMMON for word in words) and re.search(r"[^\W\d]", name):
            return name if len(words) <= _MOST_NAME_WORDS and name.lower() not in _PLACES else ""
    return ""


def _named_in(name: str, text: str, is_own: bool) -> str:
    """A file's name counts only if the text treats it as a proper name."""
    if _TICKER.fullmatch(name) and (company := _behind_ticker(name, text)):
        return company
    found = _occurrences(name, text)
    if not found:
        return (name if name != name.lower() else name.title()) if is_own else ""
    if any(match[0].islower() for match in found) or not name[0].isascii():
        return ""
    # "Fair Use" is only the start of the name "Fair Use Policy".
    whole = (m for m in found if not (word := _NEXT_WORD.match(text, m.end())) or is_legal_suffix(word[1]))
    return _spelling(found[0][0], text) if is_own or any(_is_proper(match, text) for match in whole) else ""


def _is_proper(match: re.Match[str], text: str) -> bool:
    """A capital at the start of a sentence, or in a heading, proves nothing."""
    before, after = text[max(0, match.start() - 20) : match.start()], text[match.end() : match.end() + 20]
    is_within = re.search(r"\b[a-z]+,? $", before) or re.match(r"['’]s\b", after)
    return bool(is_within) or any(map(is_legal_suffix, after.split()[:1]))


def _behind_ticker(ticker: str, text: str) -> str:
    """The name that the text gives beside a ticker, or else its commonest name that the ticker abbreviates."""
    if beside := re.search(
        rf"((?:[A-Z][\w&.,'’-]{{0,30}} ){{1,5}})\((?:[A-Za-z ]{{2,20}}: ?){ticker}\)", text[:_COVER_CHARACTERS]
    ):
        return beside[1].strip(" ,")
    letters = re.compile(".*?".join(ticker), re.IGNORECASE)
    names = Counter(name for name in re.findall(r"(?<=[a-z,] )[A-Z][A-Za-z]{2,30}", text) if letters.match(name))
    name, count = names.most_common(1)[0] if names else ("", 0)
    return name if count > 2 and name != ticker and name.lower() not in _COMMON else ""


def _occurrences(name: str, text: str) -> list[re.Match[str]]:
    pattern = r"[\s&.’'-]{0,3}".join(map(re.escape, "".join(name.split())))
    return list(re.finditer(rf"(?<![\w@/.]){pattern}(?!\w|\.[a-z])", text, re.IGNORECASE))


def _spelling(name: str, text: str) -> str:
    """A cover shouts; the text knows how the name is really written."""
    usual = Counter(m[0] for m in _occurrences(name, text) if not m[0].isupper() and not m[0].islower())
    return " ".join((usual.most_common(1)[0][0] if usual and name.isupper() else name).split())
