"""Web pages, with what sites put around and within them."""

import pytest

STORY = "<h1>A new crane</h1><p>The harbour board has bought a crane for the north quay.</p>"
COMMENT = '<div id="comments"><time datetime="2024-09-02">2 September 2024</time><p>It is far too loud.</p></div>'


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ('<p>Fees<ol hidden><li>Print</ol><ul role="navigation"><li>Home</ul><p>Ten.', "Fees Ten."),
        (
            '<h2><button aria-controls="a">Dogs</button></h2><p id="a" hidden>Yes.</p><button>Share</button>',
            "Dogs Yes.",
        ),
        (
            '<style>.panel{display:none}</style><button>Any dogs?</button><div class="panel">Yes.</div>',
            "Any dogs? Yes.",
        ),
        ('<p>Dogs</p><p hidden="until-found">Yes.</p><div role="tabpanel" hidden>Cats.</div>', "Dogs Yes. Cats."),
        ('<style>.old{display:none} @media print{.new{display:none}}</style><i class="old">9</i><i class="new">7', "7"),
        ('<ol><li>Fees<li value="7">Term<li>End</ol><ol reversed><li>b<li>a</ol>', "1. Fees 7. Term 8. End 2. b 1. a"),
        (
            '<p><input type="checkbox" checked>Paid <input value="40"><input type="hidden" value="x">'
            "<select><option>cash<option selected>card</select>",
            "☒ Paid 40 card",
        ),
        ("<p>har&shy;bour", "harbour"),
        ('<div role="table"><p role="row"><i role="cell">12</i><i role="cell">34</i></p></div>', "12: 34"),
        (
            "<div><footer><p>The fee is 40, and not 30.</p></footer></div><footer>Top</footer>",
            "The fee is 40, and not 30.",
        ),
    ],
    ids=["hidden", "controlled", "folded", "found", "class", "numbers", "form", "hyphen", "roles", "footer"],
)
def test_a_page_is_read_as_a_browser_shows_or_unfolds_it(one, page, shown):
    assert " ".join(one("2024-Q1.html", page).text.split()) == shown


@pytest.mark.parametrize(
    "page",
    [
        f'<meta name="citation_publication_date" content="2021/05/20">{STORY}',
        f'<meta property="article:modified_time" content="2024-01-05">{STORY}<p class="date">20 May 2021</p>',
        f'<link rel="canonical" href="https://example.com/2021/05/20/crane">{STORY}',
        f'<script type="application/ld+json">{{"datePublished": "2021-05-20T09:00:00Z"}}</script>{STORY}',
        f'{STORY}<span itemprop="datePublished" content="2021-05-20">Thursday</span>',
        f'<article>{STORY}<time datetime="2021-05-20">Thursday</time></article>',
        f'<article>{STORY}<footer class="entry-meta">Posted on May 20, 2021</footer></article>',
        f"{STORY}<footer>Last updated: 20 May 2021</footer>",
        f'{STORY}<p class="date">20 May 2021</p><aside><time datetime="2023-02-01">Fair</time></aside>',
    ],
)
def test_a_page_has_its_own_date_and_not_a_comment_s(read, page):
    reading = read({"a.html": page + COMMENT})
    assert [str(document.date.start) for document in reading.documents] == ["2021-05-20"]
    assert "readers' comments" in reading.warnings[0]


@pytest.mark.parametrize(
    "more",
    [
        "<p>The old one was built on 1999-04-20 and has never once broken down.</p>",
        '<meta itemprop="copyrightYear" content="2019"><footer>© 2019</footer>',
        '<div class="meta">Version 1.2.2019, call 0171 20190304</div>',
        '<meta name="date" content="03/04/2024">',
    ],
)
def test_a_page_is_not_dated_by_a_guess(one, more):
    assert one("a.html", STORY + more).date.is_undated


@pytest.mark.parametrize(
    "teaser",
    [
        '<li>{} <a href="/x">The ferry runs again</a></li>',
        '<article><h3><a href="/x">The ferry runs again</a></h3><time>{}</time></article>',
    ],
)
def test_dated_links_do_not_cut_a_page_up(one, teaser):
    links = "".join(map(teaser.format, ("9 April 2021", "3 January 2021", "8 June 2020")))
    document = one("a.html", f'<meta name="date" content="2021-05-20">{STORY}<ul>{links}</ul>')
    assert "ferry" not in document.text
    assert "ferry" in one("2021-Q2.html", f"<h1>News</h1><ul>{links}</ul>").text


def test_a_page_saved_as_one_file_is_read(one):
    archive = f'Content-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html\n\n{STORY}\n--b--\n'
    assert one("2024-Q1.mhtml", archive).title == "A new crane"


def test_markdown_s_anchors_are_no_text(one):
    assert one("2024-Q1.md", "## Fees {: #fees }\n\n## Term {#term}\n\nA year.").text == "Fees\n\nTerm\n\nA year."


def test_a_page_dated_to_a_month_is_given_no_day(one):
    span = one("a.html", f'<meta name="date" content="2024-02">{STORY}').date
    assert (span.start.day, span.last.day) == (1, 29)


def test_markdown_loses_nothing_between_two_rules_or_around_an_article(one):
    text = "---\nNote: it is shut.\nIt opens in May.\n\n---\n\n<article>The fee is then 90 crowns.</article>"
    assert "It opens in May." in one("2024-Q1.md", text).text


def test_a_cell_across_two_columns_has_both_headings(one):
    page = '<table><tr><th>Ship<th>May<th>June<tr><td>Tern<td colspan="2">90</table>'
    assert one("2024-Q1.html", page).blocks[0].context == "columns: Ship: May and June"
