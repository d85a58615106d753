"""The version numbers and products that a question names, and questions about the versions themselves.

Only the store can tell a version's number from any other, so this reads the question against its products.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from eragraph.federator.query.grammar import GAP, QUOTED, Sentence, finder, parts
from eragraph.federator.query.mentions import Mentions
from eragraph.federator.search.targets import IDENTIFIER
from eragraph.federator.versions.products import LATEST, OLDEST, Product, name_words, named_in
from eragraph.federator.versions.series import MOSTLY
from eragraph.federator.writing.mentions import COUNT, FIRST, LAST, LIST, REMOVED
from eragraph.federator.writing.versions import NOTES
from eragraph.shared.terms import words
from eragraph.shared.versions import NUMBER, version_key

_NUMBERED = re.compile(
    rf"(?:(?P<label>\b(?:version|release)s? v?|(?<![a-z\d])v|版本 ?)|(?<![a-z\d_.$€£/-]))(?P<number>{NUMBER}(?:\.x)?)"
    r"(?P<tail> (?:version|release)\b| ?版本?中?)?",
    re.IGNORECASE,
)
_PLACE = r"\b(?:in|of|for|to|from|with|on|at|under|about|between|and|versus|vs|does|did)|^(?:is|was|has)"
_LEAD = re.compile(
    rf"(?:(?:\b(?P<bound>as of|since|after|before|until|up to)|{_PLACE}) (?:the )?|^|[在从和与到至] ?)$", re.IGNORECASE
)
_EXTREME = finder(
    rf"(?:(?i:{_PLACE}) the |在)(?:(?P<last>{{last}}|current)|{{first}}) ?(?:\S+ ){{0,2}}?{{version}}"
    r"(?! (?:that|to|which)\b)"
)
_VERSION, _KNOWN, _UNIT = finder("{version}"), finder("{held}"), finder(r"^ ?(?:{unit}|of [A-Z])")
_MANUALS = ("module", "modules", "manual", "manuals", "docs", "documentation", "library", "package", "notes")
_NAMING = re.compile(
    r"[A-Z][\w.]*|(?:(?<=\bin )|(?<=\bof )|(?<=\bfor )|(?<=\bdoes ))[\w.]+"
    r"|[a-z][\w.]*(?= (?:v?\d|version|release)|[ ]?[一-鿿])"
)
"""The places where a word may be a product's name, and not merely the same word."""
_WITHIN = ("in ", "between", "and", "from", "to ", "在", "从", "和", "到")
_MANY = 0.5
_WHICH = finder(r"(?P<count>{count})|(?P<first>{first lowest})|(?P<last>{last highest}|\bcurrent\b)")
_FRAME = finder(r"{wh auxiliary polite version held}|\b(?:list|all|every)\b|什么|[有是吗的些？，]")
_SINCE = finder(r"(?:since|from|as of|starting (?:with|in|from)) (?:which|what) (?:\S+ ){0,2}?{version}|从哪个版本起?")
_EVENT = finder(r"(?P<removed>{removed})|(?P<deprecated>\bdeprecated\b)|{added}")
_ASKS_WHEN = finder(r"^when\b|^(?:in |with )?(?:which|what) (?:\S+ ){0,2}?{version}|哪个版本|什么时候")


@dataclass(frozen=True, slots=True)
class Catalogue:
    products: Sequence[Product] = ()
    share: float = 0.0
    """Of the store's documents, those that have a version number."""

    @property
    def is_whole(self) -> bool:
        return self.share >= MOSTLY


@dataclass(frozen=True, slots=True)
class Numbers:
    rest: str
    """The question without them."""
    products: tuple[Product, ...] = ()
    """Those that it may be about. With none, versions do not bear on it."""
    name: str = ""
    choice: str = ""
    """One number, a range, "latest" or "oldest", as `--version` takes them."""
    ends: tuple[str, ...] = ()
    """The two versions, where it names two."""
    is_state: bool = False

    def scoped(self, choice: str) -> str | None:
        return f"{self.name} {choice}".strip() or None


@dataclass(frozen=True, slots=True)
class _Number:
    number: str
    start: int
    end: int
    """Of the number with the words that belong to it."""
    bound: str


def may_name_a_version(question: str) -> bool:
    return bool(_VERSION.search(question) or re.search(r"\d\.\d|\bv\d", question))


def read_numbers(question: str, catalogue: Catalogue) -> Numbers:
    if not catalogue.products:
        return Numbers(question)
    unquoted = QUOTED.sub(lambda quoted: "_" * len(quoted[0]), question)
    named = named_in(" ".join(_NAMING.findall(IDENTIFIER.sub(" ", unquoted))), catalogue.products)
    products = named or list(catalogue.products)
    found = list(_numbers_in(unquoted, products, bool(named), catalogue))
    extreme = None if found else _EXTREME.search(unquoted)
    if not (catalogue.is_whole or found or ((named or catalogue.share >= _MANY) and _VERSION.search(question))):
        return Numbers(question)
    # Where the question names no product, its numbers may.
    having = [product for product in products if all(product.matching(one.number) for one in found)]
    if found[1:] and having:
        products = named = having
    rest = _without_places(question, [extreme.span()] if extreme else [(one.start, one.end) for one in found])
    name = " ".join(product.name for product in named) if len(named) < len(catalogue.products) else ""
    numbers = Numbers(_without_names(rest, named) if catalogue.is_whole else rest, tuple(products), name)
    if not found:
        return replace(numbers, choice="" if not extreme else LATEST if extreme["last"] else OLDEST)
    written = sorted((one.number for one in found), key=version_key)
    if found[1:] and written[0] != written[-1]:
        return replace(numbers, choice=f"{written[0]}..{written[-1]}", ends=(written[0], written[-1]))
    bound = found[0].bound.lower()
    return replace(numbers, choice=_bounded(bound, written[0], products), is_state=bound == "as of")


def _numbers_in(text: str, products: Sequence[Product], is_named: bool, catalogue: Catalogue) -> Iterator[_Number]:
    """Not the 3.8 of "Python 3.8" in another product's changelog, nor of "3.8 seconds"."""
    own, follows_one = _words_of(products), False
    for match in _NUMBERED.finditer(text):
        number, before = match["number"].lower().replace(" ", "-"), text[: match.start()]
        while (word := re.search(r"[A-Za-z][\w.]* ?$", before)) and own & name_words(word[0]):
            before = before[: word.start()]
        has_name, lead = len(before) < match.start(), _LEAD.search(before)
        is_foreign = not (has_name or lead) and bool(name_words("".join(before.split()[-1:])))
        is_called = has_name or (bool(match["label"] or match["tail"] or (follows_one and lead)) and not is_foreign)
        is_known = any(product.matching(number) for product in products)
        if catalogue.share < _MANY:
            # In a blog, other posts speak of a release too, and of those that have no post.
            is_meant = is_known and (is_called or "." in number) and bool(lead and lead[0].lower().startswith(_WITHIN))
        elif is_known:
            is_meant = is_called or number.count(".") > (0 if lead else 1)
        else:
            is_year = len(number) == 4 and number.isdigit()
            is_meant = is_called and not is_year and (is_named or (catalogue.is_whole and "." in number))
        if is_meant and ((match["label"] and is_named) or not _UNIT.match(text[match.end() :])):
            follows_one = True
            yield _Number(number, lead.start() if lead else len(before), match.end(), (lead and lead["bound"]) or "")


def _words_of(products: Sequence[Product]) -> frozenset[str]:
    return frozenset[str]().union(*(product.words for product in products))


def _bounded(bound: str, number: str, products: Sequence[Product]) -> str:
    """The words "after" and "before" leave out the version that they name."""
    if bound == "before":
        earlier = {own for p in products for own in p.between("", number) if own not in p.matching(number)}
        return ".." + max(earlier, key=version_key, default="0")
    if bound in ("after", "since"):
        return f"{after(number, products) if bound == 'after' else number}.."
    return f"..{number}" if bound else number


def after(number: str, products: Sequence[Product]) -> str:
    """The next version, or else one that is beyond them all."""
    later = {own for p in products for own in p.between(number, "") if own not in p.matching(number)}
    return min(later, key=version_key, default=f"{number}.post1")


def _without_places(text: str, spans: Sequence[tuple[int, int]]) -> str:
    for start, end in spans:
        # "Does 2.1 have…" is still a question without its version.
        verb = text[start:end].partition(" ")[0]
        kept = f"{verb} it" if verb.lower() in ("does", "did", "is", "was", "has") else ""
        text = text[:start] + kept.ljust(end - start) + text[end:]
    return text


def _without_names(text: str, named: Sequence[Product]) -> str:
    """The words "in Tiller" only say where to look, and the name stands in every title there."""
    own = _words_of(named)
    places = re.finditer(r" (?:in|of|for|to|from)((?: [A-Z][A-Za-z]*+(?:\.[a-z]+)?+)++)(?![\w-])", text)
    bare = _without_places(text, [place.span() for place in places if own >= name_words(place[1]) != frozenset()])
    return " ".join((bare if words(bare) else text).split()).replace(" ?", "?").replace(" ,", ",")


def without_products(text: str, numbers: Numbers) -> str:
    own = _words_of(numbers.products)
    return " ".join(word for word in text.split() if not (own & name_words(word) or word in _MANUALS))


def read_listing(sentence: Sentence, numbers: Numbers) -> str:
    """The kind of result, if the question asks only which versions there are: "What is the newest Tiller release?"."""
    text = sentence.text
    if not (numbers.products and (_VERSION.search(text) or numbers.choice)):
        return ""
    which = _WHICH.search(text)
    if remaining := parts(without_products(_FRAME.sub(f" {GAP} ", _WHICH.sub(GAP, text)), numbers)):
        # A changelog seldom names its own product, so "the latest version of Tiller" may be its latest.
        is_nameless = not (numbers.products[1:] or numbers.products[0].name or remaining[1:] or " " in remaining[0])
        if not (is_nameless and remaining[0].islower() and text.endswith(f" of {remaining[0]}")):
            return ""
    if numbers.choice and not (which or _VERSION.search(text) or _KNOWN.search(text) or text.startswith(("is", "do"))):
        return NOTES
    return LIST if not which else COUNT if which["count"] else FIRST if which["first"] else LAST


def read_introduction(sentence: Sentence) -> Mentions | None:
    """Which version brought a thing, deprecated it or removed it. An identifier is the thing, whatever else is said."""
    text = sentence.text
    since, events = _SINCE.search(text), list(_EVENT.finditer(text))
    if not (since or (events and _ASKS_WHEN.search(text))):
        return None
    topics = [*sentence.quotations, *IDENTIFIER.findall(text)]
    if since and not topics:
        topics = parts(_FRAME.sub(GAP, _EVENT.sub(GAP, text.replace(since[0], GAP))))
    if len(topics) != 1:
        return None
    if events and events[-1]["deprecated"]:
        return Mentions(FIRST, (f"{topics[0]} deprecated",), needs_versions=True, is_explicit=False)
    kind = REMOVED if events and events[-1]["removed"] else FIRST
    return Mentions(kind, (topics[0],), quoted=bool(sentence.quotations), needs_versions=True, is_explicit=False)
