import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from thermalens.errors import FileError, UsageError
from thermalens.models.card import CARD_KEY, Card
from thermalens.models.loading import Model, likeliest_labels, load_model

GREY = Card(classes=["stain"], input="grey")


def write_model(path, card_text, operation="Identity"):
    """A model file whose probability is its one input channel."""
    ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 1, "h", "w"])] for name in "xy"]
    graph = helper.make_graph([helper.make_node(operation, ["x"], ["y"])], "tiny", *ports)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {CARD_KEY: card_text} if card_text else {})
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("shape", [(1, 1), (50, 70), (40, 1700)])
def test_a_model_file_runs_at_any_size(tmp_path, rng, shape):
    model = load_model(write_model(tmp_path / "grey.onnx", GREY.model_dump_json()))
    grey = rng.integers(0, 256, shape, np.uint8)
    probabilities = model.predict(np.dstack([grey] * 3))
    assert model.card == GREY
    assert probabilities.dtype == np.float32
    np.testing.assert_allclose(probabilities, grey / 255, atol=0.005)


def test_a_file_is_loaded_once_and_again_when_it_changes(tmp_path):
    path = write_model(tmp_path / "grey.onnx", GREY.model_dump_json())
    assert load_model(path) is load_model(str(path))
    write_model(path, Card(classes=["efflorescence"], input="grey").model_dump_json())
    assert load_model(path).card.kinds == ("efflorescence",)


@pytest.mark.parametrize(
    ("card_text", "message"),
    [
        (None, "has no thermalens card"),
        ("{", "has a damaged card"),
        ('{"format": 2}', "newer thermalens"),
        ('{"classes": ["a", "a"], "input": "grey"}', "same name"),
        ('{"classes": ["a"], "input": "visible"}', "does not describe its network"),
    ],
)
def test_a_wrong_card_is_named(tmp_path, card_text, message):
    with pytest.raises(FileError, match=message):
        load_model(write_model(tmp_path / "odd.onnx", card_text))


def test_other_files_are_named(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(write_model(tmp_path / "whole.onnx", None).read_bytes()[:30])
    with pytest.raises(FileError, match=r"cut\.onnx is not an ONNX file"):
        load_model(tmp_path / "cut.onnx")
    with pytest.raises(FileError, match="nor a shipped model"):
        load_model("rust")


def test_a_thermal_model_takes_any_unit_and_says_nothing_where_nothing_was_measured(rng):
    card = Card(classes=["water"], input="thermal", long_side_px=64)
    model = Model(card, lambda picture: 1 / (1 + np.exp(4 * picture[1:] + 3)))
    values = rng.normal(20, 0.05, (96, 128))
    values[30:50, 40:70] -= 2
    values[:35, :45] = np.nan
    probabilities = model.predict(values)
    np.testing.assert_allclose(model.predict(40 * values + 7000), probabilities, atol=0.01)
    assert probabilities[38:48, 48:68].min() > 0.5 > probabilities[60:].max()
    assert not probabilities[:35, :45].any()


def test_several_classes_give_a_map_each():
    model = Model(Card(classes=["background", "moss", "rust"], input="visible"), lambda picture: picture)
    probabilities = model.predict(np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255]]], np.uint8))
    assert probabilities.shape == (3, 1, 3)
    assert likeliest_labels(probabilities).tolist() == [[0, 1, 2]]


def test_stacked_and_fused_inputs_carry_the_thermogram(rng):
    photo, values = np.full((64, 64, 3), 100, np.uint8), rng.normal(20, 0.02, (64, 64))
    values[20:30, 20:30] += 3
    for kind, channel in [("both", 3), ("fused", 0)]:
        model = Model(Card(classes=["a"], input=kind), lambda picture, at=channel: picture[at : at + 1])
        seen = model.predict(photo, values)
        assert seen[22:28, 22:28].mean() > seen[40:].mean() + 0.1


@pytest.mark.parametrize(
    ("kind", "pictures", "message"),
    [
        ("thermal", [np.zeros((8, 8, 3))], r"thermogram is \(H, W\)"),
        ("thermal", [np.zeros((0, 8))], r"thermogram is \(H, W\)"),
        ("visible", [np.zeros((8, 8, 3))], "photo must be uint8"),
        ("fused", [np.zeros((8, 8, 3), np.uint8)], "needs a thermogram"),
        ("both", [np.zeros((8, 8, 3), np.uint8), np.zeros((4, 4))], "warp one onto the other"),
    ],
)
def test_wrong_pictures_are_explained(kind, pictures, message):
    with pytest.raises(UsageError, match=message):
        Model(Card(classes=["a"], input=kind), lambda picture: picture[:1]).predict(*pictures)
