"""Markdown that quotes documents: their text stays text, and footnotes say where it stands."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from eragraph.shared.api.answers import Evidence

_MARKUP = re.compile(
    r"[\\`*\[\]<>|~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^(?:[#+=]|-(?![\d$€£]))|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )"
)
MARK = re.compile(r"(?<!\\)\[(\d{1,9})\]")
"""A citation as we write it."""
# These would open a tag, a link or an image, or define a note. A backslash before one could undo its escape.
_ACTIVE = re.compile(r"\\(?=[\\<(:])|<|(?<=\])[(:]")


def escaped(text: str) -> str:
    """On one line, and with nothing that Markdown would act on, in a paragraph, a list or a table."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def without_links(markdown: str) -> str:
    """For Markdown that a model wrote: headings, lists and tables stay, but nothing loads or leads anywhere."""
    return _ACTIVE.sub(r"\\\g<0>", markdown)


def with_footnotes(markdown: str, evidence: Iterable[Evidence]) -> str:
    """Each `[n]` that cites some of the evidence becomes `[^n]`, with a note that gives document, date and page."""
    known = {quote.n: quote for quote in evidence}
    cited = sorted(known.keys() & map(int, MARK.findall(markdown)))
    text = MARK.sub(lambda found: f"[^{int(found[1])}]" if int(found[1]) in known else found[0], markdown)
    return "\n".join([text.rstrip(), "", *(f"[^{n}]: {escaped(source_of(known[n]))}" for n in cited)]).rstrip()


def source_of(quote: Evidence) -> str:
    """What a footnote says, as plain text."""
    subject = "" if quote.subject.casefold() in quote.title.casefold() else quote.subject
    page = f"page {quote.page}" if quote.page else ""
    parts = (subject, quote.title, quote.when, page, "superseded" if quote.superseded else "")
    source = quote.source if "://" in quote.source else PurePath(quote.source).name
    return ", ".join(dict.fromkeys(filter(None, parts))) + f" ({source})" * bool(source)
