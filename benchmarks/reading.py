"""Reading and checking take time and memory in proportion to the data, in every format.

    python benchmarks/reading.py [FORMAT...]

Exits with 1 if an utterance costs more than 1.5 times as much among 100,000 as among 10,000.
"""

import csv
import json
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path

from openpyxl import Workbook

from hf_compslu import formats
from hf_compslu.core.tags import slots_to_tags
from hf_compslu.core.units import split_units
from hf_compslu.core.utterance import Slot, Utterance

SIZES = (10_000, 100_000)
MAX_GROWTH = 1.5
REPEATS = 3


def made_up(count):
    """Sentences of nine words and two slots, over 50 intents and 30 slots. One in twenty is a duplicate."""
    generator = random.Random(0)
    words = ["".join(generator.choices("abcdefghijklmnop", k=generator.randint(2, 8))) for _ in range(5000)]
    utterances = []
    for index in range(count):
        text = " ".join(generator.choices(words, k=9))
        units = split_units(text)
        slots = tuple(Slot(f"slot{generator.randrange(30)}", units[a][0], units[b][1]) for a, b in ((2, 2), (6, 7)))
        utterances.append(utterances[-1] if index % 20 == 1 else Utterance(text, f"intent{index * 50 // count}", slots))
    return utterances


def chunks(utterance):
    done = 0
    for slot in utterance.slots:
        yield utterance.text[done : slot.start], None
        yield utterance.value(slot), slot.name
        done = slot.end
    yield utterance.text[done:], None


def marked(utterance, form="[{text}]({name})"):
    return "".join(form.format(text=text, name=name) if name else text for text, name in chunks(utterance))


def tags(utterance):
    return slots_to_tags(utterance.slots, split_units(utterance.text))


def by_intent(utterances):
    return groupby(utterances, lambda utterance: utterance.intent)


def write_rasa_yaml(utterances, path):
    blocks = (
        f"- intent: {intent}\n  examples: |\n" + "".join(f"    - {marked(u)}\n" for u in group)
        for intent, group in by_intent(utterances)
    )
    path.write_text("nlu:\n" + "".join(blocks))


def write_rasa_json(utterances, path):
    examples = [
        {
            "text": u.text,
            "intent": u.intent,
            "entities": [{"entity": s.name, "start": s.start, "end": s.end, "value": u.value(s)} for s in u.slots],
        }
        for u in utterances
    ]
    path.write_text(json.dumps({"rasa_nlu_data": {"common_examples": examples}}, indent=2))


def write_snips_yaml(utterances, path):
    documents = (
        f"---\ntype: intent\nname: {intent}\nutterances:\n"
        + "".join(f"- {marked(u, '[{name}]({text})')}\n" for u in group)
        for intent, group in by_intent(utterances)
    )
    path.write_text("".join(documents))


def write_snips_json(utterances, path):
    def data(utterance):
        return [
            {"text": text} | ({"slot_name": name, "entity": name} if name else {}) for text, name in chunks(utterance)
        ]

    intents = {intent: {"utterances": [{"data": data(u)} for u in group]} for intent, group in by_intent(utterances)}
    path.write_text(json.dumps({"intents": intents, "entities": {}}, indent=2))


def write_massive(utterances, path):
    records = ({"utt": u.text, "annot_utt": marked(u, "[{name} : {text}]"), "intent": u.intent} for u in utterances)
    path.write_text("\n".join(map(json.dumps, records)))


def write_seq(utterances, path):
    path.mkdir()
    (path / "seq.in").write_text("\n".join(u.text for u in utterances))
    (path / "seq.out").write_text("\n".join(" ".join(tags(u)) for u in utterances))
    (path / "label").write_text("\n".join(u.intent for u in utterances))


def write_conll(utterances, path):
    sentences = ([f"# intent = {u.intent}", *map("{}\t{}".format, u.text.split(), tags(u))] for u in utterances)
    path.write_text("\n\n".join(map("\n".join, sentences)))


def write_csv(utterances, path):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "intent"), *((marked(u), u.intent) for u in utterances)])


def write_xlsx(utterances, path):
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [("text", "intent"), *((marked(u), u.intent) for u in utterances)]:
        sheet.append(row)
    book.save(path)


WRITERS = {
    "rasa.yml": write_rasa_yaml,
    "rasa.json": write_rasa_json,
    "snips.yml": write_snips_yaml,
    "snips.json": write_snips_json,
    "native.jsonl": formats.write_jsonl,
    "massive.jsonl": write_massive,
    "seq": write_seq,
    "columns.conll": write_conll,
    "table.csv": write_csv,
    "table.xlsx": write_xlsx,
}


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(path, count):
    """The best CPU seconds to read and to check, and the memory that the first round adds."""
    before, rounds = peak_megabytes(), []
    for _ in range(REPEATS):
        start = time.process_time()
        corpus = formats.read(path)
        read = time.process_time()
        formats.check(corpus)
        rounds.append((read - start, time.process_time() - read, peak_megabytes() - before))
        assert [len(utterance.slots) for utterance in corpus.utterances] == [2] * count
        del corpus
    return [min(column) for column in zip(*rounds, strict=True)]


def main(names):
    print("| Format | Read 100,000 (s) | Check (s) | Memory (MB) | Growth: read | check | memory |")
    print("|---|---|---|---|---|---|---|")
    worst = 0
    # Each measurement gets a process of its own, forked from a small one, so that its peak memory is its own.
    pool = ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        data = {size: made_up(size) for size in SIZES}
        for name in names:
            results = []
            for size in SIZES:
                path = Path(folder, f"{size}-{name}")
                WRITERS[name](data[size], path)
                results.append(pool.submit(measure, path, size).result())
            growth = [large / small * SIZES[0] / SIZES[1] for small, large in zip(*results, strict=True)]
            worst = max(worst, *growth)
            read, check, memory = results[1]
            ratios = " | ".join(f"{ratio:.2f}" for ratio in growth)
            print(f"| `{name}` | {read:.2f} | {check:.2f} | {memory:.0f} | {ratios} |", flush=True)
    print(f"\nGrowth is the cost of an utterance among 100,000 over that among 10,000. The worst is {worst:.2f}.")
    return worst > MAX_GROWTH


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(WRITERS)))
