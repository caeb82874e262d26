"""Data sets by name, and generated graphs."""

from gnnlab.data import generators, problems
from gnnlab.data.catalogue import EXAMPLES, NAMES, load
from gnnlab.data.molecules import from_smiles

__all__ = ["EXAMPLES", "NAMES", "from_smiles", "generators", "load", "problems"]
