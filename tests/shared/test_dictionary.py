from lemminflect import getAllLemmas

from eragraph.shared.language.dictionary import _rows, lemmas


def test_the_table_is_read_as_its_library_reads_it():
    listed = [row.partition(",")[0] for row in _rows()[::37]]
    for word in (*listed, "all", "was", "Said", "FARMS", "norvik", "", "farms,noun", "# inflection"):
        assert lemmas(word) == {part: forms[0] for part, forms in getAllLemmas(word).items()}, word
