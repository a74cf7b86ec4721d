"""What the cold start costs to train: Rasa's default pipeline (DIET), then `compslu train`, in one run on Linux.

python benchmarks/training_cost.py --rasa-python rasa-venv/bin/python --output cold

The folder keeps both models, as `rasa` and `compslu`, for `runtime.py`.
"""

import argparse
import sys
from pathlib import Path

import cold_start
from one_process import run_in_new_process
from processes import COMPSLU, measure
from rasa_peer import RasaPeer, as_parse

from hf_compslu.evaluation.metrics import score
from hf_compslu.formats import write_jsonl


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("--rasa-python", type=Path, required=True, help="a Python that has rasa==3.6.21")
    arguments.add_argument("--output", type=Path, required=True, help="a new folder")
    options = arguments.parse_args()
    folder = options.output
    folder.mkdir(parents=True)
    rows, held_out = cold_start.training_rows(), cold_start.held_out_rows()
    write_jsonl(rows, folder / "train.jsonl")
    peer = RasaPeer(options.rasa_python, folder / "rasa")
    peer.write_project(rows)

    print("| | Wall s | CPU s | Peak MB |\n|---|---|---|---|")
    theirs = peer.train()
    print("| Rasa DIET | {:.0f} | {:.0f} | {:.0f} |".format(*theirs), flush=True)
    ours = measure([COMPSLU, "train", folder / "train.jsonl", "--output", folder / "compslu"])
    print("| compslu train | {:.0f} | {:.0f} | {:.0f} |".format(*ours))
    print(
        "| Ratio | {:.2f} | {:.2f} | {:.2f} |".format(*(a / b for a, b in zip(ours, theirs, strict=True))), flush=True
    )

    texts = [row.text for row in held_out]
    parses = {
        "Rasa DIET": [as_parse(answer) for answer in peer.run(texts)["answers"]],
        "compslu": run_in_new_process(sys.executable, "compslu", folder / "compslu", texts)["answers"],
    }
    print("\n| SNIPS test set | Slot F1 | Intent accuracy | Frame accuracy |\n|---|---|---|---|")
    for name, answers in parses.items():
        scores = score(held_out, answers)
        print(
            f"| {name} | {scores['slot_f1']:.1%} | {scores['intent_accuracy']:.1%} | {scores['frame_accuracy']:.1%} |"
        )


if __name__ == "__main__":
    main()
