"""Record, and optionally replace, the torch calls that an answer makes."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor
from torch.overrides import TorchFunctionMode


class CallSite(NamedTuple):
    filename: str
    line_number: int
    offset: int  # an opaque value that distinguishes the calls on one line


@dataclass
class Call:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    site: CallSite
    result: Any = None

    @property
    def name(self) -> str:
        """The function's name, the same for an operator and its method: `eq` for `__eq__`."""
        name = getattr(self.function, "__name__", "")
        return name.strip("_") if name.startswith("__") else name

    @property
    def operands(self) -> list[Tensor]:
        """The tensors among the arguments, including those in a list."""
        tensors = []
        for argument in (*self.args, *self.kwargs.values()):
            items = argument if isinstance(argument, list | tuple) else [argument]
            tensors += [item for item in items if isinstance(item, Tensor)]
        return tensors

    def execute(self) -> Any:
        return self.function(*self.args, **self.kwargs)


class CallTracer(TorchFunctionMode):
    """A context in which each torch call is appended to `calls` and evaluated by `execute`."""

    def __init__(self, execute: Callable[[Call], Any] = Call.execute) -> None:
        super().__init__()
        self.execute = execute
        self.calls: list[Call] = []

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return a function that calls `function` inside this context."""

        def call_traced(*arguments: Any) -> Any:
            with self:
                return function(*arguments)

        return call_traced

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        call = Call(func, args, kwargs or {}, _find_call_site())
        self.calls.append(call)
        call.result = self.execute(call)
        return call.result


def _find_call_site() -> CallSite:
    """The innermost stack frame outside torch and this module."""
    frame = inspect.currentframe()
    assert frame is not None
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("torch.", __name__)):
        frame = frame.f_back
    return CallSite(frame.f_code.co_filename, frame.f_lineno, frame.f_lasti)
