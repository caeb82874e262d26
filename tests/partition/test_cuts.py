import sys

import pytest
import torch

from gnnlab import operators, partition, subgraphs
from gnnlab.data import generators
from gnnlab.partition.cuts import _compute_spectral_embedding


@pytest.mark.parametrize("N", [10, 400])
def test_the_spectral_embedding_of_a_path_has_the_closed_form_eigenvalues(N):
    path = generators.path(N)
    L = torch.eye(N) - operators.mean_matrix(path).to_dense()
    embedding = torch.from_numpy(_compute_spectral_embedding(subgraphs.get_undirected_adjacency(path), 3)).float()
    eigenvalues = 1 - torch.cos(torch.pi * torch.tensor([2, 1, 0]) / (N - 1))
    torch.testing.assert_close(L @ embedding, embedding * eigenvalues, atol=1e-5, rtol=0)


@pytest.mark.parametrize("N", [10, 400])
def test_spectral_bisects_a_path(N):
    parts = partition.spectral(generators.path(N), 2)
    assert torch.equal(parts == parts[0], torch.arange(N) < N // 2)


def test_without_pymetis_metis_is_unavailable_and_names_the_platforms(monkeypatch, karate):
    monkeypatch.setitem(sys.modules, "pymetis", None)
    assert list(partition.available(partition.metis, partition.flood_fill)) == ["flood fill"]
    with pytest.raises(ImportError, match=r"pymetis.*Windows.*Python 3\.15.*Use louvain"):
        partition.metis(karate, 2)
