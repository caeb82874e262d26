"""Make PyTorch Geometric 2.8.1 usable, for the benchmarks and the tests. The package never imports this module.

It passes two dataclasses to `torch.jit.script` on import, which torch 2.16 has removed. And its layers call
`typing._eval_type` without the argument `type_params`, which Python 3.15 requires.
"""

import typing
from importlib import import_module
from typing import Any
from unittest.mock import patch

import torch


def import_pyg() -> None:
    """Import `torch_geometric`, with an identity function as `torch.jit.script` during the import only."""
    with patch.object(torch.jit, "script", lambda definition: definition, create=True):
        inspector = import_module("torch_geometric.inspector")
    vars(inspector)["eval_type"] = _evaluate_type


def _evaluate_type(annotation: Any, global_names: dict[str, Any]) -> Any:
    if isinstance(annotation, str):
        annotation = typing.ForwardRef(annotation)
    return vars(typing)["_eval_type"](annotation, global_names, None, ())
