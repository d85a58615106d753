"""The parser alone: many wordings of each kind of question, and those that only look like one."""

import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.federator.query.parse import parse
from eragraph.federator.search.targets import NameSpan
from eragraph.shared.periods import Calendar


def find_names(text):
    found = re.finditer(r"(?i)(norvik|halden|青山科技)(?:'s)?", text)
    return [NameSpan(*name.span(), (name[1].title(),)) for name in found]


def read(question):
    return parse(question, Calendar(), date(2025, 2, 10), find_names)


WORDINGS = {
    "first": """
        When was @ first mentioned?
        When did @ first get mentioned?
        When did @ get its first mention?
        When did @ first receive a mention in the bulletins?
        When does @ first turn up in our bulletins?
        When did @ first crop up?
        When did @ appear for the first time?
        When was @ mentioned first?
        When was the first time that @ came up?
        When's the first time anyone brought up @?
        When did the crew first talk about @?
        When did we start discussing @?
        When did @ start to appear?
        When did we first hear of @?
        When did the bulletins first refer to @?
        When is @ first referenced?
        When was the first bulletin mentioning @ published?
        When did @ make its first appearance?
        What is the earliest bulletin that cites @?
        What's the oldest bulletin with @ in it?
        What was the first bulletin to name @?
        What was the first bulletin in which @ appeared?
        What is the date of the first mention of @?
        What date was @ first brought up?
        Which bulletin first mentions @?
        Which bulletin mentioned @ first?
        Which of the bulletins is the earliest to discuss @?
        In which bulletin does @ first appear?
        In what year was @ first discussed?
        On what day did @ first show up?
        Where does @ first appear?
        Since when has @ been mentioned?
        How far back do mentions of @ go?
        Find the first occurrence of @.
        Show me the earliest reference to @
        Can you tell me when @ was first mentioned?
        Please give the first bulletin containing @.
        First mention of @?
        first appearance of @ in the bulletins
        earliest bulletin about @
        oldest bulletin naming @
        @ first mentioned when?
        @: first mention
        @ first came up in which bulletin?
        first time @ was discussed
        When was @ first seen in the bulletins?
        When was @ originally raised?
        When did the bulletins first include @?
        When was @ first written about?
        At what point did @ first arise?
        On what date does @ first feature in the bulletins?
        How long ago was @ first mentioned?
        什么时候第一次提到@？
        @最早是在哪一期出现的？
        @是什么时候首次被提到的？
        哪一期周刊最早介绍了@？
        第一次提到@是什么时候？
    """,
    "last": """
        When was @ last mentioned?
        When did @ last come up in the bulletins?
        When was @ most recently discussed?
        When was the last time we talked about @?
        When did the crew last bring up @?
        When was @ mentioned for the last time?
        When was @ last seen?
        How recently was @ mentioned?
        What is the newest bulletin that mentions @?
        What's the most recent bulletin to refer to @?
        What was the last report to cite @?
        Which bulletin was the last to name @?
        Which bulletin mentions @ most recently?
        Which is the latest bulletin where @ appears?
        In which bulletin did @ last appear?
        Which was the last quarter that mentioned @?
        latest mention of @
        Until when is @ mentioned?
        Last reference to @?
        final appearance of @
        date of the most recent bulletin containing @
        newest bulletin with @
        @ last mentioned
        最后一次提到@是什么时候？
        @最近一次出现在哪一期？
    """,
    "count": """
        How many bulletins mention @?
        How many of our bulletins refer to @?
        How many different bulletins talk about @ in total?
        How many bulletins contain the word @?
        How many bulletins have @ in them?
        How many bulletins have a mention of @?
        How many bulletins make reference to @?
        How many bulletins is @ mentioned in?
        How many bulletins does @ appear in?
        How many bulletins are there that discuss @?
        How many bulletins say anything about @?
        How many bulletins feature @?
        How many bulletins are about @?
        How many times is @ mentioned?
        How many times did the crew bring up @?
        How many mentions of @ are there?
        How often does @ come up in the bulletins?
        In how many of the bulletins was @ discussed?
        Across how many bulletins does @ show up?
        @ appears in how many bulletins?
        Count the bulletins naming @.
        count bulletins with @
        total bulletins mentioning @
        # of bulletins that mention @
        How many documents is @ in?
        Count of bulletins that cite @
        Count how many bulletins mention @
        What is the number of bulletins in which @ occurs?
        Give me the total number of bulletins mentioning @.
        number of bulletins where @ is named
        bulletins mentioning @: how many?
        How Many Bulletins Mention "@"?
        有多少期周刊提到了@？
        @一共被提到过几次？
        提到@的文章有多少篇？
    """,
    "list": """
        Which reports mention @?
        In which meetings did @ come up?
        List the bulletins that refer to @.
        Show all mentions of @
        Where is @ mentioned?
        哪些文章提到了@？
    """,
    "removed": """
        When was @ removed from the house rules?
        When did @ disappear from the house rules?
        When did the house rules stop mentioning @?
        Which version dropped @?
        When did the house rules stop saying @?
        @是什么时候被删除的？
    """,
}


@pytest.mark.parametrize("kind", WORDINGS)
@pytest.mark.parametrize("topic", ["Kittiwake", "Port of Call"])
def test_every_wording_gives_its_kind_and_topic(kind, topic):
    wordings = [line.strip() for line in WORDINGS[kind].strip().split("\n")]
    found = {wording: read(wording.replace("@", topic)).mentions for wording in wordings}
    wrong = {w: m for w, m in found.items() if not m or (m.kind, m.topics, m.is_event) != (kind, (topic,), False)}
    assert not wrong


@pytest.mark.parametrize(
    ("question", "topics", "sources"),
    [
        ("When was first aid last mentioned?", ("first aid",), ()),
        ("How many notes mention the last mile?", ("last mile",), ("notes",)),
        ("When was the naming policy first discussed?", ("naming policy",), ()),
        ("When was First Ferry last mentioned?", ("First Ferry",), ()),
        ("When was before_last_call first mentioned?", ("before_last_call",), ()),
        ("When did Tern first appear in the house rules?", ("Tern",), ("house rules",)),
        ("How many versions of the house rules name Tern?", ("Tern",), ("versions of the house rules",)),
        ("When did Ida Holm first mention the move to Oslo?", ("move to Oslo",), ("Ida Holm",)),
        ('When was "how many times" first mentioned?', ("how many times",), ()),
        ("How many notes mention fax or the harbour?", ("fax", "harbour"), ("notes",)),
        ("How many notes mention mid-2031?", ("mid-2031",), ("notes",)),
        ("How many notes mention trams in 2023?", ("trams",), ("notes",)),
        ("When did we first talk about October?", ("October",), ()),
        ("How many bulletins make mention of April?", ("April",), ("bulletins",)),
        ("How many bulletins were written in 2023?", (), ("bulletins",)),
        ("How many versions of the lease are there?", (), ("versions of the lease",)),
        ("In how many meetings did the edition come up?", ("edition",), ("meetings",)),
        ("When was IT first mentioned?", ("IT",), ()),
        ("How many meetings were held in 2023?", (), ("meetings",)),
    ],
)
def test_the_topic_is_kept_whole_and_apart_from_the_documents(question, topics, sources):
    mentions = read(question).mentions
    assert (mentions.topics, mentions.sources) == (topics, sources)


@pytest.mark.parametrize(
    "question",
    [
        "When did Holm last object?",
        "How many times did Holm vote for it?",
        "How many meetings did Ida Holm chair?",
        "Which was the latest release to change timeouts?",
        "What was the last report that praised Tern?",
        "How many releases fixed a leak?",
        "What is the latest release that works with Tern?",
    ],
)
def test_what_happened_is_not_taken_for_a_mention(question):
    assert read(question).mentions.is_event


@pytest.mark.parametrize(
    "question",
    [
        "How many books may members borrow?",
        "How many layoffs were mentioned?",
        "How many casualties did the minister mention?",
        "How many stores have pharmacies?",
        "How many files were seized?",
        "How often does the council meet?",
        "What did the last report say about trams?",
        "What was discussed about trams at the last meeting?",
        "Does the latest report mention Tern?",
        "What is the latest news on Tern?",
        "What was the first book that Ines mentioned?",
        "Which books did Ines mention?",
        "When did the first regatta take place?",
        "When did Ines start painting?",
        "When is a fine dropped?",
        "Why was Tern first mentioned?",
        "Who is the treasurer?",
        "How many people now live on Skye?",
        "What did Ines start, as mentioned on 3 June 2023?",
        "What was Holm's first name, in the film where he sails?",
        "What does the word first_name mean?",
    ],
)
def test_other_questions_ask_for_no_count_of_mentions(question):
    assert read(question).mentions is None


@pytest.mark.parametrize(
    ("question", "measures", "compute"),
    [
        ("What was the cargo in 2021 and 2023?", ("cargo",), None),
        ("Norvik total assets 2021", ("total assets",), "value"),
        ("norvik 2021 operating cash flow", ("operating cash flow",), "value"),
        ("What was Norvik's net income in fiscal 2021?", ("net income",), "value"),
        ("What was Norvik's backlog at the end of 2022?", ("backlog",), "value"),
        ("What was the 2021 revenue of Norvik?", ("revenue",), "value"),
        ("Norvik research and development expense, FY22", ("research and development expense",), "value"),
        ("How many people did Norvik employ in 2021?", ("number of people employ",), "value"),
        ("What was Norvik Cloud revenue in Q2 2024?", ("Norvik Cloud revenue",), "value"),
        ("What was Norvik's latest margin?", ("margin",), "value"),
        ("青山科技2023年的营业收入是多少？", ("营业收入",), "value"),
        ("What was the tax rate in each quarter?", ("tax rate",), None),
        ("ferry revenue by quarter", ("ferry revenue",), None),
        ("Norvik annual revenue 2013 to 2017", ("revenue",), None),
        ("Table of Norvik revenue and net income, 2019-2022", ("revenue", "net income"), None),
        ("In which quarter of 2024 did Norvik report the highest margin?", ("margin",), "highest"),
        ("Which company had the lowest tax rate among Norvik and Halden in 2024?", ("tax rate",), "lowest"),
        ("When was Norvik's revenue growth highest?", ("revenue growth",), "highest"),
        ("What is the highest the deposit rate has been?", ("deposit rate",), "highest"),
        ("青山科技哪个季度的营业收入最高？", ("营业收入",), "highest"),
        ("How did ferry revenue growth change over time?", ("ferry revenue growth",), "change"),
        ("How much did Norvik's sales grow from 2018 to 2019?", ("sales",), "change"),
        ("By how much did Norvik's profit fall in 2023 compared with 2022?", ("profit",), "change"),
        ("How far did the deposit rate fall in 2008?", ("deposit rate",), "change"),
        ("What was the change in Norvik's debt between 2020 and 2022?", ("debt",), "change"),
        ("Norvik revenue growth from 2020 to 2022", ("revenue",), "change"),
        ("Increase in Norvik's debt from FY22 to FY23", ("debt",), "change"),
        ("Norvik's combined ratio in each year", ("combined ratio",), None),
        ("In which quarter did Norvik see the highest growth in ferry sales?", ("ferry sales growth",), "highest"),
        ("Norvik net income 2022 vs 2021", ("net income",), "change"),
        ("What was Norvik's revenue in 2024 in total?", ("revenue",), "total"),
        ("What was Halden's average revenue in 2024?", ("revenue",), "average"),
        ("Norvik's wages as a percentage of sales in 2022", ("wages", "sales"), "ratio"),
        ("What was the ratio of debt to equity for Norvik in 2022?", ("debt", "equity"), "ratio"),
        ("When did Norvik's revenue first exceed $2 billion?", ("revenue",), "first"),
        ("When did the board last cut the deposit rate?", ("deposit rate",), "last"),
    ],
)
def test_a_figure_is_read_with_what_is_to_be_worked_out(question, measures, compute):
    measure = read(question).measure
    assert (measure.measures, measure.compute) == (measures, compute)


def test_a_threshold_is_in_base_units():
    assert read("When did revenue pass $2,500 million?").measure.above == 2.5e9
    assert read("When did the margin last fall below 5%?").measure.below == 5


@pytest.mark.parametrize(
    "question",
    [
        "What was Norvik's margin?",
        "What was Norvik's view on trams in 2023?",
        "What did Norvik say about revenue in 2023?",
        "Why did revenue fall in 2023?",
        "Who led Norvik in 2023?",
        "What were Norvik's sales, margin and debt in 2023?",
        "When did the ferry sink in 2023?",
        "What caused the drop in freight income in 2021?",
    ],
)
def test_a_figure_is_not_sought_where_none_is_asked_for(question):
    assert read(question).measure is None


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("What changed between 2022 and 2023?", ""),
        ("What's new in the house rules?", "house rules"),
        ("What was removed from the house rules in 2023?", "house rules"),
        ("What are the differences between the 2020 and 2023 versions of the lease?", "lease"),
        ("What happened to the bicycle shed?", "bicycle shed"),
        ("How did the view on trams change over time?", "trams"),
        ("How has the new ferry evolved?", "new ferry"),
        ("Has the notice period changed?", "notice period"),
        ("Compare the notice of changes in 2020 and in 2023.", "notice of changes"),
        ("差旅办法有哪些变化？", "差旅办法"),
    ],
)
def test_a_question_of_change_leaves_its_topic(question, topic):
    assert read(question).change.topic == topic


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("What were the main themes over the decade?", ""),
        ("What happened in 2023?", ""),
        ("有哪些主要话题？", ""),
        ("Give me an overview of harbour dredging", "harbour dredging"),
        ("What were the main stories about Bergen?", "Bergen"),
        ("What were the key risks?", ""),
        ("What kept the parish council busy?", ""),
        ("Summarise the code of conduct", "code of conduct"),
    ],
)
def test_the_words_that_ask_for_an_overview_are_no_part_of_its_topic(question, topic):
    parsed = read(question)
    assert (parsed.overview, parsed.hints.overview_topic) == (True, topic)


@pytest.mark.parametrize(
    "question",
    [
        "gross margin",
        "What are the key terms of the credit facility?",
        "What were the main reasons for the delay?",
        "What did Ines discuss with the harbour master?",
        "Who gave the summary?",
        "Is the warranty being extended?",
        "the main themes of Norvik and Halden",
    ],
)
def test_a_pointed_question_is_no_overview(question):
    assert not read(question).overview


@pytest.mark.parametrize(
    ("question", "spans", "near"),
    [
        ("What is new in the Falcon 2024 edition?", [], ["2024"]),
        ("Where will the 2025 regatta be?", [], ["2025"]),
        ("What was Norvik 2023 revenue?", ["2023"], []),
        ("What does the 2022 annual report say?", ["2022"], []),
        ("How much are rents up compared to a year ago?", [], []),
        ("What was said in the Q2 2024 call?", ["2024-Q2"], []),
        ("What fixed ABC-2022-46176 or fix_2023_bug?", [], []),
        ("What was built in any year other than 2022?", ["..2021", "2023.."], []),
        ("What was built in 2024, except in the first quarter?", ["2024-Q2..2024-Q4"], []),
        ("除了2022年以外建了什么？", ["..2021", "2023.."], []),
    ],
)
def test_only_a_date_that_is_stated_as_one_narrows(question, spans, near):
    time = read(question).time
    assert [[Calendar().label(span) for span in found] for found in (time.spans, time.near)] == [spans, near]


@given(st.lists(st.sampled_from([*" ".join(WORDINGS.values()).split(), '"', "|", "Quoted7Words", "2023", "over 5"])))
def test_any_words_can_be_parsed(tokens):
    assert read(" ".join(tokens)).text == " ".join(tokens)


@pytest.mark.parametrize(
    "question", ["Of the quay, the crane and the shed, which came first?", "码头开工、吊车到货、仓库落成，哪个最早？"]
)
def test_a_last_clause_may_ask_about_a_list(question):
    assert len(read(question).hints.items) == 3


@pytest.mark.parametrize(
    ("written", "value"),
    [("$50B", 50e9), ("50b", 50e9), ("$2 Trillion", 2e12), ("50kg", 50), ("-5%", -5), ("5 %", 5), ("3万亿", 3e12)],
)
def test_a_threshold_keeps_its_scale_and_sign(written, value):
    measure = read(f"When did cargo first exceed {written}?").measure
    assert (measure.measures, measure.above) == (("cargo",), value)
