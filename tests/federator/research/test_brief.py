import re

import pytest
from markdown_it import MarkdownIt

from eragraph import UsageError, open_store
from eragraph.shared.footnotes import escaped, without_links
from support.commands import run
from support.model_server import Response, researching
from support.rows import open_rows


@pytest.fixture
def brief(archive):
    with open_store(archive[0], embedder_url=archive[1]) as client:
        yield lambda topic, **options: client.ask(topic, brief=True, **options)


def rendered(markdown):
    return MarkdownIt().enable(["table", "strikethrough"]).render(markdown)


def has_every_note(answer):
    body, notes = answer.answer.split("\n[^", 1)
    cited, noted = re.findall(r"\[\^(\d+)\]", body), re.findall(r"^(?:\[\^)?(\d+)\]: ", notes, re.MULTILINE)
    return list(dict.fromkeys(cited)) == noted == [str(item.n) for item in answer.evidence[: len(noted)]]


def test_a_brief_tells_the_story_in_order_and_where_it_ends(brief):
    answer = brief("Heron ferry")
    assert re.findall(r"^- \*\*(.*?)\*\*.* ferry (\w+ \w+)", answer.answer, re.MULTILINE) == [
        ("2023-02-10", "was ordered"),
        ("2023-05-10", "had its"),
        ("2023-08-10", "was launched"),
    ]
    assert "stands in 3 of 8 documents" in answer.answer
    assert "after 2023-08-10, though the documents go on to 2023-11-10" in answer.answer
    assert "[^1]: Norvik Shipping letter 0, 2023-02-10 (letters.csv" in answer.answer and has_every_note(answer)
    assert "&lt;img src=x&gt; in [7] heavy rain | and" in rendered(answer.answer)


def test_a_sentence_that_is_carried_over_is_told_once_where_it_began(brief):
    story = brief("Heron bakery").answer.partition("\n[^")[0]
    [line] = [line for line in story.splitlines() if "Zanzibar" in line]
    assert "2023-02-10" in line and "Said again until 2023-08-10" in line


def test_figures_are_tabled_with_their_sources_and_keep_to_the_scope(brief):
    answer = brief("fuel costs", subjects="Norvik Shipping", period="..2023-Q3")
    rows = re.findall(r"^\| (2023-Q\d) \| (\$\d+ million)\[\^(\d+)\] \|$", answer.answer, re.MULTILINE)
    assert [row[:2] for row in rows] == [(f"2023-Q{n + 1}", f"${40 + 5 * n} million") for n in range(3)]
    assert all(amount in answer.evidence[int(n) - 1].text for _, amount, n in rows)
    assert "Talmont" not in answer.answer and "$55" not in answer.answer and has_every_note(answer)


def test_a_subject_alone_is_told_by_its_own_documents(brief):
    answer = brief("Norvik Shipping")
    assert "From 4 documents" in answer.answer and {item.subject for item in answer.evidence} == {"Norvik Shipping"}


def test_a_topic_that_nothing_speaks_of(brief):
    answer = brief("Osprey tug")
    assert (answer.status, answer.evidence) == ("no_evidence", ())
    assert "Osprey" in answer.answer.partition("## What the documents do not say")[2]


def test_chosen_quotes_make_no_brief(brief):
    with pytest.raises(UsageError, match="--only"):
        brief("Heron ferry", only="2023-Q1:abc")


def test_a_models_brief_is_researched_checked_and_footnoted(server, ask):
    written = "## The story\nIt was launched [3]. ![x](a.png) [1]\n\n| Time | Fuel |\n|---|---|\n| 2023 | $58 [1] |"
    server.script = researching([("grep", {"phrase": "Fuel costs"})], written)
    answer = ask("Heron ferry", brief=True)
    assert answer.answer.startswith("# Heron ferry\n\n## The story\nIt was launched [^1].")
    assert "launched" in answer.evidence[0].text and has_every_note(answer) and len(answer.steps) == 1
    assert "(unverified: 58)</td>" in rendered(answer.answer) and "<img" not in rendered(answer.answer)


def test_if_the_model_fails_the_assembled_brief_stands(server, ask, brief):
    server.script = lambda call: Response(status=401)
    answer = ask("Heron ferry", brief=True)
    assert answer.answer == brief("Heron ferry").answer and len(answer.warnings) == 1


def test_the_command_prints_only_the_markdown(brief, archive):
    done = run("ask", "Heron ferry", "--brief", "--store", archive[0], "--embedder-url", archive[1])
    assert done.stdout == brief("Heron ferry").answer + "\n"


@pytest.mark.parametrize(
    "text", ["# a", "1. a", "- a", "> a", "*a* _b_ `c` ~~d~~", "[a](b) ![c](d) <e>", "\\<a> &amp; a_b", "[1]: http://a"]
)
def test_text_stays_text(text):
    [_, inline, _] = MarkdownIt().enable("strikethrough").parse(escaped(text))
    assert [(token.type, token.content) for token in inline.children] == [("text", text)]
    assert not re.search("<(?:a|img|e)[ >]", rendered(without_links(text)))


def test_a_policys_new_figure_is_no_repeat_and_its_subject_need_not_be_in_the_sentence(tmp_path):
    text = "Customers may return unopened goods for a refund within {} days."
    rows = [
        {"date": day, "title": "Refund policy", "company": "Walnut Pantry", "text": text.format(days)}
        for day, days in (("2024-01-08", 30), ("2024-08-05", 45))
    ]
    with open_rows(tmp_path, rows, subject_column="company") as client:
        for topic in ("refunds", "Walnut refunds"):
            story = client.ask(topic, brief=True).answer.partition("## The story")[2].partition("##")[0]
            assert re.findall(r"within (\d+) days", story) == ["30", "45"]
