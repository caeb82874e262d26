import pytest

from gnnlab import viz
from gnnlab.viz.render import player, still, widget


def draw_caption(text="b", count=1):
    if count == 3:
        raise ValueError("count must not be 3.")
    return viz.Scene("Caption", [], height=20, captions=[text * count])


def make_explorer():
    return viz.Explorer(draw_caption, text=["a", "b", "<i>"], count=range(1, 4))


@pytest.fixture
def display_widget(monkeypatch):
    """Return a function that displays a figure and returns the `SceneWidget` in its output."""
    containers = []
    monkeypatch.setattr(viz.controls, "display_with_snapshots", lambda container, _: containers.append(container))

    def display_figure(figure):
        figure._ipython_display_()
        return containers[-1].children[-1]

    return display_figure


def encode_caption(*arguments):
    return player.encode_scene(draw_caption(*arguments), compression_level=widget.REDRAW_COMPRESSION_LEVEL)


def test_a_control_updates_every_display_of_its_own_figure(display_widget):
    explorer = make_explorer()
    displays = [display_widget(figure) for figure in (explorer, explorer, make_explorer())]
    explorer.controls["count"].value = 2
    payloads = [display.content["payload"] for display in displays]
    assert payloads == [encode_caption("b", 2), encode_caption("b", 2), encode_caption("b", 1)]


def test_a_snapshot_shows_and_names_the_current_setting(display_widget):
    explorer = make_explorer()
    scene_widget = display_widget(explorer)
    explorer.controls["text"].value = "<i>"
    bundle = scene_widget.build_snapshot()
    assert bundle["image/png"] == player.build_mime_bundle(draw_caption("<i>"))["image/png"]
    assert "Shown for text = &lt;i&gt;, count = 1. Run this cell" in bundle["text/html"]


def test_a_failed_redraw_replaces_the_figure_with_the_error(display_widget):
    explorer = make_explorer()
    scene_widget = display_widget(explorer)
    with pytest.raises(ValueError, match="must not be 3"):
        explorer.controls["count"].value = 3
    assert scene_widget.content == {"message": "count must not be 3."}
    assert still.render_png(scene_widget.get_snapshot_content()[0]).startswith(b"\x89PNG")
    explorer.controls["count"].value = 1
    assert scene_widget.content == {"payload": encode_caption("b", 1)}


def test_the_embedded_player_script_is_less_than_half_of_its_source():
    html = player.build_mime_bundle(draw_caption())["text/html"]
    source = player.bundle_scripts(*player.PLAYER_SCRIPTS)
    assert len(html.split("<script>")[1]) < len(source) / 2
