from collections.abc import Mapping
from dataclasses import is_dataclass
from datetime import date
from types import NoneType, UnionType
from typing import get_args, get_origin, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eragraph.shared.api.answers import Question
from eragraph.shared.api.queries import Query
from eragraph.shared.errors import UsageError
from eragraph.shared.periods import Calendar, DateRange
from eragraph.shared.rpc.services import FEDERATOR, PARTITION, wire_fields

METHODS = [*PARTITION.methods.values(), *FEDERATOR.methods.values()]
CODECS = {codec.kind: codec for method in METHODS for codec in (method.request, method.reply)}
PLAIN = {
    str: st.text(max_size=3),
    bytes: st.binary(max_size=3),
    bool: st.booleans(),
    int: st.integers(0, 2**31 - 1),
    float: st.floats(allow_nan=False),
    date: st.dates(),
    Calendar: st.sampled_from([Calendar(), Calendar("year", 7), Calendar("day")]),
    DateRange: st.lists(st.dates(), min_size=2, max_size=2, unique=True).map(lambda two: DateRange(*sorted(two))),
}


def values(hint):
    origin, parts = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return st.one_of(st.none() if part is NoneType else values(part) for part in parts)
    if origin is tuple:
        return st.lists(values(parts[0]), max_size=2).map(tuple)
    if origin is Mapping:
        return st.dictionaries(values(parts[0]), values(parts[1]), max_size=2)
    if hint in PLAIN:
        return PLAIN[hint]
    return st.builds(hint, **{f.name: values(get_type_hints(hint)[f.name]) for f in wire_fields(hint)})


def mismatches(kind, descriptor):
    yield from ((kind.__name__, name) for name in {f.name for f in wire_fields(kind)} ^ set(descriptor.fields_by_name))
    for name, hint in get_type_hints(kind).items():
        inner = (get_args(hint) or [hint])[0]
        if hint == Query | None:
            chosen = descriptor.fields_by_name[name].message_type.fields_by_name
            for query in get_args(Query):
                yield from mismatches(query, chosen[query.operation].message_type)
        elif is_dataclass(inner) and name in descriptor.fields_by_name:
            yield from mismatches(inner, descriptor.fields_by_name[name].message_type)


@pytest.mark.parametrize("kind", CODECS, ids=lambda kind: kind.__name__)
def test_every_message_mirrors_its_dataclass_and_loses_nothing(kind):
    codec = CODECS[kind]
    assert list(mismatches(kind, codec.descriptor)) == []

    @settings(max_examples=10)
    @given(values(kind))
    def survives(value):
        assert codec.read(codec.write(value)) == value

    survives()


def test_another_client_may_leave_out_what_has_a_default():
    question = CODECS[Question].read(b"\x0a\x02Hi")
    assert question == Question("Hi")


@pytest.mark.parametrize("question", [Question("\ud800"), Question("Hi", evidence_words=2**70)])
def test_what_the_wire_cannot_carry_is_a_usage_error(question):
    with pytest.raises(UsageError):
        CODECS[Question].write(question)
