"""One file with many dates."""

import io
import textwrap

import docx
import pytest
from reportlab.pdfgen.canvas import Canvas

from eragraph.shared.errors import InputError

DAYS = ["2024-01-15", "2024-05-20", "2024-10-22"]
SPELLED = ["15 January 2024", "20 May 2024", "22 October 2024"]
SAID = ["The quay fee is 90 crowns.", "The quay fee rose to 110 crowns.", "The quay was closed for good."]


def entries(pattern, dates=DAYS, opening=""):
    return opening + "".join(
        pattern.format(date=d, said=s, n=n) for n, (d, s) in enumerate(zip(dates, SAID, strict=True))
    )


def word():
    document = docx.Document()
    document.add_heading("Harbour board", 0)
    for day, said in zip(SPELLED, SAID, strict=True):
        document.add_heading(f"Meeting of {day}", 1)
        document.add_paragraph(said)
    document.save(out := io.BytesIO())
    return out.getvalue()


def pdf(font, y):
    canvas = Canvas(out := io.BytesIO())
    for day, said in zip(SPELLED, SAID, strict=True):
        canvas.setFont(font, 10)
        canvas.drawString(72, y, day)
        canvas.setFont("Helvetica", 10)
        canvas.drawString(72, 700, said)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


FILES = {
    "kept.md": entries("## [1.{n}.0] - {date}\n\n### Changed\n\n- {said}\n\n", opening="# Changelog\n\nAll of it.\n\n"),
    "levels.md": entries("# 1.{n} ({date})\n\n{said}\n\n").replace("# 1.1", "## 1.0.1"),
    "under.md": entries("## 1.{n}\n\n_Released {date}_\n\n- {said}\n\n", SPELLED),
    "calendar.md": entries("## 2024.1.1{n} ({date})\n\n- {said}\n\n"),
    "updated.md": entries("## {date}\n\n{said}\n\n", opening="# Log\n\nLast updated: 2 December 2024\n\n"),
    "topics.md": entries("## {date}\n\n### Follow-up from 2023-12-01\n\n{said}\n\n"),
    "bold.md": entries("**{date}**\n\n{said}\n\n", SPELLED),
    "bullets.md": entries("- {date}: {said}\n", opening="# Log\n\n"),
    "table.md": entries("| {date} | {said} |\n", opening="| Date | Entry |\n|---|---|\n"),
    "yearless.md": entries("## Monday {date}\n\n{said}\n\n", [day[:-5] for day in SPELLED], "# 2024\n\n"),
    "diary-2024.txt": entries("{date}\n{said}\n\n", ["January 15", "May 20", "October 22"]),
    "in.rst": entries("1.{n} ({date})\n----------------\n\n* {said}\n\n", opening="History\n=======\n\n"),
    "under.rst": entries("Version 1.{n}\n-----------\n\nReleased {date}\n\n-   {said}\n\n"),
    "field.rst": entries("1.{n}\n^^^\n\n:Date: {date}\n\n{said}\n\n"),
    "diary.txt": entries("Monday, {date}\n\n{said}\n\n", SPELLED),
    "short.txt": entries("{date}\n{said}\n\n", ["15/1/24", "20/5/24", "22/10/24"]),
    "labelled.txt": entries("Harbour board\nDate: {date}\n\n{said}\n\n", SPELLED),
    "chinese.txt": entries("{date} 星期一\n{said}\n\n", ["2024年1月15日", "2024年5月20日", "2024年10月22日"]),
    "server.log": entries("{date} 09:00:01,250 INFO started\n{date} 10:1{n}:00,001 WARN {said}\n"),
    "levels.log": entries("{date} 09:00:01,250 {said}\n")
    .replace("2024-0", "[INFO] 2024-0")
    .replace("2024-1", "WARN 2024-1"),
    "ChangeLog": entries("{date}  Ida Berg  <ida@example.com>\n\n\t* {said}\n\n"),
    "debian.txt": entries(
        "quay (1.{n}) stable; urgency=low\n\n  * {said}\n\n -- Ida <i@example.com>  {date} 10:00 +0100\n\n", SPELLED
    ),
    "commits.txt": entries("commit a{n}\nAuthor: Ida\nDate:   {date}\n\n    {said}\n\n"),
    "plans.txt": entries("{date}: Until 2025-01-01. {said}\n"),
    "varied.txt": entries("{date}\n{said}\n\n", ["Kick-off, 15 January 2024", "20 May 2024 – fees", "22 October 2024"]),
    "NEWS": entries("1.1.{n}: {date}:\n - {said}\n\n", SPELLED).replace("1.1.1", "Release 1.1.1 by Ida"),
    "CHANGELOG": entries("## [1.{n}](https://example.com/quay/compare/2023.1.{n}...1.{n}) - {date}\n\n- {said}\n\n"),
    "remark.rst": entries("1.{n}\n---\n(codename Gull, released {date})\n\n- {said}\n\n", SPELLED),
    "mailed.txt": entries("{date} <ida@example.com>\n  - {said}\n\n", SPELLED),
    "page.html": entries("<h2>{date}</h2><p>{said}</p>", SPELLED, "<h1>News</h1>"),
    "minutes.docx": word(),
    "headed.pdf": pdf("Helvetica-Bold", 720),
    "android.txt": entries("{date}, 9:02\u202fAM - Ida: {said}\n", ["1/15/24", "5/20/24", "10/22/24"]),
    "iphone.txt": entries("[{date}, 09:02:11] Ida Berg: {said}\r\n", ["15.01.24", "20.05.24", "22.10.24"]),
}


@pytest.mark.parametrize("name", FILES)
def test_each_dated_part_is_a_document(read, name):
    documents = read({name: FILES[name]}, folder=True).documents
    assert [str(document.date.start) for document in documents] == DAYS
    for document, said in zip(documents, SAID, strict=True):
        searched = " ".join(document.text[block.start : block.end] for block in document.blocks)
        assert [one for one in SAID if one in document.text] == [said] and said in searched


def test_parts_have_titles_of_their_own_and_are_not_versions_of_each_other(read):
    documents = read({"a.md": FILES["kept.md"]}).documents
    assert documents[1].title == "Changelog: [1.1.0] - 2024-05-20"
    assert not any(document.series for document in documents)
    assert ["All of it." in document.text for document in documents] == [True, False, False]


@pytest.mark.parametrize("at_top", [False, True])
def test_a_new_entry_changes_no_other(read, at_top):
    old = [f"## {n}.0 ({day})\n\n{said}\n\n" for n, (day, said) in enumerate(zip(DAYS, SAID, strict=True))]
    new = [*old, f"## 3.0 ({DAYS[2]})\n\nIt opened again.\n\n"]
    before, after = (read({"a.md": "# Log\n\nIntro.\n\n" + "".join(e[:: -1 if at_top else 1])}) for e in (old, new))
    assert [d.text for d in after.documents if d not in before.documents] == [new[-1][3:].strip()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", f"# Changelog\n\n## Unreleased\n\n- A ferry.\n\n## 1.0 - 2024-01-15\n\n- {SAID[0]}"),
        ("a.rst", "1.4 (unreleased)\n----------------\n\n- A ferry.\n\n" + FILES["under.rst"]),
        ("a.txt", "Unreleased\n- A ferry.\n\n" + entries("Version 1.{n}, {date}\n- {said}\n- More.\n\n")),
    ],
)
def test_an_unreleased_part_is_kept_undated(read, name, content):
    reading = read({name: content})
    assert all(("ferry" in document.text) == document.date.is_undated for document in reading.documents)
    assert "unreleased" in reading.warnings[0].lower()


@pytest.mark.parametrize(
    ("name", "entry"), [("a.md", "## v{}\n\n- {}\n\n"), ("NEWS", "Changes in {}:\n* {}\n\n"), ("a.txt", "{}\n- {}\n\n")]
)
def test_a_changelog_without_dates_is_cut_at_its_versions(read, name, entry):
    versions = ["1.10.0", "1.10.0-rc.1", "1.9"]
    reading = read({name: "".join(map(entry.format, versions, SAID))})
    assert [(d.version, said in d.text) for d, said in zip(reading.documents, SAID, strict=True)] == [
        (version, True) for version in versions
    ]
    assert not reading.warnings


@pytest.mark.parametrize("heading", ["## 1.{}. Fees and dues", "## Section 1.{}", "1.{}"])
def test_numbered_sections_are_not_versions(one, heading):
    assert not one("rules.md", "".join(f"{heading.format(n)}\n\n{said}\n\n" for n, said in enumerate(SAID))).version


@pytest.mark.parametrize(
    ("name", "options"), [("log-2024-Q4.md", {}), ("log.md", {"period": "2024-Q4"}), ("log.md", {"no_split": True})]
)
def test_a_name_or_a_flag_keeps_the_file_whole(one, name, options):
    document = one(name, entries("## {date}\n\n{said}\n\n"), **options)
    assert all(said in document.text for said in SAID)


@pytest.mark.parametrize(
    "content",
    [
        "# Board\n\nDate: 3 June 2024\n\n## Minutes of 2 May 2024\n\nAgreed.\n\n## Fees\n\nThey rise.\n\n"
        "## Audit of 1 April 2024\n\nIt went well.",
        "3 June 2024\n\nPlease pay as follows.\n\n- 1 July 2024: 40 crowns\n- 1 October 2024: 50 crowns",
        "---\ndate: 2024-06-03\n---\n## 1 July 2024\n\nWe sail.\n\n## 2 July 2024\n\nWe come back.",
        entries("| {date} | {said} |\n", opening="Date: 3 June 2024\n\n| Date | Entry |\n|---|---|\n"),
    ],
)
def test_a_dated_document_with_dates_within_it_stays_whole(one, content):
    assert str(one("a.md", content).date.start) == "2024-06-03"


def test_the_order_of_day_and_month_is_taken_from_the_file_or_asked_for(read):
    def days(*dates, **options):
        return [
            str(d.date.start) for d in read({"a.md": entries("## {date}\n\n{said}\n\n", dates)}, **options).documents
        ]

    assert days("01/02/2024", "03/04/2024", "25/04/2024")[0] == "2024-02-01"
    assert days("01/11/2024", "02/01/2024", "02/05/2024")[0] == "2024-01-11"
    assert days("01/02/2024", "03/04/2024", "05/06/2024", date_order="month-first")[0] == "2024-01-02"
    with pytest.raises(InputError, match="--date-order"):
        days("01/02/2024", "03/04/2024", "05/06/2024")


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("a.txt", "v1.{n} ({date})\n- {said}\n\n"),
        ("a.rst", "Version 1.{n}\n-----------\n\nReleased {date}.\n\n{said}\n\n"),
    ],
)
def test_a_release_may_be_dated_to_a_month(read, name, entry):
    log = entries(entry, [*SPELLED[:2], "October, 2024"])
    assert [str(d.date.start) for d in read({name: log}).documents] == [*DAYS[:2], "2024-10-01"]


@pytest.mark.parametrize("indent", ["", "   "])
@pytest.mark.parametrize("width", range(64, 82, 4))
def test_a_wrapped_sentence_full_of_dates_starts_no_part(read, indent, width):
    earlier = ", ".join(f"Version 1.{n} ratified on October {n + 20}th, 201{n}" for n in range(8, -1, -1))
    wrapped = textwrap.fill(f"Supersedes {earlier}.", width, initial_indent=indent, subsequent_indent=indent)
    title = "Historical version of the rules of the Harbour Users' Association (v1.9)\n\n"
    rest = f"{wrapped}\n\n" + "Each member pays a yearly fee for a berth.\n\n" * 20
    dated = read({"rules.txt": f"{title}Version 1.9 ratified on May 3rd, 2021.\n\n{rest}"})
    assert [str(document.date.start) for document in dated.documents] == ["2021-05-03"]


def test_an_entry_does_not_stand_under_a_heading_of_the_one_before(read):
    log = entries("{date}:\n\n{said}\n\nLosses\n\nA storm took the north pier and two of the old boats.\n\n")
    assert [block.context for block in read({"a.txt": log}).documents[1].blocks] == ["", "", "", "Losses"]
