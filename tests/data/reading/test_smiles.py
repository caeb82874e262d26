import pytest
import torch

import gnnlab
from gnnlab import read_graph
from gnnlab.data import EXAMPLES
from tests.data.reading.helpers import format_split


def test_molecule_table_matches_from_smiles(read_texts):
    graph = read_texts(
        "Solubility\nName;SMILES;log S\nethanol;CCO;1,1\nbenzene;c1ccccc1;\nmethane;C;-0,9\n", label="log s"
    )
    expected = gnnlab.data.from_smiles(["CCO", "c1ccccc1", "C"], [1.1, None, -0.9])
    for name in ("x", "y", "edge_index", "edge_attr", "graph_index"):
        torch.testing.assert_close(getattr(graph, name), getattr(expected, name), equal_nan=True)
    with pytest.raises(ValueError, match=r"edges.csv, row 4: 'c1cc' is not a valid SMILES"):
        read_texts("smiles,y\nC,1\n\nc1cc,0\n", label="y")
    assert read_graph(EXAMPLES / "boiling.csv", label="boiling point").num_graphs == 30


def test_all_invalid_rows_are_listed_or_skipped(read_texts):
    text = "smiles,y\nCC(,a\nCO,b\n,a\nCN,a\nXx,b\n"
    with pytest.raises(ValueError, match=r"(?s)3 of 5 rows.*skip_invalid=True.*row 2: .*row 4: .*row 6: "):
        read_texts(text, label="y")
    graph = read_texts(text, label="y", skip_invalid=True)
    assert list(graph.graph_ids) == ["CO", "CN"]
    assert graph.y.tolist() == [1, 0]
    assert "2, 4, 6" in graph.notes["Notes"]


def test_given_split_must_not_test_on_a_training_molecule(read_texts):
    text = "smiles,y,split\nCCO,0.5,train\nCCN,1.5,train\nOCC,0.5,test\n"
    with pytest.raises(ValueError, match=r"row 4: the molecule 'OCC'.*split=False"):
        read_texts(text, label="y")
    parts = format_split(read_texts(text, label="y", split=False))
    assert parts[0] == parts[2]
