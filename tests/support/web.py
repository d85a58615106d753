"""A small store with awkward text in it, and ways to read what the HTTP server sends."""

import io
import json

from reportlab.pdfgen.canvas import Canvas

from support.stores import write_rows

MARKUP = '<img src="missing.png" onerror="document.title=1"> and <b>bold</b> ![chart](missing.png)'
QUESTION = "What was Norvik's operating margin in 2024?"
RANKING = "In which quarter of 2024 was Norvik's operating margin highest?"
MARGINS = {"2024-Q1": "11.2%", "2024-Q2": "12.6%", "2024-Q4": "14.9%"}
"""The third quarter is missing."""
SALES = {"Norvik": ("$ 1,410.5", "$ 1,385"), "Okapi": ("$ 910", "$ 820")}

_PARTNERS = {"2024-Q1": "Halden Marine", "2024-Q2": "Halden Marine", "2024-Q4": "Tessaly Freight"}


def build_store(folder, **options):
    from eragraph.building.indexing import index

    calls = write_rows(folder / "calls.jsonl", map(_call, MARGINS))
    index([calls], folder / "store", subject_column="company", **options)
    return folder / "store"


def _call(period):
    partner = _PARTNERS[period]
    paragraphs = [
        # Each of these characters is one code point and two UTF-16 units.
        "Welcome 🎉🎉🎉 to the call of 𠮷田 and her team.",
        f"Our operating margin was {MARGINS[period]}.",
        *(
            f"{partner} ordered {thing} from Norvik for Bergen Harbour. "
            f"Bergen Harbour praised {partner} for the {thing}."
            for thing in ("turbines", "gearboxes", "propellers", "winches", "anchors", "cranes")
        ),
        f"The newsletter template contains {MARKUP} in its footer.",
    ]
    return {
        "date": period,
        "company": "Norvik",
        "title": f"Norvik <i>call</i> {period}",
        "text": "\n\n".join(paragraphs),
    }


def annual_report(company, sales):
    canvas = Canvas(out := io.BytesIO())

    def page(title, *lines, rows=()):
        canvas.setFont("Helvetica-Bold", 16)
        canvas.drawString(72, 740, title)
        canvas.setFont("Helvetica", 10)
        for n, line in enumerate(lines):
            canvas.drawString(72, 700 - 30 * n, line)
        for n, (label, *cells) in enumerate(rows):
            canvas.drawString(72, 610 - 14 * n, label)
            for column, cell in enumerate(cells):
                canvas.drawRightString(380 + 90 * column, 610 - 14 * n, cell)
        canvas.showPage()

    page(f"{company} Annual Report 2023", "For the fiscal year ended December 31, 2023.")
    incomes = ("Net income", "92", "87"), ("Adjusted net income", "99", "95")
    page(
        "Results", "These were the results (in millions):", rows=[("", "2023", "2022"), ("Net sales", *sales), *incomes]
    )
    page(
        "Customers", *(f"We sold {thing} to Skarvik Shipping in the spring." for thing in ("pumps", "valves", "hoses"))
    )
    canvas.save()
    return out.getvalue()


def write_library(folder):
    """Two reports as PDF, three versions of a policy, and a handbook that is too long to draw at once."""
    for company, sales in SALES.items():
        (folder / f"{company} annual report 2023.pdf").write_bytes(annual_report(company, sales))
    ways = "".join(f"A parcel may come back by {way} if it is sealed.\n\n" for way in ("post", "van", "rail", "hand"))
    for month, days in (("01", 30), ("05", 45), ("09", 60)):
        policy = f"# Carrier policy\n\n## Returns\n\n{ways}## Deadlines\n\nClaims close after {days} days.\n"
        (folder / f"carrier-policy-2024-{month}-10.md").write_text(policy)
    checks = "".join(f"Bollard {n} is inspected{', slowly and with care' * 14}.\n\n" for n in range(120))
    (folder / "handbook-2024-02-01.md").write_text(
        "# Harbour handbook\n\n## Arrival\n\nEach crew checks its lifeboat 🚤 daily.\n\nWait at the berth (east).\n\n"
        f"## Upkeep\n\n{checks}## Mooring\n\nLeave the berth (east) clear.\n\n"
        "| Vessel | Day | Night |\n|---|---|---|\n| Tug | 10 | 20 |\n| Barge | | 40 |\n"
    )
    return folder


def events(reply):
    """The values of a reply's server-sent events, as they arrive."""
    return (json.loads(line.removeprefix("data: ")) for line in reply.iter_lines() if line.startswith("data: "))
