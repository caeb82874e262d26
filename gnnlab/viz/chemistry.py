"""Structural formulas of molecules, with RDKit's 2D coordinates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gnnlab.data.molecules import parse_smiles
from gnnlab.viz.colors import BLUE, GREEN, ORANGE, RED, VIOLET, NodeStyles, get_text_color
from gnnlab.viz.geometry import Box, fit_into_box, split_evenly
from gnnlab.viz.legends import Legend, make_node_legend
from gnnlab.viz.marks import MUTED, Dots, Segments, Style, make_title
from gnnlab.viz.panels import GraphPanel
from gnnlab.viz.scene import Scene

MAX_ATOMS = 200
LIGHT_GREY = "#c9c9c9"
ELEMENT_COLORS = {"C": LIGHT_GREY, "N": BLUE, "O": RED, "S": ORANGE, "P": ORANGE}
ELEMENT_COLORS |= dict.fromkeys(("F", "Cl", "Br", "I"), GREEN)
CHARGE_SUFFIXES = {0: "", 1: "⁺", 2: "²⁺", 3: "³⁺", -1: "⁻", -2: "²⁻", -3: "³⁻"}
BOND_LENGTH = 1.5  # in RDKit's coordinates
BOND_LINE_OFFSETS = {2.0: (-3, 3), 3.0: (-4.5, 0, 4.5)}  # by bond order, in pixels


@dataclass
class _Depiction:
    """The 2D structure of a molecule."""

    elements: list[str]
    labels: list[str]  # element and charge
    positions: np.ndarray  # (atoms, 2)
    bonds: list[tuple[int, int, float]]  # two atom indices and the bond order


def molecules(named: Mapping[str, str]) -> Scene:
    """Draw molecules side by side, from {title: SMILES}."""
    height = 230
    panels = []
    for box, (title, smiles) in zip(split_evenly(height, len(named)), named.items(), strict=True):
        panels.append(make_molecule_panel(box.inset(left=20, right=20, bottom=8), [smiles], title=title))
    return Scene("; ".join(named), panels, height=height)


def make_molecule_panel(
    box: Box, smiles: Sequence[str], *, title: str | Sequence[str] = "", atom_styles: NodeStyles | None = None
) -> GraphPanel:
    """Return a panel with one molecule in each frame.

    `atom_styles`, padded to the largest molecule, replaces the element colours.
    """
    legend = make_node_legend(box, atom_styles) if atom_styles else Legend()
    area = box.inset(left=4, top=32 if title else 4, right=4, bottom=legend.height)
    depictions = [_compute_depiction(text) for text in smiles]
    max_atom_count = max(len(depiction.labels) for depiction in depictions)
    xy = np.zeros((len(smiles), max_atom_count, 2))
    styles = [Style(MUTED, 0)]  # index 0 hides the padding
    style_indices = np.zeros((len(smiles), max_atom_count), int)
    bond_lines = []
    for frame, depiction in enumerate(depictions):
        positions, radius = _fit_molecule(depiction.positions, area)
        xy[frame, : len(positions)] = positions
        for atom, label in enumerate(depiction.labels):
            if atom_styles:
                base_style = atom_styles.styles[atom_styles.indices[frame, atom]]
            else:
                base_style = Style(ELEMENT_COLORS.get(depiction.elements[atom], VIOLET), 1)
            style = _make_atom_style(base_style, label, radius)
            if style not in styles:
                styles.append(style)
            style_indices[frame, atom] = styles.index(style)
        lines = []
        for u, v, order in depiction.bonds:
            lines += _compute_bond_lines(positions[u], positions[v], order, scale=radius / 14)
        bond_lines.append(lines)

    tooltips = [f"atom {atom}" for atom in range(max_atom_count)]
    atoms = Dots(xy, styles, style_indices, tooltips=tooltips, labels=[depiction.labels for depiction in depictions])
    panel = GraphPanel(area, atoms, overlay=[make_title(box, title), *legend.marks])
    panel.marks.insert(0, _make_bond_segments(bond_lines))
    return panel


def stack_padded(rows: Sequence[Any]) -> np.ndarray:
    """Stack one array for each molecule to (molecules, max atom count), padded with zeros."""
    max_length = max(map(len, rows))
    return np.stack([np.pad(row, (0, max_length - len(row))) for row in rows])


def _compute_depiction(smiles: str) -> _Depiction:
    from rdkit import Chem
    from rdkit.Chem.rdDepictor import Compute2DCoords

    molecule = parse_smiles(smiles)
    if molecule.GetNumAtoms() > MAX_ATOMS:
        raise ValueError(
            f"This molecule has {molecule.GetNumAtoms():,} atoms, but a figure supports at most {MAX_ATOMS}."
        )
    Chem.Kekulize(molecule)
    Compute2DCoords(molecule)
    atoms = list(molecule.GetAtoms())
    return _Depiction(
        elements=[atom.GetSymbol() for atom in atoms],
        labels=[atom.GetSymbol() + CHARGE_SUFFIXES.get(atom.GetFormalCharge(), "*") for atom in atoms],
        positions=molecule.GetConformer().GetPositions()[:, :2],
        bonds=[
            (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), bond.GetBondTypeAsDouble()) for bond in molecule.GetBonds()
        ],
    )


def _fit_molecule(positions: np.ndarray, area: Box) -> tuple[np.ndarray, float]:
    """Return the atoms' pixel positions and their radius."""
    # Two extra corner points bound the scale, so that a small molecule does not get long bonds.
    half_extent = np.array([area.width, area.height]) / 150
    center = (positions.min(axis=0) + positions.max(axis=0)) / 2
    points = np.vstack([positions, center - half_extent, center + half_extent])
    pixels = fit_into_box(points[None], area, margin=24)[0]
    bond_length = BOND_LENGTH * (pixels[-1, 0] - pixels[-2, 0]) / (2 * half_extent[0])
    radius = float(np.round(np.clip(0.3 * bond_length, 3, 20)))
    return pixels[:-2], radius


def _make_atom_style(base_style: Style, label: str, radius: float) -> Style:
    color = LIGHT_GREY if base_style.color == MUTED else base_style.color
    text_scale = 1.25 if len(label) == 1 else 1.05
    return replace(
        base_style, color=color, radius=radius, text_color=get_text_color(color), text_size=radius * text_scale
    )


def _compute_bond_lines(start: np.ndarray, end: np.ndarray, order: float, scale: float) -> list[np.ndarray]:
    """Return the (2, 2) endpoints of each of a bond's parallel lines."""
    dx, dy = end - start
    normal = np.array([dy, -dx]) / max(float(np.linalg.norm(end - start)), 1e-9)
    return [np.stack([start, end]) + normal * offset * scale for offset in BOND_LINE_OFFSETS.get(order, (0,))]


def _make_bond_segments(lines_per_frame: list[list[np.ndarray]]) -> Segments:
    """Pad all frames to the same number of lines. The padding has width 0."""
    frame_count = len(lines_per_frame)
    max_line_count = max(map(len, lines_per_frame))
    endpoints = np.zeros((frame_count, 2 * max_line_count, 2))
    widths = np.zeros((frame_count, max_line_count))
    for frame, lines in enumerate(lines_per_frame):
        endpoints[frame, : 2 * len(lines)] = np.reshape(lines, (-1, 2))
        widths[frame, : len(lines)] = 2
    return Segments(endpoints, widths)
