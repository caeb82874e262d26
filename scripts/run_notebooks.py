"""Execute notebooks in place, as they are committed: `make notebooks`, or name some of them.

Widget outputs are removed, since they need a kernel, and so are the empty outputs of finished progress bars.
The snapshot that follows each widget is kept.
"""

import argparse
import re
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from gnnlab.files import write_file
from gnnlab.viz.render.widget import WIDGET_MIME_TYPE

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


def _should_keep(output: dict) -> bool:
    if "data" not in output:
        return True
    return bool(output["data"]) and WIDGET_MIME_TYPE not in output["data"]


def _remove_widget_id(output: dict) -> None:
    """Remove the random id from a snapshot, so that an unchanged figure gives an unchanged output."""
    bundle = output.get("data", {})
    if "text/html" in bundle:
        bundle["text/html"] = re.sub(r' data-widget="\w+"', "", bundle["text/html"], count=1)


def execute_notebook(path: Path, save: bool) -> None:
    notebook = nbformat.read(path, as_version=4)
    start_times = []
    durations = []
    NotebookClient(
        notebook,
        timeout=120,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
        on_cell_execute=lambda **_: start_times.append(time.perf_counter()),
        on_cell_executed=lambda **_: durations.append(time.perf_counter() - start_times[-1]),
    ).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if _should_keep(output)]
            for output in cell.outputs:
                _remove_widget_id(output)
    notebook.metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    if save:
        write_file(path, nbformat.writes(nbformat.from_dict(notebook)) + "\n")
    slowest = max(durations)
    print(f"{path.name}: {sum(durations):.0f} s; slowest is cell {durations.index(slowest) + 1}, {slowest:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--time-only", action="store_true", help="do not modify the files")
    arguments = parser.parse_args()
    for path in arguments.files or sorted(Path("notebooks").glob("*.ipynb")):
        execute_notebook(path, save=not arguments.time_only)
