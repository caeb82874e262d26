"""Read a table with a column of SMILES strings as a set of molecules."""

import numpy as np

from gnnlab.data.molecules import InvalidSmilesError, from_smiles
from gnnlab.data.reading.cells import CellParser
from gnnlab.data.reading.headers import SMILES_NAMES, find_endpoint_names
from gnnlab.data.reading.labels import encode_labels, get_label_columns
from gnnlab.data.reading.masks import encode_split, find_split_columns
from gnnlab.data.reading.options import Options, Report
from gnnlab.data.reading.tables import Table, TextColumn, format_list, normalize_name
from gnnlab.graph import Graph


def find_smiles_column(table: Table, options: Options, has_node_table: bool) -> TextColumn | None:
    """Return the column `smiles=`, or a conventionally named one in a single table that has no endpoints."""
    if options.smiles is not None:
        return table.get_column(options.smiles, "smiles")
    if has_node_table or options.source is not None or find_endpoint_names(table.column_names) is not None:
        return None
    return next((column for column in table.columns if normalize_name(column.name) in SMILES_NAMES), None)


def read_molecules(table: Table, smiles: TextColumn, options: Options, report: Report) -> Graph:
    if len(table) == 0:
        raise ValueError(f"{table.name} has a header, but no molecules.")
    report.sources.append(f"{table.name}: {len(table):,} rows, with molecules in {smiles.name}")
    try:
        graph = from_smiles(smiles.get_cells().tolist())
    except InvalidSmilesError as error:
        is_valid = np.ones(len(table), dtype=bool)
        is_valid[list(error.causes)] = False
        if not options.skip_invalid or not is_valid.any():
            lines = [f"{table.name}, row {table.row_numbers[row]}: {cause}" for row, cause in error.causes.items()]
            remedy = "Correct them, or pass skip_invalid=True to skip them."
            summary = f"{len(lines):,} of {len(table):,} rows have no valid SMILES string. {remedy}"
            raise ValueError(summary + "\n" + format_list(lines, limit=50, separator="\n")) from None
        row_numbers = format_list(list(map(str, table.row_numbers[~is_valid])), limit=50)
        report.notes.append(f"skipped the rows with invalid SMILES strings: {row_numbers}")
        position = table.columns.index(smiles)
        table = table.take_rows(is_valid)
        smiles = table.columns[position]
        graph = from_smiles(smiles.get_cells().tolist())

    parser = CellParser(table, options, report)
    label_columns = get_label_columns(table, options)
    split_columns = find_split_columns(parser, [smiles, *label_columns])
    graph = graph.replace(**encode_labels(parser, label_columns), **encode_split(parser, split_columns))
    used_columns = [smiles, *label_columns, *split_columns]
    report.excluded += [column.name for column in table.columns if column not in used_columns]
    if graph.groups is not None:
        _report_repeats(graph, graph.groups.numpy(), table, report)
    return graph


def _report_repeats(graph: Graph, groups: np.ndarray, table: Table, report: Report) -> None:
    """Count the repeated molecules. A split that the table gives must not test on a training molecule."""
    training_groups = groups[graph.train_mask.numpy()]
    is_held_out = (graph.val_mask | graph.test_mask).numpy()
    leaking_rows = np.flatnonzero(is_held_out & np.isin(groups, training_groups))
    if len(leaking_rows):
        row = int(leaking_rows[0])
        raise table.make_error(
            row,
            f"the molecule {graph.graph_ids[row]!r:.80} is held out, but is also in the training set. "
            f"Rows like this: {len(leaking_rows):,}. Correct the split, or pass split=False to draw one.",
        )
    repeat_count = len(groups) - len(np.unique(groups))
    report.notes.append(f"{repeat_count:,} rows repeat a molecule, and a drawn split keeps repeats together")
