import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from torch.testing import assert_close

import gnnlab
from gnnlab import spectral
from gnnlab.data import generators
from tests.helpers import DEVICE, EDGE_CASE_GRAPHS, graphs


def test_eigenvalues_match_networkx(karate):
    expected = nx.normalized_laplacian_spectrum(nx.karate_club_graph(), weight=None)
    eigenvalues, _ = spectral.fourier_basis(karate)
    assert eigenvalues.tolist() == pytest.approx(expected, abs=1e-5)


def test_eigenvalues_of_a_ring_match_the_closed_form():
    expected = np.sort(1 - np.cos(2 * np.pi * np.arange(12) / 12))
    eigenvalues, _ = spectral.fourier_basis(generators.ring(12))
    assert eigenvalues.tolist() == pytest.approx(expected, abs=1e-5)


def test_largest_eigenvalue(karate, cora):
    assert spectral.largest_eigenvalue(karate) == pytest.approx(1.7146, abs=1e-4)
    assert spectral.largest_eigenvalue(cora) == pytest.approx(2, abs=1e-4)
    graph = generators.random_graph(300, 1500)
    assert spectral.largest_eigenvalue(graph) == pytest.approx(float(spectral.fourier_basis(graph)[0][-1]), abs=1e-4)


@given(graphs())
def test_the_chebyshev_recurrence_equals_the_cosine_form(graph):
    theta = [0.3, -1.0, 0.5, 2.0, -0.7]
    lambda_max = spectral.largest_eigenvalue(graph)

    def compute_response(eigenvalues):
        angles = (2 * eigenvalues / lambda_max - 1).clamp(-1, 1).acos()
        return sum(theta[k] * torch.cos(k * angles) for k in range(5))

    expected = spectral.exact_filter(graph, graph.x, compute_response)
    terms = spectral.chebyshev_terms(graph, graph.x, 4)
    assert len(terms) == 5
    assert_close(sum(theta[k] * terms[k] for k in range(5)), expected, atol=1e-3, rtol=0)
    assert_close(spectral.chebyshev_filter(graph, graph.x, compute_response, 4), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("kind", spectral.FILTERS)
def test_a_high_order_approximates_the_exact_filter(karate, kind):
    x = torch.randn(34, device=DEVICE)
    response = spectral.response(kind, 0.6)
    assert float(response(torch.tensor(0.6))) == pytest.approx(1 if kind == "band-pass" else 0.5)
    expected = spectral.exact_filter(karate, x, response)
    assert_close(spectral.chebyshev_filter(karate, x, response, np.uint8(80)), expected, atol=2e-3, rtol=0)


@pytest.mark.parametrize("order", [0, 1, 4])
def test_the_impulse_response_of_order_k_covers_exactly_k_hops(order):
    output = spectral.chebyshev_filter(generators.path(9), torch.eye(9)[0], spectral.response("heat", 0.1), order)
    assert output.nonzero()[:, 0].tolist() == list(range(order + 1))


@pytest.mark.parametrize("name", EDGE_CASE_GRAPHS)
def test_the_filters_agree_on_edge_case_graphs(name):
    graph = EDGE_CASE_GRAPHS[name]
    response = spectral.response("heat", 0.5)
    expected = spectral.exact_filter(graph, graph.x, response)
    assert_close(spectral.chebyshev_filter(graph, graph.x, response, 12), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: spectral.fourier_basis(gnnlab.load("pubmed")), "19,717 nodes, too large for a full eigendecomp"),
        (lambda graph: spectral.exact_filter(graph, torch.ones(3), torch.exp), r"x must have shape \(34,\).* \(3,\)"),
        (lambda graph: spectral.exact_filter(graph, graph.y, torch.exp), "floating-point dtype, got torch.int64"),
        (lambda graph: spectral.chebyshev_terms(graph, graph.x, -1), "order must be an integer >= 0, got -1"),
        (lambda graph: spectral.chebyshev_filter(graph, graph.x, torch.exp, 1.5), "order must be an integer"),
        (lambda _: spectral.response("notch", 1), "kind must be one of low-pass, .* got 'notch'"),
        (lambda _: spectral.response("heat", 0), "cutoff must be positive, got 0"),
    ],
)
def test_invalid_arguments_are_rejected(karate, call, message):
    with pytest.raises(ValueError, match=message):
        call(karate)
