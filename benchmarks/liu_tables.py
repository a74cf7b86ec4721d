"""Tables 1 to 4 of Liu et al. (2020), with the published figures in brackets.

python benchmarks/liu_tables.py
python benchmarks/liu_tables.py --paper-sizes wiki.en.vec   # fastText vectors and 30 epochs, for a GPU

The rows of `coach_encoder` come from coach_accuracy.py.
"""

import statistics

from coach_accuracy import NER_SETTINGS, domain_mean
from coach_runs import SHOTS, Run, execute
from stored_runs import Store, beside, command, print_table, summary

from hf_compslu.corpora.configs import SNIPS_DOMAINS

PAPER_SIZES = {"learning_rate": 5e-4, "lr_scheduler_type": "constant", "num_train_epochs": 30, "eval_steps": 1 / 30}
SETTINGS = ("names", "20shot", "50shot")
OURS = "coach_encoder"
# For each setting: the seven domains in alphabetical order, and their mean.
TABLE_1 = {
    "ct": (
        (38.82, 27.54, 46.45, 32.86, 14.54, 39.79, 13.83, 30.55),
        (58.36, 45.65, 54.22, 46.35, 64.37, 57.83, 48.59, 53.62),
        (68.69, 54.22, 63.23, 54.32, 76.45, 66.38, 70.67, 64.85),
    ),
    "rzt": (
        (42.77, 30.68, 50.28, 33.12, 16.43, 44.45, 12.25, 32.85),
        (63.18, 50.54, 58.86, 47.20, 63.33, 63.39, 49.18, 56.53),
        (74.89, 54.49, 58.87, 59.20, 76.87, 67.81, 74.58, 66.67),
    ),
    "coach": (
        (45.23, 33.45, 47.93, 28.89, 25.67, 43.91, 25.64, 35.82),
        (58.29, 61.08, 67.61, 53.82, 74.87, 60.32, 66.18, 63.17),
        (71.63, 72.19, 81.55, 62.41, 86.88, 65.38, 78.10, 74.02),
    ),
    "coach_tr": (
        (50.90, 34.01, 50.47, 32.01, 22.06, 46.65, 25.63, 37.39),
        (62.76, 65.97, 67.89, 54.04, 74.68, 57.19, 67.38, 64.27),
        (74.68, 74.82, 79.64, 66.38, 84.62, 64.56, 83.85, 75.51),
    ),
}
# Unseen and seen, for each setting.
TABLE_2 = {
    "ct": (27.1, 44.18, 50.13, 61.21, 62.05, 69.64),
    "rzt": (28.28, 47.15, 52.56, 63.26, 63.96, 73.10),
    "coach": (32.89, 50.78, 61.96, 73.78, 74.65, 76.95),
    "coach_tr": (34.09, 51.93, 64.16, 73.85, 76.49, 80.16),
}
TABLE_3 = {
    "ct": (61.43, 65.85),
    "rzt": (61.94, 65.21),
    "bilstm_crf": (61.77, 66.57),
    "coach": (64.08, 68.35),
    "coach_tr": (64.54, 67.45),
}
# SNIPS at 0 and 50 shots, then NER. The paper's SNIPS figures are means of all seven domains.
TABLE_4 = {
    "coach_sum": (33.89, 73.8, 63.04, 66.98),
    "coach_transformer": (34.33, 72.66, 63.29, 68.04),
    "coach": (35.82, 74.02, 64.47, 68.35),
}
ABLATED_DOMAINS = ("get_weather", "play_music")
RUNS = [
    *(Run(system, domain, setting) for system in reversed(TABLE_1) for domain in SNIPS_DOMAINS for setting in SETTINGS),
    *(Run(system, "ner", setting) for system in TABLE_3 for setting in NER_SETTINGS),
    *(
        Run(system, target, setting)
        for system in TABLE_4
        for target in (*ABLATED_DOMAINS, "ner")
        for setting in NER_SETTINGS
    ),
]
# Few-shot runs come last, or a second copy of the command would only wait for the model that they go on from.
RUNS.sort(key=lambda run: SHOTS[run.setting])


def print_tables(store: Store) -> None:
    def f1(system: str, setting: str, *targets: str) -> str:
        values = store.percents([Run(system, target, setting) for target in targets], "slot_f1")
        return summary([statistics.mean(values)] if len(values) == len(targets) else [])

    def row(system: str, ours: list[str], published: tuple[float, ...] | None) -> list[str]:
        return [f"`{system}`", *map(beside, ours, published or [None] * len(ours))]

    domains = sorted(SNIPS_DOMAINS)
    for index, setting in enumerate(SETTINGS):
        rows = [
            row(
                system,
                [*(f1(system, setting, domain) for domain in domains), f1(system, setting, *domains)],
                TABLE_1[system][index] if system in TABLE_1 else None,
            )
            for system in (*TABLE_1, OURS)
        ]
        print_table(f"Table 1: slot F1 at {SHOTS[setting]} shots", ["", *map(SNIPS_DOMAINS.get, domains), "Mean"], rows)

    columns = [(setting, group) for setting in SETTINGS for group in ("unseen", "seen")]
    rows = [
        row(system, [summary(domain_mean(store, system, *column)) for column in columns], TABLE_2.get(system))
        for system in (*TABLE_2, OURS)
    ]
    header = ["", *(f"{SHOTS[setting]} shots, {group}" for setting, group in columns)]
    print_table("Table 2: rows with and without a slot that no source has", header, rows)

    rows = [
        row(system, [f1(system, setting, "ner") for setting in NER_SETTINGS], TABLE_3.get(system))
        for system in (*TABLE_3, OURS)
    ]
    print_table("Table 3: cross-domain NER", ["", "0 shots", "50 shots"], rows)

    groups = [(setting, *targets) for targets in (ABLATED_DOMAINS, ["ner"]) for setting in NER_SETTINGS]
    rows = [row(system, [f1(system, *group) for group in groups], published) for system, published in TABLE_4.items()]
    header = ["", "SNIPS, 0 shots", "SNIPS, 50 shots", "NER, 0 shots", "NER, 50 shots"]
    print_table("Table 4: entity encoders; ours on two SNIPS domains, the paper's on all seven", header, rows)


def main() -> None:
    arguments = command(__doc__)
    arguments.add_argument("--paper-sizes", metavar="FILE.vec", help="these vectors, and the paper's rate")
    options = arguments.parse_args()
    sizes = PAPER_SIZES | {"encoder": options.paper_sizes} if options.paper_sizes else None
    store = Store(options.results / ("coach_paper_sizes" if sizes else "coach"))
    if not options.print:
        store.finish(RUNS, lambda run: execute(run, store, sizes), options.threads)
    print_tables(store)


if __name__ == "__main__":
    main()
