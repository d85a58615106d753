"""Documents made from plain strings, and what the model-free extractor finds in them."""

from datetime import date

from eragraph.partition_server.indexing.analysis import analyse
from eragraph.partition_server.indexing.rules.extract import extract
from eragraph.shared.documents import Document, short_hash
from eragraph.shared.periods import DateRange

DAY = DateRange(date(2024, 2, 1), date(2024, 2, 2))


def document(text, subject="", **fields):
    name = short_hash(text, subject)
    return Document(name, name, f"{name}.txt", fields.pop("title", "Notes"), text, DAY, subject=subject, **fields)


def graph_of(*texts, subject=""):
    """The entities and relations of a period in which each text is a document."""
    documents = [document(text, subject) for text in texts]
    found = analyse(documents)
    return extract(documents, found.passages, found.worth, found.readings)


def entities_of(*texts, subject=""):
    return {entity.name: entity for entity in graph_of(*texts, subject=subject)[0]}
