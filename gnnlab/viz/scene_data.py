"""The input of the renderers: every mark of every frame, grouped in panels.

Python computes all coordinates. `render/paint.js` and `render/still.py` only paint them, so an animation and its
still image have the same content.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from gnnlab.viz.geometry import Box
from gnnlab.viz.marks import Dots, Mark


@dataclass
class Panel:
    """A rectangular region of a scene."""

    box: Box
    marks: list[Mark] = field(default_factory=list)  # clipped to `box`, and zoomed if `zoomable`
    _: KW_ONLY
    overlay: list[Mark] = field(default_factory=list)  # titles, axes and legends: neither clipped nor zoomed
    zoomable: bool = False
    first_frame: int = 0  # earlier frames omit `marks`, and show only `overlay`


@dataclass(repr=False)
class SceneData:
    """The content of a figure, which has one frame for each caption. `Scene` adds display and export."""

    title: str  # also the alternative text
    panels: Sequence[Panel]
    _: KW_ONLY
    height: float
    captions: Sequence[str] = ("",)
    frame_labels: Sequence[str] = ()  # shown beside the scrubber
    initial_frame: int = 0  # the player opens at this frame
    still_frame: int | None = None  # the frame of the still image, if it is not `initial_frame`
    frame_duration: float = 0.9  # in seconds, at normal speed
    interpolated: bool = False  # interpolate coordinates between consecutive frames

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"

    @property
    def has_messages(self) -> bool:
        """Whether any panel animates messages along its edges."""
        marks = (mark for panel in self.panels for mark in panel.marks)
        return any(isinstance(mark, Dots) and mark.messages is not None for mark in marks)
