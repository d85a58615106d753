"""E-mail, chats and transcripts, and the archives that they come in."""

import base64
import io
import json
import zipfile
from email.message import EmailMessage

import pytest

from eragraph.shared.documents import HEADING
from eragraph.shared.errors import InputError

NEW, OLD = "The quay fee is now 110 crowns.", "The quay fee is 90 crowns."
HEADER = "From: Tom Hale <tom@example.com>\nSent: Monday, January 15, 2024 10:00 AM\nTo: Ida Berg\nSubject: Fees"
WROTE = "On Mon, Jan 15, 2024 at 10:00 AM Tom Hale wrote:"


def mail(text, subject="Re: Fees", subtype="plain", day="Mon, 20 May 2024", **attached):
    message = EmailMessage()
    message["From"], message["Subject"], message["Date"] = "ida@example.com", subject, f"{day} 10:00:00 +0200"
    message.set_content(text, subtype=subtype)
    for name, data in attached.items():
        message.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    return message


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def said(document):
    return [(b.context, document.text[b.start : b.end]) for b in document.blocks if b.kind != HEADING]


def by_day(reading):
    return {str(document.date.start): [text for _, text in said(document)] for document in reading.documents}


@pytest.mark.parametrize(
    ("subtype", "text"),
    [
        ("plain", f"{NEW}\n\n-----Original Message-----\n{HEADER}\n\n{OLD}"),
        ("plain", f"{NEW}\n\n{HEADER}\n\n{OLD}"),
        ("plain", f"{NEW}\n\nVon: Tom Hale\nGesendet: Montag, 15. Januar 2024 10:00\nAn: Ida\n\n{OLD}"),
        ("plain", f"{WROTE}\n> {OLD}\n\n{NEW}"),
        ("plain", f"{NEW}\n\n{WROTE}\n\n{OLD}"),
        ("plain", f"{NEW}\n\nAm 15.01.2024 um 10:00 schrieb Tom Hale:\n> {OLD}"),
        ("html", f'<p>{NEW}</p><hr><div id="divRplyFwdMsg">{HEADER.replace(chr(10), "<br>")}</div><p>{OLD}</p>'),
        ("html", f'<div>{WROTE}</div><blockquote type="cite"><p>{OLD}</p><p>Tom</p></blockquote><p>{NEW}</p>'),
    ],
)
def test_what_a_reply_quotes_is_kept_but_not_searched(read, subtype, text):
    reading = read({"a.eml": bytes(mail(text, subtype=subtype))})
    assert by_day(reading) == {"2024-05-20": [NEW]} and OLD in reading.documents[0].text


def test_a_memo_may_open_with_header_lines_of_its_own(one):
    assert ("", NEW) in said(one("a.eml", bytes(mail(f"{HEADER}\n\n{NEW}", "Memo"))))


@pytest.mark.parametrize(
    ("subtype", "text"),
    [
        ("plain", f"{NEW}\n\n---------- Forwarded message ---------\n{HEADER}\n\n{OLD}"),
        ("plain", f"{NEW}\n\n{HEADER}\n\n{OLD}"),
        ("plain", f"{NEW}\n\n> Begin forwarded message:\n>\n> " + f"{HEADER}\n\n{OLD}".replace("\n", "\n> ")),
        ("html", f"<p>{NEW}<p>Begin forwarded message:<blockquote type=cite>{HEADER.replace(chr(10), '<br>')}<p>{OLD}"),
        ("attached", NEW),
    ],
)
def test_a_forwarded_message_is_a_document_of_its_own_date(read, subtype, text):
    message = mail(text, "Fwd: Fees", subtype.replace("attached", "plain"))
    if subtype == "attached":
        message.add_attachment(mail(OLD, "Fees", day="Mon, 15 Jan 2024"))
    reading = read({"a.eml": bytes(message)})
    assert by_day(reading) == {"2024-05-20": [NEW], "2024-01-15": [OLD]}
    assert reading.documents[1].title == "Fees"


def test_an_attachment_has_its_own_date_or_else_the_message_s_and_the_rest_is_named(read):
    attached = {"memo.txt": NEW.encode(), "old.zip": zipped({"2024-01-15.txt": OLD}), "plan.dwg": b"\1"}
    reading = read({"a.eml": bytes(mail("", **attached))})
    assert [(d.source.partition("a.eml/")[2], str(d.date.start)) for d in reading.documents[1:]] == [
        ("memo.txt", "2024-05-20"),
        ("old.zip/2024-01-15.txt", "2024-01-15"),
    ]
    assert "plan.dwg" in reading.warnings[0]


def test_attachments_of_one_name_in_a_mailbox_are_not_versions_of_each_other(read):
    messages = (mail("See it.", day=day, **{"bill.txt": OLD.encode()}) for day in ("15 Jan 2024", "20 May 2024"))
    box = b"".join(b"From ida Mon Jan 15 10:00:00 2024\n" + bytes(message) + b"\n" for message in messages)
    first, second = (d for d in read({"a.mbox": box}).documents if d.source.endswith("bill.txt"))
    assert set(first.series).isdisjoint(second.series)


def test_an_archive_is_read_like_a_folder(read):
    files = {"2024/Q1/fees.txt": OLD, "logo.png": "x", "bad-2024-Q2.pdf": "x", "__MACOSX/._fees.txt": "x"}
    reading = read({"a.zip": zipped(files)})
    assert by_day(reading) == {"2024-01-01": [OLD]} and reading.documents[0].location.startswith(reading.roots)
    assert [o.source.rpartition("a.zip/")[2] for o in (*reading.skipped, *reading.failed)] == [
        "logo.png",
        "bad-2024-Q2.pdf",
    ]


def test_an_undated_archive_or_log_is_kept(read):
    files = {"a.zip": zipped({"notes.txt": OLD}), "run.log": "Started.", "2024-Q1.txt": NEW}
    assert [document.date.is_undated for document in read(files, folder=True).documents] == [False, True, True]


def test_archives_within_archives_share_one_limit(read, monkeypatch):
    data = zipped({"2024-Q1.txt": OLD})
    for _ in range(9):
        data = zipped({"in.zip": data})
    assert "within more than 8" in read({"a.zip": data}).failed[0].reason
    monkeypatch.setattr("eragraph.ingest.read.MOST_BYTES", 1 << 20)
    inner = zipped({"2024-Q1.txt": " " * 600_000})
    with pytest.raises(InputError, match="more than 1 MB"):
        read({"a.zip": zipped({"1.zip": inner, "2.zip": inner})})


ANDROID = (
    "20/05/2024, 09:00 - Messages are end-to-end encrypted.\n"
    "20/05/2024, 09:02 - Ida Berg: The fee is *now* ~90~ 110.\nFrom June.\n"
    "20/05/2024, 09:03 - Tom: <Media omitted>\n20/05/2024, 09:04 - Tom: Fine <This message was edited>\n"
)
IPHONE = (
    "[20/05/2024, 09:00:00] Quay: \u200eMessages are end-to-end encrypted.\r\n"
    "[20/05/2024, 09:02:00] Ida Berg: The fee is *now* ~90~ 110.\r\nFrom June.\r\n"
    "\u200e[20/05/2024, 09:03:00] Tom: \u200eimage omitted\r\n"
    "[20/05/2024, 09:04:00] Tom: Fine \u200e<This message was edited>"
)


@pytest.mark.parametrize(
    ("name", "content"), [("Quay.txt", ANDROID), ("Quay.zip", zipped({"_chat.txt": IPHONE}))], ids=["android", "iphone"]
)
def test_whatsapp_keeps_speakers_and_times(one, name, content):
    document = one(name, content)
    assert said(document) == [("Ida Berg", "The fee is now 110.\nFrom June."), ("Tom", "Fine")]
    assert (document.title, str(document.date.start)) == ("Quay", "2024-05-20") and "09:04" in document.text


SLACK = {
    "users.json": json.dumps([{"id": "U1", "profile": {"real_name": "Ida Berg"}}, {"id": "U2", "name": "tom"}]),
    "channels.json": json.dumps([{"id": "C1", "name": "quay", "created": 1600000000}]),
    "quay/2024-05-20.json": json.dumps(
        [
            {
                "type": "message",
                "subtype": "channel_join",
                "user": "U2",
                "text": "<@U2> joined",
                "ts": "1716199000.000100",
            },
            {
                "type": "message",
                "user": "U1",
                "text": "<@U2> *R&amp;D* is in <#C1|quay>: <https://a.example|plan>",
                "ts": "1716200000.000100",
            },
        ]
    ),
}


@pytest.mark.parametrize("files", [SLACK, {"export.zip": zipped(SLACK)}], ids=["folder", "zip"])
def test_slack_has_names_in_place_of_markup(read, files):
    (document,) = read(files, folder=True).documents
    assert said(document) == [("Ida Berg", "@tom R&D is in #quay: plan")]
    assert document.title == "#quay 2024-05-20" and "10:13 UTC" in document.text


CUES = [("Ida Berg", "The fee rises to"), ("Ida Berg", "110 in June."), ("Tom", "Fine.")]


@pytest.mark.parametrize(
    ("suffix", "opening", "cue"),
    [
        (
            "vtt",
            "WEBVTT\n\nNOTE by machine\n\n",
            "a1f/{n}-0\n00:0{n}.000 --> 00:0{n}.900 align:start\n<v {who}>{words}</v>\n\n",
        ),
        ("vtt", "\ufeffWEBVTT\r\n\r\n", "{n}\r\n00:00:0{n}.000 --> 00:00:0{n}.900\r\n{who}: {words}\r\n\r\n"),
        ("srt", "\n", "{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{who}: <i>{words}</i>\n\n"),
        ("srt", "", "{n} \n00:00:0{n},000 --> 00:00:0{n},900 \n{who}: {words} \n \n"),
    ],
    ids=["voices", "names", "subrip", "padded"],
)
def test_cues_are_joined_into_turns(one, suffix, opening, cue):
    text = opening + "".join(cue.format(n=n, who=who, words=words) for n, (who, words) in enumerate(CUES, 1))
    document = one(f"2024-05-20.{suffix}", text)
    assert said(document) == [("Ida Berg", "The fee rises to 110 in June."), ("Tom", "Fine.")]
    assert "[00:00:03] Tom" in document.text


def test_a_name_that_opens_many_cues_is_a_speaker_in_any_case(one):
    cues = (f"00:0{n}.000 --> 00:0{n}.900\n{who}: Yes.\n\n" for n, who in enumerate(["tom hale", "Ida"] * 3))
    assert said(one("2024-05-20.vtt", "WEBVTT\n\n" + "".join(cues))) == [("tom hale", "Yes."), ("Ida", "Yes.")] * 3


def test_a_notice_that_quotes_a_colon_has_no_speaker(one):
    chat = '5/20/24, 09:01 - Ida created group "Quay: north"\n5/20/24, 09:02 - Ida: Welcome'
    assert said(one("a.txt", chat)) == [("Ida", "Welcome")]


@pytest.mark.parametrize(("used", "given"), [("utf-8", None), ("gbk", "gbk")])
def test_an_archive_need_not_say_how_its_names_are_encoded(one, used, given):
    name = "2024年5月.txt".encode(used)
    archive = zipped({"x" * len(name): "The fee rose."}).replace(b"x" * len(name), name)
    assert str(one("a.zip", archive, encoding=given).date.start) == "2024-05-01"


def test_a_cue_may_have_two_voices(one):
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ida>Is it <i>paid</i>?</v>\n<v.loud Tom>Not yet.</v>\n"
    assert said(one("2024-05-20.vtt", text)) == [("Ida", "Is it paid?"), ("Tom", "Not yet.")]


@pytest.mark.parametrize(("plain", "page"), [("", NEW), ("Open this in a browser.", NEW), (NEW, "<img src=x>")])
def test_a_stub_does_not_stand_for_a_message(read, plain, page):
    (message := mail(plain)).add_alternative(page, subtype="html")
    assert by_day(read({"a.eml": bytes(message)})) == {"2024-05-20": [NEW]}


@pytest.mark.parametrize("subtype", ["plain", "html"])
def test_text_after_a_picture_is_read(read, subtype):
    message = mail("Here it is.", subtype=subtype)
    message.add_attachment(b"x" * 40_000, maintype="image", subtype="png", disposition="inline")
    message.add_attachment(NEW, subtype=subtype, disposition="inline")
    reading = read({"a.eml": bytes(message)})
    assert by_day(reading) == {"2024-05-20": ["Here it is.", NEW]} and "pictures" in reading.warnings[0]


@pytest.mark.parametrize("envelope", [b"From \n", b"From - Mon Jan 15 10:00:00 2024\n", b"From a@b 2024-01-15\r\n"])
def test_a_mailbox_is_read_message_by_message_whatever_one_holds(read, envelope):
    messages = (
        b"Date: 15 Jan 2024 10:00\nFrom: <@\n\nFees rise.\n\n>From June on.\n\nFrom then on, more.\n",
        b"Date: 16 Jan 2024 10:00\nContent-Type: text/plain; charset=gb2312\n\nFees \xff fall.\n",
        b"Date: 17 Jan 2024 10:00\n\n\0\1\2\0\0\0\3\0\0\xff\0\0\0\4\n",
        b"Received: by x; 18 Jan 2024 10:00\nContent-Type: text/plain; format=flowed; delsp=yes\n\nThe har \nbour.\n",
    )
    reading = read({"a.mbox": b"".join(envelope + message for message in messages)})
    days = by_day(reading)
    assert days["2024-01-15"] == ["Fees rise.", "From June on.", "From then on, more."]
    assert "fall" in days["2024-01-16"][0] and days["2024-01-18"] == ["The harbour."]
    assert reading.failed[0].source.endswith("message 3.eml")


def telegram(day, text):
    return {"id": 1, "type": "message", "date": f"{day}T10:00:00", "from": "Zoë", "text": text}


def discord(day, text):
    return {"timestamp": f"{day}T10:00:00+00:00", "content": text, "author": {"name": "Zoë", "discriminator": "0"}}


def messenger(stamp, text):
    return {"sender_name": "Zoë".encode().decode("latin-1"), "timestamp_ms": stamp, "content": text}


@pytest.mark.parametrize(
    "export",
    [
        {"messages": [telegram("2024-01-15", OLD), telegram("2024-05-20", [NEW[:9], {"text": NEW[9:]}])]},
        {"chats": {"list": [{"messages": [telegram(*one)]} for one in (("2024-01-15", OLD), ("2024-05-20", NEW))]}},
        {"messages": [discord("2024-01-15", OLD), discord("2024-05-20", NEW.replace("110", "**110**"))]},
        {"messages": [messenger(1716199200000, NEW), messenger(1705312800000, OLD)]},
    ],
)
def test_a_chat_in_json_is_read_day_by_day(read, export):
    documents = read({"a.json": json.dumps(export)}).documents
    assert {str(d.date.start): said(d) for d in documents} == {
        "2024-01-15": [("Zoë", OLD)],
        "2024-05-20": [("Zoë", NEW)],
    }


def test_a_subject_and_a_forward_may_be_encoded_against_the_rules(read):
    inner = base64.encodebytes(
        b"Date: 15 Jan 2024 10:00\nSubject: Caf\xe9\nContent-Type: text/plain; charset=latin1\n\nx"
    )
    outer = (
        b"Date: 20 May 2024 10:00\nSubject: Fwd\nContent-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    )
    assert read({"a.eml": outer + inner}).documents[1].title == "Café"


def test_an_address_in_angle_brackets_is_no_notice_of_whatsapp(one):
    chat = "1/15/24, 9:02 AM - Ada: Write to <ada@example.org>\n1/15/24, 9:03 AM - Bo: <Media omitted>\n"
    assert one("chat.txt", chat).text.endswith("Ada: Write to <ada@example.org>")
