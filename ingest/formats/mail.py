"""E-mail: one message or a mailbox of them, with what they forward and what is attached to them."""

import re
from binascii import a2b_base64
from collections.abc import Iterator, Sequence
from dataclasses import replace
from email import message_from_bytes, policy
from email.errors import MessageError
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.utils import parsedate_tz
from mimetypes import guess_extension

from lxml.etree import _Element as Element

from eragraph.ingest.content import Body, Composer, Content, InnerFile, not_read, outside
from eragraph.ingest.context import split_items
from eragraph.ingest.dates import find_dates
from eragraph.ingest.formats.html import html_body, parse_html, text_of, write_html
from eragraph.ingest.formats.page import page_encoding
from eragraph.ingest.text import clean, declared_encoding, decode, unwrap
from eragraph.shared.documents import Block, short_hash
from eragraph.shared.errors import InputError
from eragraph.shared.language import word_groups
from eragraph.shared.periods import Calendar
from eragraph.shared.sentences import split_paragraphs

_WORDS = word_groups("mail_words", __file__)
# Not every program escapes a line of text that starts with "From ", so headers must follow.
_ENVELOPE = re.compile(
    rb"^From [^\n]*\n(?=(?:(?:[\w-]+:|[ \t])[^\n]*\n){0,200}?(?i:from|date|received|message-id):)", re.MULTILINE
)
# Headers are read as mere text, since many are too ill-formed to parse.
_POLICY = policy.default.clone(header_factory=HeaderRegistry(use_default_map=False), refold_source="none")
_LOGO_BYTES = 30_000
_WROTE, _FROM, _SENT, _ORIGINAL, _FORWARDED, _FORWARDS = (
    "|".join(_WORDS[key]) for key in ("wrote", "from", "date", "original", "forwarded", "forwards")
)
_ATTRIBUTION = (
    rf"^(?:On|Am|Le|El|Il|Op|Em|在) ?(?=[^\n]{{0,60}}\d)[^\n]{{5,200}}\n?[^\n]{{0,100}}(?:{_WROTE})[^\n:]{{0,100}}[:：]"
)
_QUOTE = re.compile(rf"((?:{_ATTRIBUTION}\s*\n)?(?:^>[^\n]*\n?)+)", re.MULTILINE)
# From any of these on, all is an older message.
_OLDER = re.compile(
    rf"^[>\s]{{0,4}}(?:[-_ ]*(?:{_ORIGINAL}|(?P<forwarded>{_FORWARDED}))[-_ :：]*$"
    rf"|\*?(?:{_FROM}) ?[:：][^\n]{{1,200}}?\s+(?:[^\n]{{1,300}}\n+){{0,2}}?\*?(?:{_SENT}) ?[:：][^\n]*\d)"
    rf"|(?P<wrote>{_ATTRIBUTION})(?!\s*>)",
    re.MULTILINE | re.IGNORECASE,
)
_FORWARDING = re.compile(rf"\s*(?:{_FORWARDS}) ?[:：]", re.IGNORECASE)
_HEADERS = {word: name for name in ("from", "to", "cc", "date", "subject") for word in _WORDS[name]}
_HEADER = re.compile(rf"(?:^| )\*?({'|'.join(_HEADERS)}) ?[:：]\*? ?", re.IGNORECASE)


def read(data: bytes, encoding: str | None) -> list[Content]:
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")) or b"\0" in data[:4]:
        data = decode(data).encode()
    data = (data if b"\n" in data else data.replace(b"\r", b"\n")).lstrip()
    messages = [one for one in (_ENVELOPE.split(data) if _ENVELOPE.match(data) else [data]) if one.strip()]
    contents: list[Content] = []
    for n, one in enumerate(messages, 1):
        try:
            contents += list(_message(message_from_bytes(one, policy=_POLICY), encoding, len(messages) > 1))
        except (InputError, MessageError, RecursionError, ValueError, LookupError) as error:
            failure = "it is not a well-formed e-mail. Save it again from the mail program."
            if len(messages) == 1:
                raise InputError(failure) from error
            contents.append(InnerFile(f"message {n}.eml", b"", failure=failure))
    return contents


def _message(message: Message, encoding: str | None, one_of_many: bool) -> Iterator[Content]:
    subject = _header(message, "subject", encoding)
    fields = {name: value for name in ("from", "to") if (value := _header(message, name, encoding))}
    if written := str(message["date"] or str(message["received"] or "").rpartition(";")[2]).strip():
        # The sender's own day, whatever the time zone.
        sent = parsedate_tz(written)
        fields["date"] = "{:04}-{:02}-{:02}".format(*sent[:3]) if sent else clean(written)
    parts = [part for part in _shown_parts(message, encoding) if not part.get_content_type().endswith("-signature")]
    body, forwarded = _own_words(_body([part for part in parts if _is_text(part)], subject, encoding), subject)
    pictures = [part for part in parts if part.get_content_maintype() == "image" and not _is_attached(part)]
    warnings = not_read("pictures" for part in pictures if len(_payload(part)) > _LOGO_BYTES)
    yield replace(body, label=subject, fields=fields, fields_name="message header", is_message=True, warnings=warnings)

    # Two messages of a mailbox may each carry an invoice.pdf.
    folder = f"{short_hash(written, subject, fields.get('from'))[:8]}/" if one_of_many else ""
    files = [("forwarded.eml", _as_message(forwarded))] if forwarded else []
    files += [_as_file(part) for part in parts if not _is_text(part) and part not in pictures]
    names = [name for name, _ in files]
    for n, (name, data) in enumerate(files):
        yield InnerFile(folder + (f"{n + 1}/{name}" if name in names[:n] else name), data, fields.get("date", ""))


def _header(message: Message, name: str, encoding: str | None) -> str:
    """Old programs put the bytes of the text's own encoding in a header."""
    raw = next((str(value) for key, value in message.raw_items() if key.lower() == name), "")
    charset = declared_encoding(next(filter(None, message.get_charsets()), "")) or encoding
    text = raw if raw.isascii() else decode(raw.encode("utf-8", "surrogateescape"), charset)
    return " ".join(clean(_POLICY.header_fetch_parse(name, text)).split())


def _shown_parts(message: Message, encoding: str | None) -> Iterator[Message]:
    """Of the same text in several forms a mail program shows the last, which we take unless it is a mere stub."""
    if not message.is_multipart() or message.get_content_type() == "message/rfc822":
        yield message
        return
    forms = [list(_shown_parts(part, encoding)) for part in message.get_payload() if isinstance(part, Message)]
    sizes = [sum(_size(part, encoding) for part in form if _is_text(part)) for form in forms if len(forms) > 1]
    best = max((n for n, size in enumerate(sizes) if 2 * size >= max(sizes)), default=0)
    for n, form in enumerate(forms):
        is_shown = n == best or message.get_content_subtype() != "alternative"
        yield from (part for part in form if is_shown or not _is_text(part))


def _is_attached(part: Message) -> bool:
    return part.get_content_disposition() == "attachment"


def _is_text(part: Message) -> bool:
    # A multipart whose boundary is missing is a mere text.
    is_text = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    return is_text and not _is_attached(part) and not part.get_filename()


def _payload(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _as_file(part: Message) -> tuple[str, bytes]:
    name = clean(part.get_filename() or "").replace("\\", "/").rpartition("/")[2].strip()
    if part.is_multipart():
        data = bytes(part.get_payload(0))  # type: ignore[arg-type]
        is_encoded = str(part["content-transfer-encoding"]).lower() == "base64" and b":" not in data
        return f"{name.removesuffix('.eml') or 'forwarded'}.eml", a2b_base64(data) if is_encoded else data
    return name or f"attachment{guess_extension(part.get_content_type()) or ''}", _payload(part)


def _text(part: Message, encoding: str | None) -> str:
    data = _payload(part)
    charset = declared_encoding(part.get_content_charset() or "") or page_encoding(data)
    # The one usual encoding whose bytes are also valid UTF-8.
    text = clean(data.decode(charset, "replace")) if charset == "iso2022_jp" else decode(data, charset or encoding)
    if str(part.get_param("format")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?m)^(?!>|-- $)(.*) \n(?=[^>\n])", rf"\1{joint}", text)
    # A mailbox puts ">" before a line that starts with "From ". That is no quotation, unless one surrounds it.
    return re.sub(
        r"(?m)(?:^>.*\n?)+",
        lambda run: run[0] if re.search("(?m)^>(?!From )", run[0]) else run[0].replace(">From ", "From "),
        text,
    )


def _size(part: Message, encoding: str | None) -> int:
    text = _text(part, encoding)
    return len(text_of(parse_html(text)) if part.get_content_subtype() == "html" else re.sub(r"http\S+|\s", "", text))


def _body(parts: Sequence[Message], subject: str, encoding: str | None) -> Body:
    composer = Composer()
    composer.heading(subject, 0)
    for part in parts:
        text = _text(part, encoding)
        if part.get_content_subtype() == "html":
            write_html(composer, _mark_quotes(parse_html(text)))
            continue
        for n, piece in enumerate(_QUOTE.split(text)):
            if n % 2:
                composer.aside(piece)
                continue
            for paragraph in split_paragraphs(piece):
                for start, end, indent in split_items(piece, *paragraph):
                    composer.paragraph(unwrap([line.strip() for line in piece[start:end].split("\n")]), depth=indent)
    return composer.body()


def _mark_quotes(root: Element) -> Element:
    """Write what a page quotes as plain text would have it, after ">"."""
    quotes = [one for one in root.iter("blockquote") if one.get("type") == "cite" or "quote" in one.get("class", "")]
    within = set(quotes)
    for quote in [quote for quote in quotes if within.isdisjoint(quote.iterancestors())]:
        tail, lines = quote.tail, html_body(quote).text.split("\n")
        quote.clear()
        quote.tag, quote.text, quote.tail = "pre", "\n".join(f"> {line}" for line in lines), tail
    return root


def _own_words(body: Body, subject: str) -> tuple[Body, str]:
    """What a message quotes was written at another date: it is kept, and not searched. A forward is taken out."""
    start = len(subject) if body.text.startswith(subject) else 0
    is_forward = bool(_FORWARDING.match(subject))
    # A memo may open with "From:" and "Date:" of its own.
    older = next(
        (
            found
            for found in _OLDER.finditer(body.text, start)
            if is_forward
            or found["forwarded"]
            or (body.text[start : found.start()].strip() and ">" not in found[0][:4])
        ),
        None,
    )
    end = older.start() if older else len(body.text)
    quotes = [*(found.span() for found in _QUOTE.finditer(body.text, 0, end)), (end, len(body.text))]
    blocks = [own for block in body.blocks for own in outside(body.text, block, quotes)]
    if older and not older["wrote"] and (is_forward or older["forwarded"]):
        return replace(body, text=body.text[:end].rstrip(), blocks=tuple(blocks)), body.text[end:].strip()
    return replace(body, blocks=tuple(blocks) or (Block(0, 0),)), ""


def _as_message(forwarded: str) -> bytes:
    """A message that was pasted into another, with its header lines made real again."""
    lines = forwarded.split("\n")
    if lines[-1].startswith(">"):
        lines = [re.sub(r"^> ?", "", line) for line in lines]
    fields: dict[str, str] = {}
    at = 0 if _HEADER.match(lines[0]) else 1
    while at < len(lines) and (not lines[at].strip() or _HEADER.match(lines[at])):
        _, *pairs = _HEADER.split(lines[at])
        found = {_HEADERS.get(word.lower(), ""): value for word, value in zip(pairs[::2], pairs[1::2], strict=True)}
        if found.keys() & fields.keys():
            break
        fields |= found
        at += 1
    # A date that only a person could read one way is left to the message that forwards it.
    dates = [one for one in find_dates(fields.pop("date", "")[:100], Calendar()) if len(one.readings) == 1]
    header = [f"{name}: {fields[name].strip()}" for name in ("from", "to", "subject") if name in fields]
    header += [f"date: {one.readings[0].start}" for one in dates[:1] if not one.year]
    return "\n".join((*header, "content-type: text/plain; charset=utf-8", "", *lines[at:])).encode()
