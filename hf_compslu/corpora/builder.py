"""The configs as a `datasets` builder."""

from collections.abc import Iterator
from typing import Any, ClassVar

import datasets

from hf_compslu.core.schema import Schema
from hf_compslu.core.tags import join_tokens, slots_to_tags
from hf_compslu.core.utterance import Utterance
from hf_compslu.corpora.configs import CONFIGS


class CompSLU(datasets.GeneratorBasedBuilder):
    BUILDER_CONFIGS: ClassVar = [
        datasets.BuilderConfig(name=config.name, description=config.description) for config in CONFIGS.values()
    ]

    def _info(self) -> datasets.DatasetInfo:
        # The features wait for `_split_generators`: label names come from the sources, which a cached load never reads.
        config = CONFIGS[self.config.name]
        return datasets.DatasetInfo(
            description=config.description,
            citation="\n".join(f"{source.title}: {source.credit}" for source in config.sources),
            license="\n".join(f"{source.title}: {source.licence}" for source in config.sources),
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        splits = CONFIGS[self.config.name].splits()
        schema = Schema.infer(row for split in splits for row in split)
        self.info.features = self.info.features or datasets.Features(
            {
                "id": datasets.Value("string"),
                "text": datasets.Value("string"),
                "tokens": datasets.List(datasets.Value("string")),
                "tags": datasets.List(datasets.ClassLabel(names=schema.tags)),
                "intent": datasets.ClassLabel(names=list(schema.intents)),
            }
        )
        # A list among the arguments would be taken for shards, and be cut up or shuffled.
        return [
            datasets.SplitGenerator(name, gen_kwargs={"split": name, "rows": tuple(rows)})
            for name, rows in splits._asdict().items()
        ]

    def _generate_examples(self, split: str, rows: tuple[Utterance, ...]) -> Iterator[tuple[int, dict[str, Any]]]:
        for index, row in enumerate(rows):
            tokens = row.text.split(" ")
            tags = slots_to_tags(row.slots, join_tokens(tokens)[1])
            yield (
                index,
                {"id": f"{split}-{index}", "text": row.text, "tokens": tokens, "tags": tags, "intent": row.intent},
            )
