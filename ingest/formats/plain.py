"""Plain text, which is kept exactly as it is: only its sections, lists and speakers are marked."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from eragraph.ingest.content import Body, Content
from eragraph.ingest.context import Outline, split_items, with_speakers
from eragraph.ingest.formats.chats import read_whatsapp
from eragraph.ingest.options import check_depth, too_deep
from eragraph.ingest.text import flatten
from eragraph.shared.documents import HEADING, PROSE, Block
from eragraph.shared.sentences import split_paragraphs, trim
from eragraph.shared.terms import count_words

_RULE = r"(?:={3,}|-{3,}|~{3,}|\^{3,}|\*{4,}|\+{4,}|#{4,}|`{4,}|\"{4,})[ \t]*"
_OVERLINE = re.compile(rf"\A{_RULE}\n")
_UNDERLINED = re.compile(rf"(?:{_RULE}\n)?([^\n]{{1,120}})\n{_RULE}(?:\n|\Z)")
_DIRECTIVE = re.compile(r"\.\. (?:_[^\n]+|[\w:-]+:: ?\S*)")
"""A link target or a bare directive of reStructuredText, which says nothing to a reader."""
_HEADING_WORDS = 8
_LABEL_WORDS = 14
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.{0,20000}?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w -]{1,40}?)[ \t]*[:=][ \t]*(.*)$", re.MULTILINE)


def read(text: str) -> list[Content]:
    if chat := read_whatsapp(text):
        return [chat]
    fields, rest = split_front_matter(text)
    body = plain_body(rest)
    first, _, more = _OVERLINE.sub("", rest.strip(), count=1).partition("\n")
    is_label = more and not more[0].islower() and _is_title(first.strip(), _LABEL_WORDS)
    spoken = body.blocks and body.blocks[0].context
    return [replace(body, fields=fields, label=" ".join(first.split()) if is_label and not spoken else "")]


def plain_body(text: str) -> Body:
    levels: dict[int, int] = {}
    blocks = list(_blocks(text, levels))
    return Body(text, with_speakers(text, blocks, bool(levels)), levels=levels)


def _blocks(text: str, levels: dict[int, int]) -> Iterator[Block]:
    """Fills `levels`. As in reStructuredText, each new kind of rule is one level deeper."""
    ruled, section, outline, rules = "", "", Outline(), dict[object, int]()
    paragraphs = split_paragraphs(text)
    for n, (start, end) in enumerate(paragraphs):
        following = text[slice(*paragraphs[n + 1])] if n + 1 < len(paragraphs) else ""
        if underlined := _UNDERLINED.match(text, start, end):
            ruled = section = underlined[1].strip()
            outline = Outline()
            rule = (underlined[0].rstrip()[-1], underlined.start(1) > start)
            levels[trim(text, *underlined.span(1))[0]] = rules.setdefault(rule, len(rules) + 1)
            yield Block(*underlined.span(1), HEADING)
            start = underlined.end()
        elif _DIRECTIVE.fullmatch(text, start, end):
            continue
        elif _is_title(text[start:end], _HEADING_WORDS) and count_words(following[:400]) > _HEADING_WORDS:
            section, outline = " > ".join(filter(None, (ruled, text[start:end]))), Outline()
            yield Block(start, end, HEADING, ruled)
            continue
        for first, last, indent in split_items(text, start, end):
            above = outline.paragraph(text[first:last], indent)
            yield Block(first, last, PROSE, " > ".join(filter(None, (section, *above))))


def _is_title(line: str, most_words: int) -> bool:
    if not line or len(line) > 150 or "\n" in line or re.search(r"[:：]\s", line):
        return False
    return line[0].isalnum() and not line[0].islower() and line[-1].isalnum() and count_words(line) <= most_words


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    found = _FRONT_MATTER.match(text)
    if not found or not _FIELD.search(found[2]):
        return {}, text
    try:
        fields = tomllib.loads(found[2]) if found[1] == "+++" else _yaml(found[2])
    except tomllib.TOMLDecodeError:
        fields = None
    except RecursionError as error:
        raise too_deep() from error
    if not isinstance(fields, dict):
        if any(line[:1].isalnum() and not _FIELD.match(line) for line in found[2].split("\n")):
            return {}, text
        # People write `title: Q1: a review`, which is not YAML.
        fields = {name: value.strip().strip("\"'") for name, value in _FIELD.findall(found[2])}
    check_depth([fields])
    return flatten(fields), text[found.end() :].lstrip("\n")


def _yaml(text: str) -> object:
    """Every value stays text. Aliases are not followed, since a few lines of them can fill the memory."""
    import yaml

    with suppress(yaml.YAMLError):
        if not any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text, Loader=yaml.BaseLoader)):
            return yaml.load(text, Loader=yaml.BaseLoader)
    return None
