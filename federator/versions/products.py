"""Documents that have version numbers, grouped by the product that they describe, and choosing among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby

from eragraph.federator.versions.series import Version, file_of
from eragraph.shared.errors import NotFoundError, UsageError
from eragraph.shared.language import word_groups, word_list
from eragraph.shared.versions import NUMBER, is_pre_release, split_version, version_in, version_key

LATEST, OLDEST = "latest", "oldest"
_END = rf"{LATEST}|{OLDEST}|v?{NUMBER}(?:\.x)?"
_CHOICE = re.compile(rf"(?P<name>.*?)(?:(?:^|\s)(?P<numbers>{_END}|(?:{_END})?\.\.(?:{_END})?))?", re.I | re.DOTALL)
_GENERAL = {"v", *word_list("stop_words")}.union(
    *(word_groups("version_words")[group] for group in ("labels", "documents", "logs"))
)
_MOST_LINES = 300
"""Among more differently named documents than this, each name is taken for a product of its own."""
_NUMBERS_SHOWN = 12


@dataclass(frozen=True)
class Product:
    documents: tuple[Version, ...]
    """Lowest version first."""
    name: str = ""
    """Empty if its documents only say "Changelog" or the like."""

    @cached_property
    def numbers(self) -> list[str]:
        return list(dict.fromkeys(document.number for document in self.documents))

    @cached_property
    def words(self) -> frozenset[str]:
        """Those that nearly all its documents have in their names."""
        counts = Counter(word for document in self.documents for word in _words_of(document))
        return frozenset(word for word, count in counts.items() if 4 * count > 3 * len(self.documents))

    def matching(self, end: str) -> list[str]:
        """The numbers that one end of a choice stands for: "16" is every 16.x, unless one is just 16."""
        if end == OLDEST:
            return self.numbers[:1]
        if end == LATEST:
            return ([number for number in self.numbers if not is_pre_release(number)] or self.numbers)[-1:]
        digits, suffix = split_version(end.removesuffix(".x"))
        within = [n for n in self.numbers if not suffix and split_version(n)[0][: len(digits)] == digits]
        return (
            [end] if end in self.numbers else within or [n for n in self.numbers if version_key(n) == version_key(end)]
        )

    def between(self, first: str, last: str) -> list[str]:
        """Either end may be empty, or a number that it never had."""
        low = version_key([*self.matching(first), first][0]) if first else None
        high = version_key([last, *self.matching(last)][-1]) if last else None
        return [n for n in self.numbers if (not low or low <= version_key(n)) and (not high or version_key(n) <= high)]

    def chosen(self, choice: str) -> list[str]:
        """The numbers for one end, for `A..B`, or with no choice all."""
        first, dots, last = (end.removeprefix("v") for end in choice.lower().partition(".."))
        return self.matching(first) if first and not dots else self.between(first, last)

    def at(self, choice: str) -> "Product":
        numbers = set(self.chosen(choice))
        return Product(tuple(document for document in self.documents if document.number in numbers), self.name)

    def part(self, ids: Container[str]) -> "Product":
        return Product(tuple(document for document in self.documents if document.id in ids), self.name)

    def describe(self, most: int = _NUMBERS_SHOWN) -> str:
        numbers = self.numbers
        listed = ", ".join(numbers) if len(numbers) <= most else f"{numbers[0]} … {numbers[-1]} ({len(numbers)} in all)"
        return f"{self.name} {listed}".strip()


def find_products(documents: Iterable[Version]) -> list[Product]:
    """Documents with one name are of one product. So are the manuals of its parts, which share a word and numbers."""
    lines: defaultdict[object, list[Version]] = defaultdict(list)
    for document in (document for document in documents if document.number):
        lines[_line_of(document)].append(document)
    alone = [Product(tuple(line)) for line in lines.values()]
    group = list(range(len(alone)))
    for one, other in combinations(range(len(alone)) if len(alone) <= _MOST_LINES else (), 2):
        if group[one] != group[other] and _are_one(alone[one], alone[other]):
            group = [group[one] if own == group[other] else own for own in group]
    joined: defaultdict[int, list[Version]] = defaultdict(list)
    for own, product in zip(group, alone, strict=True):
        joined[own] += product.documents
    return [_named(Product(tuple(sorted(held, key=lambda one: one.by_number)))) for held in joined.values()]


def _named(product: Product) -> Product:
    """As its newest document spells its name."""
    spelled = (re.findall(r"[^\W_]+(?:\.[^\W\d_]+)?", name) for name in _names(product.documents[-1]))
    runs = (groupby(words, key=lambda word: bool(product.words & name_words(word))) for words in spelled)
    return Product(product.documents, next((" ".join(run) for own in runs for is_name, run in own if is_name), ""))


def _are_one(one: Product, other: Product) -> bool:
    fewer, more = sorted((one, other), key=lambda product: len(product.numbers))
    if len(fewer.numbers) == 1 and more.words and more.words <= fewer.words:
        return True
    shared = len(set(fewer.numbers).intersection(more.numbers))
    return bool(one.words & other.words) and 2 * shared > len(fewer.numbers)


def _line_of(document: Version) -> object:
    """What stays the same from one version to the next, wherever the number stands."""
    path = file_of(document.edition)
    if not document.edition.identity:
        return path
    if version_in(path.stem):
        return name_words(f"{path.parent.name} {path.stem}")
    if folder := next((folder for folder in path.parents if version_in(folder.name)), None):
        return folder.parent, name_words(folder.name)
    return name_words(document.edition.title)


def _names(document: Version) -> list[str]:
    """Its title, its file's name, and a folder's where those say nothing or the number stands in the folder."""
    path, title, entry = file_of(document.edition), document.edition.title, ""
    if not document.edition.identity:
        # An entry of a changelog is titled "Changelog: Tiller 2.1 (3 May 2021)".
        title, _, heading = title.partition(": ")
        entry = "".join(heading.partition(document.number)[0].removesuffix("v").split()[-1:])
    own = [re.sub(r"\.(?:[a-z]{2,4}\.)?gz$|\.(?!js$)[a-z]{2,4}$", "", name) for name in (title, path.name)]
    folders = [folder.name for folder in list(path.parents)[:2] if name_words(folder.name)]
    numbered = [f"{folder.name} {folder.parent.name}" for folder in path.parents if version_in(folder.name)]
    return [*own, entry, *(numbered or ([] if name_words(" ".join(own)) else folders))[:1]]


def _words_of(document: Version) -> frozenset[str]:
    return name_words(" ".join(_names(document)))


def name_words(text: str) -> frozenset[str]:
    """The words that could name a product: "Tiller.js 2.1 release notes" gives tiller, js and tillerjs."""
    text = re.sub(rf"(?<![a-z\d])v?{NUMBER}", " ", text.casefold())
    words = re.findall(r"[^\W\d_][^\W_]*", f"{text} {re.sub(r'(?<=[a-z])[.](?=[a-z])', '', text)}")
    return frozenset([*words, *(word.rstrip("0123456789") for word in words if word[3:])]) - _GENERAL


def named_in(text: str, products: Sequence[Product]) -> list[Product]:
    """Those of which a text has a word. "Quay Winch" names the winch, and not the Quay Crane too."""
    held = [product.words & name_words(text) for product in products]
    return [product for product, own in zip(products, held, strict=True) if own and not any(own < o for o in held)]


def choose(choice: str, products: Sequence[Product]) -> list[Product]:
    """The part of each product that `--version` names: "2.1", "Tiller 2", "latest", "1.4..2.0", or just "Tiller"."""
    parts = _CHOICE.fullmatch(choice.strip())
    assert parts, "any text matches, as a name"
    if not products:
        raise NotFoundError("No document has a version number.")
    named = named_in(parts["name"], products) if parts["name"] else products
    known = "; ".join(product.describe() for product in (named or products)[:_NUMBERS_SHOWN])
    if not named:
        raise UsageError(f'"{choice[:80]}" names no version or product. These are indexed: {known}.')
    chosen = [part for product in named if (part := product.at(parts["numbers"] or "")).documents]
    if not chosen:
        raise NotFoundError(f"Version {parts['numbers']} is not indexed. These are: {known}.")
    return chosen
