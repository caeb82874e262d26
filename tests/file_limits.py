"""Operating-system limits for the tests of file writes."""

import os
from contextlib import contextmanager

import pytest


@contextmanager
def limit_file_size(byte_count):
    """Make the kernel refuse to write past `byte_count` bytes of any file, as it does on a full disk."""
    resource = pytest.importorskip("resource", reason="needs POSIX resource limits")
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, original_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)


@contextmanager
def set_umask(mask):
    original_mask = os.umask(mask)
    try:
        yield
    finally:
        os.umask(original_mask)
