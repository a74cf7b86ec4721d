"""Rasa as a peer: writing a project, training it, running it and serving it.

Rasa needs a Python of its own:  python3.10 -m venv rasa-venv && rasa-venv/bin/pip install rasa==3.6.21
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from one_process import run_in_new_process
from processes import Cost, measure, serving

from hf_compslu.core.parse import Parse
from hf_compslu.core.utterance import Utterance

MODEL_FILE = "models/model.tar.gz"


class RasaPeer:
    def __init__(self, python: Path, project: Path) -> None:
        self._python = python.absolute()
        self.project = project.absolute()
        environment = os.environ | {"RASA_TELEMETRY_ENABLED": "false", "TF_CPP_MIN_LOG_LEVEL": "3"}
        self._popen: dict[str, Any] = {"cwd": self.project, "env": environment}

    def write_project(self, utterances: Sequence[Utterance]) -> None:
        """A new project. With no pipeline in its config, Rasa fills in the default one."""
        examples = [
            {
                "text": row.text,
                "intent": row.intent,
                "entities": [
                    {"entity": slot.name, "start": slot.start, "end": slot.end, "value": row.value(slot)}
                    for slot in row.slots
                ],
            }
            for row in utterances
        ]
        (self.project / "data").mkdir(parents=True)
        (self.project / "data/nlu.json").write_text(json.dumps({"rasa_nlu_data": {"common_examples": examples}}))
        (self.project / "config.yml").write_text("recipe: default.v1\nassistant_id: peer\nlanguage: en\npipeline:\n")

    def train(self, part: str = "nlu") -> Cost:
        """`rasa train nlu`, or `core`."""
        return measure([self._python, "-m", "rasa", "train", part, "--fixed-model-name", "model"], **self._popen)

    def serving(self, *options: str) -> Any:
        command = [self._python, "-m", "rasa", "run", "--enable-api", "--model", MODEL_FILE, "--interface", "127.0.0.1"]
        return serving(lambda port: [*command, "--port", port, *options], **self._popen)

    def run(self, texts: Sequence[str]) -> dict[str, Any]:
        """Parse in Rasa's own process. See `one_process.py` for what comes back."""
        return run_in_new_process(self._python, "rasa", self.project / MODEL_FILE, texts, **self._popen)


def as_parse(answer: dict[str, Any]) -> Parse:
    """Rasa's answer in our shape, to be scored by the same code."""
    text, intent = answer["text"], answer["intent"]
    return {
        "text": text,
        "intent": None if intent["name"] == "nlu_fallback" else intent["name"],
        "score": intent["confidence"],
        "slots": [
            {
                "name": entity["entity"],
                "start": entity["start"],
                "end": entity["end"],
                "text": text[entity["start"] : entity["end"]],
                "value": entity["value"],
                "score": entity["confidence_entity"],
            }
            for entity in answer["entities"]
        ],
        "ranking": [
            {"intent": ranked["name"], "score": ranked["confidence"]}
            for ranked in answer["intent_ranking"]
            if ranked["name"] != "nlu_fallback"
        ],
    }
