"""`torchrun` starts this file twice. Each rank trains, and saves what it observed."""

import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

import gnnlab
from gnnlab.models import GIN, GraphSAGE
from gnnlab.sampling import neighbor_batches, sample_neighbors
from gnnlab.training.distributed import choose_backend


def create_training_setup():
    torch.manual_seed(0)
    graph = gnnlab.data.generators.large(1000, num_features=8)
    training = graph.train_mask.nonzero()[:, 0]
    return graph, GraphSAGE(8, 10, hidden=6, dropout=0), [sample_neighbors(graph, t, [4, 4]) for t in training.chunk(3)]


def train_on_graph_set():
    """Train with the default batches, on the default device: a GPU that both ranks share, where there is one."""
    model = GIN(7, 2)
    graph_ids = []

    def record_graph_ids(module, inputs):
        if module.training:
            graph_ids.extend(inputs[0].graph_ids)

    model.register_forward_pre_hook(record_graph_ids)
    gnnlab.fit(model, gnnlab.load("mutag"), epochs=1)
    return {"graph_ids": graph_ids, "weights": [parameter.detach() for parameter in model.parameters()]}


def run_rank(output_directory):
    graph, model, batches = create_training_setup()
    model.prepare_for(graph)
    optimizer, gradients = model.optimizer(), []
    optimizer.register_step_pre_hook(lambda *_: gradients.append([p.grad.clone() for p in model.parameters()]))
    gnnlab.fit(model, graph, batches=batches, epochs=3, patience=None, optimizer=optimizer, device="cpu")
    observed = {"gradients": gradients, "weights": [p.detach().clone() for p in model.parameters()], "targets": []}
    torch.manual_seed(rank := torch.distributed.get_rank())  # the ranks must agree even if their seeds do not

    def record_targets(module, inputs):
        if module.training:
            observed["targets"].extend(inputs[0].node_ids[inputs[0].train_mask.numpy()].tolist())

    model.register_forward_pre_hook(record_targets)
    result = gnnlab.fit(model, graph, batches=neighbor_batches(graph, [4, 4], 20), epochs=300, patience=2, device="cpu")
    observed["graph_set"] = train_on_graph_set()
    torch.save(observed | {"records": result.records, "logits": result.logits}, f"{output_directory}/{rank}.pt")
    torch.distributed.destroy_process_group()


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("ranks")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, "--nproc-per-node=2", __file__, output_directory], check=True, timeout=200)
    return [torch.load(output_directory / f"{rank}.pt") for rank in range(2)]


def test_two_ranks_take_the_steps_of_one_process_on_the_same_three_batches(ranks):
    graph, model, batches = create_training_setup()
    model.prepare_for(graph)
    optimizer, expected = model.optimizer(), []
    for step in [batches[:2], batches[2:]] * 3:
        optimizer.zero_grad()
        for batch in step:
            loss = torch.nn.functional.cross_entropy(model(batch)[batch.train_mask], batch.y[batch.train_mask])
            (loss / len(step)).backward()
        expected.append([p.grad.clone() for p in model.parameters()])
        optimizer.step()
    assert_close(ranks[0]["gradients"], expected)
    assert_close(ranks[1]["gradients"], expected[::2])
    for rank in ranks:
        assert_close(rank["weights"], list(model.parameters()))


def test_uneven_ranks_share_out_every_node_and_stop_together(ranks):
    epochs = len(ranks[0]["records"])
    assert ranks[0]["records"] == ranks[1]["records"] and epochs < 300
    assert torch.equal(ranks[0]["logits"], ranks[1]["logits"])
    assert [len(rank["targets"]) for rank in ranks] == [60 * epochs, 40 * epochs]
    assert len(set(ranks[0]["targets"][:60] + ranks[1]["targets"][:40])) == 100


def test_the_default_batches_of_a_set_of_graphs_are_divided_and_the_weights_stay_equal(ranks):
    first, second = (rank["graph_set"] for rank in ranks)
    assert sorted(first["graph_ids"] + second["graph_ids"]) == gnnlab.load("mutag").train_mask.nonzero()[:, 0].tolist()
    assert_close(first["weights"], second["weights"], atol=0, rtol=0)


def test_ranks_that_share_a_gpu_do_not_use_nccl(monkeypatch):
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: True)
    assert [choose_backend(gpu_count, 2) for gpu_count in (0, 1, 2)] == ["gloo", "gloo", "cpu:gloo,cuda:nccl"]


if __name__ == "__main__":
    run_rank(sys.argv[1])
