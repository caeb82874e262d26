"""A molecule's conformer, with the attention weights of an EGNN on its atoms (notebook 05)."""

from typing import Any

import numpy as np
import torch

from gnnlab import channels
from gnnlab.arguments import validate_integer
from gnnlab.data.molecules import BOND_CHANNELS, from_smiles, parse_smiles
from gnnlab.models.egnn import EGNN
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import BLUE, GREY, SEQUENTIAL_COLORMAP
from gnnlab.viz.spatial.figure import SpatialFigure, View, build_figure, make_scene
from gnnlab.viz.spatial.traces import check_finite, make_color_axis, make_label, make_segment_trace, split_coordinates

MAX_ATOMS = 60
MAX_EMBEDDING_ATTEMPTS = 20
MIN_MARKER_SIZE = 11
MAX_MARKER_SIZE = 21
BOND_GAP = 0.14  # the fraction of a bond that is omitted at each end, because it would be drawn over the atom
PADDING = 0.7  # in ångströms
HOVER_TEMPLATE = (
    "%{text}<br>attention weight %{customdata[0]:.3f}<br>graph distance %{customdata[1]:.0f}"
    "<br>spatial distance %{customdata[2]:.1f} Å<extra></extra>"
)


def draw_conformer_attention(
    model: EGNN, smiles: str, *, atom: int = 0, layer: int = 1, channel: str = "any bond"
) -> SpatialFigure:
    """Show a conformer of `smiles`, with each atom coloured and sized by the attention weight that one atom gives it.

    Args:
        model: an `EGNN` with attention and one channel for each of `BOND_CHANNELS`.
        atom: the index of the receiving atom that the menu selects first.
        layer: the number of the layer, from 1.
        channel: one of `BOND_CHANNELS`.
    """
    from rdkit import Chem

    _check_model(model)
    layer = validate_integer("layer", layer, minimum=1, maximum=len(model.layers))
    if channel not in BOND_CHANNELS:
        raise ValueError(f"channel must be one of {', '.join(BOND_CHANNELS)}, got {channel!r}.")
    molecule = parse_smiles(smiles)
    atom = validate_integer("atom", atom, maximum=molecule.GetNumAtoms() - 1)
    positions = _compute_conformer(molecule, smiles)
    weights = _compute_attention(model, smiles, layer)[BOND_CHANNELS.index(channel)]
    check_finite("The model's attention", weights)

    names = [f"{item.GetSymbol()}{item.GetIdx()}" for item in molecule.GetAtoms()]
    graph_distances = Chem.GetDistanceMatrix(molecule)
    bonds = np.argwhere(np.triu(graph_distances == 1))
    endpoints = (1 - BOND_GAP) * positions[bonds] + BOND_GAP * positions[bonds[:, ::-1]]
    bond_trace = make_segment_trace(endpoints, color=GREY, width=10)
    atom_trace = {"type": "scatter3d", "mode": "markers", "showlegend": False}
    sizes = np.interp(weights, (0, weights.max()), (MIN_MARKER_SIZE, MAX_MARKER_SIZE))
    views = []
    for receiver, name in enumerate(names):
        spatial_distances = np.linalg.norm(positions - positions[receiver], axis=1)
        details = np.column_stack([weights[receiver], graph_distances[receiver], spatial_distances])
        marker = _make_atom_marker(weights[receiver], sizes[receiver])
        hover = {"text": names, "customdata": details.astype(np.float32), "hovertemplate": HOVER_TEMPLATE}
        senders = atom_trace | split_coordinates(positions) | {"marker": marker} | hover
        outline = {"symbol": "square-open", "color": BLUE, "size": MAX_MARKER_SIZE - 2}
        selection = atom_trace | split_coordinates(positions[[receiver]]) | {"marker": outline, "hoverinfo": "skip"}
        caption = f'Attention weights of atom {name} (in the square), in layer {layer} and channel "{channel}"'
        views.append(View(name, caption, [bond_trace, senders, selection]))

    ranges = np.stack([positions.min(axis=0) - PADDING, positions.max(axis=0) + PADDING], axis=1)
    extents = np.ptp(ranges, axis=1)
    scene = make_scene(ranges, aspect_ratio=2.2 * extents / np.linalg.norm(extents), eye=(0.85, -1.3, 0.9))
    for axis in ("xaxis", "yaxis", "zaxis"):
        scene[axis]["visible"] = False
    scene["camera"]["center"]["z"] = 0
    scene["annotations"] = [make_label(point, name, y_shift=29) for point, name in zip(positions, names, strict=True)]
    color_axis = make_color_axis(SEQUENTIAL_COLORMAP, 0, float(weights.max()), "attention weight")
    return build_figure("A conformer with attention weights", views, {"scene": scene, "coloraxis": color_axis}, atom)


def _check_model(model: EGNN) -> None:
    if not isinstance(model, EGNN):
        raise TypeError(f"model must be an EGNN, got a {type(model).__name__}.")
    if not model.attention:
        raise ValueError("model must have attention=True, got attention=False.")
    if model.directions or model.schema.edges.width != len(BOND_CHANNELS):
        raise ValueError(
            f"model must have num_edge_features={len(BOND_CHANNELS)} and directions=False, got "
            f"num_edge_features={model.schema.edges.width} and directions={model.directions}."
        )


def _compute_conformer(molecule: Any, smiles: str) -> np.ndarray:
    """Return (atoms, 3) positions in ångströms, by RDKit's ETKDG. The axis of least variance is y, the depth."""
    from rdkit import Chem, rdBase
    from rdkit.Chem import rdDistGeom

    atom_count = molecule.GetNumAtoms()
    if atom_count > MAX_ATOMS:
        raise ValueError(f"smiles has {atom_count:,} atoms, but this figure supports at most {MAX_ATOMS}.")
    fragment_count = len(Chem.GetMolFrags(molecule))
    if fragment_count > 1:  # RDKit would superimpose them
        raise ValueError(f"smiles must be one connected molecule, got {fragment_count} fragments in {smiles!r}.")
    with_hydrogens = Chem.AddHs(molecule)  # they affect the geometry, and are numbered after the other atoms
    parameters: Any = rdDistGeom.ETKDGv3()
    parameters.randomSeed = 1
    parameters.useRandomCoords = True  # the default initialisation often fails on long chains
    parameters.maxIterations = MAX_EMBEDDING_ATTEMPTS
    with rdBase.BlockLogs():
        if rdDistGeom.EmbedMolecule(with_hydrogens, parameters) < 0:
            raise ValueError(f"RDKit found no conformer for smiles {smiles!r} in {MAX_EMBEDDING_ATTEMPTS} attempts.")
    positions = with_hydrogens.GetConformer().GetPositions()[:atom_count]
    positions -= positions.mean(axis=0)
    _, principal_axes = np.linalg.eigh(positions.T @ positions)  # by ascending variance
    rotation = principal_axes[:, [2, 0, 1]]
    rotation[:, 1] *= np.sign(np.linalg.det(rotation))  # a reflection would invert the molecule's chirality
    return positions @ rotation


def _compute_attention(model: EGNN, smiles: str, layer: int) -> np.ndarray:
    """Return the (channels, receivers, senders) weights of `layer`, without dropout."""
    graph = from_smiles(smiles).to(next(model.parameters()).device)
    was_training = model.training
    try:
        with torch.no_grad():
            _, edge_weights = model.eval().trace(graph)
            return to_array(channels.to_dense(channels.form_matrix(edge_weights[layer]), graph.num_nodes))
    finally:
        model.train(was_training)


def _make_atom_marker(weights: np.ndarray, sizes: np.ndarray) -> dict[str, Any]:
    return {
        "symbol": "circle",
        "color": weights.astype(np.float32),
        "coloraxis": "coloraxis",
        "size": sizes.astype(np.float32),
        "sizeref": 0.5,  # plotly draws an array of sizes at half the scale of a single size
        "opacity": 1,
    }
