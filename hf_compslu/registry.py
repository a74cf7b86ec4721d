"""Registration with transformers and datasets, each put off until that library is imported."""

from importlib import import_module

from wrapt import when_imported


def _register_models(_: object) -> None:
    from transformers import AutoConfig, AutoModel

    from hf_compslu.models.coach import CoachModel
    from hf_compslu.models.joint import CompSLUModel

    for model in (CompSLUModel, CoachModel):
        config = model.config_class
        AutoConfig.register(config.model_type, config)
        AutoModel.register(config, model)
        # Saving then copies the model's code, so that it also loads without this package.
        config.register_for_auto_class()
        model.register_for_auto_class()


def _register_pipeline(_: object) -> None:
    import_module("hf_compslu.parsing.pipeline")


def _register_dataset(_: object) -> None:
    from hf_compslu.corpora.registration import register

    register()


def register_on_import() -> None:
    when_imported("transformers")(_register_models)
    when_imported("transformers.pipelines")(_register_pipeline)
    when_imported("datasets")(_register_dataset)
