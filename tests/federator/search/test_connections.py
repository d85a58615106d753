import pytest

from support.rows import open_rows

BUYERS = ["Alder Mills", "Birchway Tools", "Cobalt Freight", "Dunmore Glass"]
BOUGHT = ["Elmira Pumps", "Farrow Cables", "Gannet Paints", "Heron Plastics"]
AUDITORS = ["Ivory Partners", "Juniper Associates", "Kelso Advisers", "Larkin Auditors"]


@pytest.fixture(scope="module")
def news(tmp_path_factory):
    rows = []
    for n, (buyer, bought, auditor) in enumerate(zip(BUYERS, BOUGHT, AUDITORS, strict=True)):
        rows += [
            {"date": "2022-02-01", "text": f"{buyer} acquired {bought} Ltd in a cash deal.", "desk": "deals"},
            {"date": "2022-05-01", "text": f"{bought} dismissed {110 + n} warehouse workers.", "desk": "labour"},
            {"date": "2022-08-01", "text": f"{bought} appointed {auditor} as its auditor.", "desk": "deals"},
            {
                "date": "2022-11-01",
                "text": f"Regulators fined {auditor} ${50 + n} million for negligence.",
                "desk": "law",
            },
        ]
    with open_rows(tmp_path_factory.mktemp("news"), rows, metadata="desk") as client:
        yield client


@pytest.mark.parametrize("n", range(len(BUYERS)))
def test_two_steps_cross_periods(news, n):
    answer = news.ask(f"How many workers were dismissed by the firm that {BUYERS[n]} acquired?")
    assert [name.removesuffix(" Ltd") for name in answer.path] == [BUYERS[n], BOUGHT[n]]
    assert [item.period for item in answer.evidence[:2]] == ["2022-Q1", "2022-Q2"]
    assert str(110 + n) in answer.answer
    assert " → " in answer.answer


@pytest.mark.parametrize("n", range(len(BUYERS)))
def test_three_steps(news, n):
    answer = news.ask(f"How much did regulators fine the auditor of the company that {BUYERS[n]} acquired?")
    assert answer.path[-1] == AUDITORS[n]
    assert f"${50 + n} million" in answer.evidence[2].text


def test_a_date_for_the_fact_does_not_hide_an_earlier_link(news):
    answer = news.ask("How many workers were dismissed in Q2 2022 by the firm that Alder Mills acquired?")
    assert "110" in answer.answer
    assert [item.period for item in answer.evidence[:2]] == ["2022-Q1", "2022-Q2"]


def test_no_step_leaves_the_periods_that_a_flag_names(news):
    answer = news.ask("How many workers were dismissed by the firm that Alder Mills acquired?", period="2022-Q1")
    assert {item.period for item in answer.evidence} == {"2022-Q1"}
    assert not answer.path


def test_a_question_of_one_step_takes_none(news):
    answer = news.ask("How many workers did Farrow Cables dismiss?")
    assert not answer.path
    assert "111" in answer.evidence[0].text


def test_when_first_is_answered_by_the_oldest_passage(news):
    assert news.ask("When was Elmira Pumps first mentioned?").evidence[0].period == "2022-Q1"


def test_metadata_filters(news):
    answer = news.ask("What happened at Gannet Paints?", metadata={"DESK": "Labour"})
    assert {item.period for item in answer.evidence} == {"2022-Q2"}


@pytest.fixture(scope="module")
def look_alikes(tmp_path_factory):
    """Every firm's name shares a word with others, and every owner does the same thing."""
    stems = [first + second for first in ("Ast", "Bol", "Cur", "Dev") for second in ("aby", "ock", "une", "ith")]
    rows = []
    for n, (firm, owner) in enumerate(zip(stems[:8], stems[8:], strict=True)):
        rows += [
            {"date": "2022-02-01", "text": f"{owner} Farms Ltd bought all the shares of {firm} Mills."},
            {"date": "2022-08-01", "text": f"{owner} Farms hired {20 + n} apprentices."},
            {"date": "2022-08-01", "text": f"{owner}er Mills hired {40 + n} apprentices."},
        ]
    with open_rows(tmp_path_factory.mktemp("alike"), rows) as client:
        yield client


def test_a_link_named_by_a_possessive_and_another_word_is_followed(look_alikes):
    answer = look_alikes.ask("How many apprentices were taken on by Astune Mills's parent?")
    assert [item.text for item in answer.evidence[:2]] == [
        "Curune Farms Ltd bought all the shares of Astune Mills.",
        "Curune Farms hired 22 apprentices.",
    ]
    assert answer.answer.count("apprentices") == 1


def test_a_look_alikes_fact_is_not_given_for_the_one_asked_about(look_alikes):
    answer = look_alikes.ask("How many apprentices did Astune Mills hire?")
    assert "er Mills hired" not in answer.answer
    assert answer.confidence == "low"
    assert not answer.path


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    rule = "The Accounting Standards Board issued a rule on contracts with customers."
    own = {
        "Norvik": f"{rule} Our hulls are made by Tessel Steel Ltd. Selling costs rose. We ship to North America.",
        "Ostrand": f"{rule} The Accounting Standards Board says that most leases are debts.",
        "Pellam": f"{rule} Most of the Accounting Standards Board's rule is new. Aircraft sell well in North America.",
        "Quarne": "Tessel Steel Ltd dismissed 340 welders. Our mills ran all year.",
    }
    rows = [{"date": "2022-12-31", "company": company, "text": text} for company, text in own.items()]
    with open_rows(tmp_path_factory.mktemp("reports"), rows) as client:
        yield client


@pytest.mark.parametrize("question", ["Where does Norvik have most of its customers?", "Who ships Norvik's aircraft?"])
def test_a_regulator_or_a_place_is_no_link_between_subjects(reports, question):
    answer = reports.ask(question)
    assert not answer.path
    assert answer.evidence[0].subject == "Norvik"


def test_a_firm_that_two_subjects_name_is_a_link_between_them(reports):
    answer = reports.ask("How many welders did the maker of Norvik's hulls dismiss?")
    assert answer.path and "340 welders" in answer.answer


def test_one_word_found_in_a_subjects_reports_is_no_sure_answer(reports):
    answer = reports.ask("What does Norvik sell?")
    assert "Selling costs" in answer.evidence[0].text and answer.confidence == "low"
    assert reports.ask("What did Norvik say about hulls?").confidence == "high"
