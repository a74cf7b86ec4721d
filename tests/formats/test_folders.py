import pytest

from hf_compslu import formats
from tests.formats.helpers import rasa, refusal, texts, warnings, write


def listed(corpus, folder):
    return {place.path.removeprefix(f"{folder}/") for finding in corpus.findings for place in finding.locations}


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "config.yml", "pipeline: []\n")
    write(tmp_path / "domain.yml", "intents:\n- ask\n")
    write(tmp_path / "data/nlu.yml", rasa("one"))
    write(tmp_path / "data/more/faq.yml", rasa("two"))
    write(tmp_path / "data/stories.yml", "version: '3.1'\nstories: []\n")
    write(tmp_path / "data/.ipynb_checkpoints/nlu.yml", rasa("one"))
    write(tmp_path / "train_test_split/training_data.yml", rasa("one"))
    write(tmp_path / "tests/test_stories.yml", "stories: []\n")
    return tmp_path


def test_a_rasa_project_trains_on_its_data_folder_and_lists_the_rest(project):
    corpus = formats.read(project)
    assert texts(corpus) == ["one", "two"] and warnings(corpus) == []
    assert listed(corpus, project) == {
        "config.yml",
        "domain.yml",
        "train_test_split",
        "data/stories.yml",
        "tests/test_stories.yml",
    }


def test_a_rasa_project_is_tested_on_its_tests_folder_only(project):
    assert "there are no test examples" in refusal(project, split="test")
    write(project / "tests/nlu.yml", rasa("three"))
    assert texts(formats.read(project, split="test")) == ["three"]
    assert texts(formats.read(project)) == ["one", "two"]
    assert "tests/nlu.yml" in listed(formats.read(project), project)


@pytest.mark.parametrize(
    "names",
    [
        ("train/a.yml", "dev/a.yml", "test/a.yml"),
        ("train.yml", "valid.yml", "test.yml"),
        ("de.train.yml", "de.valid.yml", "de.test.yml"),
        ("training_data.yml", "Validation.yml", "test_data.yml"),
        ("bank-train.yml", "bank-dev.yml", "bank-test.yml"),
        ("nlu.yml", "val/nlu.yml", "nlu_test.yml"),
    ],
)
def test_splits_are_told_by_name(tmp_path, names):
    splits = ["train", "validation", "test"]
    for name, split in zip(names, splits, strict=True):
        write(tmp_path / name, rasa(split))
    assert [texts(formats.read(tmp_path, split=split)) for split in splits] == [[split] for split in splits]
    corpus = formats.read(tmp_path)
    assert texts(corpus) == ["train"] and listed(corpus, tmp_path) == set(names[1:])


def test_a_topic_that_sounds_like_a_split_is_read(tmp_path):
    for name in ("blood_test", "book_train", "dev_ops", "latest"):
        write(tmp_path / f"{name}.yml", rasa(name))
    corpus = formats.read(tmp_path)
    assert len(corpus.utterances) == 4 and listed(corpus, tmp_path) == {"blood_test.yml"}


def test_data_that_may_hold_the_test_rows_is_not_trained_on_in_silence(tmp_path):
    train, test, everything = (write(tmp_path / f"{name}.yml", rasa(name)) for name in ("train", "test", "all"))
    assert [finding.locations[0].path for finding in warnings(formats.read(tmp_path))] == [str(everything)]
    assert [finding.locations[0].path for finding in warnings(formats.read(train, test))] == [str(test)]
    assert formats.read(test).findings == []


def test_a_missing_split(tmp_path):
    write(tmp_path / "train.yml", rasa("a"))
    assert "named as train data" in warnings(formats.read(tmp_path, split="test"))[0].message
    write(tmp_path / "dev.yml", rasa("b"))
    assert "there is no test split here" in refusal(tmp_path, split="test")


def test_other_files_are_listed_and_a_schema_is_used(tmp_path):
    write(tmp_path / "a.yml", rasa("to [Oslo](city)"))
    write(tmp_path / "schema.yml", "slots:\n  city: {description: a town}\n")
    others = {"README.md": "# Data", "labels.txt": "O\nB-city\n", "report.json": '{"f1": 1}', "nlu.md": "## intent:a"}
    for name, text in others.items():
        write(tmp_path / name, text)
    (tmp_path / "loop").symlink_to(tmp_path)
    corpus = formats.read(tmp_path)
    assert texts(corpus) == ["to Oslo"] and corpus.schema.description("city") == "a town"
    assert listed(corpus, tmp_path) == set(others) and len(warnings(corpus)) == 2


def test_a_broken_file_stops_the_reading(tmp_path):
    write(tmp_path / "a.yml", rasa("fine"))
    write(tmp_path / "b.yml", "nlu:\n\t- intent: a\n")
    write(tmp_path / "c.jsonl", '{"text": 1,}\n')
    message = refusal(tmp_path)
    assert "b.yml:2: invalid YAML" in message and "not tabs" in message and "and 1 more" in message


def test_nothing_to_read(tmp_path):
    assert "no such file or folder" in refusal(tmp_path / "missing")
    assert "there are no examples" in refusal(tmp_path)
    assert "its keys are rows" in refusal(write(tmp_path / "a.json", '{"rows": []}'))
