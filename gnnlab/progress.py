"""A progress bar that appears after one second, and is erased when the loop ends."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any


class _NotebookStream:
    """A text stream that updates one line of a cell's output. A widget would be saved as a broken reference."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.display_handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = text.strip()
        content = {"text/plain": line} if line else {}
        if self.display_handle is not None:
            self.display_handle.update(content, raw=True)
        elif content:
            self.display_handle = display(content, raw=True, display_id=True)

    def flush(self) -> None:
        pass


def progress_bar[T](items: Sequence[T], title: str, show: bool = True) -> Iterator[T]:
    """Iterate over `items`, with a progress bar labelled `title` if `show` is true."""
    if not show:
        yield from items
        return
    from tqdm import tqdm

    options = {}
    if "ipykernel" in sys.modules:
        options = {"file": _NotebookStream(), "position": 0, "ncols": 80}
    with tqdm(total=len(items), desc=title, delay=1, mininterval=0.25, leave=False, **options) as bar:
        for item in items:
            yield item
            bar.update()
