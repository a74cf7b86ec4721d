import json
import os
import signal
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModel, TrainerCallback

from hf_compslu import CompSLUError, CompSLUModel, CompSLUTrainer, CompSLUTrainingArguments, Utterance

# 157 examples make an epoch of 5 steps, so these runs cross epochs.
QUICK = {"max_steps": 12, "bf16": False, "disable_tqdm": True}
# Plain gradient steps, which show a wrong scale of the loss. Adam and clipping would hide it.
LINEAR = {"optim": "sgd", "max_grad_norm": 0, "learning_rate": 0.05, "head_learning_rate": 0.05, "dropout": 0}


@pytest.fixture
def make_trainer(tiny_encoder, sample, tmp_path):
    def make(name="out", callbacks=None, **settings):
        args = CompSLUTrainingArguments(output_dir=str(tmp_path / name), **QUICK | settings)
        return CompSLUTrainer(tiny_encoder, args, sample / "train.yml", sample / "test.yml", callbacks=callbacks)

    return make


@pytest.fixture
def run_slu(tiny_encoder, sample, tmp_path):
    def command(name, **settings):
        flags = [text for key, value in (QUICK | settings).items() for text in (f"--{key}", str(value))]
        data = ["--train_file", sample / "train.yml", "--model_name_or_path", tiny_encoder]
        return [sample.parent / "run_slu.py", "--do_train", "--output_dir", tmp_path / name, *data, *flags]

    return command


def weights(trainer):
    trainer.train()
    return load_file(f"{trainer.args.output_dir}/model.safetensors")


def test_a_seed_repeats_a_run(make_trainer):
    first = weights(make_trainer("first"))
    torch.testing.assert_close(weights(make_trainer("again")), first, atol=0, rtol=0)
    assert not torch.equal(weights(make_trainer("other", seed=1))["tag_head.own.weight"], first["tag_head.own.weight"])


def test_workers_do_not_change_a_run(make_trainer):
    with_workers = make_trainer("workers", dropout=0, dataloader_num_workers=1, dataloader_persistent_workers=True)
    torch.testing.assert_close(weights(with_workers), weights(make_trainer(dropout=0)), atol=0, rtol=0)


def test_a_killed_and_resumed_run_ends_with_the_same_weights(make_trainer, run_slu, tmp_path):
    """It dies in the middle of an epoch, after it has calibrated, and while it saves a checkpoint."""
    settings = {"max_steps": 24, "save_steps": 11}
    die = """
import os, runpy, signal, sys, transformers
save = transformers.Trainer._save_rng_state
transformers.Trainer._save_rng_state = lambda self, folder: (
    os.kill(os.getpid(), signal.SIGKILL) if self.state.global_step == 24 else save(self, folder))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""
    command = [sys.executable, "-c", die, *run_slu("killed", **settings)]
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    assert subprocess.run(command, env=os.environ | threads, check=False).returncode == -signal.SIGKILL
    assert (tmp_path / "killed" / "checkpoint-24").exists()
    assert not (tmp_path / "killed" / "config.json").exists()
    resumed = make_trainer("killed", resume_from_checkpoint="true", **settings)
    whole = make_trainer("whole", **settings)
    torch.testing.assert_close(weights(resumed), weights(whole), atol=0, rtol=0)
    assert resumed.model.config.calibration == whole.model.config.calibration is not None


@pytest.mark.parametrize("recipe", ["comp_slu", "default"])
def test_accumulation_agrees_with_one_large_batch(make_trainer, recipe):
    settings = LINEAR | {"recipe": recipe, "calibrate": False}
    small = make_trainer("small", per_device_train_batch_size=8, gradient_accumulation_steps=4, **settings)
    torch.testing.assert_close(weights(small), weights(make_trainer(**settings)), atol=1e-5, rtol=0)


def test_two_processes_agree_with_one_large_batch(make_trainer, run_slu, sample, tmp_path):
    settings = LINEAR | {"recipe": "comp_slu", "logging_steps": 4}
    script = run_slu("two", per_device_train_batch_size=16, test_file=sample / "test.yml", **settings)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--nnodes", "1"]
    loopback = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
    subprocess.run([*torchrun, *loopback, *script, "--do_eval"], check=True, timeout=240)
    one = make_trainer(**settings)
    torch.testing.assert_close(load_file(tmp_path / "two" / "model.safetensors"), weights(one), atol=1e-5, rtol=0)
    [logged, *_] = json.loads((tmp_path / "two" / "trainer_state.json").read_text())["log_history"]
    assert logged == pytest.approx(one.state.log_history[0], abs=1e-4)
    assert (
        json.loads((tmp_path / "two" / "eval_results.json").read_text())["eval_slot_f1"]
        == one.evaluate()["eval_slot_f1"]
    )
    assert "train_loss" in json.loads((tmp_path / "two" / "train_results.json").read_text())


def test_a_process_uses_one_of_several_gpus(make_trainer):
    trainer = make_trainer()
    trainer.args._n_gpu = 4  # as transformers counts them
    assert trainer._wrap_model(trainer.model) is trainer.model
    assert trainer.args.train_batch_size == trainer.args.per_device_train_batch_size


def test_the_logged_terms_add_up_to_equation_4(make_trainer):
    trainer = make_trainer(recipe="comp_slu", slot_weight=2)
    trainer.train()
    log = trainer.state.log_history[0]
    total = log["intent_loss"] + 2 * log["slot_loss"] - 0.01 * log["slot_pair"] - 0.1 * log["non_degenerate"]
    assert log["loss"] == pytest.approx(total, abs=1e-4)
    assert 0 < log["slot_pair"] < 1
    assert 0 < log["non_degenerate"] < 1


def test_pairs_are_drawn_afresh_each_epoch(make_trainer):
    trainer = make_trainer(recipe="comp_slu", max_steps=10)
    texts, collate = [], trainer.data_collator
    trainer.data_collator = lambda rows: texts.extend(row.encoded.text for row in rows) or collate(rows)
    trainer.train()
    first, second = ({text for text in epoch if " . " in text} for epoch in (texts[:160], texts[160:320]))
    assert min(len(first), len(second)) > 50
    assert len(first & second) < 15


def test_a_short_run_saves_a_model_and_a_card(make_trainer, tmp_path):
    trainer = make_trainer(max_steps=1, hub_token="hf_secret")
    trainer.train()
    scores = trainer.evaluate()
    trainer.create_model_card()
    names = ("slot_f1", "token_f1", "intent_accuracy", "frame_accuracy", "by_slot_time_f1", "by_slot_count_2_slot_f1")
    assert {f"eval_{name}" for name in names} <= scores.keys()
    assert isinstance(AutoModel.from_pretrained(tmp_path / "out"), CompSLUModel)
    card = (tmp_path / "out" / "README.md").read_text()
    assert f"| Intent accuracy | {100 * scores['eval_intent_accuracy']:.1f} |" in card
    for path in (tmp_path / "out").iterdir():
        if path.is_file():
            assert b"hf_secret" not in path.read_bytes()
            assert str(tmp_path.parent).encode() not in path.read_bytes()


def test_labels_stay_text_in_the_card(tiny_encoder, tmp_path):
    args = CompSLUTrainingArguments(output_dir=str(tmp_path), **QUICK)
    CompSLUTrainer(tiny_encoder, args, [Utterance("hi", "`\n<img src=x>{{ 1 + 1 }}")]).save_model()
    assert "- `` ` <img src=x>{{ 1 + 1 }} ``\n" in (tmp_path / "README.md").read_text()


def test_a_loaded_model_brings_its_tokenizer_unless_its_folder_has_gone(make_trainer, tmp_path):
    first = make_trainer()
    first.save_model()
    model, args = AutoModel.from_pretrained(tmp_path / "out"), CompSLUTrainingArguments(str(tmp_path / "again"))
    assert CompSLUTrainer(model, args).processing_class.get_vocab() == first.processing_class.get_vocab()
    (tmp_path / "out").rename(tmp_path / "moved")
    with pytest.raises(CompSLUError, match="out: no such file or folder"):
        CompSLUTrainer(model, args)


def test_a_model_is_replaced_only_on_request(make_trainer):
    make_trainer(max_steps=1).train()
    with pytest.raises(CompSLUError, match="already holds a model"):
        make_trainer(max_steps=1).train()
    make_trainer(max_steps=1, overwrite=True).train()


def test_a_loss_that_is_not_a_number_stops_the_run(make_trainer, tmp_path):
    class Poison(TrainerCallback):
        def on_step_end(self, args, state, control, model, **kwargs):
            model.tag_head.own.bias.data.fill_(torch.nan)

    with pytest.raises(CompSLUError, match="the loss is nan"):
        make_trainer(callbacks=[Poison()]).train()
    assert not (tmp_path / "out" / "config.json").exists()


def test_bfloat16_training_leaves_a_float32_model(make_trainer, tmp_path):
    trainer = make_trainer(bf16=True, max_steps=2)
    trainer.train()
    ids = torch.tensor([[0, 20, 30, 2]])
    assert torch.equal(trainer.model(ids).slot_logits, AutoModel.from_pretrained(tmp_path / "out")(ids).slot_logits)


def test_epochs_may_be_given_in_place_of_steps(make_trainer):
    assert make_trainer(max_steps=-1, num_train_epochs=2).train().global_step == 10


def test_the_best_checkpoint_can_be_picked_by_a_score(make_trainer):
    settings = {"eval_strategy": "epoch", "save_strategy": "epoch", "metric_for_best_model": "intent_accuracy"}
    trainer = make_trainer(recipe="bert_slu", load_best_model_at_end=True, **settings)
    trainer.train()
    assert trainer.evaluate()["eval_intent_accuracy"] == trainer.state.best_metric
