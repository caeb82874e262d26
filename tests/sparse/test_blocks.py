from hypothesis import given
from torch.testing import assert_close

from gnnlab import operators
from gnnlab.sparse.blocks import cut_blocks
from tests.helpers import build_dense_adjacency, build_identity, graphs


@given(graphs())
def test_blocks_give_the_target_rows_of_a_matrix_power_and_read_only_the_receptive_field(graph):
    targets = graph.train_mask.nonzero()[:, 0]
    A = build_dense_adjacency(graph)
    for hops in (1, 2, 5):
        nodes, blocks = cut_blocks(operators.adjacency(graph), targets, hops)
        H = graph.x.double()[nodes]
        for block in blocks:
            H = block @ H
        assert_close(H, (A.double().matrix_power(hops) @ graph.x.double())[targets])
        walk_weights = (A + build_identity(graph)).matrix_power(hops)
        receptive_field = walk_weights[targets].sum(0).nonzero()[:, 0]
        assert sorted(nodes.tolist()) == receptive_field.tolist()
