"""The words on each page, with their places and type."""

import ctypes
import math
import re
import sys
import unicodedata
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import repeat
from statistics import median
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from eragraph.ingest.content import InnerFile
from eragraph.ingest.options import MOST_PAGES
from eragraph.shared.errors import InputError
from eragraph.shared.terms import count_words

# PDFium puts \x02 for a hyphen at the end of a line, and no line break after it.
_WORD = re.compile(r"[^\s\x00\x02\ufffe]+[\x02\ufffe]?")
_SPELLED = str.maketrans(
    {"\x02": "-", "\ufffe": "-", "\xad": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\uf0b7": "•"}
)
_BOLD = re.compile(rb"bold|black|heavy|demi|medi\b|cmbx", re.IGNORECASE)
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")
"""Hebrew and Arabic letters in the forms that they take in print."""
_THICKEST_RULE = 1.6
_OCR_PIXELS = 2000
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_PASSWORD_FIELD = 1 << 13
_COMMENTS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_CARET, raw.FPDF_ANNOT_STAMP)
_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
"""What the glyphs of a font come out as, if it does not say which letters they are."""
_ACCENTS = {"´": "\u0301", "¨": "\u0308", "ˆ": "\u0302", "˜": "\u0303", "¸": "\u0327"}
_ACCENTED = re.compile("[´¨ˆ][aeiouAEIOU]|˜[naoNAO]|¸[cC]")
_STAMP_WORDS = 40
_LARGE_PICTURE = 0.1
"""As a share of the page."""
_ITALIC = re.compile(rb"ital|obli", re.IGNORECASE)

Box = tuple[float, float, float, float]
Rule = tuple[float, float, float]
"""A thin, level line: its left end, right end and height."""


def _unchecked(function: Any) -> Any:
    """For what is called once a word or a letter: ctypes spends half of such a call on checking the arguments."""
    bare = type(function)(ctypes.cast(function, ctypes.c_void_p).value)
    bare.restype = function.restype
    return bare


_object_at, _kind_of, _box_at, _text_object_at = map(
    _unchecked,
    (raw.FPDFPage_GetObject, raw.FPDFPageObj_GetType, raw.FPDFText_GetLooseCharBox, raw.FPDFText_GetTextObject),
)


class PlacedWord(NamedTuple):
    """Its place is given as if it were upright, with `top` above, and less than, `bottom`."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    bold: bool = False
    italic: bool = False
    turns: int = 0
    """Quarter turns from upright."""
    order: int = 0
    """Its place in the order in which PDFium reads the page."""
    is_filled_in: bool = False
    is_mirrored: bool = False

    @property
    def height(self) -> float:
        return self.bottom - self.top


@dataclass(frozen=True, slots=True)
class Sheet:
    words: list[PlacedWord]
    is_picture: bool
    is_recognised: bool = False
    """Its words were read from the picture."""
    unread: tuple[str, ...] = ()


class _Drawn(NamedTuple):
    """Its box is left, bottom, right and top on the page."""

    kind: int
    box: Box
    handle: Any


def read_sheet(document: Any, index: int) -> Sheet:
    with closing(document[index]) as page, closing(page.get_textpage()) as text:
        return _sheet(page, text, document.formenv)


@contextmanager
def opened(data: bytes) -> Iterator[Any]:
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > MOST_PAGES:
                raise InputError(f"it has more than {MOST_PAGES:,} pages. Split it.")
            if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
                raise InputError("it is a form that only Adobe Reader shows. Print it to a PDF there.")
            document.init_forms()
            yield document
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError("it has a password. Save a copy without one.") from error
        raise InputError("it is damaged or is not a PDF. Download or export it again.") from error


def attachments(document: Any) -> Iterator[InnerFile]:
    for file in map(document.get_attachment, range(document.count_attachments())):
        name = re.split(r"[/\\]", file.get_name())[-1] or "attachment"
        try:
            yield InnerFile(name, bytes(file.get_data()))
        except pdfium.PdfiumError:
            yield InnerFile(name, b"", failure="it cannot be taken out of the PDF.")


def _sheet(page: Any, text: Any, form: Any) -> Sheet:
    characters = _characters(text)
    looks = _Looks()
    words = list(_words(text.raw, characters, looks))
    drawn = list(_drawn(page.raw, raw.FPDFPage_CountObjects, _object_at, looks.inkless))
    unseen = set(_invisible(text.raw, words, drawn))
    unread = ["invisible words"] if unseen else []
    unseen |= {n for rule in _through_words(page.raw, words, drawn) for n in _struck(text.raw, rule)}
    if unseen:
        shown = "".join(" " if n in unseen else one for n, one in enumerate(characters))
        words = list(_words(text.raw, shown, looks))
    left, bottom, right, top = page.get_bbox()
    words = [w for w in words if w.turns or (left < w.right and w.left < right and bottom < -w.top and -w.bottom < top)]
    is_garbled = 2 * len(_UNMAPPED.findall(characters)) > len(characters) > _STAMP_WORDS
    words = [*([] if is_garbled else words), *_filled_in(page.raw, form, len(characters))]
    notes = [_string(raw.FPDFAnnot_GetStringValue, note, b"Contents") for note, _ in _annotations(page.raw, *_COMMENTS)]
    unread += ["comments"] if any(notes) else []
    # A scan may bear a few words of real text, such as a stamp or a page number.
    pictures = [box for kind, box, _ in drawn if kind == raw.FPDF_PAGEOBJ_IMAGE]
    pictured, area = sum(map(_area, pictures)), _area((left, bottom, right, top))
    is_covered = 2 * pictured > area
    count = count_words(" ".join(word.text for word in words[:_STAMP_WORDS]))
    is_picture = is_garbled or count < (_STAMP_WORDS if is_covered else 5 if pictured else 0)
    if is_picture and find_spec("rapidocr") and (seen := _recognised(page)):
        adds = count_words(" ".join(word.text for word in seen)) > 1.5 * count
        return Sheet(seen if adds else words, False, adds, tuple(unread))
    # A picture with words on it is a background, or a scan that has been read already.
    large = (box for box in pictures if _area(box) > _LARGE_PICTURE * area and not is_picture)
    if any(not any(_overlap(box, (w.left, -w.bottom, w.right, -w.top)) for w in words) for box in large):
        unread.append("pictures")
    return Sheet(words, is_picture, unread=tuple(unread))


def _drawn(holder: Any, count: Any, get: Any, inkless: Container[int]) -> Iterator[_Drawn]:
    """The objects of a page, and of the forms within it, but of texts only those that leave no ink."""
    left, bottom, right, top = edges = [ctypes.c_float() for _ in range(4)]
    # Some programs draw each letter as an object of its own.
    for handle in map(get, repeat(holder), range(count(holder))):
        if (kind := _kind_of(handle)) == raw.FPDF_PAGEOBJ_TEXT and not (inkless and _address(handle) in inkless):
            continue
        if kind == raw.FPDF_PAGEOBJ_FORM and raw.FPDFPageObj_GetMatrix(handle, own := raw.FS_MATRIX()):
            inner = _drawn(handle, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, inkless)
            yield from (one._replace(box=pdfium.PdfMatrix.from_raw(own).on_rect(*one.box)) for one in inner)
        elif raw.FPDFPageObj_GetBounds(handle, *edges):
            yield _Drawn(kind, (left.value, bottom.value, right.value, top.value), handle)


def _address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def _invisible(text: object, words: Sequence[PlacedWord], drawn: Sequence[_Drawn]) -> Iterator[int]:
    """The characters that are white or have no ink, on bare paper. Over a picture they are what OCR found in it."""
    grounds = [one.box for one in drawn if one.kind != raw.FPDF_PAGEOBJ_TEXT]
    texts = (one for one in drawn if one.kind == raw.FPDF_PAGEOBJ_TEXT)
    bare = {_address(one.handle) for one in texts if not any(_overlap(one.box, box) for box in grounds)}
    for word in words if bare else ():
        if _address(_text_object_at(text, word.order)) in bare:
            yield from range(word.order, word.order + len(word.text))


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _overlap(one: Box, other: Box) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


def _characters(text: Any) -> str:
    """One for each that PDFium counts. It can give them all at once, unless it then drops or joins some."""
    count = raw.FPDFText_CountChars(text.raw)
    if len(whole := str(text.get_text_range())) == count:
        return whole
    codes = (raw.FPDFText_GetUnicode(text.raw, n) for n in range(count))
    return "".join(chr(code) if code <= sys.maxunicode else " " for code in codes)


def _through_words(page: object, words: Sequence[PlacedWord], drawn: Sequence[_Drawn]) -> Iterator[Rule]:
    """The lines that lie at the middle height of some word. Most are borders, and lie between."""
    middles = sorted({(-(word.top + word.bottom) / 2, word.height / 6) for word in words})
    paths = (one.box for one in drawn if one.kind == raw.FPDF_PAGEOBJ_PATH)
    # The bounds of a stroke reach past it by its width on each side.
    rules = [(x0, x1, (y0 + y1) / 2) for x0, y0, x1, y1 in paths if y1 - y0 <= 2 * _THICKEST_RULE < x1 - x0]
    for rule in (*rules, *_strike_marks(page)):
        at = bisect_left(middles, (rule[2],))
        if any(abs(rule[2] - middle) < reach for middle, reach in middles[max(at - 2, 0) : at + 2]):
            yield rule


def _annotations(page: object, *kinds: int) -> Iterator[tuple[Any, Any]]:
    """Those that show, each with its rectangle."""
    for n in range(raw.FPDFPage_GetAnnotCount(page)):
        note, place = raw.FPDFPage_GetAnnot(page, n), raw.FS_RECTF()
        shows = not raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if shows and raw.FPDFAnnot_GetSubtype(note) in kinds and raw.FPDFAnnot_GetRect(note, place):
            yield note, place
        raw.FPDFPage_CloseAnnot(note)


def _strike_marks(page: object) -> Iterator[Rule]:
    corners = raw.FS_QUADPOINTSF()
    for note, _ in _annotations(page, raw.FPDF_ANNOT_STRIKEOUT):
        for n in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
            raw.FPDFAnnot_GetAttachmentPoints(note, n, corners)
            yield corners.x1, corners.x2, (corners.y1 + corners.y3) / 2


def _struck(text: object, rule: Rule) -> range:
    """The characters that a line strikes out. It ends where they do, as no border or grid line does."""
    left, right, y = rule
    first = raw.FPDFText_GetCharIndexAtPos(text, left + 2.5, y, 4, 0.5)
    last = raw.FPDFText_GetCharIndexAtPos(text, right - 2.5, y, 4, 0.5) if first >= 0 else -1
    if not 0 <= first <= last < first + (right - left) / 2:
        return range(0)
    head, tail = raw.FS_RECTF(), raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(text, first, head)
    raw.FPDFText_GetLooseCharBox(text, last, tail)
    height = head.top - head.bottom
    fits = max(abs(head.left - left), abs(tail.right - right)) < 0.4 * height
    return range(first, last + 1) if fits and 0.33 * height < y - head.bottom < 0.67 * height else range(0)


def _filled_in(page: object, form: Any, order: int) -> Iterator[PlacedWord]:
    """What was typed or ticked in a form, or typed over the page. It is no part of the page's own text."""
    for note, place in _annotations(page, raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
        kind = raw.FPDFAnnot_GetFormFieldType(form, note) if form else None
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_FREETEXT:
            value = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        elif kind in _TICKED:
            value = "☒" if raw.FPDFAnnot_IsChecked(form, note) else "☐"
        elif kind in _TYPED and not raw.FPDFAnnot_GetFormFieldFlags(form, note) & _PASSWORD_FIELD:
            value = _string(raw.FPDFAnnot_GetFormFieldValue, form, note)
        else:
            continue
        if value := " ".join(value.split()):
            middle = -place.top + min(place.top - place.bottom, 22) / 2
            right = min(place.right, place.left + 6 * len(value))
            yield PlacedWord(value, place.left, middle - 6, right, middle + 6, order=order, is_filled_in=True)


def _string(get: Any, *arguments: object) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


@cache
def _ocr_engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def _recognised(page: Any) -> list[PlacedWord]:
    """The engine finds whole lines and cells, which here count as words."""
    scale = _OCR_PIXELS / max(*page.get_size(), 1)
    found = _ocr_engine()(page.render(scale=scale).to_numpy())
    if not found.txts:
        return []
    boxes = found.boxes / scale
    heights = [float(box[3][1] - box[0][1]) for box in boxes]
    usual, words = median(heights), []
    for n, (text, box, height) in enumerate(zip(found.txts, boxes, heights, strict=True)):
        # Boxes are loose and uneven, and type that only seems larger would be taken for a heading.
        half, middle = 0.4 * (height if height > 1.5 * usual else usual), float(box[:, 1].mean())
        left, right = float(box[:, 0].min()), float(box[:, 0].max())
        words += [PlacedWord(text.strip(), left, middle - half, right, middle + half, order=n)] if text.strip() else []
    return words


class _Looks:
    """The type of a page's words. PDFium is asked once for each text object in which a word starts."""

    def __init__(self) -> None:
        self._font, self._colour = ctypes.create_string_buffer(128), [ctypes.c_uint() for _ in range(4)]
        self._last, self._style = -1, (False, False)
        self.inkless: set[int] = set()
        """The addresses of the objects that are white or invisible."""

    def style_at(self, page: object, index: int) -> tuple[bool, bool]:
        """Whether a character is bold, and whether it is italic."""
        if (address := _address(handle := _text_object_at(page, index))) != self._last:
            raw.FPDFText_GetFontInfo(page, index, self._font, len(self._font), None)
            self._last, self._style = address, _style(self._font.value)
            mode, (red, green, blue, _) = raw.FPDFTextObj_GetTextRenderMode(handle), self._colour
            is_filled = mode == raw.FPDF_TEXTRENDERMODE_FILL and raw.FPDFPageObj_GetFillColor(handle, *self._colour)
            if (
                is_filled and red.value == green.value == blue.value == 255
            ) or mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                self.inkless.add(address)
        return self._style


def _words(page: object, text: str, looks: _Looks) -> Iterator[PlacedWord]:
    reference = ctypes.byref(rectangle := raw.FS_RECTF())

    def box(index: int, turns: int) -> Box:
        _box_at(page, index, reference)
        left, top, right, bottom = rectangle.left, -rectangle.top, rectangle.right, -rectangle.bottom
        for _ in range(turns):
            left, top, right, bottom = top, -right, bottom, -left
        return left, top, right, bottom

    turns, bottom = 0, math.inf
    for found in _WORD.finditer(text):
        start, end = found.span()
        first = box(start, turns)
        # Calls to PDFium take most of the time, and a word on the level of the last is turned as that one is.
        if first[3] != bottom:
            quarters = raw.FPDFText_GetCharAngle(page, start) / (math.pi / 2)
            # Slanted text is a watermark.
            if not math.isfinite(quarters) or abs(quarters - round(quarters)) > 0.3:
                continue
            turns = round(quarters) % 4
            first = box(start, turns)
            bottom = first[3]
        bold, italic = looks.style_at(page, start)
        last = box(end - 1, turns) if end - start > 1 else first
        pieces = [(start, end, first, last)]
        if not _adjoin(first, last, end - start):
            pieces = _pieces(start, [box(index, turns) for index in range(start, end)])
        for at, until, head, tail in pieces:
            if math.isfinite(sum(head + tail)):
                left, right = min(head[0], tail[0]), max(head[2], tail[2])
                yield PlacedWord(_spelled(text[at:until]), left, head[1], right, head[3], bold, italic, turns, at)


@cache
def _style(font: bytes) -> tuple[bool, bool]:
    return bool(_BOLD.search(font)), bool(_ITALIC.search(font))


def _spelled(word: str) -> str:
    if word.isascii():
        return word.replace("\x02", "-")
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_SPELLED)
    # TeX prints an accent and then its letter.
    word = _ACCENTED.sub(lambda pair: pair[0][1] + _ACCENTS[pair[0][0]], word)
    return _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), word)


def _adjoin(first: Box, last: Box, characters: int) -> bool:
    height = first[3] - first[1]
    is_level = abs(last[3] - first[3]) < height / 4 and last[3] - last[1] > 0.75 * height
    return is_level and abs(last[2] - first[0]) < height * (characters + 0.5)


def _pieces(start: int, boxes: list[Box]) -> list[tuple[int, int, Box, Box]]:
    """Characters with no space between them may still lie apart: a raised footnote mark, or Chinese table cells."""
    pieces = [(start, start + 1, boxes[0], boxes[0])]
    for index, box in enumerate(boxes[1:], start + 1):
        at, _, head, tail = pieces[-1]
        if _adjoin(tail, box, 2):
            pieces[-1] = (at, index + 1, head, box)
        else:
            pieces.append((index, index + 1, box, box))
    return pieces
