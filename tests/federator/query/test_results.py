"""Questions that are bound to `grep`, and dates and subjects that narrow or only rank, through a real store."""

import shlex

import pytest

import eragraph
from support.servers import Servers
from support.stores import write_files

AGAINST = "Voting against the decision was Ida Holm, who preferred {}."
MINUTES = {
    "2023-02-01": "The deposit rate was kept. Voting for the decision were Ida Holm and Per Lund. We adjust the fares.",
    "2023-03-15": f"The deposit rate was raised. {AGAINST.format('no change')} A tram came up. Per Lund is treasurer.",
    "2023-05-10": f"{AGAINST.format('a cut')} Trams were costed. We may need a Harbour Master. Tern sent an offer.",
    "2023-08-09": f"{AGAINST.format('a cut')} The board agreed on hiring a Harbour Master.",
    "2023-11-08": "Per Lund spoke on the harbour and the tram. Eva Dahl was elected treasurer.",
}
TERMS = (
    "Members may borrow nine books. Loans last three weeks. Lost books must be replaced. The reading room is quiet. "
    "Cards are personal. Children need a guardian's signature. {}"
)
CLAUSES = {
    "2021-01-05": "Renew by fax. We use Adjust to count visits. Pay at Kiosk Nord.",
    "2022-01-05": "Renew by fax. We keep adjusting the fines.",
    "2024-01-05": "No tram fares. We adjust the fines. Tern hosts the catalogue. Pay at Kiosk Nord.",
}
NEWS = {
    "2022-03-01": "# Advisory one\n\nThe flaw ABC-2021-4471 lets a file be overwritten.\n\nIt is fixed in version 1.4.",
    "2022-06-01": "# Advisory two\n\nThe flaw ABC-2022-9902 leaks keys.\n\nThat flaw was fixed by version 1.7.",
    "2022-09-01": "# A new edition\n\nThe Falcon 2024 edition will reserve the keyword gen.",
    "2022-10-03": "# Lease\n\nThe lease of the north quay was signed on September 28, 2022, at a rent of 900 kroner.",
    "2024-05-01": "# Crane\n\nThe yard bought a crane. 我们发布了机器人。",
    "2025-05-01": "# Dredger\n\nThe yard bought a dredger.",
    "2025-05-02": "# Wreck\n\nThe ferry Alma sank in a storm.\n\n## Date\n\nThat was on March 3, 1987.",
}
FILES = {f"minutes-{day}.md": f"# Board minutes\n\n{text}" for day, text in MINUTES.items()}
FILES |= {f"terms-{day}.md": f"# Library terms\n\n{TERMS.format(text)}" for day, text in CLAUSES.items()}
FILES |= {f"{day}-n{n}.md": text for n, (day, text) in enumerate(NEWS.items())}
FILES["template.md"] = "# Template\n\nWrite of the tram and the Zeppelin here."


@pytest.mark.parametrize(
    ("question", "kind", "expected"),
    [
        ("When was the tram first mentioned?", "first", {"date": "2023-03-15"}),
        ("When did the tram last come up?", "last", {"date": "2024-01-05"}),
        ("What is the latest of the board minutes to mention the tram?", "last", {"date": "2023-11-08"}),
        ("When did Tern first appear in the library terms?", "first", {"date": "2024-01-05"}),
        ("When was Tern added to the terms?", "first", {"date": "2024-01-05"}),
        ("How many board minutes mention trams?", "count", {"value": 3}),
        ("How many board minutes do not mention trams?", "count", {"value": 2}),
        ("How many bulletins mention fax or the crane?", "count", {"value": 3}),
        ("How many bulletins mention Zanzibar?", "count", {"value": 0}),
        ("How many documents were there in 2023?", "count", {"value": 5}),
        ("Which documents mention Tern?", "list", {"value": 2}),
        ("When was fax removed from the library terms?", "last", {"date": "2022-01-05"}),
        ('When was "Adjust" removed from the library terms?', "last", {"date": "2021-01-05"}),
        ("什么时候第一次提到机器人？", "first", {"date": "2024-05-01"}),
    ],
)
def test_the_first_line_is_the_result(client, question, kind, expected):
    answer = client.ask(question)
    assert answer.result, answer.answer
    assert (answer.result.kind, {field: getattr(answer.result, field) for field in expected}) == (kind, expected)
    assert answer.answer.startswith(answer.result.text)
    assert (answer.status, answer.confidence) == ("answered", "high")
    assert set(answer.result.evidence) <= {item.n for item in answer.evidence}


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("How many releases mention Tern?", '2 of 16 documents mention "Tern"'),
        ("How many board minutes mention trams?", '"board minutes" mention "trams"'),
        ("How many editions of the library terms name Tern?", '1 of 3 versions of "library terms"'),
        ("Which documents mention Tern?", "2024-01-05, Library terms: "),
        ("When was fax removed from the library terms?", "Gone by 2024-01-05"),
        ("When was Kiosk Nord removed from the library terms?", "Gone by 2022-01-05, but it came back"),
        ("When did they stop mentioning the dredger?", "Last: 2025-05-01"),
        ("When did Kiosk Nord first appear?", "missing from the versions of 2022-01-05"),
        ("When was the tram first mentioned?", "1 undated document was left out"),
    ],
)
def test_the_answer_says_what_was_counted_and_what_is_missing(client, question, said):
    assert said in client.ask(question).answer


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("How many times did Holm vote for the decision?", "Not worked out, since a mention need not be the event"),
        ("When did Holm last dissent?", 'Last mention of "Holm": 2023-08-09'),
        ("When did the swans first nest?", "Not worked out, as no sentence in scope has"),
        ("When was Zanzibar first mentioned?", "There is no first mention: 0 of 16"),
        ("When was the Zeppelin first mentioned?", "only undated documents match"),
    ],
)
def test_what_cannot_be_worked_out_is_said_first_and_is_not_sure(client, question, reason):
    answer = client.ask(question)
    assert (answer.result, answer.confidence) == (None, "low")
    assert reason in answer.answer.split("\n")[0]


def test_a_word_that_may_stand_for_an_event_is_never_surely_absent(client):
    assert client.ask("How many meetings had a dissent?").confidence == "low"


def test_fewer_words_than_were_asked_are_named_and_are_not_sure(client):
    answer = client.ask("When did the board first discuss appointing a Harbour Master?")
    assert (answer.result.date, answer.confidence) == ("2023-05-10", "low")
    assert answer.result.text.endswith('mention "Harbour Master".')


@pytest.mark.parametrize(
    "question",
    [
        "When did Tern last appear in the library terms?",
        "What did the yard buy in 2024?",
        "Who is the treasurer now?",
        "When were harbour fares first mentioned?",
    ],
)
def test_the_query_finds_the_same_evidence(client, question):
    answer = client.ask(question)
    query = answer.query
    options = {name: value for name, value in vars(query).items() if name not in ("operation", "command")}
    assert answer.evidence[0].id in [item.id for item in getattr(client, query.operation)(**options).evidence]
    assert shlex.split(query.command)[:2] == ["eragraph", query.operation]


def test_a_search_reads_no_date_and_no_operation(client):
    found = client.search("When was the first dredger bought in 2024?")
    assert (found.evidence[0].date, len(found.coverage.searched)) == ("2025-05-01", len(client.partitions()))


@pytest.mark.parametrize(
    ("question", "first", "never"),
    [
        ("What did the yard buy in any year other than 2024?", "dredger", "crane"),
        ("What dredger did the yard buy in Q2 2024?", "rane", "dredger"),
        ("Which version fixed ABC-2021-4471?", "", "1.7"),
        ("Which keyword does the Falcon 2024 edition reserve?", "gen", "nothing"),
        ("What rent was agreed in the lease of September 28, 2022?", "900", "nothing"),
        ("Which ferry sank in the March 3, 1987 storm?", "ferry", "nothing"),
        ("Who is currently the treasurer?", "Eva Dahl", "nothing"),
    ],
)
def test_what_is_stated_filters_and_what_is_guessed_does_not(client, question, first, never):
    evidence = client.ask(question).evidence
    assert first in evidence[0].text
    assert not [item for item in evidence if never in item.text]


def test_what_will_happen_at_a_date_is_announced_before_it(client):
    assert "gen" in client.ask("Which keyword will Falcon reserve in October 2022?").evidence[0].text
    said = client.ask("Which keyword did they say in October 2022 that Falcon will reserve?")
    assert {item.date for item in said.evidence} <= {"2022-10-03"}


def test_an_unsure_answer_within_a_date_says_how_to_search_the_others(client):
    answer = client.ask("What dredger did the yard scrap in Q2 2024?")
    assert answer.confidence == "low" and "--near" in answer.answer
    assert "--near" not in client.ask("What dredger did the yard scrap?", period="2024-Q2").answer


def test_a_version_that_was_not_searched_is_not_said_to_lack_the_words(client):
    answer = client.ask("How many library terms mention lost books?", period="2021,2024")
    assert answer.result.value == 2
    assert "missing" not in answer.answer


def test_a_subject_that_few_files_have_narrows_nothing(tmp_path):
    files = {
        "2023-01-10-a.md": "Norvik Marine Ltd\n\nOur yard is open on weekdays.",
        "2023-01-20-b.md": "The council fined Norvik Marine 500 kroner for noise.",
        "2023-02-01-c.md": "The library has new shelves.",
    }
    eragraph.index(write_files(tmp_path / "docs", files), tmp_path / "store")
    with eragraph.open_store(tmp_path / "store") as client:
        assert [document.subject for document in client.documents()].count("") == 2
        answer = client.ask("How was Norvik Marine punished?", explain=True)
    assert "Norvik Marine" in answer.explanation.asked[0]
    assert any("fined" in item.text for item in answer.evidence)


def test_a_failed_period_is_said_in_the_first_line(store, tmp_path):
    with Servers(tmp_path) as servers:
        first, second = (servers.partition(store / "partitions" / label) for label in ("2023-Q1", "2023-Q2"))
        federator = servers.federator(members=[f"2023-Q1={first.address}", f"2023-Q2={second.address}"])
        with eragraph.connect(federator.address) as remote:
            assert remote.ask("When was the tram first mentioned?").result.date == "2023-03-15"
            first.kill()
            answer = remote.ask("When was the tram first mentioned?")
    assert (answer.status, answer.result.date) == ("partial", "2023-05-10")
    assert answer.result.text.endswith("It may be incomplete.")


def test_a_documents_title_asks_for_its_edits_though_it_labels_a_figure(tmp_path):
    kept = "Goods must be unopened. Bring the receipt to any shop. Gift cards are never taken back."
    for day, days, more in (("2023-01-10", 30, ""), ("2024-01-10", 45, " Postage is repaid too.")):
        text = f"# Refund policy\n\nA refund may be claimed within {days} days. {kept}{more}"
        (tmp_path / "docs").mkdir(exist_ok=True)
        (tmp_path / "docs" / f"{day}.md").write_text(text)
    eragraph.index(tmp_path / "docs", tmp_path / "store")
    with eragraph.open_store(tmp_path / "store") as client:
        answer = client.ask("What changed in the refund policy?")
    assert answer.query.operation == "diff"
    assert "Postage" in answer.answer
