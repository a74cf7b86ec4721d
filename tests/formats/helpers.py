"""Short ways to write a data file and to say what should be read from it."""

from textwrap import dedent

import pytest

from hf_compslu import formats
from hf_compslu.core.errors import CompSLUError


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(dedent(text).encode())
    return path


def rasa(*examples, intent="ask"):
    """A Rasa file whose first example is on line 4."""
    return f"nlu:\n- intent: {intent}\n  examples: |\n" + "".join(f"    - {example}\n" for example in examples)


def rows(corpus):
    return [(u.text, u.intent, [(slot.name, u.value(slot)) for slot in u.slots]) for u in corpus.utterances]


def texts(corpus):
    return [utterance.text for utterance in corpus.utterances]


def lines(item):
    """The lines of a finding's places, or of a corpus's examples."""
    locations = item.locations if hasattr(item, "locations") else [u.location for u in item.utterances]
    return [location.line for location in locations]


def warnings(corpus):
    return [finding for finding in corpus.findings if finding.severity == "warning"]


def found(corpus, kind, test=None):
    return [finding for finding in formats.check(corpus, test) if finding.kind == kind]


def refusal(path, **options):
    with pytest.raises(CompSLUError) as caught:
        formats.read(path, **options)
    return str(caught.value)
