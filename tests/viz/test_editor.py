"""The editor's Python side. Assigning `editor.drawing` is what the browser does in each edit."""

import base64

import pandas as pd
import pytest
import torch

from gnnlab import Graph, viz
from gnnlab.data import generators
from gnnlab.viz.editor.drawing import NEW_ROW
from tests.helpers import DEVICE

FIGURES = {
    "matrix": lambda graph: viz.linked_views(graph, graph.x[:, 0]),
    "spectrum": viz.eigenvector_browser,
    "filter": lambda graph: viz.filter_designer(graph, graph.x[:, 0]),
    "race": viz.schedule_race,
    "partitions": viz.partition_explorer,
}


@pytest.fixture
def editor():
    graph = Graph(
        [[0, 1, 1, 2, 2], [1, 0, 2, 2, 0]],
        x=[[1.0, 10], [2, 20], [3, 30]],
        y=[0, 1, 1],
        edge_weight=[0.5, 0.25, 2, 3, 4],
        edge_attr=[[1.0], [2], [3], [4], [5]],
        train_mask=[True, True, False],
        node_ids=["a", "b", "c"],
        class_names=["cat", "dog"],
        columns=["age", "height"],
        groups=[0, 0, 1],
        pos=[[0, 0], [1, 0], [0.3, 0.7]],
    )
    return viz.GraphEditor(graph.to(DEVICE))


def remove_node(editor, name):
    nodes = [node for node in editor.drawing["nodes"] if node["name"] != name]
    editor.drawing = {"nodes": nodes, "edges": [edge for edge in editor.drawing["edges"] if name not in edge]}


def add_node(editor, name):
    node = {"name": name, "row": NEW_ROW, "x": 50, "y": 50, "label": -1, "signal": None}
    editor.drawing = editor.drawing | {"nodes": [*editor.drawing["nodes"], node]}


def update_node(editor, name, **changes):
    nodes = [node | changes if node["name"] == name else node for node in editor.drawing["nodes"]]
    editor.drawing = editor.drawing | {"nodes": nodes}


def set_edges(editor, edges):
    editor.drawing = editor.drawing | {"edges": [list(edge) for edge in edges]}


def test_untouched_nodes_and_edges_keep_their_data(editor):
    original = editor.graph
    remove_node(editor, "a")
    add_node(editor, "3")
    set_edges(editor, [*editor.drawing["edges"], "cb", "3b"])
    graph = editor.graph
    assert graph.device == original.device
    assert graph.node_ids == ("b", "c", "3")
    assert graph.x.tolist() == [[2, 20], [3, 30], [0, 0]]
    assert graph.y.tolist() == [1, 1, -1]
    assert graph.train_mask.tolist() == [True, False, False]
    assert len(graph.groups.unique()) == 3
    assert (graph.class_names, graph.columns) == (original.class_names, original.columns)
    assert torch.equal(graph.pos[:2], original.pos[1:])
    assert graph.edge_index.T.tolist() == [[0, 1], [1, 1], [1, 0], [2, 0]]
    assert graph.edge_weight.tolist() == [2, 3, 2, 1]
    assert graph.edge_attr.ravel().tolist() == [3, 4, 3, 0]


def test_a_label_a_signal_and_a_position_change_only_their_node(editor):
    original = editor.graph
    original_drawing = editor.drawing
    target = editor.drawing["nodes"][2]
    update_node(editor, "a", label=-1, signal=-7, x=target["x"], y=target["y"])
    assert editor.graph.x.tolist() == [[-7, 10], [2, 20], [3, 30]]
    assert editor.graph.y.tolist() == [-1, 1, 1]
    assert editor.graph.train_mask.tolist() == [False, True, False]
    torch.testing.assert_close(editor.graph.pos, original.pos[[2, 1, 2]])
    assert original.x[0, 0] == 1
    editor.drawing = original_drawing
    assert editor.graph is original


def test_a_graph_without_features_or_classes_gets_them_when_they_are_set():
    editor = viz.GraphEditor(Graph([[0], [1]]))
    add_node(editor, "2")
    assert editor.graph.node_ids == (0, 1, 2)
    assert (editor.graph.has_features, editor.graph.num_classes) == (False, 0)
    update_node(editor, "1", label=1, signal=5)
    assert editor.graph.x.tolist() == [[0], [5], [0]]
    assert editor.graph.y.tolist() == [-1, 1, -1]


def test_a_new_node_has_no_regression_target():
    editor = viz.GraphEditor(Graph([[0], [1]], y=[[0.5], [1.5]]))
    add_node(editor, "2")
    assert editor.graph.y.nan_to_num(-9).tolist() == [[0.5], [1.5], [-9]]


@pytest.mark.parametrize("name", FIGURES)
def test_a_linked_figure_follows_degenerate_graphs(name):
    editor = viz.GraphEditor(generators.ring(4).replace(x=torch.arange(4.0)[:, None])).link(FIGURES[name])
    (figure,) = editor.figures
    random_state = torch.get_rng_state()
    contents = [figure.scene_widget.content]
    for edges in (["01", "12", "23"], ["01", "10", "23", "32"], []):
        set_edges(editor, edges)
        contents.append(figure.scene_widget.content)
    for node_name in "012":
        remove_node(editor, node_name)
    contents.append(figure.scene_widget.content)
    assert len({content["payload"] for content in contents}) == 5
    assert base64.b64decode(editor.build_snapshot()["image/png"]).startswith(b"\x89PNG")
    assert torch.equal(torch.get_rng_state(), random_state)


def test_the_matrix_names_nodes_as_the_editor_does_after_a_deletion():
    editor = viz.GraphEditor(generators.path(3).replace(x=[[1.0], [2], [3]])).link(FIGURES["matrix"])
    remove_node(editor, "0")
    assert editor.figures[0].scene.panels[-1].marks[0].text == ["m₁ = x₂ = 3 = 3", "m₂ = x₁ = 2 = 2"]


def test_a_linked_figure_keeps_its_settings_while_they_are_options(editor):
    def make_explorer(graph):
        def draw_scene(node, word):
            return viz.Scene(f"{word} {node} of {graph.num_nodes}", [], height=20)

        return viz.Explorer(draw_scene, node=graph.node_ids, word=["node", "vertex"])

    (figure,) = editor.link(make_explorer).figures
    figure.controls["node"].value = "b"
    figure.controls["word"].value = "vertex"
    assert figure.scene.title == "vertex b of 3"
    add_node(editor, "3")
    assert figure.scene.title == "vertex b of 4"
    remove_node(editor, "b")
    assert figure.scene.title == "vertex a of 3"


def test_a_linked_figure_shows_an_error_as_a_message_and_recovers(editor):
    (figure,) = editor.link(lambda graph: viz.draw(graph, [1, 2, 3])).figures
    add_node(editor, "3")
    assert figure.scene is None
    assert "has 4 nodes" in figure.scene_widget.content["message"]
    remove_node(editor, "3")
    assert "payload" in figure.scene_widget.content


def test_any_displayable_object_can_be_linked(editor):
    (figure,) = editor.link(lambda graph: pd.DataFrame({"id": graph.node_ids})).figures
    add_node(editor, "37")
    (output,) = figure.widget.children[-1].outputs
    assert "<td>37</td>" in output["data"]["text/html"]


def test_a_challenge_is_scored_after_each_edit_and_checks_its_constraints():
    editor = viz.GraphEditor(generators.ring(3))
    editor.add_challenge("Few edges.", lambda graph: graph.num_edges, at_most=4, node_count=3, connected=True)
    editor.add_challenge("Few edges for each node.", lambda graph: graph.num_nodes / graph.num_edges, at_least=1)

    def get_results():
        return [status["result"] for status in editor.challenge_statuses]

    assert get_results() == ["Score 6 (target ≤ 4, best 6).", "Score 0.5 (target ≥ 1, best 0.5)."]
    set_edges(editor, ["01", "10", "12", "21"])
    assert [status["is_solved"] for status in editor.challenge_statuses] == [True, False]
    set_edges(editor, ["01", "12"])
    assert get_results()[0] == "No score. The graph must be undirected, but has a directed edge."
    set_edges(editor, [])
    assert "has 3 components" in get_results()[0]
    assert "ZeroDivisionError" in get_results()[1]
    set_edges(editor, ["01", "10", "12", "21", "02", "20"])
    assert get_results() == ["Score 6 (target ≤ 4, best 4).", "Score 0.5 (target ≥ 1, best 1.5)."]
    add_node(editor, "3")
    assert "must have 3 nodes, but has 4" in get_results()[0]


def test_errors_name_their_cause(editor):
    with pytest.raises(ValueError, match="supports at most 100"):
        viz.GraphEditor(generators.ring(101))
    with pytest.raises(ValueError, match="level 'graph'"):
        viz.GraphEditor(Graph([], graph_index=[0, 1]))
    with pytest.raises(TypeError, match="got list"):
        viz.GraphEditor([[0], [1]])
    with pytest.raises(TypeError, match="function of a graph, got Scene"):
        editor.link(viz.draw(editor.graph))
    with pytest.raises(ValueError, match="exactly one of at_most and at_least"):
        editor.add_challenge("No target.", len)
