"""Reading the files that shape a chat model's prompt."""

from os import PathLike

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Gap, in_text_order
from explicitate.core.senses import canonical
from explicitate.core.text import clean
from explicitate.io.corpora.formats import CorpusSource, read_corpus
from explicitate.io.corpora.gaps import gaps_of
from explicitate.io.decoding import decode
from explicitate.io.files import user_path

# Both are sent with every pair.
_LONGEST_PROMPT, _MOST_EXAMPLES = 200_000, 200


def read_prompt(file: str | PathLike[str]) -> str:
    try:
        with user_path(file).open("rb") as opened:
            data = opened.read(_LONGEST_PROMPT + 1)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"{option('prompt')} names a text file, and '{file!s:.80}' cannot be read as one. "
            "Check the path."
        ) from error
    if len(data) > _LONGEST_PROMPT:
        raise InputError(f"{file} is over the {_LONGEST_PROMPT:,} bytes of a prompt. Shorten it.")
    if not (text := decode(data, encoding=None, name=str(file)).strip()):
        raise InputError(f"{file} is empty. Write the instructions in it.")
    return text


def read_examples(source: CorpusSource) -> list[tuple[Gap, str]]:
    """Every relation that has a sense, in order."""
    corpus = read_corpus(source)
    relations = [relation for relation in corpus.relations if relation.sense]
    if not 0 < len(relations) <= _MOST_EXAMPLES:
        raise InputError(
            f"{corpus.name} has {len(relations):,} pairs with a sense, and all are sent with each "
            f"question. Give {option('examples')} a table of 1 to {_MOST_EXAMPLES}."
        )
    examples = []
    for relation, gap in zip(relations, gaps_of(corpus, relations, context=True)):
        if not (sense := canonical(relation.sense or "")):
            raise InputError(
                f"{corpus.name} has the label '{relation.sense}'. "
                "Give the examples PDTB senses, such as Contingency.Cause.Reason."
            )
        texts = (clean(text) for text in (*gap.pair, gap.before, gap.after))
        examples.append((Gap(*texts, language=gap.language), in_text_order(sense, relation)))  # type: ignore[misc]
    return examples
