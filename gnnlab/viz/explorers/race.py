"""The phases and messages that each schedule needs for an all-to-all broadcast (notebooks 07 and 08)."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import groupby, islice

import numpy as np
import torch
from torch import Tensor

from gnnlab import partition
from gnnlab.broadcast import iterate_reachability
from gnnlab.graph import Graph
from gnnlab.operators import cache_per_graph
from gnnlab.schedules import Phase, Schedule, mst, partitioned, sequential, synchronous
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import BLUE, GREEN, style_by_value
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count, format_list
from gnnlab.viz.geometry import Box, compute_min_distance, fit_into_box, make_row, split_evenly
from gnnlab.viz.layout import compute_square_layout, prepare_graphs
from gnnlab.viz.legends import make_node_legend
from gnnlab.viz.marks import Rectangles, Text, make_card, make_title
from gnnlab.viz.panels import MAX_LABELED_NODES, GraphPanel, make_graph_panel
from gnnlab.viz.scene import Scene

LANE_HEIGHT = 380
LEGEND_HEIGHT = 30
MAX_LANES_PER_ROW = 4
MAX_NODES = 200
MAX_PHASES = 2000  # a run is truncated at either limit
MAX_TREES = 200
TREE_COUNTS = (16, 48, MAX_TREES)  # tried in turn, since building the trees dominates the time of a redraw
MAX_FRAMES = 150
TAIL_FRAMES = 12  # for the time during which only the slowest schedule is running

type ScheduleSource = Schedule | Callable[[Graph], Schedule]


class Clock(StrEnum):
    """The unit of time in which the schedules are compared."""

    PHASES = "one phase a tick"
    MESSAGES = "equal messages"


@dataclass(kw_only=True)
class ScheduleRun:
    """One schedule, run until the broadcast is complete, the schedule ends or a limit is reached.

    `descriptions`, `message_counts` and `reach` have one entry for the initial state and one for each phase.
    """

    title: str
    phases: list[Phase]
    descriptions: list[str]
    message_counts: np.ndarray  # cumulative
    reach: np.ndarray  # for each node, the fraction of the other nodes whose information it has received
    max_reach: float  # the fraction of the ordered pairs of distinct nodes that a path connects
    is_complete: bool  # information has crossed all those pairs
    parts: Tensor | None = None


def schedule_race(*graphs: Graph, schedules: Mapping[str, ScheduleSource] | None = None) -> Explorer:
    """Show the synchronous, sequential and MST schedules side by side.

    `schedules` adds a lane for each entry of {title: a `Schedule`, or a function from a graph to a `Schedule`}.
    """
    graphs_by_name = prepare_graphs(graphs, max_nodes=MAX_NODES)
    runs = {name: _run_all_schedules(graph, schedules or {}) for name, graph in graphs_by_name.items()}

    def draw_scene(graph: str, clock: Clock) -> Scene:
        return _make_race_scene(graphs_by_name[graph], runs[graph], clock)

    return Explorer(draw_scene, graph=list(graphs_by_name), clock=list(Clock))


def partition_race(*graphs: Graph, schedules: Mapping[str, ScheduleSource] | None = None) -> Explorer:
    """Extend `schedule_race` by a schedule over k spectral parts, with T_S inner and T_C cut phases in each step."""
    graphs_by_name = prepare_graphs(graphs, max_nodes=MAX_NODES)
    runs = {name: _run_all_schedules(graph, schedules or {}) for name, graph in graphs_by_name.items()}

    @cache
    def compute_parts(name: str, k: int) -> Tensor:
        graph = graphs_by_name[name]
        return partition.spectral(graph, min(k, graph.num_nodes))

    def draw_scene(graph: str, clock: Clock, k: int = 3, inner_steps: int = 6, cut_steps: int = 1) -> Scene:
        selected = graphs_by_name[graph]
        parts = compute_parts(graph, k)
        schedule = partitioned(selected, parts, selected.num_nodes, inner_steps, cut_steps)
        run = _run_schedule(selected, schedule)
        run.title = f"{format_count(k, 'part')}, {inner_steps} + {cut_steps} phases"
        run.parts = parts
        return _make_race_scene(selected, [*runs[graph], run], clock)

    return Explorer(
        draw_scene,
        graph=list(graphs_by_name),
        clock=list(Clock),
        k=range(1, 9),
        inner_steps=range(1, 7),
        cut_steps=range(1, 4),
    )


def _run_all_schedules(graph: Graph, sources: Mapping[str, ScheduleSource]) -> list[ScheduleRun]:
    """Run the three standard schedules, and then those of `sources`."""
    runs = list(_run_standard_schedules(graph))
    for title, source in sources.items():
        schedule = source(graph) if callable(source) else source
        _validate_schedule(f"schedules[{title!r}]", schedule, graph)
        run = _run_schedule(graph, schedule)
        run.title = str(title)
        runs.append(run)
    return runs


def _validate_schedule(name: str, schedule: object, graph: Graph) -> None:
    if not isinstance(schedule, Schedule):
        raise TypeError(f"{name} must be a Schedule or a function that returns one, got a {type(schedule).__name__}.")
    for other in {phase.graph for phase in schedule.phases}:
        if other.num_nodes != graph.num_nodes or not torch.equal(other.edge_index.cpu(), graph.edge_index.cpu()):
            raise ValueError(
                f"{name} was built for the edges of another graph than {graph.name!r}. "
                "Pass a function that builds the schedule from a graph."
            )


@cache_per_graph
def _run_standard_schedules(graph: Graph) -> list[ScheduleRun]:
    return [
        _run_schedule(graph, synchronous(graph, graph.num_nodes)),
        _run_schedule(graph, sequential(graph, graph.num_nodes)),
        _run_mst_schedule(graph),
    ]


def _run_mst_schedule(graph: Graph) -> ScheduleRun:
    """Run the MST schedule with no more trees than necessary. A longer schedule starts with the same trees."""
    for tree_count in TREE_COUNTS:
        run = _run_schedule(graph, mst(graph, tree_count))
        if run.is_complete:
            break
    return run


def _run_schedule(graph: Graph, schedule: Schedule) -> ScheduleRun:
    from scipy.sparse.csgraph import shortest_path

    senders, receivers = graph.edge_index.cpu().numpy()
    A = np.zeros((graph.num_nodes, graph.num_nodes))
    A[senders, receivers] = 1
    is_connected = np.isfinite(shortest_path(A, unweighted=True)).T  # [i, j]: a path leads from j to i
    reach = []
    for reachable in islice(iterate_reachability(graph, schedule), MAX_PHASES + 1):
        reach.append(_compute_reach(reachable))
        is_complete = np.array_equal(reachable, is_connected)
        if is_complete:
            break
    phases = schedule.phases[: len(reach) - 1]
    descriptions = (
        f"step {number}: {phase.kind}" if phase.kind else f"step {number}"
        for number, step in enumerate(schedule.steps, 1)
        for phase in step
    )
    return ScheduleRun(
        title=schedule.name[:1].upper() + schedule.name[1:],
        phases=phases,
        descriptions=["ready", *islice(descriptions, len(phases))],
        message_counts=np.cumsum([0, *(len(phase.edge_ids) for phase in phases)]),
        reach=np.array(reach),
        max_reach=float(_compute_reach(is_connected).mean()),
        is_complete=is_complete,
    )


def _compute_reach(reachable: np.ndarray) -> np.ndarray:
    """Return the fraction of True entries in each row of the (N, N) matrix, without its diagonal."""
    if len(reachable) == 1:
        return np.ones(1)
    return (reachable.sum(axis=1) - 1) / (len(reachable) - 1)


def _format_reach(fraction: float) -> str:
    """Format `fraction` in per cent. Only a fraction of exactly 1 gives 100%."""
    return "100%" if fraction == 1 else f"{min(fraction, 0.99):.0%}"


def _format_ranking(completions: list[tuple[int, str]]) -> str:
    """Format the sorted (time, title) pairs. Schedules with the same time are tied."""
    ranks = []
    for time, group in groupby(completions, key=lambda completion: completion[0]):
        titles = [title for _, title in group]
        tie = "tied at " if len(titles) > 1 else ""
        ranks.append(f"{format_list(titles)} ({tie}{time:,})")
    return ", then ".join(ranks)


def _arrange_lanes(count: int) -> list[Box]:
    """Return `count` boxes, in rows of equal length."""
    row_count = math.ceil(count / MAX_LANES_PER_ROW)
    column_count = math.ceil(count / row_count)
    boxes = []
    for row in range(row_count):
        boxes += split_evenly(LANE_HEIGHT - 8, column_count, top=LANE_HEIGHT * row)
    return boxes[:count]


def _select_frame_times(timelines: list[np.ndarray]) -> np.ndarray:
    """Subsample the union of the runs' `timelines`, keeping the end of each."""
    times = np.unique(np.concatenate(timelines))
    end_times = np.sort([timeline[-1] for timeline in timelines])
    head = times[times <= end_times[-2]]
    head = head[:: len(head) // MAX_FRAMES + 1]
    tail = times[times > end_times[-2]]
    if len(tail) > 2 * TAIL_FRAMES:
        tail = tail[:: len(tail) // TAIL_FRAMES + 1]
    return np.unique(np.concatenate([head, tail, end_times]))


def _make_race_scene(graph: Graph, runs: list[ScheduleRun], clock: Clock) -> Scene:
    if clock == Clock.PHASES:
        timelines = [np.arange(len(run.message_counts)) for run in runs]
        unit = "phase"
        rule = "Each schedule runs one phase a tick."
        frame_duration = 0.8
    else:
        timelines = [run.message_counts for run in runs]
        unit = "message"
        rule = "Each schedule may send the same number of messages."
        frame_duration = 0.4
    frame_times = _select_frame_times(timelines)

    lanes = _arrange_lanes(len(runs))
    height = lanes[-1].bottom + LEGEND_HEIGHT
    panels = []
    completions = []
    for box, run, timeline in zip(lanes, runs, timelines, strict=True):
        phase_counts = np.searchsorted(timeline, frame_times, side="right") - 1
        panels.append(_make_run_panel(box, graph, run, phase_counts))
        if run.is_complete:
            completions.append((int(timeline[-1]), run.title))
    completions.sort(key=lambda completion: completion[0])
    color_scale = style_by_value([1], limit=1, label="receptive field, as a fraction of the other nodes:")
    panels[0].overlay += make_node_legend(make_row(height), color_scale).marks

    captions = []
    for frame_time in frame_times:
        ranking = _format_ranking([(time, title) for time, title in completions if time <= frame_time])
        sentences = [rule]
        if runs[0].max_reach < 1:
            sentences.append(f"A path connects only {_format_reach(runs[0].max_reach)} of the ordered pairs of nodes.")
        elif not ranking:
            sentences.append("The goal: every node receives information from every other.")
        if ranking:
            sentences.append(f"Finished: {ranking}.")
        captions.append(" ".join(sentences))
    return Scene(
        "The schedule race",
        panels,
        height=height,
        captions=captions,
        frame_labels=[format_count(time, unit) for time in frame_times],
        still_frame=min(3, len(frame_times) - 1),
        frame_duration=frame_duration,
    )


def _make_run_panel(box: Box, graph: Graph, run: ScheduleRun, phase_counts: np.ndarray) -> GraphPanel:
    """Return the graph, status and progress bar of `run`, after `phase_counts[frame]` phases."""
    area = box.inset(left=10, top=30, right=10, bottom=92)
    reach = run.reach[phase_counts]
    positions = compute_square_layout(graph) if graph.pos is None else to_array(graph.pos)
    min_distance = compute_min_distance(fit_into_box(positions[None], area, margin=20)[0])
    radius = min(0.16 * box.width / np.sqrt(graph.num_nodes), 0.3 * min_distance)
    panel = make_graph_panel(
        area,
        graph,
        style_by_value(reach, limit=1),
        positions=positions,
        labels=[],
        show_legend=False,
        radius=float(np.clip(radius, 4, 13)),
    )
    panel.zoomable = graph.num_nodes > MAX_LABELED_NODES
    if run.parts is not None:
        panel.highlight_cut(run.parts, width=4)

    if not run.is_complete:
        final_status = "stopped, incomplete"
    elif run.max_reach == 1:
        final_status = "✓ broadcast complete"
    else:
        final_status = "✓ all connected pairs"
    messages = []
    statuses = []
    totals = []
    previous_count = 0
    for count in phase_counts:
        messages.append(run.phases[count - 1].edge_index if count > previous_count else [])
        statuses.append(final_status if count == len(run.phases) else run.descriptions[count])
        totals.append(f"{format_count(run.message_counts[count], 'message')}, {format_count(count, 'phase')}")
        previous_count = count
    panel.set_messages(messages)

    mean_reach = reach.mean(axis=1)
    is_finished = (phase_counts == len(run.phases)) & run.is_complete
    track = Box(area.x + 10, box.bottom - 34, area.width - 20, 8)
    progress_bars = np.array([[track._replace(width=track.width * fraction)] for fraction in mean_reach])
    panel.overlay += [
        make_card(box),
        make_title(box, run.title),
        Text(box.center_x, box.bottom - 78, statuses),
        Text(box.center_x, box.bottom - 54, totals, size=min(15, box.width / 16), bold=True),
        Rectangles(np.array([[track]]), ["#88888840"]),
        Rectangles(progress_bars, [BLUE, GREEN], color_indices=np.where(is_finished, 1, 0)[:, None]),
        Text(box.center_x, box.bottom - 13, [f"reach {_format_reach(fraction)}" for fraction in mean_reach]),
    ]
    return panel
