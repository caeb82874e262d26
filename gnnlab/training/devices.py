"""Which device the course computes on."""

import os

import torch


def get_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, else the one in `GNNLAB_DEVICE`, else CUDA where there is one, else the CPU."""
    source = "device" if name else "GNNLAB_DEVICE"
    name = name or os.environ.get("GNNLAB_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=str(name).strip().lower()).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"{source}={name!r} cannot be used on this machine; 'cpu' can. {cause}") from None
