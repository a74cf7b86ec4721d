import io
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from hf_compslu.server import app
from tests.server.serving import WordParser, serving


@pytest.fixture(scope="module")
def served():
    parser = WordParser()
    with serving(parser) as client:
        yield parser, client


@pytest.fixture
def parser(served):
    served[0].batches.clear()
    yield served[0]
    served[0].gate.set()


@pytest.fixture
def client(served):
    return served[1]


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def hold_and_queue(parser, client, pool, bodies):
    """Keep the parser busy with one text while the bodies queue up behind it."""
    parser.gate.clear()
    pool.submit(client.post, "/parse", json={"text": "first"})
    wait_until(lambda: parser.batches)
    answers = [pool.submit(client.post, "/parse", json=body) for body in bodies]
    queued = 1 + sum(len(body.get("texts", [None])) for body in bodies)
    wait_until(lambda: client.get("/health").json()["queued_texts"] == queued)
    return answers


def test_one_text_gives_a_parse_and_many_a_list(client):
    assert client.post("/parse", json={"text": "fly to Oslo"}).json()["slots"][0]["value"] == "OSLO"
    texts = ["fly 🛫", "", "bags"]
    assert [parse["text"] for parse in client.post("/parse", json={"texts": texts}).json()] == texts
    assert client.post("/parse", json={"texts": []}).json() == []


def test_options_reach_the_parser(client, parser):
    options = {"intents": ["book_flight"], "expect": "city.to", "timezone": "Europe/Oslo"}
    client.post("/parse", json={"text": "Oslo", "now": "2026-03-04T10:30:00Z", **options})
    assert parser.batches == [(["Oslo"], options | {"now": datetime(2026, 3, 4, 10, 30, tzinfo=UTC)})]


@pytest.mark.parametrize(
    ("body", "code", "message"),
    [
        (b"", 400, "Invalid JSON"),
        (b'{"text": "\xff"}', 400, "Invalid JSON"),
        (rb'{"text": "\ud83d"}', 400, "Invalid JSON"),
        (b"[" * 5000, 400, "Invalid JSON"),
        (b"[]", 422, "the body"),
        (b"{}", 422, 'either "text" or "texts"'),
        (b'{"text": "a", "texts": ["b"]}', 422, 'either "text" or "texts"'),
        (b'{"text": 7}', 422, "text: "),
        (b'{"text": "a", "intnet": "b"}', 422, "intnet"),
        (b'{"text": "a", "now": "soon"}', 422, "now"),
        (b'{"text": "refuse"}', 422, "subwords"),
        (json.dumps({"text": "a" * 10_001}), 422, "10000"),
        (json.dumps({"texts": ["a"] * 257}), 422, "256"),
        (b" " * (1024 * 1024 + 1), 413, "1,048,576"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_are_told_why(client, body, code, message):
    answer = client.post("/parse", content=body)
    assert (answer.status_code, answer.json()["code"]) == (code, code)
    assert message in answer.json()["message"]


def test_requests_at_the_limits_are_served(client):
    assert client.post("/parse", json={"text": "a" * 10_000}).status_code == 200
    assert len(client.post("/parse", json={"texts": ["a"] * 256}).json()) == 256


def test_a_body_of_undeclared_length_is_limited_too(client):
    assert client.post("/parse", content=(b" " * 65536 for _ in range(20))).status_code == 413


@pytest.mark.parametrize(("length", "code"), [(2_000_000, b"413"), (10, b"408")])
def test_a_body_that_is_too_large_or_never_comes_is_not_waited_for(client, monkeypatch, length, code):
    monkeypatch.setattr(app, "BODY_SECONDS", 0.05)
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=20) as connection:
        connection.sendall(b"POST /parse HTTP/1.1\r\nHost: here\r\nContent-Length: %d\r\n\r\n" % length)
        assert connection.recv(100).split()[1] == code


def test_waiting_requests_share_a_batch_unless_their_options_differ(client, parser):
    bodies = [{"text": "a"}, {"texts": ["b", "c"]}, {"text": "d", "expect": "tag"}, {"text": "e"}]
    with ThreadPoolExecutor(5) as pool:
        answers = hold_and_queue(parser, client, pool, bodies)
        parser.gate.set()
    first, pair, third, last = (answer.result().json() for answer in answers)
    assert [parse["text"] for parse in (first, *pair, third, last)] == list("abcde")
    assert sorted(sorted(texts) for texts, _ in parser.batches[1:]) == [list("abce"), ["d"]]


def test_a_bad_text_fails_only_its_own_request_and_is_not_logged(client, parser, caplog):
    with ThreadPoolExecutor(4) as pool:
        answers = hold_and_queue(parser, client, pool, [{"text": text} for text in ("refuse", "fly", "crash 4711")])
        parser.gate.set()
    assert [answer.result().status_code for answer in answers] == [422, 200, 500]
    assert "RuntimeError" in caplog.text
    assert "4711" not in caplog.text


def test_a_full_queue_refuses_at_once_and_recovers(client, parser):
    with ThreadPoolExecutor(9) as pool:
        answers = hold_and_queue(parser, client, pool, [{"texts": ["a"] * 256}] * 7 + [{"texts": ["a"] * 255}])
        refused = client.post("/parse", json={"text": "one too many"})
        parser.gate.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert {answer.result().status_code for answer in answers} == {200}
    assert client.post("/parse", json={"text": "one more"}).status_code == 200


def test_the_token_guards_parses_and_status():
    with serving(WordParser(), token="sésame") as client:
        body = {"text": "fly"}
        for path in ("/parse", "/model/parse"):
            assert client.post(path, json=body).status_code == 401
            assert client.post(path, json=body, params={"token": "sesame"}).status_code == 401
            assert client.post(path, json=body, params={"token": "sésame"}).status_code == 200
        assert client.post("/model/parse", json=body | {"token": "sésame"}).status_code == 200
        assert client.post("/model/parse", json=body | {"token": None}).json()["reason"] == "NotAuthenticated"
        codes = [client.get(path).status_code for path in ("/status", "/health", "/version", "/", "/openapi.json")]
        assert codes == [401, 200, 200, 200, 200]


def test_parses_are_logged_on_request():
    log = io.StringIO()
    with serving(WordParser(), log=log) as client:
        parses = client.post("/parse", json={"texts": ["fly", "two\nlines"]}).json()
    assert [json.loads(line) for line in log.getvalue().splitlines()] == parses


def test_openapi_describes_the_request_and_the_parse(client):
    spec = client.get("/openapi.json").json()
    request = spec["paths"]["/parse"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert {"text", "texts", "expect"} <= request["properties"].keys()
    [slot] = client.post("/parse", json={"text": "Oslo"}).json()["slots"]
    assert spec["components"]["schemas"]["ParsedSlot"]["required"] == list(slot)
