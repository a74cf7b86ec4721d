import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from hf_compslu.core.errors import CompSLUError
from hf_compslu.corpora.sources import Source

FILES = {"train/words": b"one\n", "train/tags": b"O\n", "test/words": b"two\n"}
FOLDER = "owner/repository/0123abc/data"
SOURCE = Source("Toy", FOLDER, {name: hashlib.sha256(data).hexdigest() for name, data in FILES.items()}, "", "", False)


@pytest.fixture
def files(tmp_path):
    for name, data in FILES.items():
        path = tmp_path / "mirror" / FOLDER / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return tmp_path / "mirror" / FOLDER


@pytest.fixture(params=["folder", "url"])
def host(request, files, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        host = f"http://127.0.0.1:{server.server_port}" if request.param == "url" else str(tmp_path / "mirror")
        monkeypatch.setenv("COMPSLU_MIRROR", f"{host}/")
        yield host
        server.shutdown()


def test_fetches_every_file_of_a_part_and_needs_no_other(host, files):
    (files / "test/words").unlink()
    folder = SOURCE.fetch("train")
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"words": b"one\n", "tags": b"O\n"}


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b"changed\n"), lambda path: path.unlink()])
def test_a_wrong_hash_or_a_missing_file_names_the_address_and_the_mirror(host, files, damage):
    damage(files / "test/words")
    with pytest.raises(CompSLUError, match="COMPSLU_MIRROR") as caught:
        SOURCE.fetch("test")
    assert f"{host}/{FOLDER}/test/words" in str(caught.value)


@pytest.mark.parametrize("host", ["url"], indirect=True)
def test_a_download_is_cached_and_a_damaged_copy_is_fetched_again(host, files):
    cached = SOURCE.fetch("test/words")
    cached.write_bytes(b"damaged")
    assert SOURCE.fetch("test/words").read_bytes() == b"two\n"
    (files / "test/words").unlink()
    assert SOURCE.fetch("test/words").read_bytes() == b"two\n"
