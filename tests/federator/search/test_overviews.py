"""Overviews and themes of a made-up town's minutes, and the reduce step on made-up points."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import eragraph
from eragraph.federator.operations.themes import spoken_in
from eragraph.federator.search.boilerplate import count_copies
from eragraph.federator.search.reduce import MOST_POINTS, merge_points, rank_points, title_names
from eragraph.partition_server.service import PartitionHost
from eragraph.shared.api.federator import EntityRef
from eragraph.shared.api.partition import Hit, MapPoint, Quote
from eragraph.shared.errors import StoreError
from support.rows import open_rows

NOTICE = (
    "Residents may inspect the signed record of this sitting at the Registry Office on weekdays before noon. "
    "Objections to the signed record must reach the Registry Office in writing within a fortnight of the sitting. "
    "The Registry Office keeps each signed record for the benefit of later residents of the town."
)
PRESENT = "Present were Ines Varga, Tomas Lindqvist, Petra Okafor, Jonas Meier and Alma Reyes."
BRIDGE = [
    "Engineers found deep cracks in two of the stone piers that carry the Skarn Bridge over the river.",
    "Lorries are banned from the Skarn Bridge until its cracked piers have been made safe for heavy traffic.",
    "Divers inspected the foundations of the Skarn Bridge and found that the river had scoured the piers.",
    "A contractor was chosen to wrap the piers of the Skarn Bridge in steel during the summer.",
    "A shortage of steel has delayed the repair of the Skarn Bridge, and the disruption to traffic is getting worse.",
    "Scaffolding went up along the northern side of the Skarn Bridge so that masons can reach the piers.",
    "New bearings were lowered into place under the deck of the Skarn Bridge by a floating crane.",
    "The roadway of the Skarn Bridge was resurfaced, and one lane has been opened to light traffic.",
    "Load tests on the repaired piers of the Skarn Bridge went well, according to the county engineers.",
    "Painters finished the railings of the Skarn Bridge, and the last of the scaffolding came down.",
    "Buses cross the Skarn Bridge again, which shortens the journey over the river by a quarter of an hour.",
    "The final bill for repairing the piers of the Skarn Bridge came in under the engineers' estimate.",
]
LIBRARY = [
    "The town will turn the old customs house into the Tessaly Library, with reading rooms for children.",
    "Publishers have promised several thousand books for the shelves of the Tessaly Library before it opens.",
    "Two librarians were hired to catalogue the books that have arrived for the Tessaly Library so far.",
    "Schools asked for a weekly reading hour for their youngest children in the Tessaly Library next term.",
    "The Tessaly Library opened its doors, and readers borrowed most of its picture books within days.",
    "Evening hours at the Tessaly Library will be extended because its reading rooms are full of students.",
]


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """Six quarters. The bridge is in all of them, the library in the last three, and the notice ends each."""
    folder, rows = tmp_path_factory.mktemp("town"), []
    for n, day in enumerate(["2023-02-01", "2023-05-01", "2023-08-01", "2023-11-01", "2024-02-01", "2024-05-01"]):
        said = [*BRIDGE[2 * n : 2 * n + 2], *(LIBRARY[2 * n - 6 : 2 * n - 4] if n > 2 else ())]
        remarks = [f"Ines Varga: {remark} {n + 1}." for remark in ("I open item", "I second motion", "I close item")]
        rows.append({"date": day, "title": "Town Record", "text": "\n\n".join([PRESENT, *said, *remarks, NOTICE])})
    (folder / "minutes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    eragraph.index(folder / "minutes.jsonl", folder / "store")
    with eragraph.open_store(folder / "store") as client:
        yield client


def test_an_overview_gives_each_story_once_with_its_support(town):
    answer = town.ask("What were the main stories?")
    bridge, library = answer.points[:2]
    assert (bridge.title.split(",")[0], bridge.documents, len(bridge.periods)) == ("Skarn Bridge", 6, 6)
    assert (library.title.split(",")[0], library.periods) == ("Tessaly Library", ("2023-Q4", "2024-Q1", "2024-Q2"))
    assert bridge.text in BRIDGE
    assert library.text in LIBRARY
    assert "(6 documents, 2023-Q1..2024-Q2)" in answer.answer
    assert len(answer.points) == 2


def test_other_periods_show_what_is_boilerplate_in_one(town):
    [point] = town.ask("What were the main stories of Q1 2023?").points
    assert point.text in BRIDGE


def test_boilerplate_can_still_be_asked_for(town):
    assert town.ask("Is the Registry Office discussed?").points[0].text in NOTICE


def test_an_overview_of_a_topic_keeps_to_it(town):
    answer = town.ask("Is the library discussed?")
    assert answer.mode == "global"
    assert {point.text for point in answer.points[:3]} <= set(LIBRARY)


def test_a_topic_that_is_nowhere_gets_no_points(town):
    assert not town.ask("Are vaccination campaigns discussed?").points


def test_words_that_are_a_title_choose_documents(town):
    assert [point.title for point in town.ask("What does the town record cover?").points] == [
        point.title for point in town.ask("What were the main stories?").points
    ]


def test_a_theme_is_one_story_from_its_true_start(town):
    threads = town.themes().threads
    assert [(t.entities[0].name, t.steps[0].period, len(t.steps)) for t in threads[:2]] == [
        ("Skarn Bridge", "2023-Q1", 6),
        ("Tessaly Library", "2023-Q4", 3),
    ]
    assert sum("Skarn" in thread.title for thread in threads) == 1
    assert not any("Varga" in thread.title for thread in threads)


def indexed(folder, files):
    for name, text in files.items():
        (folder / "docs").mkdir(exist_ok=True)
        (folder / "docs" / name).write_text(text)
    eragraph.index(folder / "docs", folder / "store")
    return eragraph.open_store(folder / "store")


def test_a_theme_neither_starts_with_another_name_nor_ends_while_it_is_named(tmp_path):
    other = "Cyclists use the Old Skarn Bridge in Dorn, and anglers sit all day under the Old Skarn Bridge as well."
    quarters = [[other, LIBRARY[0]], [LIBRARY[1]], BRIDGE[:6], BRIDGE[6:], LIBRARY[2:]]
    quarters[-1].append("Nobody has complained of the Skarn Bridge since the spring.")
    with indexed(tmp_path, {f"{2020 + n}-02-01.txt": " ".join(said) for n, said in enumerate(quarters)}) as client:
        [bridge] = [thread for thread in client.themes().threads if thread.entities[0].name == "Skarn Bridge"]
    assert [(step.period, step.event) for step in bridge.steps] == [("2022-Q1", "begins"), ("2023-Q1", "fades")]
    assert all(step.size for step in bridge.steps)


def test_a_question_is_broad_where_many_documents_say_the_same_things(tmp_path):
    said = [
        "Engineers found deep cracks in the stone piers of the Skarn Bridge.",
        "The Skarn Bridge has deep cracks in its piers, engineers have found.",
        "Deep cracks were found by engineers in two piers of the Skarn Bridge.",
        "The piers of the Skarn Bridge are deeply cracked, say the engineers.",
        "Lorries are banned from crossing the Skarn Bridge.",
        "The Skarn Bridge is now closed to all lorries.",
        "There is a ban on lorries on the Skarn Bridge.",
        "Repairing the Skarn Bridge will cost four million kroner.",
        "The cost of repairs to the Skarn Bridge is four million kroner.",
        "Four million kroner is needed to repair the Skarn Bridge.",
        "\n\n".join([*LIBRARY, *(f"The clerk filed the minutes of committee {n} with the rest." for n in range(25))]),
    ]
    rows = [{"date": f"2024-02-{n + 1:02}", "text": text} for n, text in enumerate(said)]
    with open_rows(tmp_path, rows) as client:
        broad = client.ask("What is the state of the Skarn Bridge?")
        assert (broad.mode, sorted(point.documents for point in broad.points)) == ("global", [3, 3, 4])
        assert client.ask("Who inspected the piers of the Skarn Bridge?").mode == "local"
        assert client.ask("Is the customs house to become a library?").mode == "local"


def test_an_overview_of_one_product_leaves_out_the_routine_lines_on_others(tmp_path):
    lines = (
        "Sales of the Tern kayak rose {n} percent on strong demand from rowing clubs.",
        "The margin on the Tern kayak was {n} percent, held back by the price of resin.",
        "Dealers returned {n} of the Tern kayak because its rudder cable had frayed.",
        "Sales of the Puffin canoe rose {n} percent, as hire firms renewed their fleets.",
        "The margin on the Puffin canoe was {n} percent after the move to a new factory.",
    )
    minutes = " ".join(f"The clerk filed the minutes of committee {n} with the rest." for n in range(12))
    rows = [{"date": f"{2010 + n}-02-01", "text": f"{' '.join(lines).format(n=n + 3)}\n\n{minutes}"} for n in range(9)]
    with open_rows(tmp_path, rows) as client:
        answer = client.ask("How are sales and margins of the Tern kayak doing?")
        assert answer.mode == "global" and all("Tern" in point.text for point in answer.points)
        reason = client.ask("Why did sales of the Tern kayak rise?")
        assert reason.mode == "local" and "rowing clubs" in reason.evidence[0].text


def test_a_heading_titles_its_story_unless_it_says_nothing_of_it(tmp_path):
    sections = {"3. Repairing the Skarn Bridge (20 minutes)": BRIDGE, "Any other business": LIBRARY}
    text = "".join(f"## {heading}\n\n{' '.join(said)}\n\n" for heading, said in sections.items())
    with indexed(tmp_path, {"2024-02-01.md": f"# Sitting\n\n{text}"}) as client:
        titles = [point.title for point in client.ask("What were the main stories?").points]
    assert [title.split(",")[0] for title in titles[:2]] == ["Repairing the Skarn Bridge", "Tessaly Library"]


def test_of_two_versions_the_newer_is_quoted(tmp_path):
    text = " ".join([*BRIDGE, *LIBRARY])
    with indexed(tmp_path, {"2023-02-01.txt": text, "2024-02-01.txt": text.replace("summer", "winter")}) as client:
        answer = client.ask("What were the main stories?")
    assert [answer.evidence[point.evidence[0] - 1].period for point in answer.points[:2]] == ["2024-Q1"] * 2


def test_what_every_version_keeps_is_no_boilerplate(tmp_path):
    said = [*BRIDGE[:6], *LIBRARY]
    files = {f"plan-{2020 + n}-02-01.md": "# Town Plan\n\n" + " ".join(said[: 12 if n == 4 else 6]) for n in range(5)}
    with indexed(tmp_path, files) as client:
        assert {point.text in BRIDGE for point in client.ask("What were the main stories of 2024?").points} == {
            True,
            False,
        }


def test_a_stray_mention_neither_starts_nor_prolongs_a_theme():
    assert spoken_in({"a": 1, "b": 0, "c": 12, "d": 1, "e": 0, "f": 9, "g": 1}) == ["c", "d", "f"]
    assert spoken_in({"a": 1, "b": 1}) == ["a", "b"]
    assert spoken_in({"a": 0}) == []


def point(topic, passage, documents=(0,), name=None):
    hit = Hit(passage, 0, 0, 0, 0, 0, documents[0], 0, 10, passage)
    vector, support = np.eye(8, dtype="<f4")[topic].tobytes(), (1.0,) * len(documents)
    return MapPoint("c", "", 0.5, vector, (hit,), "", documents, support, (name or f"name{topic}",), (1.0,))


def merged(points):
    return merge_points(points, True, 20, lambda id_: EntityRef(id_, id_))


def test_like_points_merge_and_count_each_document_once():
    found = merged({"Q1": [point(0, 1, (0, 1)), point(0, 2, (1,)), point(1, 3, (0, 1))], "Q2": [point(0, 4)]})
    assert [(each.periods, each.documents) for each in found] == [(("Q1", "Q2"), 3), (("Q1",), 2)]


def test_stories_with_one_leading_name_are_one():
    assert len(merged({"Q1": [point(0, 1, name="Skarn")], "Q2": [point(1, 2, name="Skarn")]})) == 1


def test_a_like_point_with_other_names_is_kept_as_a_story_of_its_own():
    skarn = replace(point(0, 1, name="Skarn"), weights=(50.0,))
    assert [list(each.names) for each in merged({"Q1": [skarn], "Q2": [point(0, 2, name="Tessaly")]})] == [
        ["Skarn"],
        ["Tessaly"],
    ]


def test_reduce_is_capped_and_leaves_no_period_out():
    [found] = merged({f"P{n:03}": [point(0, passage) for passage in range(10)] for n in range(400)})
    assert (len(found.parts), len(found.periods)) == (MOST_POINTS, 400)


@pytest.mark.parametrize(("others", "title"), [(1, "Piers"), (4, "Skarn")])
def test_a_heading_titles_a_point_only_if_it_stands_over_much_of_it(others, title):
    headed = replace(point(0, 1, name="Skarn"), title="Piers")
    found = merged({"Q1": [headed], "Q2": [point(0, 2, tuple(range(others)), name="Skarn")]})
    sources = [("Q1", 1), ("Q2", 2)]
    document = SimpleNamespace(title="Minutes")
    quotes = {source: Quote(source[1], document, 0, 12, "Masons came.") for source in sources}
    [ranked] = rank_points(found, quotes, dict.fromkeys(sources, 1.0))
    assert (ranked.title, ranked.sources[0][0]) == (title, "Q1" if title == "Piers" else "Q2")


def test_a_title_has_no_name_twice():
    assert title_names({"Chile": 9, "Chilean": 8, "Falcon Heavy": 7, "Falcon": 6, "aside": 0.1}) == [
        "Chile",
        "Falcon Heavy",
    ]


def test_wording_recurs_with_other_names_but_not_in_a_new_version():
    formula, news = [2] * 7 + [0], [1] + [0] * 7
    assert count_copies(["Q1"] * 3, [8] * 3, {"Q2": formula + news * 2}).tolist() == [[2, 0, 0]]
    assert not count_copies(["Q1"] * 30, [8] * 30, {"Q2": [1] * 240}).any()


def test_a_documents_title_does_not_speak_for_many_documents():
    found = merged(
        {f"Q{n}": [replace(point(0, n, name="Skarn"), title=f"Sitting {n}" * (n == 1))] for n in range(1, 5)}
    )
    found = [replace(found[0], names={})]
    quotes = {own: Quote(own[1], SimpleNamespace(title="Sitting 1"), 0, 12, "Masons came.") for own in found[0].sources}
    assert [each.title for each in rank_points(found, quotes, dict.fromkeys(quotes, 1.0))] == ["Masons came."]


def test_kept_stories_do_not_hide_a_period_that_is_down(town, monkeypatch):
    assert town.ask("What were the main stories?").status == "answered"
    run = PartitionHost.run

    async def failing(host, ref, work):
        if ref.period == "2024-Q1":
            raise StoreError("It is down.")
        return await run(host, ref, work)

    with monkeypatch.context() as patch:
        patch.setattr(PartitionHost, "run", failing)
        answer = town.ask("What were the main stories?")
    assert (answer.status, answer.points[0].documents) == ("partial", 5)
    assert town.ask("What were the main stories?").points[0].documents == 6
