"""The task, stub and printed solution of each exercise, read from the notebooks."""

import re
import textwrap

import torch
import torch.nn.functional as F

from gnnlab.exercises import check
from tests.helpers import read_cell_sources

SOLUTIONS = {
    name: code
    for text in read_cell_sources("markdown")
    for code, name in re.findall(r"<summary>Solution</summary>\s+```python\n(def (\w+).*?)```", text, re.DOTALL)
}
STUB_CELLS = {
    match[1]: code for code in read_cell_sources("code") if (match := re.search(r"^check\((\w+)\)", code, re.MULTILINE))
}
TASKS = dict(zip(STUB_CELLS, (text for text in read_cell_sources("markdown") if "### Exercise " in text), strict=True))


def define_function(name, code):
    """Execute `code`, a string or a code object, and return its function `name`, which has no source file."""
    namespace = {"torch": torch, "F": F, "check": check}
    exec(code, namespace)
    return namespace[name]


def check_code(name, code):
    return check(define_function(name, code))


def check_body(name, body):
    """Check the function that has the stub's signature and this body."""
    signature = SOLUTIONS[name].splitlines()[0]
    return check_code(name, f"{signature}\n{textwrap.indent(textwrap.dedent(body), '    ')}")


def check_edited_solution(name, old, new):
    assert old in SOLUTIONS[name]
    return check_code(name, SOLUTIONS[name].replace(old, new))
