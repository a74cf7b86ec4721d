"""The accuracy of the default recipe.

python benchmarks/accuracy.py              # every suite
python benchmarks/accuracy.py ablation     # or some of them

HWU64, xSID and CLINC150 are read from COMPSLU_MIRROR.
"""

from collections.abc import Sequence

from joint_runs import SEEDS, SPLITS, Run, execute
from stored_runs import Store, command, print_table, summary

MAIN = {"slot_f1": "Slot F1", "intent_accuracy": "Intent accuracy", "frame_accuracy": "Frame accuracy"}
STANDARD = ("atis_standard", "snips_standard")
LENGTHS = ("atis_length", "snips_length")
SAMPLES = ("hwu64_sample", "xsid_sample")
BASELINES = ("bert_slu", "bert_slu_lr_7e-5", "bert_slu_lr_5e-4")
COLD_START = {
    "intent_ece": "Expected calibration error of intents",
    "slot_ece": "Expected calibration error of slots",
    "out_of_scope_rejected": "CLINC150's out-of-scope test requests that are rejected",
    "in_scope_rejected": "SNIPS test sentences that are rejected",
    "own_frame_accuracy": "Frame accuracy on its own training sentences",
    "formal_slot_f1": "Slot F1 with capitals and a final full stop",
}
ABLATIONS = {
    "cold_start": ("with_minilm", "without_recombination", "without_value_matches"),
    "hwu64_sample": ("without_falling_rates", "without_label_names"),
    "hwu64_tiny_sample": ("without_label_names",),
    "atis_length": ("without_recombination", "without_shared_name_parts"),
}
SUITES = {
    "default": [Run(data, seed=seed) for seed in SEEDS for data in ("cold_start", *SPLITS)],
    "standard": [Run(data) for data in STANDARD],
    "general": [Run(data, system) for data in SAMPLES for system in ("default", *BASELINES)],
    "out_of_scope": [Run("cold_start", "with_out_of_scope_examples")],
    "ablation": [
        Run(data, system, split="validation") for data, systems in ABLATIONS.items() for system in ("default", *systems)
    ],
    "bert_base": [Run(data, "with_bert_base") for data in LENGTHS],
}


def print_tables(store: Store) -> None:
    def cells(runs: Sequence[Run], *keys: str, names: Sequence[str] = tuple(MAIN)) -> list[str]:
        return [summary(store.percents(runs, *keys, name)) for name in names]

    def seeds(data: str, system: str = "default") -> list[Run]:
        return [run for seed in SEEDS if store.read(run := Run(data, system, seed))]

    groups = {f"`{data}`": seeds(data) for data in ("cold_start", *SPLITS, *STANDARD)}
    groups |= {f"`{data}`, on BERT-base": seeds(data, "with_bert_base") for data in LENGTHS}
    print_table(
        "The default recipe",
        ["Data", "Seeds", "Steps", *MAIN.values()],
        [[name, len(runs), f"{store.read(runs[0])['steps']:,}", *cells(runs)] for name, runs in groups.items() if runs],
    )

    cold = seeds("cold_start"), seeds("cold_start", "with_out_of_scope_examples")
    print_table(
        "Scores on the cold start",
        ["", "No negative examples", "With CLINC150's 100"],
        [[title, *(summary(store.percents(runs, name)) for runs in cold)] for name, title in COLD_START.items()],
    )

    rows = []
    for data in SAMPLES:
        best = max(BASELINES, key=lambda system: store.percents(seeds(data, system), "slot_f1"))
        names = (*MAIN, "slot_ece", "in_scope_rejected")
        rows += [[f"`{data}`", f"`{system}`", *cells(seeds(data, system), names=names)] for system in ("default", best)]
    header = ["Data", "Recipe", *MAIN.values(), "Slot calibration error", "In scope, rejected"]
    print_table("Small samples of other data", header, rows, labels=2)

    rows = []
    for data, systems in ABLATIONS.items():
        whole = [Run(data, split="validation")]
        rows += [[f"`{data}`", "The whole recipe", *cells(whole)]]
        rows += [["", "without slot priors", *cells(whole, "without_slot_priors")]]
        rows += [["", system.replace("_", " "), *cells([whole[0]._replace(system=system)])] for system in systems]
    print_table("Ablation, on validation rows", ["Data", "", *MAIN.values()], rows, labels=2)


def main() -> None:
    arguments = command(__doc__)
    arguments.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    options = arguments.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        arguments.error(f"there is no suite {min(unknown)}")
    store = Store(options.results / "joint")
    if not options.print:
        runs = [run for suite in options.suites or SUITES for run in SUITES[suite]]
        store.finish(runs, lambda run: execute(run, store), options.threads)
    print_tables(store)


if __name__ == "__main__":
    main()
