"""The question sets: how each is indexed, what each question needs, and how an answer to it is scored."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import eragraph
from benchmarks.bench import Bench
from eragraph import Answer, Evidence

Need = Callable[[Evidence], bool]
"""Whether a quote gives one of the things that a right answer must have."""
_GLANCE = 60


@dataclass(frozen=True)
class Case:
    store: Path
    question: str
    today: str
    needs: tuple[Need, ...]
    """Empty if the documents hold no answer."""
    is_held_back: bool
    patterns: tuple[str, ...] = ()
    """What the reply's first words must match, where the set says."""

    def is_answered_by(self, answer: Answer) -> bool:
        """Whether the written reply is right at a glance: in 60 words, or 60 for each thing that it needs."""
        words = answer.answer.split()
        if self.needs and self.patterns:
            return all(re.search(pattern, " ".join(words[:_GLANCE]), re.IGNORECASE) for pattern in self.patterns)
        opening = words[: _GLANCE * len(self.needs)]
        read = [item for item in answer.evidence if f"[{item.n}]" in opening or item.n == 1]
        return 2 * sum(any(map(need, read)) for need in self.needs) > len(self.needs)


@dataclass(frozen=True)
class QuestionSet:
    cases: Callable[[Bench], Iterator[Case]]
    measure: str
    read: Callable[[Answer], Sequence[Evidence]]
    """The evidence that counts."""

    def split(self, bench: Bench) -> tuple[list[Case], list[Case]]:
        """The cases that weights are fitted on, and those that are held back."""
        cases = list(self.cases(bench))
        return [case for case in cases if not case.is_held_back], [case for case in cases if case.is_held_back]

    def score(self, case: Case, answer: Answer) -> float:
        if case.patterns:
            return case.is_answered_by(answer)
        read = self.read(answer)
        return mean(any(map(need, read)) for need in case.needs)


def _plain(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "


def _within(words: int, answer: Answer) -> list[Evidence]:
    read = []
    for item in answer.evidence:
        if words > 0:
            read.append(item)
        words -= len(item.text.split())
    return read


def _of_documents(count: int, answer: Answer) -> list[Evidence]:
    first = list({item.document: None for item in answer.evidence})[:count]
    return [item for item in answer.evidence if item.document in first]


def indexed(bench: Bench, name: str, source: Path, **options: Any) -> Path:
    if not (bench.work / name).exists():
        eragraph.index(source, bench.work / name, **options)
    return bench.work / name


def _trade(name: str, need: Callable[[dict[str, Any], dict[str, Any], str], Need], bench: Bench) -> Iterator[Case]:
    for folder in sorted((bench.data / "trades").glob(name)):
        label = f"{folder.parent.name}-{folder.name}"
        store = indexed(bench, label, folder / "documents.jsonl", id_column="id", metadata="id")
        with eragraph.open_store(store) as client:
            ids = {document.metadata["id"]: document.id for document in client.documents()}
        for n, row in enumerate(bench.lines(str(folder / "questions.jsonl"))):
            needs = (need(row, gold, ids.get(gold["document"], "")) for gold in row["evidence"])
            yield Case(store, row["question"], row["asked_on"], tuple(needs), n % 4 == 3)


def _the_answer(row: dict[str, Any], gold: dict[str, Any], document: str) -> Need:
    return lambda item: _plain(row["answer"]) in _plain(item.text)


def _the_turn(row: dict[str, Any], gold: dict[str, Any], document: str) -> Need:
    return lambda item: item.document == document and len(item.text) > 20 and _plain(item.text) in _plain(gold["text"])


def _the_document(row: dict[str, Any], gold: dict[str, Any], document: str) -> Need:
    return lambda item: item.document == document


def _earnings(bench: Bench) -> Iterator[Case]:
    def need(gold: dict[str, str], item: Evidence) -> bool:
        quoted, wanted = _plain(item.text), _plain(gold["text"])
        overlaps = wanted in quoted or (quoted in wanted and 2 * len(quoted) > len(wanted))
        return overlaps and (item.subject, item.period) == (gold["company"], gold["period"])

    source = bench.data / "earnings-2024" / "transcripts.jsonl"
    store = indexed(bench, "earnings", source, date_column="year,quarter", subject_column="company")
    for n, row in enumerate(row for row in bench.lines("earnings-2024/questions.jsonl") if row["answer"]):
        needs = tuple(partial(need, gold) for gold in row["evidence"])
        yield Case(store, row["question"], "2025-03-01", needs, n % 4 == 3)


def _filings(bench: Bench) -> Iterator[Case]:
    def need(figure: str, item: Evidence) -> bool:
        return figure in re.findall(r"\d+(?:[.,]\d+)*", item.text)

    store = indexed(bench, "filings", bench.data / "filings" / "docs")
    for n, row in enumerate(bench.lines("filings/questions.jsonl")):
        if needs := tuple(partial(need, figure) for figure in row["figures"]):
            yield Case(store, row["question"], "2024-01-01", needs, n % 2 == 1)


def _annual(bench: Bench) -> Iterator[Case]:
    def need(file: str, page: int, item: Evidence) -> bool:
        return (Path(item.source).name, item.page) == (file, page)

    store = indexed(bench, "annual", bench.data / "annual-reports" / "docs")
    for row in bench.lines("annual-reports/questions.jsonl"):
        needs = tuple(partial(need, row["file"], page) for page in row["pages"])
        yield Case(store, row["question"], "2024-06-01", needs, row["file"].startswith(("BESTBUY", "BOEING", "MGM")))


def _patterned(store: Path, row: dict[str, Any], is_held_back: bool) -> Case:
    def need(pattern: str, item: Evidence) -> bool:
        return bool(re.search(pattern, f"{item.date} {item.context} {item.text}", re.IGNORECASE))

    patterns = tuple(row["expect"] or ())
    needs = tuple(partial(need, pattern) for pattern in patterns)
    return Case(store, row["question"], "2026-06-01", needs, is_held_back, patterns)


def _companies(bench: Bench) -> Iterator[Case]:
    """Model-labelled questions that name a company of the annual reports, and ask for no figure."""
    store = indexed(bench, "annual", bench.data / "annual-reports" / "docs")
    for row in bench.lines(str(Path(__file__).with_name("companies.jsonl"))):
        yield _patterned(store, row, row["held_back"])


def _archives(bench: Bench) -> Iterator[Case]:
    for folder in sorted((bench.data / "archives").iterdir()):
        store = indexed(bench, f"archives-{folder.name}", folder / "docs")
        for file in sorted(folder.glob("*questions.jsonl")):
            for n, row in enumerate(bench.lines(str(file))):
                if row["kind"] not in ("first", "last", "count", "extreme", "overview"):
                    yield _patterned(store, row, file.name == "questions.jsonl" and n % 2 == 1)


# Made up. The questions word the link otherwise than the documents do, except for the last two.
_CHAINS = (
    (
        "{a} completed its takeover of {b}.",
        "{b} laid off {n} machinists.",
        "How many machinists lost their jobs at the firm that {a} bought?",
    ),
    (
        "{a} will source all its glass from {b}.",
        "Flooding closed the plant of {b} for {n} days.",
        "How long was the plant of {a}'s glass supplier closed by flooding?",
    ),
    (
        "{b} took a controlling stake in {a}.",
        "{b} was fined {n} thousand euros for dumping waste.",
        "What fine did the owner of {a} get for dumping waste?",
    ),
    (
        "{a} appointed {b} to audit its accounts.",
        "{b} opened {n} regional offices.",
        "How many offices did the auditor of {a} open?",
    ),
    (
        "{a} sued {b} over a patent.",
        "{b} borrowed {n} million francs from regional savings banks.",
        "How much was borrowed from regional savings banks by the company that {a} sued?",
    ),
    (
        "{a} leases its warehouses from {b}.",
        "{b} planted {n} oak trees.",
        "How many trees were planted by the firm from which {a} leases warehouses?",
    ),
)
_SYLLABLES = [start + end for start in ("Br", "C", "D", "Gl", "H", "M", "Tr", "V") for end in ("an", "el", "or", "un")]


def _chains(bench: Bench) -> Iterator[Case]:
    """Two steps in different periods, among look-alikes. Half the middle names are spelled in two ways."""
    chance, cases = random.Random(1), []
    stems = [f"{first}{second.lower()}" for first in _SYLLABLES for second in _SYLLABLES]
    names = (f"{stem} {chance.choice(['Metals', 'Textiles', 'Labs'])}" for stem in chance.sample(stems, len(stems)))
    for link, fact, question in _CHAINS:
        for n in range(100, 160):
            a, b = next(names), next(names)
            cases.append((question.format(a=a), link.format(a=a, b=b + " Inc" * (n % 2)), fact.format(b=b, n=n)))
    days = ("2022-01", "2022-07")
    rows = [{"date": day, "text": text} for _, *steps in cases for day, text in zip(days, steps, strict=True)]
    store = indexed(bench, "chains", bench.saved(rows))
    for n, (question, *steps) in enumerate(cases[::3]):
        needs = tuple(partial(lambda text, item: item.text == text, step) for step in steps)
        yield Case(store, question, "2023-01-01", needs, n % 4 == 3)


def _by_words(cases: Callable[[Bench], Iterator[Case]], what: str, words: int) -> QuestionSet:
    return QuestionSet(cases, f"{what} within {words:,} words", partial(_within, words))


def _by_documents(name: str) -> QuestionSet:
    return QuestionSet(partial(_trade, name, _the_document), "documents in the first five", partial(_of_documents, 5))


SETS = {
    "news": _by_words(partial(_trade, "news/*", _the_answer), "the answer", 200),
    "chats": _by_words(partial(_trade, "chats/*", _the_turn), "turns", 300),
    "2wiki": _by_documents("steps/2wiki"),
    "hotpotqa": _by_documents("steps/hotpotqa"),
    "musique": _by_documents("steps/musique"),
    "Chinese news": _by_documents("news-zh/*"),
    "earnings": _by_words(_earnings, "sentences", 600),
    "filings": _by_words(_filings, "figures", 1500),
    "annual": _by_words(_annual, "pages", 1000),
    "companies": _by_words(_companies, "the reply's answer", _GLANCE),
    "archives": _by_words(_archives, "the reply's answer", _GLANCE),
    "chains": _by_words(_chains, "both steps", 40),
}
