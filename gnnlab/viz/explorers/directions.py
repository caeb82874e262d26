"""A paper's neighbours in each direction channel, before and after normalisation (notebook 04)."""

import numpy as np

from gnnlab import channels
from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import style_by_class
from gnnlab.viz.controls import Explorer
from gnnlab.viz.geometry import make_row, split_evenly
from gnnlab.viz.layout import compute_square_layout
from gnnlab.viz.legends import make_legend
from gnnlab.viz.marks import make_card
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene
from gnnlab.viz.scene_data import Panel

MAX_NEIGHBORHOOD_SIZE = 200
CHANNEL_TITLES = (  # before and after doubly stochastic normalisation
    ["Forward: papers that cite it", "Forward: cited by the same papers"],
    ["Backward: papers that it cites", "Backward: citing the same papers"],
    ["Both: all its neighbours", "Both: all within two hops"],
)
CHANNEL_COUNT = len(CHANNEL_TITLES)


def direction_channels(graph: Graph, choices: int = 8, max_neighbors: int = 16) -> Explorer:
    """Show the three channels around some papers of a citation graph, whose edges run from citing to cited.

    The menu offers `choices` papers that have at most `max_neighbors` others within two hops, or else the fewest.
    """
    raw = channels.edge_channels(graph)
    stages = [channels.row_normalized(raw).to_scipy(), channels.doubly_stochastic(raw).matrix.to_scipy()]
    entry_counts = [np.diff(stage.indptr).reshape(-1, CHANNEL_COUNT) for stage in stages]
    ranked_papers = _rank_papers(entry_counts[0], entry_counts[1], max_neighbors)
    papers = {f"paper {graph.node_ids[paper]}": paper for paper in ranked_papers[:choices]}
    edge_index = graph.edge_index.cpu().numpy()
    classes = to_array(graph.y)

    def draw_scene(around: str) -> Scene:
        paper = papers[around]
        rows = slice(CHANNEL_COUNT * paper, CHANNEL_COUNT * (paper + 1))
        blocks = np.stack([stage[rows].toarray() for stage in stages])
        weights = blocks.reshape(len(stages), CHANNEL_COUNT, -1, CHANNEL_COUNT).sum(axis=3)  # (stages, channels, N)
        nodes = np.flatnonzero(weights.any(axis=(0, 1)))
        center = int(np.searchsorted(nodes, paper))
        induced_edges = edge_index[:, np.isin(edge_index, nodes).all(axis=0)]
        subgraph = Graph(np.searchsorted(nodes, induced_edges), node_ids=[graph.node_ids[i] for i in nodes.tolist()])

        panels: list[Panel] = []
        for channel, box in enumerate(split_evenly(300, CHANNEL_COUNT)):
            incoming_weights = weights[:, channel][:, nodes]
            sender_classes = np.where(incoming_weights > 0, classes[nodes], -1)
            node_styles = style_by_class(sender_classes, graph.class_names, unlabeled="not a sender")
            panel = make_graph_panel(
                box,
                subgraph,
                node_styles,
                title=CHANNEL_TITLES[channel],
                positions=compute_square_layout(subgraph),
                circled=[[center]],
                show_legend=False,
                radius=9,
                labels=[],
            )
            weight_matrices = np.zeros((len(stages), len(nodes), len(nodes)))
            weight_matrices[:, center] = incoming_weights
            panel.highlight_weights(np.sqrt(weight_matrices))
            panel.overlay.append(make_card(box))
            panels.append(panel)
        legend_box = make_row(56, top=300)
        shown_classes = np.unique([-1, *classes[nodes]]).astype(int)
        legend = make_legend(legend_box, [node_styles.styles[index + 1] for index in shown_classes])
        panels.append(Panel(legend_box, overlay=legend.marks))

        captions = []
        for stage_name, counts in zip(("Before Eq. 2", "After Eq. 2"), entry_counts, strict=True):
            forward, backward, both = counts[paper] - 1  # without the self-loop
            captions.append(
                f"{stage_name}, the circled paper receives from {forward}, {backward} and {both} others in the "
                "three channels. Arrows point from citing to cited."
            )
        return Scene(
            "Three direction channels",
            panels,
            height=legend_box.bottom,
            captions=captions,
            frame_labels=["row-normalised", "doubly stochastic"],
            still_frame=1,
            frame_duration=2,
        )

    return Explorer(draw_scene, around=list(papers))


def _rank_papers(counts_before: np.ndarray, counts_after: np.ndarray, max_neighbors: int) -> list[int]:
    """Return the papers with small neighbourhoods, from their (N, 3) entry counts before and after normalisation.

    Papers come first that have many entries in both directed channels, gain many in both, and no mutual citation.
    """
    neighborhood_sizes = counts_after[:, 2]
    min_size = neighborhood_sizes.min()
    if min_size > MAX_NEIGHBORHOOD_SIZE:
        raise ValueError(
            f"graph must have a node with at most {MAX_NEIGHBORHOOD_SIZE} nodes within two hops, but the minimum is "
            f"{min_size}. Draw a subgraph: see gnnlab.subgraphs.around."
        )
    candidates = np.flatnonzero(neighborhood_sizes <= max(max_neighbors + 1, min_size))
    directed_counts = counts_before[:, :2]
    directed_gains = counts_after[:, :2] - directed_counts
    scores = np.minimum(directed_counts.min(axis=1), directed_gains.min(axis=1))
    has_mutual_citation = counts_before[:, 2] != directed_counts.sum(axis=1) - 1
    scores[has_mutual_citation] = 0
    return sorted(candidates.tolist(), key=lambda paper: -scores[paper])
