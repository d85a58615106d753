from eragraph.ingest.formats.pdf.lines import Line
from eragraph.ingest.formats.pdf.tables import Region, read_table, split_regions
from eragraph.ingest.tables import TableCell


def line(top, *cells, bold=False):
    """Each cell is its text and its middle, or its text alone at the left margin."""
    placed = ((cell, 20 + 2.5 * len(cell)) if isinstance(cell, str) else cell for cell in cells)
    return Line(tuple(TableCell(t, x - 2.5 * len(t), x + 2.5 * len(t)) for t, x in placed), top, top + 10, bold)


def region(*lines):
    return next(part for part in split_regions(lines) if isinstance(part, Region))


def headings(table):
    return [heading for _, heading in table.rows[-1].values]


YEARS = line(100, ("2024*", 400), ("2023", 500))
ROWS = [line(112, "Pumps", ("410", 400), ("385", 500)), line(124, "Valves", ("92", 400), ("87", 500))]


def test_a_year_with_a_mark_is_a_heading():
    assert headings(read_table(region(line(100, "(In tonnes)", ("2024*", 400), ("2023", 500)), *ROWS))) == [
        "2024*",
        "2023",
    ]


def test_blocks_side_by_side_and_a_title_are_no_header():
    fields = line(88, "Customer: Norvik", ("Order: K7", 450))
    title = line(70, "Statement of Sales", ("Norvik and Subsidiaries", 450), bold=True)
    assert [headings(read_table(region(above, YEARS, *ROWS))) for above in (fields, title)] == [["2024*", "2023"]] * 2


def test_a_row_with_an_empty_first_cell_keeps_the_name_above():
    header = line(100, "Region", ("Country", 200), ("Sales", 400), bold=True)
    rows = line(112, "Europe", ("Norway", 200), ("41", 400)), line(124, ("Sweden", 200), ("38", 400))
    assert [(row.label, row.values[0][0]) for row in read_table(region(header, *rows)).rows] == [
        ("Europe", "Norway"),
        ("Europe", "Sweden"),
    ]


def test_a_header_goes_on_to_the_next_page_only_over_the_same_columns():
    other = region(line(112, "Berths", ("4", 250), ("5", 400), ("6", 500)))
    assert headings(read_table(region(*ROWS), [YEARS])) == ["2024*", "2023"]
    assert headings(read_table(other, [YEARS])) == ["", "", ""]


def test_years_share_out_columns_in_groups_of_unlike_size():
    places = (200, 260, 320, 380, 440, 500, 560)
    names = ("Sales", "Share", "Profit") * 2 + ("Change",)
    above = line(88, ("2024", 260), ("2023", 440), ("Trend", 560))
    table = read_table(
        region(above, line(100, *zip(names, places, strict=True)), line(112, "Pumps", *(("410.0", x) for x in places)))
    )
    assert [heading.split()[0] for heading in headings(table)] == ["2024"] * 3 + ["2023"] * 3 + ["Trend"]


def test_a_centred_line_under_the_header_heads_rows_and_names_their_sum():
    rows = [line(124, "Pumps", ("410", 400), ("385", 500)), line(136, "Total pumps", ("410", 400), ("385", 500))]
    table = read_table(
        region(YEARS, line(112, ("STOCK", 260), bold=True), *rows, line(148, ("502", 400), ("472", 500)))
    )
    division, first, _, whole = table.rows
    assert headings(table) == ["2024*", "2023"]
    assert (division.label, whole.label) == ("STOCK", "") and division.indent < whole.indent < first.indent
