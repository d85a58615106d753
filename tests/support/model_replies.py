"""Replies made by rule to each of eragraph's built-in prompts: well formed, and about the size of a real model's."""

import json
import re
from collections import Counter
from itertools import combinations

MOST_ENTITIES, MOST_RELATIONS = 15, 12
REPORT_WORDS = 400

_KINDS = (
    ("Write only those that were missed", "glean"),
    ("List the entities", "extract"),
    ("Reply YES or NO", "glean_check"),
    ("Merge these descriptions", "summarise"),
    ("Write a report", "report"),
    ("Help a search engine", "hints"),
    ("one and the same thing", "judge_alignment"),
    ("Prepare a question", "refine"),
    ("Judge how much each point", "judge_points"),
    ("Write a brief", "brief"),
    ("Answer the question", "answer"),
)
_NAME = re.compile(r"\b[A-Z][\w&]+(?: [A-Z][\w&]+)*")
_QUOTE = re.compile(r"^\[(\d+)\] (?:\([^\n]*?\) )?(.*)$", re.MULTILINE)


def kind_of(instructions):
    return next((kind for words, kind in _KINDS if words in instructions), "other")


def section(data, tag):
    found = re.search(rf"<{tag}>\n(.*?)\n</{tag}>", data, re.DOTALL)
    return found[1] if found else ""


def reply_to(instructions, data):
    return _WRITERS[kind_of(instructions)](instructions, data)


def _words(text, count):
    return " ".join(text.split()[:count])


def _marks(instructions):
    field = re.search(r"\(entity(.+?)NAME", instructions)[1]
    return field, *re.search(r"Put (.+) between records\. End with (.+), even", instructions).groups()


def _extract(instructions, data):
    field, record, complete = _marks(instructions)
    kind = re.search(r"of these types: ([^,.]+)", instructions)[1]
    entities, relations = find_graph(section(data, "text"), section(data, "subject"))
    rows = [("entity", name, kind, said) for name, said in entities]
    rows += [("relation", *relation, "6", "business, results") for relation in relations]
    return "".join(f"({field.join(row)}){record}\n" for row in rows) + complete


def find_graph(text, subject):
    """Runs of capitalised words are entities, and two in one sentence are related."""
    sentences = [" ".join(sentence.split()) for sentence in re.split(r"(?<=[.!?])\s+|\n", text)]
    inner = {name[0] for sentence in sentences for name in _NAME.finditer(sentence) if name.start() or " " in name[0]}
    named = [[name for name in dict.fromkeys(_NAME.findall(sentence)) if name in inner] for sentence in sentences]
    for sentence, names in zip(sentences, named, strict=True):
        if subject and re.search(r"\b(?:[Ww]e|[Oo]ur)\b", sentence):
            names.insert(0, subject)
    kept = dict(Counter(name for names in named for name in names).most_common(MOST_ENTITIES))
    entities, relations = {}, {}
    for sentence, names in zip(sentences, named, strict=True):
        present, said = [name for name in dict.fromkeys(names) if name in kept], _words(sentence, 30)
        for name in present:
            entities.setdefault(name, (name, said))
        for pair in combinations(present, 2):
            relations.setdefault(frozenset(pair), (*pair, said))
    return list(entities.values()), list(relations.values())[:MOST_RELATIONS]


def _report(instructions, data):
    quotes = _QUOTE.findall(section(data, "evidence"))[:6]
    names = [line.partition(":")[0] for line in section(data, "entities").splitlines()]
    return json.dumps(
        {
            "title": f"Report on {' and '.join(names[:2])}",
            "summary": _words(" ".join(text for _, text in quotes), REPORT_WORDS // 4),
            "rating": 6,
            "findings": [{"text": _words(text, REPORT_WORDS // 8), "sources": [int(n)]} for n, text in quotes],
        }
    )


def _hints(instructions, data):
    text = section(data, "text")
    questions = [f"What is said about {name}?" for name in dict.fromkeys(_NAME.findall(text))]
    return json.dumps({"summary": _words(text, 40), "questions": questions[:5]})


def _judge_alignment(instructions, data):
    first, second = (name.split()[0] for name in re.findall(r"^name: (.*)$", data, re.MULTILINE))
    return json.dumps({"same": first == second, "reason": f"They begin with {first} and {second}."})


def _refine(instructions, data):
    question = section(data, "question")
    earlier = re.findall(r"^Q: (.*)$", section(data, "history"), re.MULTILINE)
    keywords = {"specific_keywords": _NAME.findall(question)[1:], "theme_keywords": re.findall(r"[a-z]{7,}", question)}
    return json.dumps({"question": " ".join([*earlier[-1:], question]), **keywords})


def _judge_points(instructions, data):
    entries = []
    for rank, block in re.findall(r"^id (\d+):(.*?)(?=^id \d+:|\Z)", section(data, "points"), re.MULTILINE | re.DOTALL):
        n, text = _QUOTE.findall(block)[0]
        said = _words(text.partition(": ")[2], 30)
        entries.append({"id": int(rank), "score": max(100 - int(rank), 1), "text": said, "evidence": [int(n)]})
    return json.dumps({"points": entries})


def _answer(instructions, data):
    quotes = sorted(_QUOTE.findall(section(data, "evidence")), key=lambda quote: int(quote[0]))[:3]
    sentences = (f"{re.sub(r'[.!?]+ ', '; ', text).rstrip('.!?')} [{n}]." for n, text in quotes)
    return " ".join(filter(None, (section(data, "draft"), *sentences)))


_WRITERS = {
    "extract": _extract,
    "glean": lambda instructions, data: _marks(instructions)[2],
    "glean_check": lambda instructions, data: "NO",
    "summarise": lambda instructions, data: _words(section(data, "descriptions"), 100),
    "report": _report,
    "hints": _hints,
    "judge_alignment": _judge_alignment,
    "refine": _refine,
    "judge_points": _judge_points,
    "answer": _answer,
    "brief": lambda instructions, data: f"## The story\n\n{_answer(instructions, data)}",
    "other": lambda instructions, data: "Hello there.",
}
