"""How fast `coach_encoder` parses, against one BERT-large pass for each slot, which is what RCSF costs.

python benchmarks/coach_speed.py MODEL [--domain get_weather] [--rows 24]

MODEL is a `coach_encoder` checkpoint or export. BERT-large has random weights, reads the same questions in batches
sorted by length, and decodes nothing. `coach_encoder` is timed from raw text to parses. Each has one thread, and
is timed in CPU seconds.
"""

import argparse
import time
from collections.abc import Callable
from random import Random

import torch
from coach_runs import config_name, target_schema
from transformers import AutoTokenizer, BertConfig, BertForQuestionAnswering
from transformers.initialization import no_init_weights

import hf_compslu
from hf_compslu.corpora.configs import SNIPS_DOMAINS
from hf_compslu.parsing.questions import example_values

BERT_LARGE = BertConfig(hidden_size=1024, num_hidden_layers=24, num_attention_heads=16, intermediate_size=4096)
BATCH = 32


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def bert_large() -> BertForQuestionAnswering:
    with no_init_weights():
        model = BertForQuestionAnswering(BERT_LARGE).eval()
    for weight in model.parameters():
        weight.data.uniform_(-0.03, 0.03)
    return model


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("model")
    arguments.add_argument("--domain", choices=SNIPS_DOMAINS, default="get_weather")
    arguments.add_argument("--rows", type=int, default=24)
    options = arguments.parse_args()
    torch.set_num_threads(1)
    schema = target_schema(options.domain, 2)
    examples = hf_compslu.load(config_name(options.domain, 0), "validation").utterances
    texts = [example.text for example in Random(0).sample(examples, options.rows)]

    parser = hf_compslu.Parser.load(options.model, schema=schema, threads=1)
    parser.parse(texts[0])
    ours = seconds(lambda: parser.parse_batch(texts))

    tokenizer, model = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased"), bert_large()
    questions = [
        f"What is the {schema.description(name)} like {' or '.join(example_values(schema, name))}?"
        for name in schema.slots
    ]
    pairs = [(question, text) for text in texts for question in questions]
    pairs.sort(key=lambda pair: len(tokenizer(*pair).input_ids))
    batches = [
        tokenizer(pairs[at : at + BATCH], padding=True, return_tensors="pt") for at in range(0, len(pairs), BATCH)
    ]
    with torch.inference_mode():
        model(**tokenizer(pairs[:1], return_tensors="pt"))
        theirs = seconds(lambda: [model(**batch) for batch in batches])

    print(f"{len(texts)} utterances, {len(questions)} slots, one thread")
    print(f"coach_encoder: {len(texts) / ours:.2f} utterances a second")
    print(f"BERT-large, a pass for each slot: {len(texts) / theirs:.2f} utterances a second")
    print(f"ratio: {theirs / ours:.1f}")


if __name__ == "__main__":
    main()
