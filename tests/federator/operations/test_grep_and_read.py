import json
import re
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eragraph
from eragraph import NotFoundError, UnavailableError, UsageError
from eragraph.shared.api.queries import GrepQuery, make
from support.commands import run, run_json
from support.stores import generation_folder, generations, write_files

ROWS = "".join(f"| Part {n} | {n}10 | {n}20 |\n" for n in range(1, 9))
FILES = {
    "terms-2023-01-10.md": "# Terms of Sale\n\n## Refunds\n\nA buyer may ask for a refund within 30 days of the sale. "
    "Refunds are paid by cheque to the address of the buyer.\n\n## Delivery\n\nGoods are shipped from Bergen by sea.",
    "terms-2024-01-10.md": "# Terms of Sale\n\n## Refunds\n\nA buyer may ask for a refund within 45 days of the sale. "
    "Refunds are paid by cheque to the address of the buyer.\n\n## Delivery\n\nGoods are shipped from Bergen by sea.",
    "report-2024-02-01.md": "# Yearly Report\n\nThe year went well for the yard and for its owners.\n\n## Sales\n\n"
    f"Sales by part were as follows (in millions):\n\n| Part | Autumn | Spring |\n|---|---|---|\n{ROWS}\n"
    "### Abroad\n\nWe set RETRY_LIMIT to 3.5 in v2.1.0 for AT&T. We will ship more.\n\n## Staff\n\n买家可以申请退款。",
    "call-2024-05-02.txt": "Ines Varga: We shipped nine turbines to Bergen in the spring.\n\n"
    "Omar Reyes: Will Bergen buy any more of them next year?\n\nInes Varga: We expect an order for four more soon.\n",
    "mail.eml": "From: Omar Reyes <omar@example.com>\nDate: Mon, 5 Aug 2024 10:00:00 +0000\nSubject: Quay\n\n"
    "The quay in Bergen is now open to our ships.\n\nOn Fri, 2 Aug 2024, Ines Varga wrote:\n> Is the old crane gone?\n",
}


def sources(documents):
    return [Path(document.source).stem for document in documents]


def agrees_with_a_regular_expression(client):
    texts = {document.id: document.text for document in client.documents()}
    tokens = [re.findall(r"[A-Za-z0-9_]+|[!-~]", text) for text in texts.values()]
    spaced = [text.split() for text in texts.values()]

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(st.sampled_from(tokens + spaced), st.integers(0, 999), st.integers(1, 4), st.booleans())
    def agrees(words, first, count, exact):
        words = [word for word in words[first % len(words) :][:count] if word.isascii()] or ["the"]
        edges = [r"(?<!\w)" * words[0][0].isalnum(), r"(?!\w)" * words[-1][-1].isalnum()]
        pattern = re.compile(r"\s+".join(map(re.escape, words)).join(edges), 0 if exact else re.I)
        expected = {id_: len(places) for id_, text in texts.items() if (places := pattern.findall(text))}
        found = client.grep(" ".join(words), case_sensitive=exact, limit=500)
        assert {document.id: document.count for document in found.documents} == expected
        assert (found.count, found.of, found.total) == (len(expected), len(texts), len(found.evidence))
        for quote in found.evidence:
            assert quote.text == texts[quote.document][quote.start : quote.end]
            assert pattern.search(quote.text)

    agrees()


def test_grep_agrees_with_a_regular_expression(client):
    agrees_with_a_regular_expression(client)


@pytest.mark.parametrize("number", [1, 2])
def test_grep_is_as_complete_in_the_released_formats(number, tmp_path):
    old = Path(__file__).parents[2] / "partition_server" / "format" / f"format-{number}"
    with eragraph.open_store(shutil.copytree(old, tmp_path / "old")) as client:
        agrees_with_a_regular_expression(client)


@pytest.mark.parametrize("phrase", ["old crane", "Autumn; Spring", "sale. Refunds are", "Omar Reyes:", "申请退款"])
def test_any_text_is_found_and_its_id_opens_it(client, phrase):
    quote = client.grep(phrase).evidence[0]
    assert phrase in quote.text
    assert phrase in client.read(quote.id).text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"period": "..2023,2024-Q3"}, ["terms-2023-01-10", "mail"]),
        ({"as_of": "2024-06"}, ["terms-2024-01-10", "call-2024-05-02"]),
        ({"title": "terms"}, ["terms-2023-01-10", "terms-2024-01-10"]),
        ({"speaker": "varga"}, ["call-2024-05-02"]),
        ({"speaker": "Omar Reyes"}, ["call-2024-05-02", "mail"]),
        ({"without": ["shipped", "buy"]}, ["mail"]),
    ],
)
def test_the_scope_holds(client, options, expected):
    assert sources(client.grep("Bergen", **options).documents) == expected


def test_a_speaker_has_only_their_own_words(client):
    [quote] = client.grep("Bergen", speaker="Ines Varga").evidence
    assert quote.text.startswith("We shipped")
    assert "next year" not in client.read(quote.id, speaker="Ines Varga").text


def test_documents_are_chosen_by_id(client):
    wanted = client.grep("quay").documents[0].id
    found = client.grep("Bergen", documents=[wanted])
    assert (found.count, found.of) == (1, 1)
    with pytest.raises(NotFoundError, match="No document has the id"):
        client.grep("Bergen", documents=["feed"])


def test_phrases_combine(client):
    assert client.grep(["cheque", "turbines"]).count == 3
    assert client.grep(["refund", "45"], all_phrases=True).count == 1
    assert client.grep(["Delivery", "sea"], all_phrases=True).count == 0
    assert client.grep(["Delivery", "sea"], all_phrases=True, with_headings=True).count == 2
    assert client.grep([]).count == 5


def test_it_names_what_matched_and_what_did_not(client):
    found = client.grep("ship", forms=True, missing=True, period="2024")
    assert {spelling.text: spelling.count for spelling in found.spellings} == {"shipped": 2, "ship": 1, "ships": 1}
    assert sources(client.grep("cheque", missing=True).missing) == ["report-2024-02-01", "call-2024-05-02", "mail"]


@pytest.mark.parametrize("newest_first", [False, True])
def test_pages_add_up_to_the_whole(client, newest_first):
    whole, paged, offset = client.grep("the", limit=500, newest_first=newest_first), [], 0
    while offset is not None:
        page = client.grep("the", limit=3, offset=offset, newest_first=newest_first)
        paged, offset = [*paged, *page.evidence], page.next_offset
    assert paged == list(whole.evidence)
    assert [quote.date for quote in paged] == sorted((quote.date for quote in paged), reverse=newest_first)


def test_a_documents_one_quote_is_a_statement(client):
    assert [quote.text[:11] for quote in client.grep("refunds", each_document=True).evidence] == ["Refunds are"] * 2


def test_a_row_is_read_with_its_table(client):
    reading = client.read(client.grep("Part 7").evidence[0].id, characters=100)
    assert all(part in reading.text for part in ("Sales", "(in millions)", "Autumn", "Part 1", "Part 8"))
    assert [table.text for table in reading.tables] == ["(in millions) columns: Part: Autumn; Spring"]


def test_a_document_is_read_by_outline_section_and_start(client):
    [document] = client.documents(period="2024-02")
    outline = client.read(document.id, outline=True).outline
    assert [(h.text, h.depth) for h in outline[1:]] == [("Sales", 0), ("Abroad", 1), ("Staff", 0)]
    section = client.read(document.id, section="sales").text
    assert section.startswith("Sales")
    assert section.endswith("We will ship more.")
    parts, start = [], 0
    while start is not None:
        reading = client.read(document.id, start=start, characters=100)
        assert reading.text == document.text[reading.start : reading.end]
        parts, start = [*parts, reading.text], reading.next_start
    assert " ".join(parts).split() == document.text.split()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"page": 2}, NotFoundError, "has no pages"),
        ({"section": "Ships"}, NotFoundError, "no section"),
        ({"period": "2023"}, NotFoundError, "in scope"),
        ({"characters": 0}, UsageError, "from 100"),
    ],
)
def test_what_cannot_be_read_is_explained(client, options, error, message):
    with pytest.raises(error, match=message):
        client.read(client.grep("yard").evidence[0].id, **options)


def test_a_diff_takes_documents_and_days_with_no_document(client):
    old, new = (document.id for document in client.grep("cheque").documents)
    for sides in ((old, new), ("2023-06-01", "2024-06-01"), ("2023-01-10", "2024-06-01")):
        found = client.diff(*sides)
        [change] = found.wording
        assert (change.before.document, change.after.document, change.section) == (old, new, "Refunds")
        assert found.warnings == ()
    assert client.diff("2023-06-01", "2024-06-01").before == "as of 2023-06-01"
    assert "is later than" in client.diff(new, old).warnings[0]


def test_a_querys_command_runs_it_again(store, client):
    options = {"without": ["it's $5"], "period": "..2023,2024-Q3", "newest_first": True, "limit": 2}
    query = make(GrepQuery, phrases=["-of  the", "Bergen"], **options)
    replayed = run_json(*shlex.split(query.command)[1:], "--store", store)
    assert replayed == json.loads(json.dumps(asdict(client.grep(query.phrases, **options))))
    assert replayed["count"] == 2


def test_an_answers_command_finds_its_evidence_when_only_a_search_has_any(client):
    answer = client.ask("When were cheque payments first mentioned?")
    assert "Tried first: eragraph grep" in answer.answer
    assert answer.query.operation == "search"
    assert "cheque" in answer.evidence[0].text


def test_the_commands_show_where_each_quote_stands(store, client):
    shown = run("grep", "part 7", "bergen", "--period", "2024-Q1", "--limit", 2, "--store", store).stdout
    assert "2 of 2 documents" in shown
    assert "Delivery: Goods are shipped from Bergen" in shown
    assert "(in millions): Part 7: 710 (Autumn); 720 (Spring)" in shown
    table = run("read", re.findall(r"\[(\S+)]", shown)[-1], "--store", store).stdout
    assert "[(in millions) columns: Part: Autumn; Spring]\nPart 1: 110; 120\n" in table


def test_an_id_holds_while_its_text_does(tmp_path):
    kept, changed = "The quay in Bergen is open to all ships.", "The crane lifts forty tonnes at a time."
    docs = write_files(tmp_path / "docs", {"quay-2024-01-10.txt": f"{changed}\n\n{kept}"})
    eragraph.index(docs, tmp_path / "store")
    with eragraph.open_store(tmp_path / "store") as client:
        first, second = client.grep("the").evidence
        numbered = f"2024-Q1:{generations(tmp_path / 'store')['2024-Q1']}:1"
        assert client.ask("What is open?", only=[numbered]).evidence[0].id == second.id
    write_files(
        docs,
        {"quay-2024-01-10.txt": f"A new line stands before all else.\n\nThe crane is gone for good now.\n\n{kept}"},
    )
    eragraph.index(docs, tmp_path / "store")
    with eragraph.open_store(tmp_path / "store") as client:
        assert client.ask("What is open?", only=[second.id]).evidence[0].text == kept
        with pytest.raises(NotFoundError, match="changed or removed"):
            client.read(first.id)


def test_a_literal_grep_waits_for_no_alignment(store, tmp_path):
    copy = shutil.copytree(store, tmp_path / "copy", ignore=shutil.ignore_patterns("state"))
    with eragraph.open_store(copy) as fresh:
        assert fresh.grep("Bergen").count == 4
        assert not list(copy.glob("state/alignment*"))
        assert fresh.grep("Bergen", forms=True).count == 4
        assert list(copy.glob("state/alignment*"))


def test_a_period_that_is_down_is_named_and_not_counted(store, client, tmp_path):
    copy = shutil.copytree(store, tmp_path / "copy")
    (generation_folder(copy, "2024-Q2") / "passages.parquet").write_bytes(b"lost")
    with eragraph.open_store(copy) as damaged:
        found = damaged.grep("Bergen")
        assert (found.count, found.of, [failure.period for failure in found.coverage.failed]) == (3, 4, ["2024-Q2"])
        with pytest.raises(UnavailableError):
            damaged.grep("Bergen", require_all=True)
        with pytest.raises(UnavailableError, match="2024-Q2"):
            damaged.read(client.grep("turbines").documents[0].id)
