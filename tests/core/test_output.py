import pytest

from hf_compslu import CompSLUError
from hf_compslu.core.output import staged


def write(path, text, **options):
    with staged(path, marker="config.json", **options) as folder:
        folder.mkdir()
        (folder / "config.json").write_text(text)
        if text == "broken":
            raise KeyboardInterrupt


def test_an_earlier_output_is_replaced_only_on_request_and_only_by_a_whole_one(tmp_path):
    path = tmp_path / "model"
    write(path, "first")
    with pytest.raises(CompSLUError, match="--overwrite"):
        write(path, "second")
    with pytest.raises(KeyboardInterrupt):
        write(path, "broken", overwrite=True)
    assert (path / "config.json").read_text() == "first"
    write(path, "third", overwrite=True)
    assert (path / "config.json").read_text() == "third"
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(CompSLUError, match="other files"):
        write(tmp_path, "model", overwrite=True)


def test_a_file_in_the_way_is_named(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(CompSLUError, match="notes is a file"), staged(tmp_path / "notes" / "new" / "model"):
        pass
