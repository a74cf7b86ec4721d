"""The accuracy of Coach systems on SNIPS domains that they were not trained on, and on cross-domain NER.

python benchmarks/coach_accuracy.py                                   # coach_encoder, on every target
python benchmarks/coach_accuracy.py --systems coach coach_tr --targets get_weather --settings names
"""

import statistics

from coach_runs import SHOTS, SYSTEMS, Run, execute
from stored_runs import Store, command, print_table, summary

from hf_compslu.corpora.configs import SNIPS_DOMAINS

TARGETS = [*SNIPS_DOMAINS, "ner"]
TITLES = {"names": "Names only", "values": "Two values a slot", "20shot": "20 shots", "50shot": "50 shots"}
NER_SETTINGS = ("names", "50shot")


def domain_mean(store: Store, system: str, setting: str, key: str = "slot_f1", split: str = "test") -> list[float]:
    """Over the domains that have such a score, once all seven have been run."""
    runs = [Run(system, domain, setting, split) for domain in SNIPS_DOMAINS]
    return [statistics.mean(store.percents(runs, key))] if all(map(store.read, runs)) else []


def main() -> None:
    arguments = command(__doc__)
    arguments.add_argument("--systems", nargs="+", choices=SYSTEMS, default=["coach_encoder"])
    arguments.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    arguments.add_argument("--settings", nargs="+", choices=SHOTS, default=list(SHOTS))
    arguments.add_argument("--split", choices=["validation", "test"], default="test")
    options = arguments.parse_args()
    store, split = Store(options.results / "coach"), options.split
    columns = [(system, setting) for system in options.systems for setting in options.settings]
    if not options.print:
        runs = [Run(system, target, setting, split) for system, setting in columns for target in options.targets]
        wanted = [run for run in runs if run.target != "ner" or run.setting in NER_SETTINGS]
        store.finish(wanted, lambda run: execute(run, store), options.threads)

    def row(target: str) -> list[str]:
        runs = [Run(system, target, setting, split) for system, setting in columns]
        return [SNIPS_DOMAINS.get(target, "NER"), *(summary(store.percents([run], "slot_f1")) for run in runs)]

    rows = [row(target) for target in options.targets]
    if set(options.targets) >= SNIPS_DOMAINS.keys():
        rows.insert(
            len(SNIPS_DOMAINS), ["Mean", *(summary(domain_mean(store, *pair, split=split)) for pair in columns)]
        )
    header = [TITLES[setting] + f", `{system}`" * (len(options.systems) > 1) for system, setting in columns]
    print_table(f"Slot F1 on the {split} rows", ["Target", *header], rows)


if __name__ == "__main__":
    main()
