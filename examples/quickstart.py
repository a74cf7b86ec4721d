"""Train on the bundled assistant, score the model on longer sentences, and print a few parses."""

import tempfile
from pathlib import Path

import hf_compslu

DATA = Path(__file__).with_name("assistant")
TEXTS = [
    "book three business class seats from Bergen to Oslo next Friday",
    "Add tea, honey and oat milk to the shopping list.",
    "set a pizza timer for half an hour",
    "my printer is jammed again",
]

with tempfile.TemporaryDirectory() as folder:
    parser = hf_compslu.train(DATA / "train.yml", folder, schema=DATA / "schema.yml")

for parse in parser.parse_batch(TEXTS):
    print(f"\n{parse['text']}\n  intent: {parse['intent']} ({parse['score']:.2f})")
    for slot in parse["slots"]:
        print(f"  {slot['name']}: {slot['text']!r} -> {slot['value']!r} ({slot['score']:.2f})")

scores = hf_compslu.evaluate(parser, DATA / "test.yml").summary()
print(f"\nOn longer test sentences: intent accuracy {scores['intent_accuracy']:.1%}, slot F1 {scores['slot_f1']:.1%}")
