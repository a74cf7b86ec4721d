"""A conversation with a real Rasa bot that has no NLU model: its `nlu` endpoint is `compslu serve`.

python benchmarks/rasa_client.py --rasa-python rasa-venv/bin/python

The exit status is 1 if the bot gives a wrong reply.
"""

import argparse
import json
import secrets
import shutil
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path

from processes import COMPSLU, measure, serving_compslu
from rasa_peer import RasaPeer

CONVERSATION = [
    ("roles and a synonym", "book a flight from Rome to NYC", "Flying from Rome to New York."),
    ("groups", "one pizza with tuna and another with ham", "First tuna, then ham."),
    ("a retrieval intent", "can i bring my cat", "Pets may come."),
    ("the fallback", "who won the chess championship in 1972", "I can't help with that."),
    ("a button's payload", '/choose_seat{"seat": "12A"}', "Seat 12A it is."),
]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("--rasa-python", type=Path, required=True, help="a Python that has rasa==3.6.21")
    python, token, wrong = arguments.parse_args().rasa_python, secrets.token_hex(), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        peer = RasaPeer(python, shutil.copytree(Path(__file__).with_name("rasa_bot"), folder / "bot"))
        peer.train("core")
        measure([COMPSLU, "train", peer.project / "data", "--steps", "200", "--output", folder / "model"])
        measure([COMPSLU, "export", folder / "model", "--output", folder / "export"])
        with serving_compslu(folder / "export", "--token", token) as ours:
            (peer.project / "endpoints.yml").write_text(
                f"nlu:\n  url: http://127.0.0.1:{ours.port}\n  token: {token}\n"
            )
            with peer.serving("--endpoints", "endpoints.yml", "--connector", "rest") as rasa:
                connection = HTTPConnection("127.0.0.1", rasa.port)
                for feature, message, expected in CONVERSATION:
                    body = json.dumps({"sender": "user", "message": message})
                    connection.request("POST", "/webhooks/rest/webhook", body)
                    replies = [reply["text"] for reply in json.load(connection.getresponse())]
                    wrong += replies != [expected]
                    print(f"{'ok' if replies == [expected] else 'WRONG'}: {feature}: {message!r} gave {replies}")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
