"""Writing an export, in the lowest precision that keeps its checkpoint's answers."""

import json
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.output import check_free, staged
from hf_compslu.corpora.loading import load
from hf_compslu.parsing import stored
from hf_compslu.parsing.onnx_engine import ONNX_FILE, OnnxEngine
from hf_compslu.parsing.parser import Parser, SchemaSource
from hf_compslu.training.export.comparison import compare, made_up_texts, novelty_shift, read
from hf_compslu.training.export.requirements import requirements

Precision = Literal["auto", "int8", "float32"]
# In float32 only rounding differs. More than this is a fault in the graph.
_MOST_FLOAT_DRIFT = 1e-3
_MADE_UP_TEXTS, _FEWEST_TEXTS = 500, 20


def export(
    model: str | os.PathLike[str],
    output_dir: str | os.PathLike[str],
    *,
    schema: SchemaSource | None = None,
    data: Any = None,
    precision: Precision = "auto",
    overwrite: bool = False,
) -> Parser:
    """Write a checkpoint as ONNX and return the export's parser. `output_dir` appears whole, or not at all.

    Args:
        schema: Adds to the checkpoint's schema, for good.
        data: Labelled examples on which to compare the two. By default, sentences are made up from the schema.
        precision: `auto` is int8, unless that strays too far from the checkpoint.
    """
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise CompSLUError("exporting needs ONNX: pip install onnx onnxruntime onnxscript")
    output, source = Path(output_dir).expanduser(), stored.find_folder(model)
    check_free(output, overwrite=overwrite, marker=ONNX_FILE)
    config = stored.read_config(source)
    if (source / ONNX_FILE).exists():
        raise CompSLUError(f"{model} is already an export; give its checkpoint")
    if config.get("system", "coach_encoder") != "coach_encoder":
        raise CompSLUError(f"a {config['system']} model has no export; serve its checkpoint, or train coach_encoder")
    if config.get("relative_positions") or config.get("dependency_parser"):
        raise CompSLUError(f"{model} changes the encoder's attention, and so has no export; serve its checkpoint")
    labelled = [] if data is None else load(data, "test").utterances
    checkpoint = Parser.load(source, schema=schema)
    config["schema"] = checkpoint.schema.to_dict()
    config.pop("auto_map", None)  # An export has no code for transformers to load.
    encode = checkpoint.scorer.encoder.encode
    # Coach reads a text once for each slot, so fewer texts show as much and cost as much.
    count = max(_MADE_UP_TEXTS // (len(checkpoint.schema.slots) + 1 if "system" in config else 1), _FEWEST_TEXTS)
    encoded = [encode(row.text, row.location) for row in labelled] or [*map(encode, made_up_texts(checkpoint, count))]
    texts = [each.text for each in encoded]
    print(
        f"Comparing with the checkpoint on {len(texts):,} {'labelled' if labelled else 'made-up'} texts",
        file=sys.stderr,
    )
    expected = read(checkpoint, texts, labelled)

    from hf_compslu.training.export.quantising import quantise
    from hf_compslu.training.export.tracing import trace

    scorer = checkpoint.scorer
    traced = trace(scorer)
    examples = [scorer.inputs([each]) for each in encoded[:: len(encoded) * 4 // count + 1] if each.units]
    for tried in ("int8", "float32") if precision == "auto" else (precision,):
        graph = (quantise(traced, examples) if tried == "int8" else traced).SerializeToString()
        engine = OnnxEngine(graph)
        if checkpoint.calibration.novelty_slope:
            midpoint = checkpoint.calibration.novelty_midpoint + novelty_shift(scorer.engine, engine, examples)
            config["calibration"]["novelty_midpoint"] = midpoint
        parser = Parser(stored.make_scorer(engine, stored.read_tokenizer(source), config), config)
        comparison = compare(expected, read(parser, texts, labelled))
        print(f"{tried}: {comparison}", file=sys.stderr)
        if comparison.acceptable:
            break
        print(f"warning: {tried} strays too far from the checkpoint", file=sys.stderr)
    if tried == "float32" and not all(drift <= _MOST_FLOAT_DRIFT for drift in comparison.drift.values()):
        raise CompSLUError(f"the encoder of {model} does not export faithfully; serve the checkpoint itself")

    config["export"] = {"precision": tried, "texts": len(encoded), **comparison._asdict()}
    with staged(output, overwrite=overwrite, marker=ONNX_FILE) as folder:
        folder.mkdir()
        (folder / ONNX_FILE).write_bytes(graph)
        (folder / stored.CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n", "utf-8")
        (folder / "requirements.txt").write_text(requirements(), "utf-8")
        shutil.copyfile(source / stored.TOKENIZER_FILE, folder / stored.TOKENIZER_FILE)
    return parser
