"""A molecule's bond channels, before and after normalisation and attention (notebook 05)."""

from collections.abc import Mapping

import numpy as np
import torch

from gnnlab import channels
from gnnlab.data.molecules import BOND_CHANNELS, from_smiles
from gnnlab.models.egnn import EGNN
from gnnlab.viz.arrays import to_array
from gnnlab.viz.chemistry import make_molecule_panel
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import split_evenly
from gnnlab.viz.scene import Scene

HEIGHT = 300
SATURATION_WEIGHT = 0.4  # weights from this value up get the maximum line width


def bond_channels(model: EGNN, named: Mapping[str, str]) -> Explorer:
    """For a molecule of {name: SMILES}, show one channel in each frame: its bonds, E⁰, and the last layer's weights."""

    def draw_scene(molecule: str) -> Scene:
        smiles = named[molecule]
        graph = from_smiles(smiles).to(next(model.parameters()).device)
        with torch.no_grad():
            _, layer_edges = model.trace(graph)
        sparse_matrices = [
            channels.edge_channels(graph, features=True, directions=False),
            channels.form_matrix(layer_edges[0]),
            channels.form_matrix(layer_edges[-1]),
        ]
        dense_matrices = [to_array(channels.to_dense(matrix, graph.num_nodes)) for matrix in sparse_matrices]
        bonds, input_weights, output_weights = dense_matrices

        views = [
            ([f"Bonds: {name}" for name in BOND_CHANNELS], bonds),
            (["Normalised input"], np.minimum(input_weights / SATURATION_WEIGHT, 1)),
            (["Last layer's weights"], np.minimum(output_weights / SATURATION_WEIGHT, 1)),
        ]
        panels = []
        for box, (titles, weights) in zip(split_evenly(HEIGHT, 3), views, strict=True):
            panel = make_molecule_panel(box, [smiles], title=titles)
            panel.highlight_weights(weights, max_width=13)
            panels.append(panel)

        pair_counts = [np.count_nonzero(np.triu(matrix, 1), axis=(1, 2)) for matrix in dense_matrices]
        captions = []
        for name, bond_count, input_count, output_count in zip(BOND_CHANNELS, *pair_counts, strict=True):
            if bond_count:
                captions.append(
                    f'The channel "{name}" has {format_count(bond_count, "bond")}. After normalisation it links '
                    f"{format_count(input_count, 'pair')} of atoms, and in the last layer {output_count}."
                )
            else:
                captions.append(f'No bond is "{name}". In this channel each atom receives only its own message.')
        return Scene(
            "A molecule's bond channels and attention",
            panels,
            height=HEIGHT,
            captions=captions,
            frame_labels=BOND_CHANNELS,
            frame_duration=1.6,
        )

    return Explorer(draw_scene, molecule=list(named))
