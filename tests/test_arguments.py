import re

import numpy as np
import pytest
import torch

from gnnlab.arguments import validate_integer


@pytest.mark.parametrize("value", [3, np.uint8(3), np.int64(3), torch.tensor(3)])
def test_any_integer_type_becomes_a_python_int(value):
    result = validate_integer("count", value, minimum=3, maximum=3)
    assert type(result) is int
    assert result == 3


@pytest.mark.parametrize("value", [0, 6, 2.0, "2", None, torch.tensor(2.5)])
def test_the_error_names_the_parameter_the_bounds_and_the_value(value):
    with pytest.raises(ValueError, match=re.escape(f"count must be an integer in [1, 5], got {value!r}.")):
        validate_integer("count", value, minimum=1, maximum=5)


def test_the_default_bounds_accept_every_non_negative_integer():
    assert validate_integer("seed", 2**70) == 2**70
    with pytest.raises(ValueError, match="seed must be an integer >= 0, got -1"):
        validate_integer("seed", -1)
