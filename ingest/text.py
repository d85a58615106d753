"""Clean text out of bytes, typed values, wrapped lines, raised characters, equations and formatted numbers."""

import codecs
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from itertools import pairwise
from typing import TYPE_CHECKING

from xlfmt import format_value

from eragraph.shared.errors import InputError
from eragraph.shared.terms import UNSPACED

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_CONTROL = re.compile("\x1b\\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# As in browsers, these names stand for the wider encodings that pages so labelled really use.
_WIDER = {"iso8859-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}
_WIDE = re.compile(rf"[{UNSPACED}，。、；：！？（）《》“”]")
_NARROWEST_WRAP = 45
_LABEL = re.compile(r"[A-Z][\w.' ]{0,30}:\s")

_NOTE_MARK = re.compile(r"\[?\d{1,3}(?:[,–-] ?\d{1,3})*[])]?|[*†‡]+")
_UNIT = re.compile(r"(?<![^\W\d])(?:[ckmµ]?m|ft|[A-Za-z])$")
_POWER_OF = re.compile(r"(?<![\d.,$€£])10$|(?<![^\W\d])[b-zB-HJ-Z]$")
# Word's names and MathML's for the same things, with what stands between their parts.
_JOINED_BY = {"f": "/", "mfrac": "/", "sSup": "^", "msup": "^", "sSub": "_", "msub": "_", "limLow": "_", "munder": "_"}
_ROOTS = ("rad", "msqrt", "mroot")
_SPACED = ("sSubSup", "msubsup", "munderover", "nary", "m", "mr", "mtable", "mtr", "eqArr", "func")
_DEEPEST = 50
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+])[^]]*]|General|AM/PM|E[-+]', re.IGNORECASE)
_BARE_NUMBER = re.compile(r"(?!\(?0\d)[-+(]?[\d,]*\.?\d+(?:E[-+]\d+)?\)?|-|#+")


def decode(data: bytes, encoding: str | None = None) -> str:
    """Unicode is recognised for certain, so `encoding` is only for what is not."""
    return clean(data.decode(encoding_of(data, encoding), "replace"))


def encoding_of(data: bytes, given: str | None = None) -> str:
    # chardet calls a log with colour codes binary, and takes UTF-8 with one stray byte for Cyrillic.
    text = data.decode("utf-8", "ignore")
    strays, letters = len(data) - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    if 2 * strays <= letters + 1 and strays <= letters and text.rstrip("\0").count("\0") <= 2 + len(data) // 100:
        return "utf-8"
    import chardet

    guess = chardet.detect(data, max_bytes=len(data), prefer_superset=True, compat_names=False)["encoding"]
    if not (name := guess if (guess or "").startswith(("utf-16", "utf-32")) else given or guess):
        raise InputError("it is not text. Save it as UTF-8, or pass --encoding NAME.")
    return name


def declared_encoding(name: str) -> str | None:
    """The encoding to fall back on for text that says it is `name` and is not Unicode."""
    with suppress(LookupError, ValueError):
        known = codecs.lookup(name).name
        "".encode(known)
        return None if known.startswith("utf") else _WIDER.get(known, known)
    return None


def clean(text: str) -> str:
    """One kind of line end, space and accent, no control characters or colour codes, and nothing that UTF-8 lacks."""
    lines = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", _CONTROL.sub("", lines)))


def flatten(record: Mapping[object, object]) -> dict[str, str]:
    """Nested keys are joined with dots: `meta.date`."""
    cells: dict[str, str] = {}
    for key, value in record.items():
        name = clean(str(key)).strip()
        if isinstance(value, Mapping):
            cells |= {f"{name}.{inner}": cell for inner, cell in flatten(value).items()}
        else:
            cells[name] = as_text(value)
    return cells


def as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if value != value else f"{value:.15g}"
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date():
            return value.isoformat()
        case bytes():
            return clean(value.decode("utf-8", "replace"))
        case Mapping():
            return "; ".join(f"{key}: {cell}" for key, cell in flatten(value).items() if cell)
        case list() | tuple():
            parts = [part for item in value if (part := as_text(item))]
            return ("\n\n" if any(len(part) > 40 for part in parts) else ", ").join(parts)
        case _:
            return clean(str(value))


def join_lines(first: str, second: str) -> str:
    return first + _gap(first, second) + second


def _gap(first: str, second: str) -> str:
    """Chinese and Japanese put no space where a line was broken, and nor does a hyphenated word."""
    if first.endswith("-"):
        return "" if first[-2:-1].isalpha() else " "
    return "" if not second.isascii() and _WIDE.match(first[-1:]) and _WIDE.match(second) else " "


def line_joint(before: str, line: str) -> str:
    """What belongs between two lines: a line break only if the first did not end for want of room."""
    full = len(before) + len(_WIDE.findall(before)) >= _NARROWEST_WRAP
    wrapped = line[:1].islower() or (full and not _LABEL.match(line))
    return _gap(before, line) if wrapped else "\n"


def unwrap(lines: Sequence[str]) -> str:
    """Undo hard wraps. An address, or a list of names, keeps its lines."""
    return "".join((*lines[:1], *(line_joint(before, line) + line for before, line in pairwise(lines))))


def raised(before: str, text: str) -> str:
    """Raised `text` as it should follow `before`. A power is kept as one, and the mark of a note is left out."""
    mark, tail = text.strip(), before[-8:]
    if not tail.strip():
        return f"{mark} " if mark else text
    # The cents of a price. A note is seldom numbered so.
    if re.fullmatch(r"00|[4-9]\d", mark) and re.search(r"[$€£]\d+$", tail):
        return f".{text}"
    if mark in ("2", "3") and _UNIT.search(tail):
        return text.replace("2", "²").replace("3", "³")
    if re.fullmatch(r"[-−]\d+", mark) or (mark.isdecimal() and mark != "1" and _POWER_OF.search(tail)):
        return f"^{text}"
    is_note = _NOTE_MARK.fullmatch(mark) or (len(mark) == 1 and mark in "abcd" and tail[-1].isdigit())
    return " " * text.endswith(" ") if is_note else text


def equation(element: "Element", depth: int = 0) -> str:
    """An equation of Word, PowerPoint or MathML on one line: `(a+b)/2`."""
    name = _name(element)
    if name.endswith("Pr") or name in ("annotation", "annotation-xml", "del"):
        return ""
    if depth > _DEEPEST or not len(element):
        return " ".join(map(str, element.itertext())).strip()
    parts = [part for child in element if (part := equation(child, depth + 1))]
    signs = {
        _name(e): str(next(iter(e.values()), "")) for child in element if _name(child).endswith("Pr") for e in child
    }
    if name in _JOINED_BY:
        return " " * (_JOINED_BY[name] == "/") + _JOINED_BY[name].join(map(_grouped, parts))
    if name in _ROOTS:
        return f"√({(', ' if name != 'msqrt' else '').join(parts)})"
    if name in ("d", "mfenced"):
        return f"{signs.get('begChr', '(')}{', '.join(parts)}{signs.get('endChr', ')')}"
    if name in _SPACED:
        return " ".join([*([signs.get("chr", "∫")] if name == "nary" else []), *parts])
    return "".join(parts).strip()


def _name(element: "Element") -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def _grouped(part: str) -> str:
    return part if re.fullmatch(r"[\w.]+|\([^()]*\)", part) else f"({part})"


def formatted(value: float, code: str, from_1904: bool = False) -> str:
    """A number as a spreadsheet's format shows it: 18.5%, $1,200, 3.4m, 00417. Dates are written as ISO dates.

    A format that only rounds and groups digits is not applied, and a minus that is shown only by colour is written.
    """
    letters = _LITERAL.sub("", code).lower()
    # Excel itself would put quotation marks round the unit in `0 mm`.
    is_malformed = len(code) > 255 or re.search("[#0] ?[a-z]?[ydhms]", letters)
    if is_malformed or not abs(value) < 1e20:
        return as_text(value)
    if re.search("[yd]|mmm", letters):
        iso = "yyyy-mm-dd" if value % 1 == 0 else 'yyyy-mm-dd"T"hh:mm:ss'
        return str(format_value(value, iso, from_1904)) if 1 <= value < 2_900_000 else as_text(value)
    # The library writes "$" for a bare locale, and drops the unit after a point with no digits.
    code = re.sub(r"\[\$-[^]]*]", "", code).replace(".#", ".0").replace("!.", "\\.")
    shown = " ".join(format_value(value, code or "General").split())
    is_zero, is_scaled = not re.search("[1-9]", shown), re.search("[0#],(?![0#])", letters)
    if (is_zero and value) if is_scaled else _BARE_NUMBER.fullmatch(shown):
        return as_text(value)
    return f"-{shown}" if value < 0 and not is_zero and not re.search("[-−(▼]", shown) else shown
