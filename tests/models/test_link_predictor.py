from itertools import combinations

import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch.testing import assert_close

import gnnlab
from gnnlab.models import GCN, LinkPredictor, link_predictor
from gnnlab.splits import split_edges
from tests.models.test_base import MODEL_CLASSES


@pytest.fixture(scope="module")
def named_karate(karate):
    return karate.replace(node_ids=[f"member {number}" for number in range(34)])


def test_the_defaults_reach_an_auc_of_090_on_cora(cora):
    result = gnnlab.fit(LinkPredictor(GCN(cora.num_features, 32)), split_edges(cora))
    table = result.predictions().query("split == 'test'")
    assert result.test_score == pytest.approx(roc_auc_score(table.linked, table.probability), abs=1e-3)
    assert result.test_score >= 0.9
    assert result.baseline_score == 0.5
    threshold = sorted(table.probability[~table.linked])[-20]
    assert result.hits_at_k(20) == pytest.approx((table.probability[table.linked] > threshold).mean(), abs=0.005)


def test_the_test_pairs_do_not_influence_training(karate):
    task = split_edges(karate).to("cpu")
    other_pairs = torch.where(task.test_mask, task.pairs.roll(7, dims=1), task.pairs)
    weights = []
    for graph in (task, task.replace(pairs=other_pairs)):
        torch.manual_seed(0)
        model = LinkPredictor(GCN(34, 8))
        gnnlab.fit(model, graph, epochs=5, device="cpu")
        weights.append(list(model.parameters()))
    assert_close(*weights, atol=0, rtol=0)


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_any_model_can_encode_and_the_predictor_can_be_saved(karate, model_class):
    task = split_edges(karate).to("cpu")
    model = LinkPredictor(model_class(34, 5))
    result = gnnlab.fit(model, task, epochs=3)
    restored = LinkPredictor(model_class(34, 5))
    restored.load_state_dict(model.state_dict())
    assert gnnlab.predict(restored, task).probability.tolist() == pytest.approx(
        result.predictions().probability.tolist(), abs=1e-3
    )


@pytest.mark.parametrize("nodes", [None, ["member 3", "member 20"]])
def test_recommendations_are_the_best_unlinked_pairs_under_the_users_ids(named_karate, nodes, monkeypatch):
    monkeypatch.setattr(gnnlab.links, "MAX_SCORES_AT_ONCE", 200)
    task = split_edges(named_karate)
    model = LinkPredictor(GCN(34, 8)).to(task.device)
    gnnlab.fit(model, task, epochs=10)
    Z = model.embed_nodes(task).detach()
    G = named_karate.to_networkx()
    ids = named_karate.node_ids
    scores = {
        frozenset((ids[u], ids[v])): float(Z[u] @ Z[v])
        for u, v in combinations(range(34), 2)
        if not G.has_edge(ids[u], ids[v]) and (nodes is None or {ids[u], ids[v]} & set(nodes))
    }
    table = model.recommend_links(task, k=12, nodes=nodes)
    found = [scores[frozenset(pair)] for pair in zip(table.source, table.target, strict=True)]
    assert found == pytest.approx(sorted(scores.values(), reverse=True)[:12], abs=1e-5)
    assert len(model.recommend_links(task, k=10_000, nodes=nodes)) == len(scores)


def test_errors_name_their_cause(karate, monkeypatch):
    model = LinkPredictor(GCN(34, 8))
    with pytest.raises(ValueError, match="split_edges"):
        gnnlab.fit(model, karate)
    with pytest.raises(ValueError, match="LinkPredictor"):
        gnnlab.fit(GCN(34, 1), split_edges(karate))
    with pytest.raises(ValueError, match="got 'nobody'"):
        model.recommend_links(karate, nodes=["nobody"])
    monkeypatch.setattr(link_predictor, "MAX_RANKED_PAIRS", 100)
    with pytest.raises(ValueError, match="Pass nodes="):
        model.recommend_links(karate)
