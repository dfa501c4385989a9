"""Subtitles and transcripts as running text, with the time and the speaker of each line."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise, zip_longest
from operator import attrgetter
from typing import NamedTuple

import pysubs2

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.io.documents.prose import Account, Omitted, Unit, ends_a_sentence, segmented

# Programs leave out the hours, the zeros in front, or the fraction.
_TIME = r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d?)(?:[.,:](\d{1,9}))?"
_TIMES = re.compile(rf"^[ \t]*-?{_TIME}(?: *--?> *|(?<=\.\d{{3}}),){_TIME}.*", re.MULTILINE)
# What stands between a cue's words and the next cue's times: its name or its number.
_NEXT_NAME = re.compile(r"\n[ \t]*\n.+\n\Z|\n[ \t\ufeff]*\d+[ \t]*\n\Z|\n\n\d+\n\n\Z")
# Teams also saves a transcript for Word, with each speaker's name on a line under the times.
_NAME_UNDER_TIMES = re.compile(r"^([\d:.]+ --> [\d:.]+)\n++(.+)\n++(?![\d:.]+ -->)", re.MULTILINE)
_NO_CUE = re.compile(r"\n\n(NOTE|STYLE|REGION|\ufeff?WEBVTT)\b(.*(?:\n.+)*)")

_STYLE = re.compile(r"\{(?:\\|[a-zA-Z]:)[^{}]*\}")
_REMARK = re.compile(r"\{([^{}]*)\}")
_DRAWING = re.compile(r"\\p[1-9][^{}]*+\}?[^{]*")
_READING = re.compile(r"(?i)<r[tp]\b[^<>]*>((?:(?!</?r).)*+)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s++([^<>]+)>")
# Other words in angle brackets are a transcriber's.
_TAG = re.compile(r"(?i)</?(?:[bciusv]|font|span|em|lang|ruby|r[bpt])(?:[ .][^<>]*)?>|<[\d:.]+>")
_LABEL = re.compile(r"([^\s:：][^:：!?]{0,99}?)\s?(?::(?:\s+|$|(?=[\u3040-\ud7af]))|：\s*)")
_BRACKETED = re.compile(r"\[[^][]*\]")
_TURN = re.compile(r"^(?:[-–—]|>>)\s*(?![\d\s])")
_SOUND = re.compile(r"(?:\[[^\]]*\]|\([^)]*\)|（[^）]*）|<[^>]*>|[♪♫\s])*+")
_INSIDE_A_WORD = re.compile(r"[^\W\u0e00-\u9fff]|['’]")
_LONGEST_REPEAT = 2_000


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


def is_transcript(text: str) -> bool:
    return bool(_NAME_UNDER_TIMES.match(text))


def transcript_document(text: str, name: str, account: Account) -> Document:
    return subtitles_document(_NAME_UNDER_TIMES.sub(r"\1\n<v \2>", text), name, account)


def subtitles_document(text: str, name: str, account: Account) -> Document:
    text = re.sub(r"\r{0,2}\n|\r", "\n", text)
    cues = [*_timed_blocks(text, account)] or sorted(_events(text, account), key=_START)
    # Where times overlap, people speak at once or two files were joined: the file's order holds.
    in_time = sorted(cues, key=_START)
    if all(one.end < other.start + 0.5 for one, other in pairwise(in_time)):
        cues = in_time
    shown = [lines for cue in cues if (lines := [*_lines(cue, account)])]
    return segmented(name, _spoken(list(_unscrolled(shown, account)), account))


def _timed_blocks(text: str, account: Account) -> Iterator[_Cue]:
    """SRT, WebVTT and SBV. The library reads notes as speech, and loses times and numbers."""
    is_webvtt = text.lstrip().startswith("WEBVTT")
    if is_webvtt:
        notes = (words for kind, words in _NO_CUE.findall(text) if kind == "NOTE")
        account.add(Omitted.COMMENTS, " ".join(notes))
        text = _NO_CUE.sub("", text)
    found = [*_TIMES.finditer(text)]
    if found and not is_webvtt:
        account.add(Omitted.FRONT_MATTER, _NEXT_NAME.sub("", f"\n\n{text[: found[0].start()]}"))
    for times, following in zip_longest(found, found[1:]):
        words = text[times.end() : following and following.start()]
        if following:
            words = _NEXT_NAME.sub("", words)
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
    for event in events:
        # The library's own `plaintext` takes quadratic time on braces that never close.
        words = _STYLE.sub("", _DRAWING.sub(r"\\p0}", event.text))
        words = re.sub(r"\\[Nn]", "\n", words).replace(r"\h", " ")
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
    account.add(Omitted.READINGS, _TAG.sub("", " ".join(_READING.findall(cue.text))))
    text = _VOICE.sub(r"\n\g<0>", _READING.sub("", _STYLE.sub("", cue.text)))
    text = _BRACKETED.sub(lambda sound: sound[0].replace("\n", " "), text)
    voice = cue.voice
    for line in re.split(r"\n|<br ?/?>|\\N", text):
        if named := _VOICE.match(line):
            voice = html.unescape(named[1]).strip()
        words, is_turn = _TURN.subn("", " ".join(html.unescape(_TAG.sub("", line)).split()))
        if words:
            yield _Line(cue, words, voice, bool(is_turn))


def _unscrolled(cues: list[list[_Line]], account: Account) -> Iterator[list[_Line]]:
    """Live captions show each line again as it grows or scrolls. Speech that repeats is kept."""
    repeats = ["", *(_repeated(before, cue) for before, cue in pairwise(cues))]

    def is_live(places: Sequence[int]) -> bool:
        """Whether more is repeated than a word or two, and some of these cues then go on."""
        size = sum(len(repeats[at].encode(errors="replace")) for at in places)
        return size >= 10 and any(repeats[at] != _said(cues[at]) for at in places)

    repeating = [at for at, repeat in enumerate(repeats) if repeat]
    is_all_live = 5 * len(repeating) >= 2 * (len(cues) - 1) and is_live(repeating)
    for _, run in groupby(range(len(cues)), lambda at: bool(repeats[at])):
        places = list(run)
        if is_all_live or (len(places) > 2 and is_live(places)):
            account.add(Omitted.REPEATS, " ".join(repeats[at] for at in places))
            yield from filter(None, (_after(len(repeats[at]), cues[at]) for at in places))
        else:
            yield from (cues[at] for at in places)


def _said(lines: list[_Line]) -> str:
    return " ".join(line.text for line in lines)


def _repeated(before: list[_Line], cue: list[_Line]) -> str:
    """The end of one cue with which the next begins: its last line, or at least two words."""
    again, now = _said(before)[-_LONGEST_REPEAT:], _said(cue)
    while " " in again or again == before[-1].text:
        if now.startswith(again) and not _INSIDE_A_WORD.match(now, len(again)):
            return again
        again = again.partition(" ")[2]
    return ""


def _after(length: int, cue: list[_Line]) -> list[_Line]:
    """The cue without so many of its first characters."""
    kept = []
    for line in cue:
        if length <= 0:
            kept.append(line)
        elif rest := line.text[length:].strip():
            kept.append(line._replace(text=rest, is_turn=False))
        length -= len(line.text) + 1
    return kept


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
            if not ends_a_sentence(previous) or previous.endswith(("…", "...")):
                previous = ""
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
        is_a_clause = len(words) > 3 and words[0].istitle() and " ".join(words[1:]).islower()
        return len(words) < 15 and not is_a_clause and label.count('"') % 2 == 0

    opening = labels(cue[0] for cue in cues)
    share = opening.total() / len(cues) if cues[1:] else 0
    # A meeting's transcript names most cues, as its speakers chose to be called.
    if share > (1 / 3 if len(opening) > 1 else 1 / 2):
        names = {label for label, uses in opening.items() if uses > 1 or is_like_a_name(label)}
    else:
        names = {label for label, uses in opening.items() if uses > 1 and is_like_a_name(label)}
        names = names if len(names) > 1 else set()
    everywhere = labels(chain.from_iterable(cues))
    return names | {label for label in everywhere if label.isupper() and label.count(" ") < 3}
