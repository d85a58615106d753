"""Talk, turn by turn: exports of chats, and subtitles. Speakers and times are kept, and markup is not."""

import html
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from eragraph.ingest.content import Body, Content, Notice, not_read
from eragraph.ingest.sources import Neighbour
from eragraph.ingest.text import clean, join_lines
from eragraph.shared.documents import HEADING, PROSE, Block
from eragraph.shared.errors import InputError

_TIME = r"(?:[上下]午|午[前後])?\d\d?[:.]\d\d(?:[:.]\d\d)?(?: ?[ap]\.? ?m\.?)?"
# Android: `1/15/24, 9:02 AM - Ada: …`. iPhone: `[15.01.24, 09:02:11] Ada: …`.
_WHATSAPP = re.compile(
    rf"^(?P<bracket>\[)?(?P<day>\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}}),? (?P<time>{_TIME})(?(bracket)\]| [-–]) "
    r"(?:~? ?(?P<name>[^:\"“„«\n]{1,60}): )?",
    re.IGNORECASE | re.MULTILINE,
)
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_NOT_SAID = re.compile(
    r"<(?![^<>]*(?:@|://))[^<>\n]{5,80}>$|^(?:this message was deleted|you deleted this message|null)\.?$", re.I
)
_STYLED = re.compile(r"(?<![\w*_~`])(```|[*_~`])(?=\S)([^\n]{1,500}?)(?<=\S)\1(?![\w])")
_SLACK_LINK = re.compile(r"<([@#!]?)([^<>|]{1,2000})(?:\|([^<>]{0,2000}))?>")
_SLACK_NOTICE = re.compile(r"(?:channel|group)_(?:join|leave)|tombstone")
_SLACK_LISTS = re.compile(
    r"(?:users|org_users|channels|groups|dms|mpims|integration_logs|canvases|lists|file_conversations"
    r"|huddle_transcripts|content_flags)\.json"
)
_NAMED_CUE = re.compile(r"(?:>> ?|- ?)?\[?([^\W\d_][\w.'’() -]{1,40})(?::|\]:?) +")
_PARAGRAPH_CHARACTERS = 600


@dataclass(frozen=True, slots=True)
class _Said:
    time: str
    speaker: str
    words: str
    day: str = ""


def _body(messages: Iterable[_Said], label: str = "") -> Body:
    """A heading for each day, by which a long chat is split. Only what was said is searched."""
    parts: list[str] = []
    blocks: list[Block] = []
    levels: dict[int, int] = {}
    length, day = 0, ""
    for message in messages:
        if not (words := clean(message.words).strip()):
            continue
        if message.day != day:
            day, levels[length] = message.day, 1
            blocks.append(Block(length, length + len(day), HEADING))
            parts.append(day)
            length += len(day) + 2
        speaker = " ".join(clean(message.speaker).split())
        opening = f"[{message.time}] {speaker}: " if speaker else f"[{message.time}] "
        blocks.append(Block(length + len(opening), length + len(opening + words), PROSE, speaker))
        parts.append(opening + words)
        length += len(parts[-1]) + 2
    return Body("\n\n".join(parts), tuple(blocks), label=label, levels=levels)


def _unstyled(words: str) -> str:
    def shown(styled: re.Match[str]) -> str:
        return "" if styled[1] == "~" else styled[2] if "`" in styled[1] else _unstyled(styled[2])

    return re.sub(r"(?<=\S)  +", " ", _STYLED.sub(shown, words).replace("```", ""))


def read_whatsapp(text: str) -> Body | None:
    """None for any other text."""
    if not _WHATSAPP.match(text[:100].replace("\u202f", " ").lstrip("\u200e\n ")):
        return None
    text = re.sub("(?m)^\u200e", "", text.replace("\u202f", " ").lstrip())
    found = list(_WHATSAPP.finditer(text))
    # A log may be stamped in the same way, but has levels, or nobody, where a chat has names.
    if 2 * sum(bool(one["name"]) and not one["name"].isupper() for one in found) < len(found) - 3:
        return None
    ends = [*(one.start() for one in found[1:]), len(text)]
    messages = []
    for one, end in zip(found, ends, strict=True):
        # An iPhone puts this mark before its own notices, in any language. Android's have no speaker.
        words = text[one.end() : end].strip().partition("\u200e")[0]
        if one["name"]:
            day = re.sub(r"^(\d\d?\D\d\d?\D)(\d\d)$", r"\g<1>20\2", one["day"])
            words = _unstyled(_NOT_SAID.sub("", _DIRECTION_MARKS.sub("", words)))
            messages.append(_Said(one["time"], _DIRECTION_MARKS.sub("", one["name"]).strip("~ "), words, day))
    return _body(messages) if messages else None


def is_slack_list(name: str, neighbour: Neighbour) -> bool:
    """Whether a file is one of an export's lists of users, channels and the like."""
    return bool(_SLACK_LISTS.fullmatch(name) and _slack_names(neighbour("users.json")))


def read_slack(items: Sequence[Any], channel: str, neighbour: Neighbour) -> Body | None:
    """One day of one channel; None for any other JSON."""
    if not items or not all(_is_slack_message(item) for item in items):
        return None
    names = {str(item.get("user")): name for item in items if (name := _real_name(item.get("user_profile")))}
    names |= _slack_names(neighbour("../users.json"))
    messages = [
        _Said(
            f"{_sent(item):%H:%M} UTC",
            names.get(str(item.get("user"))) or str(item.get("username") or item.get("user") or ""),
            _slack_words(item, names),
        )
        for item in items
        if not _SLACK_NOTICE.fullmatch(str(item.get("subtype")))
    ]
    files = [
        clean(str(file["name"]))
        for item in items
        for file in _listed(item.get("files"))
        if file.get("name") and not str(file.get("mimetype")).startswith("image")
    ]
    warnings = (f"the export holds only links to the files that were shared ({', '.join(files)}).",) if files else ()
    return replace(_body(messages, f"#{channel} {_sent(items[0]):%Y-%m-%d}"), warnings=warnings)


def _is_slack_message(item: object) -> bool:
    is_message = isinstance(item, dict) and item.get("type") == "message"
    return is_message and bool(re.fullmatch(r"\d{9,10}\.\d{6}", str(item.get("ts"))))  # type: ignore[attr-defined]


def _sent(item: Mapping[str, Any]) -> datetime:
    return datetime.fromtimestamp(float(item["ts"]), UTC)


def _listed(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _real_name(user: object) -> str:
    return (
        str(user.get("real_name") or user.get("display_name") or user.get("name") or "")
        if isinstance(user, dict)
        else ""
    )


def _slack_names(data: bytes) -> dict[str, str]:
    try:
        users = _listed(json.loads(data))
    except (ValueError, RecursionError):
        return {}
    return {
        user["id"]: str(user.get("real_name") or _real_name(user.get("profile")) or _real_name(user))
        for user in users
        if isinstance(user.get("id"), str) and re.fullmatch(r"[UW][A-Z\d]+", user["id"])
    }


def _slack_words(item: Mapping[str, Any], names: Mapping[str, str]) -> str:
    def shown(link: re.Match[str]) -> str:
        sign, target, label = link.groups()
        if sign == "@":
            return f"@{names.get(target) or label or target}"
        return f"#{label or target}" if sign == "#" else label or f"{'@' * bool(sign)}{target.removeprefix('mailto:')}"

    # A program's message may have no text but that of its attachments.
    attached = (str(one.get("text") or one.get("fallback") or "") for one in _listed(item.get("attachments")))
    words = str(item.get("text") or "\n".join(attached))
    return html.unescape(_unstyled(_SLACK_LINK.sub(shown, words)))


def read_chats(value: object) -> list[Content]:
    """An export of Telegram, Messenger, Instagram or Discord, as each day of each chat. Empty for any other JSON."""
    if not isinstance(value, dict):
        return []
    lists = (value.get(key) for key in ("chats", "left_chats"))
    chats = [chat for one in lists if isinstance(one, dict) for chat in _listed(one.get("list"))] or [value]
    contents: list[Content] = []
    unread = []
    for chat in chats:
        items = _listed(chat.get("messages"))
        if len(messages := [said for item in items if (said := _chat_message(item))]) < len(items):
            return []
        name = _unmangled(str(chat.get("name") or chat.get("title") or _real_name(chat.get("channel"))))
        unread += ["shared files" for item in items if any(item.get(key) for key in ("file", "files", "attachments"))]
        for day, own in groupby(sorted(messages, key=lambda said: (said.day, said.time)), lambda said: said.day):
            body = _body((replace(said, day="", time=said.time[:5]) for said in own), f"{name} {day}".strip())
            contents += [replace(body, fields={"date": day}, fields_name="message header", is_message=True)]
    return [*contents, *map(Notice, not_read(unread))]


def _chat_message(item: Mapping[str, Any]) -> _Said | None:
    match item:
        case {"type": "message" | "service", "id": _, "date": str(sent), "text": text}:
            pieces = [
                {"text": piece} if isinstance(piece, str) else piece
                for piece in ([text] if isinstance(text, str) else text or ())
            ]
            words = "".join(
                str(piece.get("text", "")) for piece in _listed(pieces) if piece.get("type") != "strikethrough"
            )
            speaker = str(item.get("from") or "")
        case {"sender_name": str(name), "timestamp_ms": str(stamp)} if stamp.isdecimal() and len(stamp) < 14:
            sent = datetime.fromtimestamp(int(stamp) / 1000, UTC).isoformat()
            speaker, words = _unmangled(name), _unmangled(str(item.get("content") or ""))
        case {
            "author": {"name": str(name), "discriminator": _} as author,
            "timestamp": str(sent),
            "content": str(text),
        }:
            speaker, words = str(author.get("nickname") or name), _unstyled(re.sub(r"([*_~])\1", r"\1", text))
        case _:
            return None
    return _Said(sent[11:], speaker, words, sent[:10]) if re.match(r"\d{4}-\d\d-\d\d.\d\d:", sent) else None


def _unmangled(text: str) -> str:
    """Meta's exports write each byte of UTF-8 as a character."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text


def read_subtitles(text: str) -> list[Content]:
    """Cues are cut to fit a screen, so they are joined again into sentences and turns."""
    turns: list[_Said] = []
    for cue in _cues(text.strip()):
        last = turns[-1] if turns else None
        if last is None or cue.speaker not in ("", last.speaker):
            turns.append(cue)
        elif len(last.words) > _PARAGRAPH_CHARACTERS * (1 if last.words[-1] in ".?!。？！" else 5):
            turns.append(replace(cue, speaker=last.speaker))
        else:
            turns[-1] = replace(last, words=join_lines(last.words, cue.words))
    return [_body(turns)]


def _cues(text: str) -> Iterator[_Said]:
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    try:
        is_vtt = text.startswith("WEBVTT")
        source = text if is_vtt else "\n".join(map(str.rstrip, text.split("\n")))
        captions = webvtt.from_buffer(io.StringIO(source), "vtt" if is_vtt else "srt")
    except (MalformedFileError, MalformedCaptionError) as error:
        raise InputError("it is neither WebVTT nor SubRip. Export the transcript again.") from error
    openings = Counter(named[1] for caption in captions if (named := _NAMED_CUE.match(caption.text)))
    shown: list[tuple[str, str]] = []
    for caption in captions:
        _, *voices = re.split(r"<v(?:\.\S+)? +([^>]*)>", f"<v >{caption.raw_text}")
        lines = [
            (voice, line)
            for voice, said in zip(voices[::2], voices[1::2], strict=True)
            for raw in said.splitlines()
            if (line := re.sub(r"{\\\w+}|</?[\w.:]+(?: [^<>]*=[^<>]*)?>", "", raw).strip())
        ]
        # Automatic captions roll: each repeats the last line of the one before.
        for speaker, line in lines[1:] if lines[:1] == shown[-1:] else lines:
            words = html.unescape(line)
            if not speaker and (named := _NAMED_CUE.match(words)) and (_is_name(named[1]) or openings[named[1]] > 2):
                speaker, words = named[1], words[named.end() :]
            yield _Said(caption.start.partition(".")[0], html.unescape(speaker), words)
        shown = lines or shown


def _is_name(words: str) -> bool:
    return len(words.split()) <= 4 and not words[0].islower() and not words.split()[-1][0].islower()
