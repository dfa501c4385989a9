"""How often the language of a news sentence, or of its start, is detected rightly.

python benchmarks/languages.py ../shared/data/texts/ntrex
"""

import json
import sys
from pathlib import Path

from explicitate.core.text import normalise_language
from explicitate.models.connectives import connective_language
from explicitate.models.languages import detect_language

cases = []
for file in Path(sys.argv[1]).glob("*.jsonl"):
    articles = map(json.loads, file.read_bytes().splitlines())
    sentences = [sentence for article in articles for sentence in article["sentences"]]
    language = connective_language(normalise_language(file.stem))
    cases += [(sentence, language) for sentence in sentences[::20]]

for length in (None, 30, 15):
    right = sum(detect_language(sentence[:length]) == language for sentence, language in cases)
    print(f"{length or 'all'} characters: {right / len(cases):.1%} of {len(cases):,} sentences")
