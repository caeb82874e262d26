"""Training: the loop, early stopping, the result, devices and distributed runs."""

from gnnlab.training.devices import get_device
from gnnlab.training.loop import fit
from gnnlab.training.predictions import predict
from gnnlab.training.result import Result

__all__ = ["Result", "fit", "get_device", "predict"]
