import subprocess
import sys

import pytest

import hf_compslu

REGISTERED = """
from transformers.pipelines import get_supported_tasks
assert "slu" in get_supported_tasks()
assert type(transformers.AutoConfig.for_model("compslu")).__name__ == "CompSLUConfig"
assert "atis_length" in datasets.get_dataset_config_names("compslu")
"""


def python(code, folder):
    subprocess.run([sys.executable, "-c", code], check=True, cwd=folder)


def test_the_package_and_its_commands_load_without_torch(tmp_path):
    heavy = {"torch", "transformers", "datasets"}
    code = (
        f"import sys, hf_compslu.cli.app; from hf_compslu import Parser, train; assert not {heavy} & set(sys.modules)"
    )
    python(code, tmp_path)


@pytest.mark.parametrize(
    "imports",
    [
        "hf_compslu, transformers, datasets",
        "transformers.pipelines, datasets, hf_compslu",
        "datasets, hf_compslu.models.backbone, transformers",
        "hf_compslu.parsing.pipeline, datasets, transformers",
    ],
)
def test_registration_works_in_any_order_of_imports(imports, tmp_path):
    python(f"import {imports}{REGISTERED}", tmp_path)


def test_every_public_name_exists():
    assert all(callable(getattr(hf_compslu, name)) for name in hf_compslu.__all__)
