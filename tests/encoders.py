"""Tiny random encoders, each with a tokenizer of its family's kind."""

import re
from collections import Counter
from string import ascii_lowercase, digits, punctuation

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
SETTINGS = {
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 4, "hidden_dim": 64},
    # A window short enough for a long sentence to pass it.
    "modernbert": SIZES | {"local_attention": 32, "cls_token_id": 0, "sep_token_id": 2},
}


def word_pieces(texts):
    """Characters and common words. The library's trainer breaks ties at random, so tests that learn would vary."""
    words = [word for word, _ in Counter(re.findall(r"[a-z]{2,}", " ".join(texts).lower())).most_common(400)]
    characters = ascii_lowercase + digits
    tokens = [*SPECIAL, *characters, *punctuation, *words, *(f"##{character}" for character in characters)]
    return {token: index for index, token in enumerate(tokens)}


def tiny_tokenizer(model_type, texts):
    options = {"vocab_size": 600, "special_tokens": SPECIAL, "show_progress": False}
    if model_type in ("roberta", "modernbert"):
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
    elif model_type in ("xlm-roberta", "deberta-v2"):
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.UnigramTrainer(unk_token="<unk>", **options)
    else:
        tokenizer = Tokenizer(models.WordPiece(word_pieces(texts), unk_token="<unk>"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = None
    if trainer:
        tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", pair="<s> $A </s> $B:1 </s>:1", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    names = dict(zip(("cls_token", "pad_token", "sep_token", "unk_token"), SPECIAL, strict=True))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names)


def save_tiny_encoder(model_type, texts, folder, positions):
    tokenizer = tiny_tokenizer(model_type, texts)
    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(tokenizer),
        max_position_embeddings=positions,
        pad_token_id=1,
        bos_token_id=0,
        eos_token_id=2,
        # Large weights, so that a wrong mask or position shows in the output.
        initializer_range=0.2,
        **SETTINGS.get(model_type, SIZES),
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
