"""Tables 1 to 3 and Figure 2 of Ray et al. (2023), with the published figures in brackets.

python benchmarks/ray_tables.py --figure attention.png   # the figure needs matplotlib
python benchmarks/ray_tables.py --paper-sizes            # BERT-base for 5,000 steps, for a GPU
"""

from pathlib import Path
from statistics import mean, stdev

from joint_runs import ATTENDED_TEXT, BERT, SEEDS, SPLITS, Run, execute
from scipy.stats import ttest_ind_from_stats
from stored_runs import NOT_RUN, Store, beside, command, print_table, summary

PAPER_SIZES = {
    "encoder": BERT,
    "max_steps": 5000,
    "learning_rate": 5e-5,
    "head_learning_rate": 5e-5,
    "freeze_word_embeddings": False,
}
# Fewer than the recipes would take, so that all the runs fit in a few core-hours.
STEPS = dict(zip(SPLITS, (400, 400, 800, 800), strict=True)) | {"atis_pool": 1000, "snips_pool": 1000}
FULL = "bert_slu on all the data"
# Slot F1 and intent accuracy, in the order of SPLITS.
TABLE_1 = {
    FULL: ((98.83, 97.97, 97.17, 97.51), (98.39, 99.39, 98.67, 99.62)),
    "bert_slu": ((97.46, 90.30, 94.11, 92.29), (97.72, 96.32, 97.17, 99.13)),
    "bert_slu_relative": ((94.83, 91.69, 94.27, 89.77), (95.16, 93.87, 96.00, 98.85)),
    "bert_slu_parse_tree": ((97.64, 92.27, 94.12, 92.36), (96.57, 96.07, 98.33, 98.82)),
    "comp_slu": ((98.10, 94.93, 95.37, 95.63), (97.78, 96.93, 97.83, 99.64)),
    "comp_slu_without_losses": ((97.81, 94.25, 95.05, 95.61), (96.97, 96.87, 97.33, 99.60)),
    "comp_slu_without_pairs": ((97.78, 91.82, 95.13, 92.11), (96.98, 97.79, 96.17, 98.81)),
}
# Slot F1 by the number of slots, from 2 up.
TABLE_2 = {
    ("atis_length", "bert_slu"): (76.0, 89.35, 93.56, 91.34, 95.77, 92.86),
    ("atis_length", "comp_slu"): (88.46, 94.01, 95.58, 92.19, 95.77, 100.0),
    ("snips_length", "bert_slu"): (100.0, 93.26, 93.56, 93.02, 91.49, None),
    ("snips_length", "comp_slu"): (100.0, 95.43, 95.05, 97.78, 96.91, None),
}
TABLE_3 = {
    ("atis_pool", "bert_slu"): (98.25, 97.8),
    ("atis_pool", "comp_slu"): (98.42, 98.2),
    ("snips_pool", "bert_slu"): (96.57, 98.97),
    ("snips_pool", "comp_slu"): (96.85, 99.11),
}
COMPARED = ("bert_slu", "comp_slu")
METRICS = {"slot_f1": "span F1", "token_f1": "token F1", "intent_accuracy": "intent accuracy"}
RUNS = [
    *(Run(data, system, seed) for seed in SEEDS for data in SPLITS for system in COMPARED),
    *(Run(data, system) for system in TABLE_1 if system not in (FULL, *COMPARED) for data in SPLITS),
    *(Run(data, system) for data, system in TABLE_3),
]


def figures(store: Store, data: str, system: str, *keys: str) -> list[float]:
    if system == FULL:
        return store.percents([Run(f"{data.partition('_')[0]}_pool", "bert_slu")], data, *keys)
    return store.percents([Run(data, system, seed) for seed in SEEDS], *keys)


def print_table_1(store: Store, metric: str) -> None:
    def p_value(data: str) -> str:
        samples = [figures(store, data, system, metric) for system in COMPARED]
        if min(map(len, samples)) < 2 or all(len(set(sample)) == 1 for sample in samples):
            return NOT_RUN
        first, second = ((mean(sample), stdev(sample), len(sample)) for sample in samples)
        return f"{ttest_ind_from_stats(*first, *second, equal_var=False).pvalue:.3f}"

    rows = []
    for system in (*TABLE_1, "default"):
        published = dict(zip(("slot_f1", "intent_accuracy"), TABLE_1.get(system, ()), strict=False))
        pairs = zip(SPLITS, published.get(metric, [None] * len(SPLITS)), strict=True)
        name = system if system == FULL else f"`{system}`"
        rows.append([name, *(beside(summary(figures(store, data, system, metric)), theirs) for data, theirs in pairs)])
    rows.append(["p of `comp_slu` against `bert_slu`, by Welch's t-test", *map(p_value, SPLITS)])
    print_table(f"Table 1: {METRICS[metric]}", ["", *(f"`{data}`" for data in SPLITS)], rows)


def print_table_2(store: Store) -> None:
    counts = [str(count) for count in range(2, 8)]
    rows = []
    for data in ("atis_length", "snips_length"):
        for system in (*COMPARED, "default"):
            ours = [summary(figures(store, data, system, "by_slot_count", count)) for count in counts]
            rows.append([f"`{data}`", f"`{system}`", *map(beside, ours, TABLE_2.get((data, system), [None] * 6))])
    print_table("Table 2: span F1 by the number of slots", ["Data", "Recipe", *counts], rows, labels=2)


def print_table_3(store: Store) -> None:
    rows = []
    for corpus in ("atis", "snips"):
        for system in (*COMPARED, "default"):
            data = f"{corpus}_{'standard' if system == 'default' else 'pool'}"
            f1, accuracy = TABLE_3.get((data, system), (None, None))
            ours = [summary(figures(store, data, system, metric)) for metric in METRICS]
            rows.append([corpus.upper(), f"`{system}`", *map(beside, ours, (f1, None, accuracy))])
    print_table("Table 3: the standard splits", ["Data", "Recipe", *METRICS.values()], rows, labels=2)


def draw_figure_2(store: Store, path: Path) -> None:
    from matplotlib.figure import Figure

    words = ATTENDED_TEXT.split()
    figure = Figure(figsize=(8, 3.7), layout="constrained")
    panels = figure.subplots(1, 2)
    for panel, system in zip(panels, COMPARED, strict=True):
        if (result := store.read(Run("snips_novel_combo", system))) is None:
            raise SystemExit(f"the figure needs the run of {system} on snips_novel_combo")
        image = panel.imshow(result["attention"], cmap="Blues", vmin=0, vmax=1)
        panel.set(title=system, xlabel="attends to")
        panel.set_xticks(range(len(words)), words)
        panel.set_yticks(range(len(words)), words)
        for row, weights in enumerate(result["attention"]):
            for column, weight in enumerate(weights):
                panel.text(column, row, f"{weight:.2f}", ha="center", va="center", c="w" if weight > 0.6 else "k")
    figure.colorbar(image, ax=panels, shrink=0.8)
    figure.savefig(path, dpi=110)


def main() -> None:
    arguments = command(__doc__)
    arguments.add_argument("--paper-sizes", action="store_true", help="the paper's encoder, rate and steps")
    arguments.add_argument("--figure", type=Path, help="where to draw the pair of attention maps")
    options = arguments.parse_args()
    store = Store(options.results / ("joint_paper_sizes" if options.paper_sizes else "joint"))
    sizes = PAPER_SIZES if options.paper_sizes else {}
    if not options.print:
        store.finish(RUNS, lambda run: execute(run, store, {"max_steps": STEPS[run.data]} | sizes), options.threads)
    for metric in METRICS:
        print_table_1(store, metric)
    print_table_2(store)
    print_table_3(store)
    if options.figure:
        draw_figure_2(store, options.figure)


if __name__ == "__main__":
    main()
