"""Writing configs as a folder that is ready for the Hub, and that loads without this package."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import DatasetCardData
from jinja2 import Environment, PackageLoader

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.output import staged
from hf_compslu.corpora.builder import CompSLU
from hf_compslu.corpora.configs import get_config
from hf_compslu.corpora.sources import UPSTREAM

_MANIFEST = "compslu_sources.json"


def publish(names: Sequence[str], output: Path, *, include_restricted: bool = False, overwrite: bool = False) -> None:
    """Write a parquet file for each split of each config, and a dataset card with the credits and licences."""
    configs = [get_config(name) for name in dict.fromkeys(names)]
    sources = list(dict.fromkeys(source for config in configs for source in config.sources))
    restricted = [source for source in sources if source.restricted]
    if restricted and not include_restricted:
        terms = "".join(f"  {source.title}: {source.licence}\n" for source in restricted)
        raise CompSLUError(
            f"these corpora may not be redistributed:\n{terms}"
            "Pass --include-restricted to write them anyway, for a place that their terms allow"
        )
    with staged(output, overwrite=overwrite, marker=_MANIFEST) as folder:
        sizes = {config.name: _write_config(config.name, folder) for config in configs}
        metadata = DatasetCardData(
            pretty_name="CompSLU",
            language=["en"],
            license="other" if restricted else "cc0-1.0",
            task_categories=["token-classification", "text-classification"],
            tags=["slot-filling", "intent-classification"],
            configs=[
                {"config_name": name, "data_files": [{"split": split, "path": _file(name, split)} for split in splits]}
                for name, splits in sizes.items()
            ],
        )
        templates = Environment(loader=PackageLoader("hf_compslu.corpora", "."), trim_blocks=True)
        card = templates.get_template("dataset_card.md.jinja").render(
            metadata=metadata.to_yaml(), configs=configs, sizes=sizes, sources=sources, manifest=_MANIFEST
        )
        (folder / "README.md").write_text(f"{card}\n", encoding="utf-8")
        hashes = {
            f"{UPSTREAM}/{source.folder}/{name}": sha256 for source in sources for name, sha256 in source.hashes.items()
        }
        (folder / _MANIFEST).write_text(json.dumps(hashes, indent=2) + "\n", encoding="utf-8")


def _write_config(name: str, folder: Path) -> dict[str, int]:
    """Returns the size of each split."""
    (folder / name).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as cache:
        builder = CompSLU(config_name=name, cache_dir=cache)
        builder.download_and_prepare()
        splits = builder.as_dataset(in_memory=True)
    for split, rows in splits.items():
        rows.to_parquet(folder / _file(name, split))
    return {str(split): len(rows) for split, rows in splits.items()}


def _file(name: str, split: str) -> str:
    return f"{name}/{split}.parquet"
