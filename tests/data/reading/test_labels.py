import pytest
import torch


@pytest.mark.parametrize(
    "nodes",
    [
        "id,y,again\na,1.5,1.5\nb,2.5,2.5\nc,3.5,3.5\n",
        "id,y,truth\na,NA,Q\nb,q,Q\nc,p,P\n",
        "id,y,y_p,y_q\na,p,1,0\nb,q,0,1\nc,p,1,0\n",
    ],
)
def test_label_copies_are_excluded(read_texts, nodes):
    graph = read_texts("from,to,source_y\na,b,p\nb,c,q\n", nodes, "y")
    assert not graph.has_features
    assert graph.edge_attr is None
    assert "leak the label" in graph.notes["Left out"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("code", "7 8 9 7 8 9"),
        ("animal", "cat dog eel cat dog eel"),
        ("animal", "cat dog eel CAT dog eel"),
        ("is_b", "0 1 0 0 1 0"),
    ],
)
def test_recoded_label_is_excluded_unless_selected(read_columns, name, cells):
    columns = {"y": "a b c a b c", "hint": "0 0 1 0 0 1", name: cells}
    graph = read_columns(columns)
    assert [column.name for column in graph.columns] == ["hint"]
    assert f"{name} (it may leak the label)" in graph.notes["Left out"]
    assert read_columns(columns, features=name).columns[0].name == name


def test_recoded_label_is_excluded_when_some_rows_are_unlabelled(read_columns):
    assert not read_columns({"y": "0 1 0 1 0 1 -1 -1 ", "animal": "cat dog cat dog cat dog cat dog cat"}).has_features


def test_predictive_column_is_kept(read_columns):
    graph = read_columns({"y": "a b a b a b", "almost": "0 1 0 1 0 0", "finer": "p q r s p q"})
    assert {column.name for column in graph.columns} == {"almost", "finer"}


@pytest.mark.parametrize(
    ("cells", "options", "expected_y", "expected_names"),
    [
        ("10 9 NA ?", {}, [1, 0, -1, -1], ("9", "10")),
        ("EU NA ", {}, [0, 1, -1], ("EU", "NA")),
        ("None high -1", {"missing": ["-1"]}, [1, 0, -1], ("high", "None")),
        ("2 -1 1 2", {}, [1, -1, 0, 1], ("1", "2")),
        ("0.0 -1.0 1.0", {}, [0, -1, 1], ("0.0", "1.0")),
        ("1 -1 1", {}, [1, 0, 1], ("-1", "1")),
        ("0 -1 1", {"missing": []}, [1, 0, 2], ("-1", "0", "1")),
        ("-2 -1 0 1", {}, [0, 1, 2, 3], ("-2", "-1", "0", "1")),
        ("Bb bb BB bb", {}, [1, 2, 0, 2], ("BB", "Bb", "bb")),
        ("AaBb aabb AABB", {}, [1, 2, 0], ("AABB", "AaBb", "aabb")),
        ("Yes no yes No yes no", {}, [1, 0, 1, 0, 1, 0], ("no", "yes")),
        ("ml ML db ml", {}, [1, 1, 0, 1], ("db", "ml")),
        ("CO Co Fe", {"case_sensitive": True}, [0, 1, 2], ("CO", "Co", "Fe")),
        ("CO Co Co", {"case_sensitive": False}, [0, 0, 0], ("Co",)),
        ("Mg Na NA n/a Fe", {}, [1, 2, -1, -1, 0], ("Fe", "Mg", "Na")),
        ("Yes No Na", {}, [1, 0, -1], ("No", "Yes")),
        ("5 50 500", {"regression": False}, [0, 1, 2], ("5", "50", "500")),
    ],
)
def test_classes(read_columns, cells, options, expected_y, expected_names):
    graph = read_columns({"y": cells}, **options)
    assert graph.y.tolist() == expected_y
    assert graph.class_names == expected_names


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ("0.5  2", {}, [0.5, torch.nan, 2]),
        ("1 2", {"regression": True}, [1, 2]),
        ("-1 0.5 2", {}, [-1, 0.5, 2]),
        ("310 -1 77 12 950 77", {}, [310, -1, 77, 12, 950, 77]),
    ],
)
def test_regression_targets(read_columns, cells, options, expected):
    graph = read_columns({"y": cells}, **options)
    torch.testing.assert_close(graph.y, torch.tensor(expected).float()[:, None], equal_nan=True)
    assert graph.class_names == ("y",)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("5 50 500", "regression=True or regression=False"),
        ("1 2 3 4 5 6 7 8 9", "regression=True or regression=False"),
        ("CO Co Fe", "case_sensitive=False or case_sensitive=True"),
        ("NA ? ", "is empty"),
    ],
)
def test_ambiguous_labels_are_rejected(read_columns, cells, message):
    with pytest.raises(ValueError, match=message):
        read_columns({"y": cells})
