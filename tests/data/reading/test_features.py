import numpy as np
import pandas as pd
import pytest
import torch

from gnnlab import read_graph
from gnnlab.graph import Column


@pytest.mark.parametrize("template", ["{},{},{}", "{} {} {}", "[{}, {}, {}]", "({};{};{})", "{}|{}|{}", "[{} {} {}]"])
def test_vector_cells_become_numeric_columns(read_texts, template):
    vectors = [[1, 0, 0.5], [0, -2, 1], [3, 1, 0], [3, 1, 4], [8, 0, 2]]
    nodes = "id\twords\n" + "".join(f"{index}\t{template.format(*row)}\n" for index, row in enumerate(vectors))
    graph = read_texts("0 1\n", nodes + "5\t\n")
    assert graph.x.tolist() == [*vectors, [3, 0, 1.5]]
    assert [column.name for column in graph.columns] == ["words[0]", "words[1]", "words[2]"]


def test_lists_and_arrays_in_a_dataframe_are_vectors():
    nodes = pd.DataFrame({"id": [0, 1], "list": [[1, 2], [3, 4]], "array": [np.array([1e-7]), np.array([0.25])]})
    graph = read_graph(pd.DataFrame([(0, 1)]), nodes)
    torch.testing.assert_close(graph.x, torch.tensor([[1, 2, 1e-7], [3, 4, 0.25]]), atol=0, rtol=1e-6)


def test_formatted_numbers_and_phone_numbers_are_not_vectors(read_texts):
    rows = "".join(f"{index}\t1,234,56{index}\t{index},5\t555 12 3{index}\n" for index in range(4))
    graph = read_texts("0 1\n", "id\tincome\tshare\tphone\n" + rows, scale=False)
    assert graph.x[1].tolist() == [1234561, 1.5]


def test_ambiguous_and_ragged_vectors_are_rejected(read_texts):
    with pytest.raises(ValueError, match=r"row 3: '4,5,6,7'.*vector of 3 numbers"):
        read_texts("0 1\n", "id\twords\n0\t1,2,3\n1\t4,5,6,7\n")
    pairs = "id\twords\n0\t1,0\n1\t0,1\n"
    with pytest.raises(ValueError, match="numbers or vectors"):
        read_texts("0 1\n", pairs)
    assert read_texts("0 1\n", pairs, decimal=".").x.tolist() == [[1, 0], [0, 1]]


def test_columns_describe_the_encoding(read_columns):
    graph = read_columns({"area": "100 300 200 ", "flag": "0 1 1 0", "kind": "b a b a"})
    assert graph.columns == (
        Column("area", offset=200, scale=pytest.approx(np.std([100, 300, 200, 200])), fill_value=200),
        Column("flag", fill_value=0.5),
        Column("kind", "a"),
        Column("kind", "b"),
    )


def test_duplicate_column_names_get_distinct_columns(read_texts):
    graph = read_texts("0 1\n", "id,size,size\n0,1.5,3\n1,2.5,4\n")
    assert [column.name for column in graph.columns] == ["size", "size.1"]
