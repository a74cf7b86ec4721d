import pytest

from hf_compslu import Schema, Slot, Utterance, formats
from hf_compslu.core.corpus import Corpus
from hf_compslu.formats.similar_names import similar_names
from tests.formats.helpers import found, lines, rasa, write


def corpus_of(*examples):
    return formats.read_dataset([{"text": text, "intent": intent} for text, intent in examples])


def test_sound_data_has_no_findings():
    assert formats.check(corpus_of(*((f"{n} to [Oslo](city).", "go") for n in range(5)))) == []


def test_duplicates_and_conflicting_annotations():
    corpus = corpus_of(("to [Oslo](city)", "go"), ("hi", "greet"), ("To  Oslo", "go"), ("Hi.", "greet"))
    [conflict], [duplicate] = found(corpus, "conflict"), found(corpus, "duplicate")
    assert lines(conflict) == [1, 3] and "[Oslo](city) and as no slots" in conflict.message
    assert lines(duplicate) == [2, 4] and duplicate.severity == "note"


def test_an_unknown_intent_conflicts_with_nothing_but_out_of_scope_does():
    corpus = corpus_of(("[a](x)", "go"), ("[a](x)", None), ("b", "go"), ("b", None))
    assert [lines(finding) for finding in found(corpus, "conflict")] == [[3, 4]]
    assert [lines(found(corpus, kind)[0]) for kind in ("no-intent", "out-of-scope")] == [[2], [4]]


@pytest.mark.parametrize(
    "names",
    [
        ["book_flight", "BookFlight"],
        ["book_flight", "book-flight"],
        ["café", "cafe\u0301"],
        ["book_flight", "book_flihgt"],
        ["destination", "destinaton"],
        ["color", "colour"],
        ["day", "days"],
    ],
)
def test_labels_that_look_alike(names):
    assert list(similar_names([*names, "other"])) == [names]


def test_labels_that_differ_on_purpose():
    names = ["get_alarm", "set_alarm", "light_on", "light_off", "topping.1", "topping.2", "lock", "unlock", "a", "as"]
    assert list(similar_names([*names, "把音量调高", "把音量调低", "+", "-"])) == []


def test_similar_labels_show_where_each_starts():
    corpus = corpus_of(("[a](city)", "greet"), ("b", "greet"), ("[c](City)", "greets"))
    assert [lines(finding) for finding in found(corpus, "similar-labels")] == [[1, 3], [1, 3]]


def test_thin_intents_and_slots():
    corpus = corpus_of(*[("[a](x)", "go")] * 3, *[("[b](y) [c](y)", "go")] * 2, *[("d", "stay")] * 4)
    assert [(f.message.partition(";")[0], lines(f)) for f in formats.check(corpus) if f.kind.startswith("thin")] == [
        ("the intent 'stay' has 4 examples", [6]),
        ("the slot 'y' has 2 examples", [4]),
    ]


def test_a_zero_shot_model_needs_no_example_of_a_label_but_one_is_still_few():
    schema = Schema.from_dict({"intents": {"go": ["city"], "order": ["dish"]}})
    corpus = Corpus([Utterance("to Oslo", "go", (Slot("city", 3, 7),))], schema)

    def thin(zero_shot):
        return {finding.message.split("'")[1] for finding in formats.check(corpus, zero_shot=zero_shot)}

    assert thin(zero_shot=False) == {"go", "city", "order", "dish"}
    assert thin(zero_shot=True) == {"go", "city"}


def test_against_held_out_data():
    train = corpus_of(("hello", "greet"), ("bye", "leave"))
    test = corpus_of(("so long", "leave"), ("to [Oslo](city)", "go"), ("BYE!", "leave"))
    assert [lines(finding) for finding in found(train, "train-test-overlap", test)] == [[2, 3]]
    assert [lines(finding) for finding in found(train, "untrained-label", test)] == [[2], [2]]


def test_values_that_the_schema_contradicts(tmp_path):
    write(
        tmp_path / "a.yml",
        rasa("[oslo](city)", "[Rome](city)", "[OSL](city)", "[LA](area:Louisiana)", "[LA](area:Lagos)"),
    )
    write(tmp_path / "schema.yml", "slots:\n  city: {values: [Oslo], closed: true}\nsynonyms:\n- Oslo: [OSL]\n")
    corpus = formats.read(tmp_path)
    assert [lines(finding) for finding in found(corpus, "unlisted-value")] == [[5]]
    assert ["'Louisiana' and of 'Lagos'" in finding.message for finding in found(corpus, "ambiguous-synonym")] == [True]


def test_garbled_text():
    corpus = corpus_of(("a\tb", "x"), ("Z\ufffdrich", "x"), ("\x1b[32mhi", "x"))
    assert [lines(finding) for finding in found(corpus, "garbled")] == [[2], [3]]
