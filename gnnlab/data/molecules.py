"""From SMILES strings to a set of graphs, through RDKit (notebook 05). Hydrogens are counted, not nodes."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from gnnlab.graph import Graph
from gnnlab.splits import group_split

ELEMENTS = ("B", "C", "N", "O", "F", "P", "S", "Cl", "Br", "I")
MAX_DEGREE = 5
MAX_HYDROGEN_COUNT = 4
ATOM_FEATURES = (
    *ELEMENTS,
    "another element",
    *(f"{count} neighbours" for count in range(MAX_DEGREE + 1)),
    *(f"{count} hydrogens" for count in range(MAX_HYDROGEN_COUNT + 1)),
    "charge",
    "in a ring",
    "aromatic",
)
BOND_CHANNELS = ("single", "double", "triple", "aromatic", "conjugated", "in a ring", "any bond")
BOND_ORDERS = (1, 2, 3, 1.5)  # of the first four channels
MAX_LENGTH = 20_000  # characters; a small protein has a few thousand
MAX_RING_SYSTEM_SIZE = 500  # atoms; RDKit's ring perception needs memory quadratic in this size
MAX_CANONICAL_SIZE = 1000  # atoms; RDKit's SMILES writer is recursive, and a long chain overflows the stack
SMILES_SYNTAX = re.compile(r"[!-~]+(\s+\|[^|]*\|)?")  # printable ASCII, then an optional CXSMILES extension


class InvalidSmilesError(ValueError):
    """Some strings of a list are not valid SMILES. `causes` maps the index of each to its error message."""

    def __init__(self, causes: dict[int, str]) -> None:
        super().__init__(causes)
        self.causes = causes

    def __str__(self) -> str:
        lines = [f"Index {index}: {cause}" for index, cause in list(self.causes.items())[:50]]
        return "\n".join([f"Invalid SMILES strings: {len(self.causes):,}.", *lines])


def parse_smiles(smiles: Any) -> Any:
    """Return an RDKit molecule, or raise a ValueError that quotes `smiles` and names the cause."""
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        cause = _check_smiles_text(smiles)
        molecule = None if cause else Chem.MolFromSmiles(smiles.strip())
        if molecule is None:
            raise ValueError(f"{smiles!r:.80} is not a valid SMILES string. {cause or _diagnose_smiles(smiles)}")
        if molecule.GetNumHeavyAtoms() in (0, molecule.GetNumAtoms()):
            return molecule
        # The parser keeps some hydrogens as atoms. Count those that have a bond, and keep ions such as [H+].
        parameters: Any = Chem.RemoveHsParameters()
        parameters.removeIsotopes = True
        parameters.removeDefiningBondStereo = True
        parameters.removeDummyNeighbors = True
        parameters.removeHigherDegrees = True
        parameters.removeNontetrahedralNeighbors = True
        parameters.removeHydrides = False
        return Chem.RemoveHs(molecule, parameters)


def _check_smiles_text(smiles: Any) -> str | None:
    """Return why `smiles` must not be passed to RDKit, or None."""
    if not isinstance(smiles, str):
        return "It is not text."
    text = smiles.strip()
    if not text:
        return "It is empty."
    if len(text) > MAX_LENGTH:
        return f"It is longer than {MAX_LENGTH:,} characters."
    if not SMILES_SYNTAX.fullmatch(text):  # RDKit would silently drop the rest of the string
        return "It contains a space or another character that SMILES does not use."
    if len(text) > MAX_RING_SYSTEM_SIZE and (size := _measure_largest_ring_system(text)) > MAX_RING_SYSTEM_SIZE:
        return f"It has a ring system of {size:,} atoms, and the limit is {MAX_RING_SYSTEM_SIZE}."
    return None


def _measure_largest_ring_system(smiles: str) -> int:
    """Count the atoms of the largest biconnected component, in linear time and without ring perception."""
    import networkx as nx
    from rdkit import Chem

    molecule = Chem.MolFromSmiles(smiles, sanitize=False)
    if molecule is None:
        return 0
    bonds = (bond for atom in molecule.GetAtoms() for bond in atom.GetBonds())
    skeleton = nx.Graph((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds)
    return max(map(len, nx.biconnected_components(skeleton)), default=0)


def _diagnose_smiles(smiles: str) -> str:
    from rdkit import Chem

    molecule = Chem.MolFromSmiles(smiles.strip(), sanitize=False)
    problems = () if molecule is None else Chem.DetectChemistryProblems(molecule)
    return problems[0].Message() if problems else "Check its element symbols, brackets and ring numbers."


def from_smiles(smiles: str | Sequence[str], y: Any = None, **fields: Any) -> Graph:
    """Build one graph for each string, with `ATOM_FEATURES` as `x` and `BOND_CHANNELS` as `edge_attr`.

    `y` has a row for each molecule: floats are targets, and text, booleans, 0/1 or −1/1 are classes. None and
    NaN are missing. Other keywords go to `Graph`. The components of a salt are one graph. Isotopes and
    stereochemistry are not encoded. Molecules with one canonical SMILES share a group, which no drawn split divides.
    """
    if not isinstance(smiles, Iterable) or hasattr(smiles, "columns"):
        raise TypeError(f"smiles must be a string, or a list or column of strings, got a {type(smiles).__name__}.")
    strings = [smiles] if isinstance(smiles, str) else list(smiles)
    if not strings:
        raise ValueError("smiles must contain at least one string.")
    atoms: list[tuple[int, ...]] = []
    bonds: list[tuple[float, ...]] = []
    atom_counts = []
    canonical_keys = []
    causes = {}
    for index, text in enumerate(strings):
        try:
            molecule = parse_smiles(text)
        except ValueError as error:
            if isinstance(smiles, str):
                raise
            causes[index] = str(error)
            continue
        bonds += _describe_bonds(molecule, atom_offset=len(atoms))
        atoms += _describe_atoms(molecule)
        atom_counts.append(molecule.GetNumAtoms())
        canonical_keys.append(_compute_canonical_key(molecule))
    if causes:
        raise InvalidSmilesError(causes)

    if y is not None:
        y, fields["class_names"] = _encode_labels(y, fields.get("class_names"))
    distinct_keys, groups = np.unique(np.array(canonical_keys, dtype=object), return_inverse=True)
    edge_index, edge_attr = _encode_bonds(bonds)
    defaults: dict[str, Any] = {
        "name": "Molecules",
        "graph_ids": [text.strip() for text in strings],
        "columns": ATOM_FEATURES,
        "edge_columns": BOND_CHANNELS,
        "groups": groups if len(distinct_keys) < len(strings) else None,
    }
    graph_index = np.repeat(np.arange(len(strings)), atom_counts)
    return Graph(edge_index, _encode_atoms(atoms), y, edge_attr=edge_attr, graph_index=graph_index, **defaults | fields)


def _describe_atoms(molecule: Any) -> list[tuple[int, ...]]:
    """Return (element index, degree, hydrogen count, charge, is in a ring, is aromatic) for each atom."""
    rows: list[tuple[int, ...]] = []
    for atom in map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())):
        symbol = atom.GetSymbol()
        element = ELEMENTS.index(symbol) if symbol in ELEMENTS else len(ELEMENTS)
        degree = min(atom.GetDegree(), MAX_DEGREE)
        hydrogen_count = min(atom.GetTotalNumHs(), MAX_HYDROGEN_COUNT)
        rows.append((element, degree, hydrogen_count, atom.GetFormalCharge(), atom.IsInRing(), atom.GetIsAromatic()))
    return rows


def _encode_atoms(atoms: list[tuple[int, ...]]) -> np.ndarray:
    table = np.array(atoms)
    elements = np.eye(len(ELEMENTS) + 1)[table[:, 0]]
    degrees = np.eye(MAX_DEGREE + 1)[table[:, 1]]
    hydrogen_counts = np.eye(MAX_HYDROGEN_COUNT + 1)[table[:, 2]]
    return np.hstack([elements, degrees, hydrogen_counts, table[:, 3:]])


def _describe_bonds(molecule: Any, atom_offset: int) -> list[tuple[float, ...]]:
    """Return (first atom, second atom, order, is conjugated, is in a ring) for each bond."""
    rows: list[tuple[float, ...]] = []
    for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
        first_atom = atom_offset + bond.GetBeginAtomIdx()
        second_atom = atom_offset + bond.GetEndAtomIdx()
        rows.append((first_atom, second_atom, bond.GetBondTypeAsDouble(), bond.GetIsConjugated(), bond.IsInRing()))
    return rows


def _encode_bonds(bonds: list[tuple[float, ...]]) -> tuple[np.ndarray, np.ndarray]:
    """Return `edge_index` and `edge_attr`, with each bond in both directions."""
    table = np.array(bonds).reshape(-1, 5)
    atom_pairs = table[:, :2].T.astype(int)
    orders = table[:, 2:3] == BOND_ORDERS
    channels = np.hstack([orders, table[:, 3:], np.ones((len(table), 1))])
    return np.hstack([atom_pairs, atom_pairs[::-1]]), np.vstack([channels, channels])


def _compute_canonical_key(molecule: Any) -> str:
    """Return the canonical SMILES. A very large molecule gets its formula, which also groups its isomers."""
    from rdkit import Chem
    from rdkit.Chem.rdMolDescriptors import CalcMolFormula

    if molecule.GetNumAtoms() > MAX_CANONICAL_SIZE:
        return f"formula {CalcMolFormula(molecule)}"
    return Chem.MolToSmiles(molecule, ignoreAtomMapNumbers=True)


def _encode_labels(y: Any, class_names: Any) -> tuple[np.ndarray, Any]:
    """Convert `y` to class indices (molecules,) or targets (molecules, T), and return them with their names."""
    import pandas as pd

    if isinstance(y, Tensor):
        y = y.tolist()
    table = pd.DataFrame(y if np.ndim(y) else [y])
    column = table.iloc[:, 0]
    if table.shape[1] > 1 or np.ndim(y) == 2 or column.dtype.kind == "f":
        if class_names is None and isinstance(table.columns[0], str):
            class_names = list(table.columns)
        return table.to_numpy(float, na_value=np.nan), class_names
    is_integer = column.dtype.kind in "iu"
    if is_integer and class_names is not None:
        return column.fillna(-1).to_numpy(int), class_names
    indices, classes = pd.factorize(column, sort=True)
    is_binary = set(classes) <= {0, 1} or set(classes) == {-1, 1}
    if is_integer and not is_binary:
        raise ValueError(
            "y holds integers, which could be classes or regression targets. For regression pass them as floats; "
            "for classes pass class_names, or the classes as text."
        )
    if len(classes) > 2 and pd.to_numeric(classes, errors="coerce").notna().mean() > 0.5:
        raise ValueError("y holds numbers stored as text. Convert them with pandas.to_numeric for regression.")
    return indices, list(classes)


def scaffolds(graph: Graph) -> list[str]:
    """Each molecule's Bemis–Murcko scaffold: its rings and the chains between them, or "" without rings.

    A molecule of more than `MAX_CANONICAL_SIZE` atoms gets its formula instead.
    """
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    def compute_scaffold(smiles: Any) -> str:
        molecule = parse_smiles(smiles)
        if molecule.GetNumAtoms() > MAX_CANONICAL_SIZE:  # the scaffold's distance matrix would take cubic time
            return _compute_canonical_key(molecule)
        return MurckoScaffoldSmiles(mol=molecule)

    return graph.cached(scaffolds, lambda: list(map(compute_scaffold, graph.graph_ids)))


def scaffold_split(graph: Graph, seed: int = 0) -> Graph:
    """Split 80 / 10 / 10, with all molecules of one scaffold in the same part."""
    result = group_split(graph, scaffolds(graph), 0.8, 0.1, seed, "by scaffold")
    if not result.test_mask.any():
        raise ValueError(
            f"A scaffold split of {graph.name} leaves no test set: its {graph.num_graphs:,} molecules have "
            f"{len(set(scaffolds(graph))):,} distinct scaffolds, too few of them rare. Use gnnlab.splits.random_split."
        )
    return result


def compute_fingerprints(graph: Graph, size: int = 2048) -> np.ndarray:
    """(molecules, size) Morgan counts: how often each hashed neighbourhood of up to 2 bonds occurs."""
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    generator = GetMorganGenerator(radius=2, fpSize=size)
    return np.stack([generator.GetCountFingerprintAsNumPy(parse_smiles(smiles)) for smiles in graph.graph_ids])
