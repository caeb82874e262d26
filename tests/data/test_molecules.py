import math

import pandas as pd
import pytest
import torch

import gnnlab
from gnnlab import Graph, operators, splits
from gnnlab.data import from_smiles
from gnnlab.data.molecules import ATOM_FEATURES, BOND_CHANNELS, scaffold_split, scaffolds
from gnnlab.experiments.forest import Forest


def get_nonzero_entries(row, names):
    return {name: value for name, value in zip(names, row.tolist(), strict=True) if value}


def test_benzoate_features():
    graph = from_smiles(" [O-]C(=O)c1ccccc1\n")
    assert get_nonzero_entries(graph.x[0], ATOM_FEATURES) == {"O": 1, "1 neighbours": 1, "0 hydrogens": 1, "charge": -1}
    assert set(get_nonzero_entries(graph.x[4], ATOM_FEATURES)) == {
        "C",
        "2 neighbours",
        "1 hydrogens",
        "in a ring",
        "aromatic",
    }
    bonds = {
        tuple(edge): set(get_nonzero_entries(row, BOND_CHANNELS))
        for edge, row in zip(graph.edge_index.T.tolist(), graph.edge_attr, strict=True)
    }
    assert len(bonds) == 18
    assert bonds[1, 2] == bonds[2, 1] == {"double", "conjugated", "any bond"}
    assert bonds[3, 4] == {"aromatic", "conjugated", "in a ring", "any bond"}


def test_a_single_atom_a_salt_and_an_unseen_element():
    graph = from_smiles(["C", "[Na+].[Cl-]", "[U]"])
    assert (graph.graph_index.tolist(), graph.num_edges) == ([0, 1, 1, 2], 0)
    assert graph.x[:, ATOM_FEATURES.index("another element")].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("invalid", "cause"),
    [
        ("C1CC", "ring numbers"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("", "empty"),
        (math.nan, "not text"),
        ("CC O", "space"),
        ("CC–O", "character"),
        ("C1" + "C" * 8000 + "1", "ring system of 8,001 atoms"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_invalid_string_error_names_index_and_cause(invalid, cause, capfd):
    with pytest.raises(ValueError, match=f"Index 2: .*{cause}"):
        from_smiles(["C", "CC", invalid])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "sizes"), [("freesolv", [514, 64, 64]), ("lipophilicity", [3360, 420, 420]), ("mutag", [150, 19, 19])]
)
def test_bundled_sets_are_split_80_10_10(name, sizes):
    graph = gnnlab.load(name)
    assert [int(mask.sum()) for mask in (graph.train_mask, graph.val_mask, graph.test_mask)] == sizes
    assert operators.is_undirected(graph)
    assert f"{sum(sizes):,}" in repr(graph)
    assert torch.equal(Graph.from_pyg(graph.to_pyg()).graph_index, graph.graph_index)


def test_known_values():
    freesolv, mutag = gnnlab.load("freesolv"), gnnlab.load("mutag")
    assert float(freesolv.y[freesolv.graph_ids.index("CS(=O)(=O)Cl")]) == pytest.approx(-4.87)  # expt, not calc
    assert (mutag.num_nodes, mutag.num_edges, mutag.y.bincount().tolist()) == (3371, 7442, [63, 125])


def test_loaded_sets_do_not_share_tensors():
    gnnlab.load("freesolv").y.zero_()
    assert gnnlab.load("freesolv").y.std() > 3


def test_scaffold_split_parts_share_no_scaffold():
    graph = gnnlab.load("freesolv", "scaffold", seed=1)
    masks = (graph.train_mask, graph.val_mask, graph.test_mask)
    parts = [{s for s, inside in zip(scaffolds(graph), mask, strict=True) if inside} for mask in masks]
    assert sum(map(len, parts)) == len(set(scaffolds(graph)))
    assert all(int(mask.sum()) > 40 for mask in masks)


def test_tox21_and_directed_citeseer(downloaded):
    tox21, citeseer = downloaded("tox21"), downloaded("citeseer", directed=True, split="dense")
    assert tox21.y.shape == (7823, 12)
    assert 0.16 < tox21.y.isnan().float().mean() < 0.18
    assert (citeseer.num_nodes, citeseer.num_edges, int(citeseer.train_mask.sum())) == (3312, 4715 - 124, 1988)
    assert operators.degrees(citeseer).max() > 3 * citeseer.edge_index[0].bincount().max(), "the hubs are cited papers"


def test_forest_beats_the_mean_baseline():
    graph = gnnlab.load("freesolv")
    assert Forest(trees=20).scores([graph]).mean < 0.75 * float(graph.y[graph.test_mask].std())


@pytest.mark.parametrize(
    ("y", "expected", "names"),
    [
        ([1, 0, 1], [1, 0, 1], [0, 1]),
        ([1, -1, 1], [1, 0, 1], [-1, 1]),
        (["safe", None, "toxic"], [0, -1, 1], ["safe", "toxic"]),
        (pd.Series([1, None, 0], dtype="Int64"), [1, -1, 0], [0, 1]),
        (pd.Series([2.0, None, 3.0], name="logP"), [[2], [math.nan], [3]], ["logP"]),
        (torch.tensor([2.0, 1, 3]), [[2], [1], [3]], [0]),
        (pd.DataFrame({"a": [1, 0, 1], "b": [0, None, 1]}), [[1, 0], [0, math.nan], [1, 1]], ["a", "b"]),
    ],
)
def test_label_formats(y, expected, names):
    graph = from_smiles(pd.Series(["C", "CC", "CO"], index=[7, 3, 5]), y)
    torch.testing.assert_close(graph.y, torch.tensor(expected), equal_nan=True, check_dtype=False)
    assert list(graph.class_names) == names


@pytest.mark.parametrize(
    ("y", "cause"), [([30, 60, 90], "classes or regression targets"), (["1.5", "2", "n/a"], "stored as text")]
)
def test_ambiguous_labels_are_rejected(y, cause):
    with pytest.raises(ValueError, match=cause):
        from_smiles(["C", "CC", "CO"], y)


def test_deuterium_counts_as_hydrogen():
    assert torch.equal(from_smiles("[2H]OC").x, from_smiles("OC").x)


def test_hydrogen_ions_stay_atoms_with_their_charge():
    charges = from_smiles(["CN.[H+].[Cl-]", "[Na+].[H-]", "[H+]"]).x[:, ATOM_FEATURES.index("charge")]
    assert charges.tolist() == [0, 0, 1, -1, 1, -1, 1]


def test_cxsmiles_extension_is_accepted():
    assert torch.equal(from_smiles("C[C@@H](F)Cl |o1:1|").x, from_smiles("CC(F)Cl").x)


def test_all_invalid_strings_are_listed():
    with pytest.raises(ValueError, match=r"(?s)Index 0: 'C\('.*Index 2: None"):
        from_smiles(["C(", "CC", None])


def test_long_chains_and_many_small_rings_are_accepted():
    graph = from_smiles(["C" * 19_000, "c1ccccc1" * 200])
    assert graph.num_nodes == 19_000 + 1200
    assert len(scaffolds(graph)) == 2


def test_columns_name_the_features():
    graph = from_smiles("CCO")
    assert tuple(column.name for column in graph.columns) == ATOM_FEATURES
    assert tuple(column.name for column in graph.edge_columns) == BOND_CHANNELS
    assert graph.groups is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "split",
    [
        splits.random_split,
        scaffold_split,
        lambda graph, seed: splits.class_split(graph, 0.6, 0.2, seed),
        lambda graph, seed: splits.fold_split(graph, seed, val_folds=1),
    ],
    ids=["random", "scaffold", "class", "fold"],
)
def test_repeated_molecules_stay_in_one_part(split, seed):
    rings = [f"C1{'C' * size}C1" for size in range(1, 21)]
    graph = from_smiles([f"O{ring}" for ring in rings] + [f"{ring}O" for ring in rings], [0, 1] * 20)
    graph = split(graph, seed)
    for mask in (graph.train_mask, graph.val_mask, graph.test_mask):
        assert mask.any()
        assert torch.equal(mask[:20], mask[20:])


def test_scaffold_split_without_test_set_is_rejected():
    alkanes = from_smiles(["C" * length for length in range(1, 21)], [0.5 * length for length in range(20)])
    with pytest.raises(ValueError, match=r"no test set.*1 distinct scaffolds"):
        scaffold_split(alkanes)
