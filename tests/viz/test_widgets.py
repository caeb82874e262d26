"""Controls and the graph editor under real clicks and keys, in one small notebook in one JupyterLab."""

import ast
import re

import numpy as np
import pytest

from benchmarks.lab import find_chromium, format_notebook, open_lab, open_notebook, run_code
from gnnlab import viz
from gnnlab.data import generators
from gnnlab.viz.render import player

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect
expect.set_options(timeout=30_000)

NAME = "widgets.ipynb"
EXPLORER_CELL = """from gnnlab import Graph, viz
from gnnlab.data import generators

def draw_shape(shape, size):
    scene = viz.draw(getattr(generators, shape)(size))
    scene.captions = [f"A {shape} of {size}"]
    return scene

explorer = viz.Explorer(draw_shape, shape=["ring", "path"], size=range(4, 9))
explorer"""
EDITOR_CELL = """def describe_graph(graph):
    scene = viz.draw(graph)
    scene.captions = [f"{graph.num_nodes} nodes, {graph.num_edges} edges"]
    return scene

editor = viz.GraphEditor(Graph(
    [[0, 1, 1, 2], [1, 0, 2, 1]], x=[[1.0, 10], [2, 20], [3, 30]], y=[0, 1, 1],
    node_ids=["a", "b", "<i>"], class_names=["cat", "dog"], pos=[[0, 0], [1, 1], [2, 0]],
))
editor.link(describe_graph).add_challenge("Add an edge.", lambda graph: graph.num_edges, at_least=6)"""
PRINT_GRAPH = """graph = editor.graph
ids = graph.node_ids
edges = sorted(f"{ids[sender]}→{ids[receiver]}" for sender, receiver in graph.edge_index.T.tolist())
print({"ids": list(ids), "edges": edges, "x": graph.x.tolist(), "y": graph.y.tolist(), "pos": graph.pos.tolist()})"""
WIDGET_PLACEHOLDERS = re.compile("[HV]Box|(Loading|displaying) widget")


@pytest.fixture(scope="module")
def lab_page():
    if not find_chromium():
        pytest.skip("needs Chromium on the PATH")
    with open_lab({NAME: format_notebook(EXPLORER_CELL, EDITOR_CELL)}) as page:
        open_notebook(page, NAME, run=False)
        yield page


@pytest.fixture
def page(lab_page):
    """Yield the page after Run All, and fail on any uncaught JavaScript error."""
    errors = []

    def record_error(error):
        errors.append(error)

    lab_page.on("pageerror", record_error)
    run_command(lab_page, "notebook:run-all-cells")
    expect(lab_page.locator("[data-live]")).to_have_count(3)
    expect(lab_page.locator(".gnnlab-snapshot:visible")).to_have_count(0)
    yield lab_page
    lab_page.remove_listener("pageerror", record_error)
    assert not errors


@pytest.fixture
def explorer(page):
    return page.locator(".jp-OutputArea").first


@pytest.fixture
def editor(page):
    return page.locator(".jp-OutputArea").nth(1)


def run_command(page, command, **arguments):
    page.evaluate("async (call) => { await window.jupyterapp.commands.execute(...call); }", [command, arguments])


def save_notebook(page):
    """Save the notebook, and return the outputs of each cell in the file."""
    return page.evaluate(
        """async () => {
            const { context } = window.jupyterapp.shell.currentWidget;
            await context.save();
            const { content } = await window.jupyterapp.serviceManager.contents.get(context.path);
            return content.cells.map((cell) => cell.outputs);
        }"""
    )


def reopen_notebook(page):
    """Close the notebook and open it again, without stopping its kernel."""
    save_notebook(page)
    page.evaluate("window.jupyterapp.shell.currentWidget.dispose()")
    open_notebook(page, NAME, run=False)


def reload_page(page):
    save_notebook(page)
    page.goto(page.url.split("/lab")[0] + f"/lab/tree/{NAME}")
    page.wait_for_selector(".jp-Notebook .jp-OutputArea")


def restart_kernel(page):
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")


def select_shape(explorer, shape, size=4):
    """Use the menu, and wait for the figure and its snapshot."""
    explorer.get_by_label("shape").select_option(shape)
    expect(explorer.locator(".caption")).to_have_text(f"A {shape} of {size}")
    expect(explorer.locator(".gnnlab-notice")).to_contain_text(f"shape = {shape}, size = {size}")


def assert_snapshot_is_shown(page, explorer, shape):
    expect(explorer.get_by_text(f"shape = {shape}, size = 4. Run this cell")).to_be_visible()
    expect(explorer.locator(".caption:visible")).to_have_text(f"A {shape} of 4")
    expect(page.get_by_text("Run this cell to edit the graph.")).to_be_visible()
    expect(page.locator(".jupyter-widgets:visible")).to_have_count(0)
    assert not WIDGET_PLACEHOLDERS.search(page.locator(".jp-Notebook").inner_text())


@pytest.mark.parametrize("reconnect", [reload_page, reopen_notebook])
def test_a_control_redraws_and_is_saved_after_reconnecting(page, explorer, reconnect):
    select_shape(explorer, "path")
    reconnect(page)
    expect(explorer.get_by_label("shape")).to_have_value("path")
    select_shape(explorer, "ring")
    explorer.locator(".noUi-handle").press("ArrowRight")
    expect(explorer.locator(".caption")).to_have_text("A ring of 5")
    expect(explorer.locator(".gnnlab-notice")).to_contain_text("size = 5")
    expected_image = run_code(page, "print(draw_shape('ring', 5)._repr_mimebundle_()['image/png'])")
    assert save_notebook(page)[0][-1]["data"]["image/png"].strip() == expected_image


def test_without_its_kernel_a_figure_shows_its_setting_and_says_to_run_the_cell(page, explorer):
    select_shape(explorer, "path")
    restart_kernel(page)
    assert_snapshot_is_shown(page, explorer, "path")
    reload_page(page)
    assert_snapshot_is_shown(page, explorer, "path")

    open_notebook(page, NAME)
    select_shape(explorer, "path")
    save_notebook(page)
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    assert_snapshot_is_shown(page, explorer, "path")
    open_notebook(page, NAME, run=False)
    assert_snapshot_is_shown(page, explorer, "path")


@pytest.mark.parametrize(
    ("theme", "foreground", "background"),
    [("Dark", "rgb(242, 242, 242)", "rgb(17, 17, 17)"), ("Light", "rgb(33, 33, 33)", "rgb(255, 255, 255)")],
)
def test_full_screen_keeps_the_controls_and_is_legible(page, explorer, theme, foreground, background):
    run_command(page, "apputils:change-theme", theme=f"JupyterLab {theme}")
    expect(explorer.locator(".caption")).to_have_css("color", foreground)
    explorer.locator("canvas").hover()
    explorer.get_by_label("Full screen").click()
    screen = page.locator(":fullscreen")
    expect(screen).to_have_css("background-color", background)
    select_shape(explorer, "path")
    for element in (screen.get_by_label("shape"), screen.get_by_text("shape"), screen.locator(".caption")):
        expect(element).to_have_css("color", foreground)
        expect(element).to_be_in_viewport(ratio=1)
    screen.locator("canvas").hover()
    screen.get_by_label("Full screen").click()
    expect(screen).to_have_count(0)


def test_the_text_color_follows_the_background_and_not_the_inherited_color(page, explorer):
    explorer.evaluate("(output) => Object.assign(output.style, { background: '#1f1f1f', color: 'black' })")
    explorer.get_by_label("shape").select_option("path")
    expect(explorer.locator(".caption")).to_have_css("color", "rgb(242, 242, 242)")
    explorer.evaluate("(output) => Object.assign(output.style, { background: '', color: '' })")


def test_the_browser_decodes_the_lists_that_panels_share(lab_page):
    graph = generators.grid(17, 19)
    scene = viz.draw(graph, {"first": np.arange(323.0), "second": -np.arange(323.0)})
    function = f"(payload) => {{ {player.bundle_scripts(*player.PLAYER_SCRIPTS)}\nreturn decodeScene(payload); }}"
    decoded = lab_page.evaluate(function, player.encode_scene(scene))
    for panel, decoded_panel in zip(scene.panels[:2], decoded["panels"][:2], strict=True):
        dots = decoded_panel["marks"][-1]
        assert np.array(dots["xy"]) / decoded["precision"] == pytest.approx(panel.nodes.xy.reshape(1, -1), abs=0.07)
        assert dots["edges"] == panel.nodes.edges.tolist()
        assert dots["style_indices"] == panel.nodes.style_indices.tolist()
        assert dots["tooltips"] == panel.nodes.tooltips


def get_node_center(editor, name):
    node = editor.locator(f"[data-name='{name}'] .body")
    editor.get_by_role("application").scroll_into_view_if_needed()
    box = node.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def get_midpoint(editor, first_name, second_name):
    coordinates = zip(get_node_center(editor, first_name), get_node_center(editor, second_name), strict=True)
    return [(first + second) / 2 for first, second in coordinates]


def drag_pointer(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def click_button(editor, name):
    editor.get_by_role("button", name=name).click()


def press_keys(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def read_graph(page, editor, expected_caption):
    """Wait until the linked figure has `expected_caption`, and return the fields of `editor.graph`."""
    expect(editor.locator(".caption")).to_have_text(expected_caption)
    return ast.literal_eval(run_code(page, PRINT_GRAPH))


def test_mouse_edits_reach_python(page, editor):
    click_button(editor, "Select")
    page.mouse.click(*get_node_center(editor, "b"))
    editor.get_by_label("label", exact=True).select_option("cat")
    editor.get_by_label("signal").fill("-2.5")
    page.mouse.click(*get_midpoint(editor, "a", "b"))  # commits the signal, and selects the edge
    editor.get_by_label("direction").select_option("b → a")
    click_button(editor, "Add node")
    page.mouse.click(*get_midpoint(editor, "a", "<i>"))
    click_button(editor, "Add edge")
    drag_pointer(page, get_node_center(editor, "3"), get_node_center(editor, "b"))
    graph = read_graph(page, editor, "4 nodes, 5 edges")
    assert graph["ids"] == ["a", "b", "<i>", "3"]
    assert graph["edges"] == ["3→b", "<i>→b", "b→3", "b→<i>", "b→a"]
    assert graph["x"] == [[1, 10], [-2.5, 20], [3, 30], [0, 0]]
    assert graph["y"] == [0, 0, 1, -1]
    assert graph["pos"][3] == pytest.approx([1, 0], abs=0.02)

    click_button(editor, "Select")
    drag_pointer(page, get_node_center(editor, "3"), get_midpoint(editor, "a", "b"))
    page.mouse.click(*get_node_center(editor, "a"))
    click_button(editor, "Delete")
    smaller_graph = read_graph(page, editor, "3 nodes, 4 edges")
    assert smaller_graph["x"] == graph["x"][1:]
    assert smaller_graph["pos"][2] == pytest.approx([0.5, 0.5], abs=0.02)
    click_button(editor, "Undo")
    click_button(editor, "Undo")
    click_button(editor, "Undo")
    expect(editor.locator(".caption")).to_have_text("4 nodes, 3 edges")
    click_button(editor, "Redo")
    assert read_graph(page, editor, "4 nodes, 5 edges") == graph


def test_keyboard_edits_reach_python_and_not_jupyterlab(page, editor):
    editor.get_by_role("application").focus()
    press_keys(page, "ArrowRight s 7 Enter Shift+ArrowUp e ArrowRight Enter d")  # from node a to node <i>
    graph = read_graph(page, editor, "3 nodes, 5 edges")
    assert "a→<i>" in graph["edges"]
    assert graph["x"][0] == [7, 10]
    assert graph["pos"][0][1] > 0
    press_keys(page, "d d")  # JupyterLab's shortcut to delete a cell
    expect(editor.locator(".challenge")).to_contain_text("Solved. Score 6")
    press_keys(page, "Delete n")
    assert read_graph(page, editor, "4 nodes, 4 edges")["ids"][-1] == "3"
    press_keys(page, "Control+z" + " ArrowRight Delete" * 3)
    assert read_graph(page, editor, "1 nodes, 0 edges")["ids"] == ["<i>"]
    expect(editor.get_by_text("needs at least one node")).to_be_visible()
    expect(page.locator(".jp-CodeCell")).to_have_count(2)


def test_touch_edits_survive_a_reload_and_are_saved(page, editor):
    editor.get_by_role("button", name="Add edge").tap()
    for name in ("a", "<i>"):
        page.touchscreen.tap(*get_node_center(editor, name))
    expect(editor.locator(".caption")).to_have_text("3 nodes, 6 edges")
    reload_page(page)
    expect(editor.locator(".challenge")).to_contain_text("Solved")
    page.touchscreen.tap(*get_node_center(editor, "b"))
    editor.get_by_role("button", name="Delete").tap()
    assert read_graph(page, editor, "2 nodes, 2 edges")["edges"] == ["<i>→a", "a→<i>"]
    revision = run_code(page, "print(editor.figures[0].scene_widget.revision)")
    expect(editor.locator(".gnnlab-snapshot").last).to_have_attribute("data-revision", revision)
    restart_kernel(page)
    expect(editor.locator(".caption:visible").last).to_have_text("2 nodes, 2 edges")
