"""The summary card that a `Graph` shows in a notebook."""

import math
from html import escape

import torch

from gnnlab.graph.data import GraphData, Level
from gnnlab.graph.statistics import build_adjacency, compute_edge_homophily, is_symmetric

MAX_LISTED_TARGETS = 3
MAX_LISTED_CLASSES = 12


def collect_facts(graph: GraphData) -> dict[str, str]:
    """The rows of the card, as {heading: text}."""
    facts = {}
    if graph.level is Level.GRAPH:
        facts["Graphs"] = f"{graph.num_graphs:,}"
    facts["Nodes"] = _describe_nodes(graph)
    facts["Edges"] = _describe_edges(graph)
    facts["Features"] = _describe_features(graph)
    if graph.level is Level.PAIR:
        facts["Pairs"] = f"{int((graph.y == 1).sum()):,} linked and {int((graph.y == 0).sum()):,} not linked"
    elif graph.y.dim() == 2:
        facts["Targets"] = _describe_targets(graph)
    elif graph.num_classes:
        facts["Classes"] = _describe_classes(graph)
        facts["Sizes"] = _describe_class_sizes(graph)
    if graph.num_classes:
        facts["Split"] = _describe_split(graph)
    facts |= graph.notes
    if graph.about:
        facts["About"] = graph.about
    return facts


def format_text(graph: GraphData) -> str:
    lines = [f"  {heading:<8} {text}" for heading, text in collect_facts(graph).items()]
    return "\n".join([graph.name, *lines])


def format_html(graph: GraphData) -> str:
    style = 'style="text-align:left"'
    rows = [
        f"<tr><th {style}>{escape(heading)}</th><td {style}>{escape(text)}</td></tr>"
        for heading, text in collect_facts(graph).items()
    ]
    return (
        '<table class="tex2jax_ignore mathjax_ignore" style="font-size:1.05em;margin-left:0">'
        f'<thead><tr><th colspan="2" {style}>{escape(graph.name)}</th></tr></thead>'
        f"<tbody>{''.join(rows)}</tbody></table>"
    )


def _describe_nodes(graph: GraphData) -> str:
    senders, receivers = graph.edge_index
    isolated_count = graph.num_nodes - len(torch.unique(graph.edge_index[:, senders != receivers]))
    if isolated_count:
        return f"{graph.num_nodes:,} ({isolated_count:,} isolated)"
    return f"{graph.num_nodes:,}"


def _describe_edges(graph: GraphData) -> str:
    senders, receivers = graph.edge_index
    loop_count = int((senders == receivers).sum())
    is_undirected = is_symmetric(build_adjacency(graph))
    if is_undirected:
        text = f"{(graph.num_edges + loop_count) // 2:,} undirected ({graph.num_edges:,} columns in edge_index)"
    else:
        text = f"{graph.num_edges:,} directed"
    if loop_count:
        text += f", {loop_count:,} self-loops"
    if graph.edge_weight is not None:
        text += ", weighted"
    if not is_undirected:
        text += ". ChebNet, spectral filters and partitioners take them both ways"
    return text


def _describe_features(graph: GraphData) -> str:
    if graph.has_features:
        text = f"{graph.num_features:,}"
    elif graph.level is Level.GRAPH:
        text = "none given, so each node gets a one-hot code of its degree"
    else:
        text = "none given, so each node gets a one-hot code (X = I)"
    if not graph.num_edge_features:
        return text
    if graph.has_features:
        return f"{text} a node, {graph.num_edge_features:,} an edge"
    return f"{text}; {graph.num_edge_features:,} an edge"


def _describe_targets(graph: GraphData) -> str:
    text = f"{graph.num_classes:,}"
    if graph.num_classes <= MAX_LISTED_TARGETS:
        text = ", ".join(map(str, graph.class_names))
    if missing_fraction := float(graph.y.isnan().float().mean()):
        text += f" ({missing_fraction:.0%} missing)"
    return text


def _describe_classes(graph: GraphData) -> str:
    text = f"{graph.num_classes:,}"
    if graph.level is Level.NODE and not math.isnan(homophily := compute_edge_homophily(graph)):
        text += f" (homophily {homophily:.2f})"
    return text


def _describe_class_sizes(graph: GraphData) -> str:
    unlabelled_count, *sizes = torch.bincount(graph.y + 1, minlength=graph.num_classes + 1).tolist()
    if graph.num_classes <= MAX_LISTED_CLASSES:
        text = ", ".join(f"{name}: {size:,}" for name, size in zip(graph.class_names, sizes, strict=True))
    else:
        text = f"{min(sizes):,} to {max(sizes):,}"
    if unlabelled_count:
        text += f"; unlabelled: {unlabelled_count:,}"
    return text


def _describe_split(graph: GraphData) -> str:
    train_count = int(graph.train_mask.sum())
    val_count = int(graph.val_mask.sum())
    test_count = int(graph.test_mask.sum())
    if train_count + val_count + test_count == 0:
        return "none"
    counts = f"{train_count:,} training, {val_count:,} validation, {test_count:,} test {graph.level}s"
    return f"{graph.split or 'as given'}: {counts}"
