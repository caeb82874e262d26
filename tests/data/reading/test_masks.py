import pytest

from tests.data.reading.helpers import (
    format_split,
)


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({"split": "Train test  val"}, {}, "te-v"),
        ({"phase": "train valid test train"}, {}, "tvet"),
        ({"train_mask": "1 0 0 0", "val_mask": "0 1 0 0", "test_mask": "0 0 1 0"}, {}, "tve-"),
        ({"isTest": "no yes no no", "isTrain": "TRUE FALSE TRUE FALSE"}, {}, "tet-"),
        ({"test_mask": "False True False True"}, {}, "tete"),
        ({"split": "0 1 2 0"}, {"split": "split"}, "tvet"),
        ({"split_a": "train test test val", "split_b": "test train val val"}, {"split": "split_b"}, "etvv"),
    ],
)
def test_split_columns_become_masks_and_not_features(read_columns, columns, options, expected):
    graph = read_columns({"y": "a b b a", "size": "1.5 2 3 4"} | columns, **options)
    assert format_split(graph) == expected
    assert graph.num_features == 1


@pytest.mark.parametrize(
    ("columns", "options", "feature_count"),
    [
        ({"vehicle": "train bus train bus"}, {}, 2),
        ({"department": "training dev dev training"}, {}, 2),
        ({"train": "1 0 1 0"}, {}, 1),
        ({"split": "0 1 2 0"}, {"split": False}, 1),
    ],
)
def test_other_columns_stay_features(read_columns, columns, options, feature_count):
    graph = read_columns({"y": "a b b a"} | columns, **options)
    assert graph.num_features == feature_count
    assert graph.split.startswith("drawn")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"train_mask": "1 1 0", "test_mask": "0 1 1"}, "row 3: .*disjoint"),
        ({"partition": "train holdout test"}, "row 3: 'holdout'.*split=False"),
        ({"split": "0 1 2"}, "split='split'.*split=False"),
        ({"split_a": "train test test", "split_b": "test train val"}, "Select one with split="),
    ],
)
def test_invalid_splits_are_rejected(read_columns, columns, message):
    with pytest.raises(ValueError, match=message):
        read_columns({"y": "a b a"} | columns)
