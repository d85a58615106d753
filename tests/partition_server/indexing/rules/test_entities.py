import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.extraction import entities_of, graph_of


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Norvik Marine agreed to acquire Halden Foods Limited.", {"Norvik Marine", "Halden Foods Limited"}),
        ("A fire at Tessel & Roe, Inc. stopped production.", {"Tessel & Roe, Inc"}),
        ("Norvik grew faster than expected.", {"Norvik"}),
        ("Demand grew faster than expected.", set()),
        ("Inflation was higher in March and in Q2 of FY24.", set()),
        ("Looking ahead, we like Norvik's chances.", {"Norvik"}),
        ("The loan came from the Bank of Velmark on Monday.", {"Bank of Velmark"}),
        ("We met Norvik Chief Executive Ada Lind.", {"Norvik", "Ada Lind"}),
        ("Buyers liked the Fjordline-powered boats and eValve.", {"Fjordline", "eValve"}),
        ("It is on https://example.com/Norvik/Report for [Inaudible] to read.", set()),
        ("Dorn County Sheriff Joe Halvik said that he wore a hat.", {"Dorn County", "Joe Halvik"}),
        ("Prince Andrew Princess Eugenie was born that spring.", {"Prince Andrew", "Princess Eugenie"}),
        (
            "She joined the Food and Drug Agency with Ada Lind of Norvik.",
            {"Food and Drug Agency", "Ada Lind", "Norvik"},
        ),
        ("The vote was cast by Kevin M.\nHalvik and nobody else.", {"Kevin M. Halvik"}),
        ("Kenyan and Italian buyers liked the film Dry Harbour of Hope.", {"Dry Harbour of Hope"}),
        (
            "Laut Direktorin Anna Schneider steigen die Preise für den Strom der Velmark AG.",
            {"Anna Schneider", "Velmark AG"},
        ),
        ("La ministra Teresa Ribera dijo que el parque es de Norvik y de la región.", {"Teresa Ribera", "Norvik"}),
        ("Read it at pic.example.com/qjgYjUjPSn today.", set()),
        ("Oyelaran Adebisi, Jarmila Vesela", {"Oyelaran Adebisi", "Jarmila Vesela"}),
        ("They signed the Norvik-U.S. deal.", {"Norvik", "U.S."}),
        ("刘备与关羽在北京见了约翰·克罗斯特。", {"刘备", "关羽", "北京", "约翰·克罗斯特"}),
        ("他在杭州蓝湾科技有限公司用 Fjordline 写了《海上十年》。", {"杭州蓝湾科技有限公司", "Fjordline", "海上十年"}),
    ],
)
def test_names(text, names):
    assert entities_of(text).keys() == names


@pytest.mark.parametrize(
    ("text", "name", "kind"),
    [
        ("We hired Halden Foods Ltd for it.", "Halden Foods Ltd", "organization"),
        ("We asked Ingrid Solvang, our chief engineer, to lead it.", "Ingrid Solvang", "person"),
        ("The report was by Oyelaran Adebisi this year.", "Oyelaran Adebisi", "person"),
        ("Prices rose in Kazakhstan and Manitoba too.", "Manitoba", "geo"),
        ("We asked Dr. Solvang to lead it.", "Solvang", "person"),
        ("The team is based in Tromvik for now.", "Tromvik", "geo"),
        ("Sales in Japan were flat.", "Japan", "geo"),
        ("On Monday ShipHub said that it was down.", "ShipHub", "name"),
        ("They watched Brinewater, a 1995 comedy film, again.", "Brinewater", "work"),
        ("Sales of Fjordline were flat.", "Fjordline", "name"),
    ],
)
def test_a_name_has_a_type_only_on_evidence(text, name, kind):
    assert entities_of(text)[name].type == kind


@pytest.mark.parametrize(
    ("text", "holder", "other", "kind"),
    [
        ("Norvik, formerly Halden Marine, raised its prices.", "Norvik", "Halden Marine", "former"),
        ("Norvik (formerly known as Halden Marine) raised its prices.", "Norvik", "Halden Marine", "former"),
        ("We sued Norvik Inc. (f/k/a Halden Inc.) in May.", "Norvik Inc", "Halden Inc", "former"),
        ("Norvik is the new name of Halden Marine.", "Norvik", "Halden Marine", "former"),
        ("Halden Marine has been renamed Norvik.", "Halden Marine", "Norvik", "later"),
        ("Halden Marine changed its name to Norvik in May.", "Halden Marine", "Norvik", "later"),
        ("Halden Marine will change its name to Norvik.", "Halden Marine", "Norvik", "later"),
        ("In May we renamed Fjordline to Seaway.", "Fjordline", "Seaway", "later"),
        ("Halden Marine is now called Norvik.", "Halden Marine", "Norvik", "later"),
        ("Halden Marine, also known as Norvik, makes pumps.", "Halden Marine", "Norvik", "alias"),
        ('It is owned by Halden Marine Holdings ("Seaway").', "Halden Marine Holdings", "Seaway", "alias"),
        ("We wrote to the Velmark Port Authority (VPA).", "Velmark Port Authority", "VPA", "acronym"),
        ("Our annual recurring revenue, or ARR, doubled.", "annual recurring revenue", "ARR", "acronym"),
        ("We track ROE (return on equity) closely.", "return on equity", "ROE", "acronym"),
        ("刘备，字玄德，涿郡人。", "刘备", "玄德", "alias"),
        ("那人姓关名羽，字云长。", "关羽", "云长", "alias"),
        ("杭州蓝湾科技有限公司（以下简称“蓝湾科技”）发布了年报。", "杭州蓝湾科技有限公司", "蓝湾科技", "alias"),
        ("星河科技原名晨光电子，成立多年。", "星河科技", "晨光电子", "former"),
        ("晨光电子已正式更名为星河科技。", "晨光电子", "星河科技", "later"),
    ],
)
def test_stated_aliases(text, holder, other, kind):
    stated = {(e.name, alias.name, alias.kind) for e in entities_of(text).values() for alias in e.aliases}
    assert stated == {(holder, other, kind)}


@pytest.mark.parametrize(
    "text",
    [
        "We hired Ada Lind, formerly of Halden Marine.",
        "We hired Ada Lind, formerly Halden Marine's treasurer.",
        "We hired Ada Lind, formerly Halden Marine CFO.",
        "Halden Marine is now Norvik's largest supplier.",
        "Halden Marine was not renamed Norvik after all.",
        "They moved the work from Halden Marine to Norvik.",
        "We opened a plant in Tromvik (USA) last year.",
        'We signed with Halden Marine Inc. (the "Purchaser") in May.',
        'It went to the High Court of the Velmark Union (the "High Court").',
        "这个问题，字太小，看不清。",
    ],
)
def test_what_only_looks_like_an_alias(text):
    assert not [alias for entity in entities_of(text).values() for alias in entity.aliases]


def test_the_subject_may_rename_itself():
    (alias,) = entities_of("In May we changed our name to Norvik.", subject="Halden Marine")["Halden Marine"].aliases
    assert (alias.name, alias.kind) == ("Norvik", "later")


def test_an_acronym_is_one_entity_with_its_meaning():
    texts = ("We hold renewable energy credits (RECs).", "One REC was sold.", "The renewable energy credits expire.")
    (entity,) = entities_of(*texts).values()
    assert (entity.name, entity.passages) == ("renewable energy credits", (0, 1, 2))


def test_an_acronym_with_two_meanings_joins_neither():
    texts = ("We met the Port Authority (PA).", "We met the Pilots Association (PA).", "Then the PA agreed.")
    entities = entities_of(*texts)
    assert 2 not in entities["Port Authority"].passages + entities["Pilots Association"].passages


def test_a_courtesy_name_is_found_wherever_it_is_used():
    assert entities_of("那人姓关名羽，字云长。", "于是云长提刀上马。")["云长"].passages == (0, 1)


def test_the_subject_is_mentioned_by_its_short_name_and_not_by_we():
    texts = ("We raised prices.", "Norvik shrank.", "The Company has no debt.", "Rain fell all week.")
    (entity,) = entities_of(*texts, subject="Norvik Marine Inc.").values()
    assert (entity.name, entity.passages, entity.subject_of) == ("Norvik Marine Inc.", (1,), (0, 1, 2, 3))


@pytest.mark.parametrize("subject", ["Tessel and Roe (The)", "4D", "norvik.io", "Halden Corp. (Class B)"])
def test_a_subject_is_not_broken_into_other_names(subject):
    (entity,) = entities_of(f"{subject} is on the list.", subject=subject).values()
    assert (entity.name, entity.passages) == (subject, (0,))


def test_a_surname_means_the_one_person_who_has_it_in_that_document():
    entities = entities_of("The plan came from Dr. Ingrid Solvang last year. The board then asked Solvang to run it.")
    assert {name: entity.passages for name, entity in entities.items()} == {"Ingrid Solvang": (0, 1)}


def test_a_letter_that_ends_a_sentence_does_not_make_a_person_of_the_next_name():
    entities = entities_of("We sell hulls of type R and S. Fjordline sold well. Buyers like Fjordline a lot.")
    assert entities["Fjordline"].type != "person"


def test_key_phrases_recur_and_share_their_plural():
    entities = entities_of("Our gross margin rose.", "Gross margins fell later on.", "The loading dock is new.")
    assert [(e.name.rstrip("s"), e.type, e.passages) for e in entities.values()] == [
        ("gross margin", "concept", (0, 1))
    ]


def test_a_word_is_a_topic_unless_it_is_a_countable_thing():
    text = " ".join(f"On day {n} he sold a hat because of inflation." for n in range(5))
    assert entities_of(text).keys() == {"inflation"}


def test_a_phrase_that_follows_different_words_is_a_topic():
    assert "fuel costs" in entities_of("It came from marine fuel costs.", "It came from winter fuel costs.")


def test_a_word_that_most_documents_have_is_a_topic():
    assert "tariffs" in entities_of(*(f"Plant {n} suffered from tariffs." for n in range(4)))


def test_an_idiom_is_no_topic():
    assert entities_of(*(f"Freight volume rose {n}% in constant currency." for n in range(6))).keys() == {
        "freight volume"
    }


def test_chinese_key_phrases():
    assert entities_of("今年的新能源汽车很便宜。", "他们也开始制造了新能源汽车。")["新能源汽车"].type == "concept"


def test_what_only_filler_names_is_no_entity():
    assert not entities_of("Our next question comes from Per Ek with Halden Bank.")


def test_a_relation_has_its_sentence_and_keywords():
    entities, relations = graph_of(
        "Norvik Marine acquired Halden Foods for its cold storage.", "The price of cold storage doubled."
    )
    by_names = {frozenset((entities[r.source].name, entities[r.target].name)): r for r in relations}
    relation = by_names[frozenset(("Norvik Marine", "Halden Foods"))]
    assert relation.passages == (0,)
    assert set(relation.keywords) == {"cold storage", "acquire"}


def test_a_long_list_of_names_gives_relations_in_proportion():
    names = [f"Ship{a}{b}" for a in "abcdefgh" for b in "abcdefgh"]
    entities, relations = graph_of(f"The fleet has {', '.join(names)}.")
    assert len(entities) == len(names)
    assert len(relations) < 9 * len(names)


PIECES = (
    "Norvik|Halden Inc.|Ada Lind|formerly|(|)|NH|CEO|of|&|we|,|.|'s|365|\n|or|\"|İ|ß|"
    "刘备|，字玄德，|简称|·|公司|《|》|の|\ue000|\ue001|\ud800"
)
WORDS = st.sampled_from(PIECES.split("|"))


@given(
    st.lists(st.text() | st.lists(WORDS, max_size=25).map(" ".join) | st.lists(WORDS).map("".join), max_size=4), WORDS
)
def test_any_text_gives_a_well_formed_graph(texts, subject):
    entities, relations = graph_of(*texts, subject=subject.strip())
    assert len({(entity.name, entity.type) for entity in entities}) == len(entities)
    assert all(entity.name.strip() and list(entity.passages) == sorted(set(entity.passages)) for entity in entities)
    assert all(r.source < r.target < len(entities) and r.passages and r.weight > 0 for r in relations)
