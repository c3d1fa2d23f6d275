import msgspec
import numpy as np
import pytest

from explorer.data.features.build import build_features
from explorer.data.features.column_encoder import ColumnEncoder
from explorer.data.features.columns import AnyColumn
from explorer.data.features.exclusions import Exclusions
from explorer.data.features.stored import StoredFeatures
from explorer.data.features.terms import TermEncoder
from explorer.data.options import FeatureSettings, Role
from explorer.data.read.files import read_pasted
from explorer.notes.preparing import Preparing

MIXED = "pay,member,share,kind\n10,1,0,red\n,0,0.5,blue\n300,1,1,red\n45,,1,\n"


def mixed(scale):
    roles = (("kind", Role.FEATURE),)
    settings = FeatureSettings(roles=roles, scale=scale, missing="impute")
    return build_features(read_pasted(MIXED), settings)


@pytest.mark.parametrize("scale", ["none", "standard", "robust", "log"])
def test_an_encoder_is_saved_as_it_is(scale):
    features = mixed(scale)
    again = msgspec.json.decode(msgspec.json.encode(features.encoder), type=ColumnEncoder)
    assert again == features.encoder
    np.testing.assert_array_equal(again.encode(read_pasted(MIXED)).matrix, features.matrix)


def test_each_kind_describes_its_own_values():
    columns = mixed("standard").encoder.columns
    assert [column.describe(0.25) for column in columns] == ["0.25", "25%", "0.25", "25%"]
    assert columns[0].unit == pytest.approx(np.std([10, 300, 45]))
    assert np.isnan(mixed("log").encoder.columns[0].unit)


@pytest.mark.parametrize(
    "saved",
    [
        {"kind": "number", "transforms": [{"kind": "linear", "centre": 0, "spread": 0}]},
        {"kind": "number", "transforms": [{"kind": "log", "floor": -1}]},
        {"kind": "yes or no", "imputed": 1e300},
        {"kind": "category", "levels": []},
        {"kind": "category", "levels": ["a"], "imputed": 1},
    ],
)
def test_an_impossible_column_is_refused(saved):
    with pytest.raises(msgspec.ValidationError, match=r"needs|missing cells"):
        msgspec.convert({"column": "x", **saved}, AnyColumn)


def test_impossible_arrays_are_refused():
    with pytest.raises(ValueError, match="no known reason"):
        Exclusions(np.array([-1, 1]), (Preparing.NO_TERMS(),))
    with pytest.raises(ValueError, match="one weight"):
        TermEncoder(["a", "b"], True, np.ones(3))


def test_a_row_keeps_the_first_reason_that_applied():
    features = build_features(read_pasted(MIXED), FeatureSettings(missing="skip"), np.arange(3))
    assert list(map(features.exclusions.reason, range(4))) == [
        None,
        Preparing.NO_VALUE(column="pay"),
        None,
        Preparing.NOT_CHOSEN(),
    ]


def test_na_is_missing_in_new_rows_unless_it_was_a_category():
    new = read_pasted("pay,member,share,kind\n1,1,1,NA\n2,0,0,EU\n")
    assert mixed("none").encoder.encode(new).matrix[:, 3:].tolist() == [[0, 1], [0, 0]]


def test_stored_features_must_fit_their_table():
    table = read_pasted(MIXED)
    features = build_features(table, FeatureSettings(missing="skip"))
    restored = StoredFeatures.of(features).restore(table)
    np.testing.assert_array_equal(restored.matrix, features.matrix)
    for rows, problem in ((4, "has no value"), (3, "not the table's")):
        with pytest.raises(ValueError, match=problem):
            StoredFeatures(features.encoder, Exclusions(np.full(rows, -1))).restore(table)
