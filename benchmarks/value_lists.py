"""How lists given at run time help the cold-start model to find SNIPS values that it has never seen.

python benchmarks/value_lists.py MODEL [--split validation]

Each slot's list holds the split's new values of that slot. To show the harm, the lists of the three most varied slots
also hold the 300 commonest words and pairs of words that the split has outside its slots.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence

from hf_compslu import Parser, Slot, Utterance, load
from hf_compslu.augment.pieces import cut
from hf_compslu.evaluation.metrics import score

DECOYS = 300


def ordinary_phrases(example: Utterance) -> set[str]:
    pieces = cut(example)
    windows = (pieces[at : at + size] for size in (1, 2) for at in range(len(pieces) - size + 1))
    return {" ".join(piece.text for piece in window) for window in windows if not any(piece.slot for piece in window)}


def measure(parser: Parser, examples: Sequence[Utterance], new: dict[str, set[str]], decoys: set[str]) -> list[float]:
    """The share of new values that are found, the share of ordinary uses of decoys that are tagged, and slot F1."""
    parses = parser.parse_batch([example.text for example in examples])
    found, tagged = [], []
    for example, parse in zip(examples, parses, strict=True):
        spans = {Slot(slot["name"], slot["start"], slot["end"]) for slot in parse["slots"]}
        found += [slot in spans for slot in example.slots if example.value(slot) in new[slot.name]]
        wrong = {example.value(slot) for slot in spans - set(example.slots)}
        tagged += [phrase in wrong for phrase in ordinary_phrases(example) & decoys]
    return [sum(found) / len(found), sum(tagged) / len(tagged), score(examples, parses)["slot_f1"]]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("model")
    arguments.add_argument("--split", default="test")
    options = arguments.parse_args()
    parser, examples = Parser.load(options.model), load("snips_standard", options.split).utterances
    new = defaultdict(set)
    for example in examples:
        for slot in example.slots:
            if slot.name in parser.schema.slots and example.value(slot) not in parser.schema.slots[slot.name].seen:
                new[slot.name].add(example.value(slot))
    counts = Counter(phrase for example in examples for phrase in sorted(ordinary_phrases(example)))
    decoys = {phrase for phrase, _ in counts.most_common(DECOYS)}
    varied = sorted(new, key=lambda name: -len(new[name]))[:3]
    lists = {
        "No lists": {},
        "The new values": dict(new),
        "The new values and ordinary words": {**new, **{name: new[name] | decoys for name in varied}},
    }
    print("| Lists | New values found | Ordinary words tagged | Slot F1 |\n|---|--:|--:|--:|")
    for title, values in lists.items():
        listing = parser.with_schema({"slots": {name: {"values": sorted(texts)} for name, texts in values.items()}})
        print("| {} | {:.1%} | {:.2%} | {:.1%} |".format(title, *measure(listing, examples, new, decoys)))


if __name__ == "__main__":
    main()
