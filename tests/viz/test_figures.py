import base64
import errno
import io
import json
import os
import re
import warnings
import zlib

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.path import Path
from PIL import Image
from scipy.spatial.distance import pdist

import gnnlab
from gnnlab import Graph, viz
from gnnlab.data import generators
from gnnlab.experiments import Scores
from gnnlab.viz import colors
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.geometry import Box
from gnnlab.viz.marks import Style
from gnnlab.viz.render import fonts, still


def test_a_mime_bundle_is_self_contained_and_escapes_markup():
    markup = '</script><b onload="x">$\\frac$'
    graph = Graph([[0], [1]], y=[0, 0], node_ids=[markup, "b"], class_names=[markup])
    bundle = viz.draw(graph, title=markup)._repr_mimebundle_()
    html = bundle["text/html"]
    assert html.count("</script>") == 1
    assert "<b " not in html
    assert "http" not in html
    assert bundle["image/png"] in html
    scene = json.loads(zlib.decompress(base64.b64decode(re.search('data-scene="(.*?)"', html)[1])))
    assert scene["panels"][0]["marks"][0]["tooltips"][0] == markup


def test_the_still_image_has_each_node_at_its_scene_position(karate):
    scene = viz.draw(karate)
    image = Image.open(io.BytesIO(still.render_png(scene, scale=1))).convert("RGB")
    dots = scene.panels[0].nodes
    for (x, y), label in zip(dots.xy[0], karate.y.tolist(), strict=True):
        pixel = image.getpixel((round(x), round(y - 0.7 * dots.styles[1].radius)))
        assert pixel == pytest.approx(tuple(bytes.fromhex(colors.PALETTE[label][1:])), abs=20)


def test_shape_or_size_also_encodes_what_color_encodes():
    assert len({(style.corners, style.rotation) for style in colors.style_by_class([0], "abcdefg").styles[1:]}) == 7
    node_styles = colors.style_by_value([-1, 0, 0.2, 1])
    negative, zero, small, large = (node_styles.styles[index] for index in node_styles.indices[0])
    assert negative.corners != large.corners
    assert zero.radius < small.radius < large.radius


def test_axes_convert_linear_and_log_coordinates_to_pixels():
    axes = Axes(Box(0, 0, 400, 300), "", Scale("x", 0, 10), Scale("y", 1, 100, log=True))
    x, y, width, height = axes.box
    assert axes.to_pixels([0, 5], [100, 10])[0] == pytest.approx(np.array([[x, y], [x + width / 2, y + height / 2]]))


def test_runs_shows_each_run_the_mean_and_the_paper():
    marks = viz.runs({"GCN": Scores([0.8, 0.9])}, paper={"GCN": 81.5}).panels[0].marks
    assert [mark.tooltips for mark in marks[-3:]] == [["80.0", "90.0"], ["81.5"], ["85.0"]]


def test_errors_name_their_cause(karate):
    with pytest.raises(ValueError, match="supports at most 25,000"):
        viz.draw(Graph([], num_nodes=30_000))
    with pytest.raises(ValueError, match="has 34 nodes"):
        viz.draw(karate, [1, 2])
    with pytest.raises(ValueError, match="NaN"):
        viz.draw(karate, [np.nan] * 34)
    with pytest.raises(ValueError, match="'a' has 1 points, but x has 2"):
        viz.curves([1, 2], {"a": [1]}, "x", "y")


def test_an_animation_is_saved_as_gif_and_html(tmp_path):
    race = viz.schedule_race(generators.path(3))
    for name in ("race.gif", "race.HTML"):
        race.save(tmp_path / name)
    with Image.open(tmp_path / "race.gif") as gif:
        assert gif.n_frames > 2 * len(race.scene.captions)
        assert gif.info["loop"] == 0
    page = (tmp_path / "race.HTML").read_text(encoding="utf-8")
    assert "data-scene" in page
    assert "http" not in page.split("<script>")[1]
    with pytest.raises(ValueError, match=r"\.gif, \.html or \.png"):
        race.save(tmp_path / "race.mp4")


def test_a_failed_save_keeps_the_existing_file(karate, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "karate.png"
    path.write_bytes(b"previous content")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space left"):
        viz.draw(karate).save(path)
    assert path.read_bytes() == b"previous content"
    assert list(tmp_path.iterdir()) == [path]


def test_scene_options_are_keyword_only():
    assert viz.Scene("title", [], height=100).height == 100
    with pytest.raises(TypeError, match="positional"):
        viz.Scene("title", [], 100)


def render_pixels(scene, frame=None):
    return np.asarray(Image.open(io.BytesIO(still.render_png(scene, frame=frame, scale=1))).convert("RGB"), int)


def get_node_colors(panel):
    return [panel.nodes.styles[index].color for index in panel.nodes.style_indices[0]]


def test_draw_shows_each_edge_value_at_its_receiver():
    graph = Graph([[0, 1, 1], [1, 0, 2]], pos=[[0, 0], [1, 0], [2, 0]])
    value_by_edge = {(0, 1): 4, (1, 0): 1, (1, 2): -2}
    panel = viz.draw(graph, edge_values=[value_by_edge[tuple(edge)] for edge in graph.edge_index.T.tolist()]).panels[0]
    first, second, third = panel.nodes.xy[0, :, 0]
    positive, negative = panel.nodes.highlights
    spans = dict(zip(positive.widths[0], positive.xy[0, :, 0].reshape(-1, 2).tolist(), strict=True))
    assert spans == {8: [(first + second) / 2, second], 2: [(first + second) / 2, first]}
    assert negative.widths.tolist() == [[4]]
    assert negative.xy[0, :, 0].tolist() == [second, third]
    assert negative.dash != positive.dash
    assert set(panel.marks[0].tooltips) == {"0 → 1: 4", "1 → 0: 1", "1 → 2: −2"}
    with pytest.raises(ValueError, match=r"edge_values must have shape \(3,\).*got \(2,\)"):
        viz.draw(graph, edge_values=[1, 2])


def test_draw_shows_regression_targets_and_missing_values():
    y = [[2000.0, -1], [2010, 0.5], [2020, 1], [np.nan, 0]]
    scene = viz.draw(generators.path(4).replace(y=y, class_names=["year", "score"]))
    descriptions = [
        [panel.nodes.styles[index].description for index in panel.nodes.style_indices[0]] for panel in scene.panels[:2]
    ]
    assert descriptions[0] == ["about 2,000 or less", "about 2,010", "about 2,020 or more", "no target"]
    assert descriptions[1] == ["about −1 or less", "about 0.5", "about 1 or more", "exactly 0"]


def test_draw_gives_each_node_of_a_set_the_target_of_its_graph():
    molecules = gnnlab.data.from_smiles(["CC", "CCO"], [1.0, 5.0])
    first, second, *others = get_node_colors(viz.draw(molecules).panels[0])
    assert first == second
    assert others == [colors.SEQUENTIAL_COLORMAP[-1]] * 3


@pytest.mark.parametrize("width", [2, 3, 64])
def test_draw_keeps_the_distances_of_planar_embeddings(karate, width):
    generator = np.random.default_rng(0)
    points = generator.normal(size=(34, 2))
    basis, _ = np.linalg.qr(generator.normal(size=(width, 2)))
    scene = viz.draw(karate, points @ basis.T + 5)
    ratios = pdist(scene.panels[0].nodes.xy[0]) / pdist(points)
    assert ratios == pytest.approx(ratios[0])
    assert ("100% of the variance" in scene.captions[0]) == (width > 2)
    assert get_node_colors(scene.panels[0]) == get_node_colors(viz.draw(karate).panels[0])


def test_draw_treats_one_column_as_values(karate):
    values = np.arange(34)
    assert np.array_equal(render_pixels(viz.draw(karate, values[:, None])), render_pixels(viz.draw(karate, values)))


def test_side_by_side_keeps_the_colors_of_matching_classes():
    path = generators.path(6)
    graphs = {
        "named": path.replace(y=[0, 0, 1, 1, 2, 2], class_names=["a", "b", "c"]),
        "reordered": path.replace(y=[2, 2, 1, 1, 0, 0], class_names=["c", "b", "a"]),
        "numbered": path.replace(y=[1, 1, 2, 2, 0, 0], class_names=None),
    }
    named, reordered, numbered, *_ = viz.side_by_side(graphs).panels
    assert get_node_colors(named) == get_node_colors(reordered) == get_node_colors(numbered)
    assert [mark.text[0] for mark in named.overlay if hasattr(mark, "text")] == ["named", "a", "b", "c"]


def test_hidden_curves_appear_in_the_second_frame_and_in_the_still():
    scene = viz.curves([0, 1], {"a": [0, 1]}, "x", "y", hidden=True)
    has_color = [np.ptp(render_pixels(scene, frame), axis=2).max() > 100 for frame in (scene.initial_frame, 1, None)]
    assert has_color == [False, True, True]


def test_a_timeline_shows_no_point_after_the_current_frame():
    axes = Axes(Box(0, 0, 400, 300), "", Scale("x", 0, 2), Scale("y", 0, 9))
    axes.add_timeline([0, 1, 2], [1, 5, 9], Style(colors.BLUE, 4), tooltips=[])
    line, dots, _ = axes.marks[-3:]
    assert line.xy[:, :, 0].max(axis=1).tolist() == dots.xy[0, :, 0].tolist()
    assert [dots.styles[index].radius for index in dots.style_indices[1]] == [4, 4, 0]


def test_a_highlight_is_painted_over_its_edge():
    scene = viz.draw(Graph([[0, 1], [1, 0]], pos=[[0, 0], [1, 0]]))
    panel = scene.panels[0]
    panel.highlight_cut([0, 1], width=2, color=colors.BLACK)
    x, y = panel.nodes.xy[0].mean(axis=0).round().astype(int)
    assert render_pixels(scene)[y - 2 : y + 3, x].min() < 30


@pytest.mark.parametrize("label", ["7", "33", "128"])
def test_a_label_fits_inside_every_shape(label):
    graph = generators.path(7).replace(y=list(range(7)), class_names=None, node_ids=[label, *"abcdef"])
    for style in viz.draw(graph).panels[0].nodes.styles:
        corners = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) * style.text_size
        digit_size = [0.556 * len(label), 0.716]  # of Helvetica
        assert Path(still._compute_outline(style)).contains_points(corners * digit_size / 2).all()


def test_the_still_image_takes_missing_glyphs_from_an_installed_font(tmp_path, monkeypatch):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for point in ((0, 800), (800, 800), (800, 0)):
        pen.lineTo(point)
    pen.closePath()
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder([".notdef", "square"])
    builder.setupCharacterMap({ord("京"): "square"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (1000, 0), "square": (1000, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Test Square", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "square.ttf")
    (tmp_path / "broken.ttf").write_bytes(b"not a font")
    monkeypatch.setattr(fonts, "_list_system_fonts", lambda: sorted(map(str, tmp_path.iterdir())))

    scene = viz.Scene("", [], height=10, captions=["京"])
    with warnings.catch_warnings(action="error"):  # matplotlib warns of a missing glyph
        pixels = render_pixels(scene)
    assert (pixels.max(axis=2) < 60).sum() >= 90  # a filled square of about 11 × 11 pixels
