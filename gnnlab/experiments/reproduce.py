"""`gnnlab reproduce`: run the papers' experiments, print each table as it is finished, and write the report."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gnnlab.experiments.jobs import Outcome, Skipped, run_recipes
from gnnlab.experiments.papers import PAPERS, Size
from gnnlab.experiments.recipes import Recipe, get_results_path, read_saved_results, round_scores, serialize_results
from gnnlab.experiments.report import ResultTable, check_report_paths, format_text, render_report
from gnnlab.experiments.runs import Scores
from gnnlab.experiments.workers import MapFunction, WorkerError, start_workers
from gnnlab.files import write_files
from gnnlab.training.devices import get_device

MAX_DEFAULT_PROCESSES = 4


def reproduce(
    names: Sequence[str],
    *,
    size: Size = Size.DEFAULT,
    output_directory: Path = Path(),
    save: bool = False,
    only_changed: bool = False,
    ignore_cache: bool = False,
    process_count: int | None = None,
) -> int:
    """Run the papers in `names`, or all if it is empty, and return the command's exit status.

    A recipe whose data or library is unavailable is skipped with a note. The report and the saved results are
    written only after the last run, so an error or an interrupt leaves them unchanged.
    """
    if save and size != Size.DEFAULT:
        raise ValueError(f"--save cannot be combined with --{size}: the saved results have the default size.")
    if process_count is None:
        process_count = _choose_process_count()
    if process_count < 1:
        raise ValueError(f"--jobs must be at least 1, got {process_count}.")
    names = list(dict.fromkeys(names))
    papers = names or list(PAPERS)
    report_stem = output_directory / _get_report_name(names, size)
    output_directory.mkdir(parents=True, exist_ok=True)
    check_report_paths(report_stem)
    saved_results: dict[Recipe, Scores] = {}
    if save or only_changed:
        for paper in papers:
            saved_results |= read_saved_results(paper, PAPERS[paper].list_recipes(size))
    if size == Size.DEFAULT and not only_changed:
        minutes = sum(PAPERS[paper].minutes for paper in papers)
        print(f"This takes about {minutes} minutes on two cores.", file=sys.stderr)

    reused_results = saved_results if only_changed else {}
    tables = []
    try:
        with start_workers(process_count) as map_jobs:
            for paper in papers:
                for table in _run_paper(paper, size, reused_results, map_jobs, ignore_cache):
                    print(f"\n{format_text(table)}\n", flush=True)
                    tables.append(table)
    except (KeyboardInterrupt, WorkerError):
        print("Finished runs are cached. To resume, repeat the command without --fresh.", file=sys.stderr)
        raise
    skip_reasons = _get_skip_reasons(tables)

    files: dict[Path, str] = {}
    if save:
        tables = [_merge_saved_results(table, saved_results) for table in tables]
        files |= _render_saved_results(papers, tables)
    files |= render_report(report_stem, tables, include_findings=size == Size.DEFAULT)
    write_files(files)
    for path in files:
        print(f"Wrote {path}")
    for reason in skip_reasons:
        print(f"Not run: {reason}", file=sys.stderr)
    return 1 if save and skip_reasons else 0


def _choose_process_count() -> int:
    if get_device().type != "cpu":
        return 1
    return min(os.cpu_count() or 1, MAX_DEFAULT_PROCESSES)


def _get_report_name(names: Sequence[str], size: Size) -> str:
    words = ["results", *names]
    if size != Size.DEFAULT:
        words.append(size)
    return "-".join(words)


def _run_paper(
    paper: str, size: Size, reused_results: dict[Recipe, Scores], map_jobs: MapFunction, ignore_cache: bool
) -> Iterator[ResultTable]:
    """Yield each table of `paper` when it is finished. The recipes in `reused_results` are not run."""
    tables = PAPERS[paper].tables[size]
    for number, (caption, recipes) in enumerate(tables.items(), start=1):
        title = f"{paper}, table {number} of {len(tables)}"
        pending_recipes = [recipe for recipe in recipes if recipe not in reused_results]
        outcomes = reused_results | run_recipes(pending_recipes, title, map_jobs, ignore_cache)
        yield ResultTable(paper, caption, {recipe: outcomes[recipe] for recipe in recipes})


def _get_skip_reasons(tables: Sequence[ResultTable]) -> list[str]:
    outcomes = [outcome for table in tables for outcome in table.outcomes.values()]
    return sorted({outcome.reason for outcome in outcomes if isinstance(outcome, Skipped)})


def _merge_saved_results(table: ResultTable, saved_results: dict[Recipe, Scores]) -> ResultTable:
    """`table` as it will be saved: new scores are rounded, and a skipped recipe keeps its saved result if any."""
    outcomes: dict[Recipe, Outcome] = {}
    for recipe, outcome in table.outcomes.items():
        if isinstance(outcome, Skipped):
            outcomes[recipe] = saved_results.get(recipe, outcome)
        else:
            outcomes[recipe] = round_scores(outcome)
    return replace(table, outcomes=outcomes)


def _render_saved_results(papers: Sequence[str], tables: Sequence[ResultTable]) -> dict[Path, str]:
    """The path and content of the saved results of each paper that has a score for every recipe."""
    files = {}
    for paper in papers:
        outcomes = [item for table in tables if table.paper == paper for item in table.outcomes.items()]
        results = {recipe: outcome for recipe, outcome in outcomes if isinstance(outcome, Scores)}
        path = get_results_path(paper)
        if any(isinstance(outcome, Skipped) for _, outcome in outcomes):
            print(f"{path} is unchanged, because some of its recipes were not run.", file=sys.stderr)
        else:
            files[path] = serialize_results(results)
    return files
