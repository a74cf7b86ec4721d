"""Pretrained word vectors for the paper's systems: a fastText `.vec` file, or an encoder's embedding table."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor
from torch.nn import functional as F
from transformers import PreTrainedTokenizerFast

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.models.backbone import load_encoder

# A file lists the commonest words first. Rarer ones are left to their n-grams, which keeps a model under 300 MB.
MAX_WORDS = 200_000
# No unit holds a space, so this is no word of a text.
_UNKNOWN = "<unknown word>"
# Shorter vectors barely move the gates of a new LSTM, which then learns slowly.
_ROW_LENGTH = 12.0


def is_vec_file(source: str) -> bool:
    return source.endswith(".vec")


def load_table(source: str) -> Tensor:
    """(vocabulary, size), in the order of the source's tokenizer."""
    if not is_vec_file(source):
        table = load_encoder(source).get_input_embeddings().weight.detach()
        return _ROW_LENGTH * F.normalize(table - table.mean(0), dim=1)
    rows = []
    for _, numbers, location in _entries(source):
        try:
            rows.append(np.array(numbers.split(), np.float32))
        except ValueError as error:
            raise CompSLUError(f"expected a word and its numbers: {error}", location) from None
        if len(rows[-1]) != len(rows[0]) or not len(rows[0]):
            raise CompSLUError(f"this word has {len(rows[-1])} numbers, and the first has {len(rows[0])}", location)
    if not rows:
        raise CompSLUError(f"{source} holds no vectors")
    return torch.from_numpy(np.stack([np.zeros_like(rows[0]), *rows]))


def vec_tokenizer(path: str) -> PreTrainedTokenizerFast:
    words = [_UNKNOWN, *(word for word, _, _ in _entries(path))]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token=_UNKNOWN))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token=_UNKNOWN)


def _entries(path: str) -> Iterator[tuple[str, str, Location]]:
    """Each word in lower case, with the numbers of its commonest spelling. The n-grams keep the capitals."""
    seen = set()
    with open(path, encoding="utf-8", newline="\n") as lines:  # noqa: PTH123
        header = lines.readline().split()
        if len(header) != 2 or not all(map(str.isdigit, header)):
            raise CompSLUError("a .vec file starts with the number of its words and their size", Location(path, 1))
        for number, line in enumerate(islice(lines, MAX_WORDS), 2):
            word, _, numbers = line.partition(" ")
            if line.strip() and word.lower() not in seen:
                seen.add(word.lower())
                yield word.lower(), numbers, Location(path, number)
