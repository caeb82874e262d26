"""Export of a scene to a GIF, HTML or PNG file."""

import io
from collections.abc import Callable
from html import escape
from pathlib import Path

from PIL import Image

from gnnlab.files import write_file
from gnnlab.progress import progress_bar
from gnnlab.viz.render.player import build_mime_bundle
from gnnlab.viz.render.still import render_png
from gnnlab.viz.scene_data import SceneData

PAGE_TEMPLATE = """<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title></head>
<body style="max-width:1100px;margin:1em auto;background:white;color:#212121">{figure}</body>
</html>
"""
MESSAGE_PROGRESS_STEPS = (0.3, 0.55, 0.8, 1.0)  # a GIF has one image for each, in every frame with messages
FINAL_PAUSE_SECONDS = 3


def save_scene(scene: SceneData, path: Path) -> None:
    """Write `scene` atomically, in the format that the suffix of `path` names."""
    renderers: dict[str, Callable[[SceneData], bytes]] = {".gif": render_gif, ".html": render_html, ".png": render_png}
    render = renderers.get(path.suffix.lower())
    if render is None:
        raise ValueError(f"path must end in .gif, .html or .png, got {path.name!r}.")
    write_file(path, render(scene))


def render_html(scene: SceneData) -> bytes:
    """Return a self-contained page with the player and all frames."""
    figure = build_mime_bundle(scene)["text/html"]
    return PAGE_TEMPLATE.format(title=escape(scene.title), figure=figure).encode()


def render_gif(scene: SceneData) -> bytes:
    """Return all frames with their captions, at the player's normal speed, with a pause on the last."""
    images = []
    durations = []
    for frame in progress_bar(range(len(scene.captions)), "Rendering"):
        steps = MESSAGE_PROGRESS_STEPS if scene.has_messages and frame > 0 else (1.0,)
        for progress in steps:
            png = render_png(scene, frame=frame, scale=1, message_progress=progress)
            images.append(Image.open(io.BytesIO(png)))
            durations.append(scene.frame_duration / len(steps))
    durations[-1] += FINAL_PAUSE_SECONDS

    height = max(image.height for image in images)  # captions differ in line count
    padded_images = []
    for image in images:
        background = Image.new("RGB", (image.width, height), "white")
        background.paste(image)
        padded_images.append(background)
    output = io.BytesIO()
    milliseconds = [1000 * seconds for seconds in durations]
    padded_images[0].save(output, "gif", save_all=True, append_images=padded_images[1:], duration=milliseconds, loop=0)
    return output.getvalue()
