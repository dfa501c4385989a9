"""Subtitles as running text, with the time and the speaker of each line."""

import html
import re
from collections.abc import Iterator

import pysubs2

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.io.documents.prose import Unit, segmented

_CUE = re.compile(r"^.*-->.*(?:\n.+)*", re.MULTILINE)
_WORD_TIME = re.compile(r"<[\d:.]{5,14}>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_STYLE = re.compile(r"\{[^{}]*\}")
_DRAWING = re.compile(r"\\p[1-9]")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?\s++([^<>]+)>")
_NAME = re.compile(r"((?:\w[\w.'’-]{0,30} ?){1,3}?):\s+")
_TURN = re.compile(r"(?:[-–—]|>>)\s*(?![\d\s])")
_SOUND = re.compile(r"\[[^\]]*\]|\([^)]*\)|[♪♫\s]*")
_STOP = re.compile(r"(?<!\.)[.!?。！？؟।][\"'”’»)]?$")


def subtitles_document(text: str, name: str) -> Document:
    text = re.sub(r"\n\n+", "\n\n", re.sub("\r\n?", "\n", text))
    # Captions that were made as the words were spoken repeat each line while it scrolls.
    text, is_rolling = _WORD_TIME.subn("", text)
    if text.lstrip().startswith("WEBVTT"):
        # The library takes notes and the names of cues for speech, and expects numbered cues.
        text = "\n\n0\n".join(["WEBVTT", *_CUE.findall(text), ""])
    try:
        cues = pysubs2.SSAFile.from_string(text, keep_html_tags=True).events
    except (pysubs2.Pysubs2Error, ValueError, LookupError) as error:
        raise InputError("there are no subtitles with times in it. Check the file.") from error
    spoken = [cue for cue in cues if not (cue.is_comment or _DRAWING.search(cue.text))]
    return segmented(name, _lines(spoken, bool(is_rolling)))


def _words(cue: pysubs2.SSAEvent) -> str:
    # The library's own `plaintext` takes quadratic time on braces that never close.
    return re.sub(r"\\[Nn]", "\n", _STYLE.sub("", cue.text)).replace(r"\h", " ")


def _lines(cues: list[pysubs2.SSAEvent], is_rolling: bool) -> Iterator[Unit]:
    # `Note: …` names no speaker. A name is in capitals, unless most cues begin with one.
    all_are_named = 2 * sum(bool(_NAME.match(_words(cue))) for cue in cues) > len(cues) > 1
    speaker, previous = None, ""
    for cue in cues:
        for line in _VOICE.sub(r"\n\g<0>", _words(cue)).split("\n"):
            voice = _VOICE.match(line)
            who = html.unescape(voice[1]).strip() if voice else cue.name
            line = " ".join(html.unescape(_TAG.sub("", line)).split())
            if turn := _TURN.match(line):
                line = line[turn.end() :]
            named = None if who else _NAME.match(line)
            if named and (named[1].isupper() or (all_are_named and named[1].istitle())):
                who, line = named[1], line[named.end() :]
            is_new = who != speaker if who else bool(turn)
            speaker = (who or None) if is_new else speaker
            if _SOUND.fullmatch(line) or (is_rolling and line == previous):
                continue
            meta = {"start": cue.start / 1000, "end": cue.end / 1000}
            # No sentence runs on into another person's words.
            interrupts = is_new and not _STOP.search(previous[-4:])
            yield interrupts, line, meta | ({"speaker": speaker} if speaker else {})
            previous = line
