"""Subtitles and transcripts as running text, with the time and the speaker of each line."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, zip_longest
from operator import attrgetter
from typing import NamedTuple

import pysubs2

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.io.documents.prose import Account, Omitted, Unit, segmented

# Programs leave out the hours, the zeros in front, or the fraction.
_TIME = r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d?)(?:[.,:](\d{1,9}))?"
_TIMES = re.compile(rf"^[ \t]*-?{_TIME} *--?> *{_TIME}.*", re.MULTILINE)
# What stands between a cue's words and the next cue's times: its number or, in WebVTT, its name.
_NEXT_NUMBER = re.compile(r"\n[ \t\ufeff]*\d+[ \t]*\n\Z|\n\n\d+\n\n\Z")
_NEXT_NAME = re.compile(r"\n\n.+\n\Z")
_NO_CUE = re.compile(r"\n\n(NOTE|STYLE|REGION|\ufeff?WEBVTT)\b(.*(?:\n.+)*)")

_STYLE = re.compile(r"\{(?:\\|[a-zA-Z]:)[^{}]*\}")
_REMARK = re.compile(r"\{([^{}]*)\}")
_DRAWING = re.compile(r"\\p[1-9]")
_READING = re.compile(r"<r[tp]\b[^<>]*>([^<]*)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s++([^<>]+)>")
# Other words in angle brackets are a transcriber's.
_TAG = re.compile(r"(?i)</?(?:[bciusv]|font|span|em|lang|ruby|r[bpt])(?:[ .][^<>]*)?>|<[\d:.]+>")
_LABEL = re.compile(r"([^\s:：][^:：!?\"]{0,59}?)(?::(?:\s+|$)|：\s*)")
_TURN = re.compile(r"^(?:[-–—]|>>)\s*(?![\d\s])")
_SOUND = re.compile(r"(?:\[[^\]]*\]|\([^)]*\)|（[^）]*）|<[^>]*>|[♪♫\s])*+")
_INSIDE_A_WORD = re.compile(r"[^\W\u0e00-\u9fff]|['’]")
_STOP = re.compile(r"(?<!\.)[.!?。！？؟।][\"'”’»)]?$")


class _Cue(NamedTuple):
    start: float
    end: float
    text: str
    voice: str = ""


class _Line(NamedTuple):
    cue: _Cue
    text: str
    voice: str
    #: Whether a dash or `>>` says that another person speaks.
    is_turn: bool


_START = attrgetter("start")


def subtitles_document(text: str, name: str, account: Account) -> Document:
    text = re.sub(r"\r{0,2}\n|\r", "\n", text)
    cues = [*_timed_blocks(text, account)] or sorted(_events(text, account), key=_START)
    # Where times overlap, people speak at once or two files were joined: the file's order holds.
    in_time = sorted(cues, key=_START)
    if all(one.end < other.start + 0.5 for one, other in pairwise(in_time)):
        cues = in_time
    shown = [lines for cue in cues if (lines := [*_lines(cue, account)])]
    return segmented(name, _spoken(_unscrolled(shown, account), account))


def _timed_blocks(text: str, account: Account) -> Iterator[_Cue]:
    """SRT and WebVTT. The library takes notes for speech, and loses short times and numbers."""
    is_webvtt = text.lstrip().startswith("WEBVTT")
    if is_webvtt:
        notes = (words for kind, words in _NO_CUE.findall(text) if kind == "NOTE")
        account.add(Omitted.COMMENTS, " ".join(notes))
        text = _NO_CUE.sub("", text)
    found = [*_TIMES.finditer(text)]
    if found and not is_webvtt:
        account.add(Omitted.FRONT_MATTER, _NEXT_NUMBER.sub("", f"\n{text[: found[0].start()]}"))
    for times, following in zip_longest(found, found[1:]):
        words = text[times.end() : following and following.start()]
        if following:
            words = (_NEXT_NAME if is_webvtt else _NEXT_NUMBER).sub("", words)
        yield _Cue(_seconds(*times.groups("0")[:4]), _seconds(*times.groups("0")[4:]), words)


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return float(f"{3600 * int(hours) + 60 * int(minutes) + int(seconds)}.{fraction}")


def _events(text: str, account: Account) -> Iterator[_Cue]:
    """SubStation, and the rarer formats that the library knows."""
    try:
        events = pysubs2.SSAFile.from_string(text).events
    except (pysubs2.Pysubs2Error, ValueError, LookupError) as error:
        raise InputError("there are no subtitles with times in it. Check the file.") from error
    seen = set()
    for event in (event for event in events if not _DRAWING.search(event.text)):
        # The library's own `plaintext` takes quadratic time on braces that never close.
        words = re.sub(r"\\[Nn]", "\n", _STYLE.sub("", event.text)).replace(r"\h", " ")
        account.add(Omitted.COMMENTS, " ".join(_REMARK.findall(words)))
        words = _REMARK.sub("", words)
        cue = _Cue(event.start / 1000, event.end / 1000, words, event.name)
        # A line is laid over itself to give it a shadow or a glow.
        if event.is_comment or cue in seen:
            account.add(Omitted.COMMENTS if event.is_comment else Omitted.REPEATS, words)
        else:
            seen.add(cue)
            yield cue


def _lines(cue: _Cue, account: Account) -> Iterator[_Line]:
    account.add(Omitted.READINGS, " ".join(_READING.findall(cue.text)))
    text = _VOICE.sub(r"\n\g<0>", _READING.sub("", _STYLE.sub("", cue.text)))
    voice = cue.voice
    for line in re.split(r"\n|<br ?/?>|\\N", text):
        if named := _VOICE.match(line):
            voice = html.unescape(named[1]).strip()
        words, is_turn = _TURN.subn("", " ".join(html.unescape(_TAG.sub("", line)).split()))
        if words:
            yield _Line(cue, words, voice, bool(is_turn))


def _unscrolled(cues: list[list[_Line]], account: Account) -> list[list[_Line]]:
    """Live captions show each line again as it grows or scrolls. Speech that repeats is kept."""
    new = [*cues[:1], *(_added(before, cue) for before, cue in pairwise(cues))]
    repeating = [(cue, own) for cue, own in zip(cues, new) if own != cue]
    repeats = " ".join(_said(cue).removesuffix(_said(own)) for cue, own in repeating)
    # The sign is that many cues repeat something, and that some then go on.
    is_live = 5 * len(repeating) >= 2 * (len(cues) - 1) and any(own for _, own in repeating)
    if not is_live or len(repeats) < 10:
        return cues
    account.add(Omitted.REPEATS, repeats)
    return [*filter(None, new)]


def _said(lines: list[_Line]) -> str:
    return " ".join(line.text for line in lines)


def _added(before: list[_Line], cue: list[_Line]) -> list[_Line]:
    """The cue without the last lines of the one before, if it begins with them."""
    for count in range(min(len(before), len(cue), 4), 0, -1):
        again = _said(cue[:count])
        rest = again.removeprefix(_said(before[-count:]))
        if rest != again and not _INSIDE_A_WORD.match(rest):
            grown = [cue[count - 1]._replace(text=rest.strip(), is_turn=False)] if rest else []
            return grown + cue[count:]
    return cue


def _spoken(cues: list[list[_Line]], account: Account) -> Iterator[Unit]:
    names = _names(cues)
    speaker, previous = None, ""
    for cue, text, who, is_turn in chain.from_iterable(cues):
        if not who and (label := _LABEL.match(text)) and label[1] in names:
            who, text = label[1], text[label.end() :]
            account.add(Omitted.SPEAKERS, who)
        if who != speaker if who else is_turn:
            speaker = who or None
            # No sentence runs on into another person's words.
            previous = previous if _STOP.search(previous[-4:]) else ""
        if _SOUND.fullmatch(text):
            account.add(Omitted.SOUNDS, text)
            continue
        meta = {"start": cue.start, "end": cue.end} | ({"speaker": speaker} if speaker else {})
        yield not previous, text, meta
        previous = text


def _names(cues: list[list[_Line]]) -> set[str]:
    """Of what stands before a colon, the speakers. `Note: …` names none."""

    def labels(lines: Iterable[_Line]) -> Counter[str]:
        return Counter(found[1] for line in lines if (found := _LABEL.match(line.text)))

    def is_like_a_name(label: str) -> bool:
        words = re.sub(r"\(.*\)", "", label).split()
        return len(words) < 4 or 2 * sum(map(str.islower, words)) <= len(words)

    opening = labels(cue[0] for cue in cues)
    # A meeting's transcript names nearly every cue, as its speakers chose to be called.
    if 2 * opening.total() > len(cues) > 1:
        names = {label for label, uses in opening.items() if uses > 1 or is_like_a_name(label)}
    else:
        names = {label for label, uses in opening.items() if uses > 1 and label[0].isupper()}
        names = {*filter(is_like_a_name, names)} if len(names) > 1 else set()
    everywhere = labels(chain.from_iterable(cues))
    return names | {label for label in everywhere if label.isupper() and label.count(" ") < 3}
