import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.indexing.passages import (
    chunk_text,
    is_filler,
    make_chunks,
    passage_texts,
    passage_tokens,
    split_passages,
    traits_of,
)
from eragraph.shared.api.partition import Trait
from eragraph.shared.documents import ROW, Block, Document
from eragraph.shared.errors import InputError
from eragraph.shared.periods import DateRange
from eragraph.shared.terms import count_tokens
from support.extraction import document

LONG = " ".join(f"The plant made {n} valves in the week that followed." for n in range(60))


def test_a_short_sentence_stays_with_its_neighbour():
    documents = [
        document("Now to margins. They rose by two points in the quarter. Costs fell in every one of our plants.")
    ]
    assert passage_texts(documents, split_passages(documents)) == [
        "Now to margins. They rose by two points in the quarter.",
        "Costs fell in every one of our plants.",
    ]


def test_only_blocks_are_read_and_a_row_stays_whole():
    text = "Page 1\nNet sales. Europe 1,200. Asia 900."
    documents = [document(text, blocks=(Block(7, len(text), ROW, "In millions", 3),))]
    (passage,) = split_passages(documents)
    assert (text[passage.start : passage.end], passage.context, passage.page) == (text[7:], "In millions", 3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Thank you, Ada, and good morning, everyone.", True),
        ("[Operator instructions]", True),
        ("Our next question comes from Per Ek with Halden Bank.", True),
        ("Actual results may differ materially from these statements.", True),
        ("谢谢大家。", True),
        ("Thanks to lower freight costs, the margin widened.", False),
        ("Thank you, Ada, revenue rose 12%.", False),
        ("The operator of the pipeline shut two pumping stations.", False),
    ],
)
def test_filler_is_told_from_statements(text, expected):
    assert is_filler(text) is expected


def chunks_of(documents, settings):
    return make_chunks(documents, [passage_tokens(one, split_passages([one])) for one in documents], settings)


@given(st.integers(30, 400), st.integers(0, 25))
def test_chunks_cover_every_passage_within_their_size_and_one_document(size, overlap):
    documents = [document(LONG), document(""), document("One more sentence stands in another document.")]
    passages, settings = split_passages(documents), BuildSettings("any", chunk_size=size, chunk_overlap=overlap)
    chunks = chunks_of(documents, settings)
    assert {n for chunk in chunks for n in range(chunk.start, chunk.end)} == set(range(len(passages)))
    for chunk in chunks:
        assert passages[chunk.start].document == passages[chunk.end - 1].document
        assert count_tokens(chunk_text(documents, passages, chunk, settings)) <= size


def test_chunks_overlap_by_whole_passages():
    documents = [document(LONG)]
    first, second, *_ = chunks_of(documents, BuildSettings("any", chunk_size=100, chunk_overlap=25))
    assert first.end - second.start == 2


@pytest.mark.parametrize("included", [False, True])
def test_metadata_heads_each_chunk_and_counts_only_when_asked(included):
    documents = [document(LONG, "Norvik", metadata={"desk": "marine engines and pumps " * 5})]
    settings = BuildSettings(
        "any", chunk_size=100, chunk_metadata=("subject", "desk"), chunk_size_includes_metadata=included
    )
    passages = split_passages(documents)
    texts = [chunk_text(documents, passages, chunk, settings) for chunk in chunks_of(documents, settings)]
    assert all(text.startswith("subject: Norvik\ndesk: marine") for text in texts)
    assert (max(map(count_tokens, texts)) <= 100) is included


def test_metadata_that_fills_a_chunk_is_refused():
    documents = [document(LONG, title="A long title " * 30)]
    settings = BuildSettings("any", chunk_size=50, chunk_metadata=("title",), chunk_size_includes_metadata=True)
    with pytest.raises(InputError, match="--chunk-size"):
        chunks_of(documents, settings)


@pytest.mark.parametrize(
    ("text", "traits"),
    [
        ("Our operating margin was 12.6%.", Trait.FIGURE),
        ("We expect export sales of turbines to reach $40 million.", Trait.FIGURE | Trait.FORECAST),
        ("The Bergen plant shipped turbines, gearboxes and winches to Halden Marine in 2024.", 0),
        ("Now, on to exports.", Trait.FILLER | Trait.SLIGHT),
        ("I mean, the Bergen plant sort of shipped turbines, gearboxes and winches to Halden Marine.", Trait.SLIGHT),
    ],
)
def test_traits(text, traits):
    (passage,) = split_passages([Document("id", "", "", "", text, DateRange())])
    assert traits_of(passage, text) == traits
