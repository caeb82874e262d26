"""Benchmarks against PyTorch Geometric and in the browser. `make bench` runs them."""

from benchmarks.pyg import import_pyg

import_pyg()
