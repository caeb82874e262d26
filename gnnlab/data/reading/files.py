"""Open a file by its extension, and load a file or a DataFrame as a `Table`."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from gnnlab.data.reading.delimited import HeaderPredicate, parse_delimited_text
from gnnlab.data.reading.options import Options
from gnnlab.data.reading.tables import Table, format_list, split_words

DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
NETWORKX_EXTENSIONS = (".graphml", ".gexf", ".gml", ".adjlist")
UNSUPPORTED_EXTENSIONS = (".json", ".jsonl", ".xml", ".dot", ".gv", ".xls", ".ods", ".zip", ".npz", ".npy", ".mat")


def strip_compression_extension(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


def get_extension(path: Path) -> str:
    """Return the extension that determines the format: ".csv" for edges.csv and edges.CSV.gz."""
    return strip_compression_extension(path).suffix.lower()


def load_file[T](path: Path, loader: Callable[[IO[bytes]], T]) -> T:
    """Call `loader` on the decompressed content of `path`. If the content is invalid, the error names the file."""
    open_file = DECOMPRESSORS.get(path.suffix.lower(), open)
    with open_file(path, "rb") as file:
        try:
            return loader(file)
        except (ImportError, MemoryError, UnicodeError):
            raise
        except Exception as error:  # each library has its own exception types
            raise ValueError(f"{path.name} is not a valid {''.join(path.suffixes[-2:])} file: {error}") from error


def read_table(source: Any, role: str, is_header: HeaderPredicate, options: Options) -> Table:
    """Load the "edge", "node" or "graph" table. A text file's or a workbook's header is still the first row."""
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        return Table.from_dataframe(f"the {role} table", source)
    if not isinstance(source, str | Path):
        raise TypeError(f"The {role} table must be a path or a DataFrame, got a {type(source).__name__}.")
    path = Path(source).expanduser()
    extension = get_extension(path)
    if extension in UNSUPPORTED_EXTENSIONS:
        raise ValueError(
            f"read_graph cannot read the {extension} file {path.name}. Load it with pandas and pass the DataFrame, "
            "or with networkx and call Graph.from_networkx."
        )
    if extension in (*NETWORKX_EXTENSIONS, ".mtx"):
        raise ValueError(f"{path.name} holds a whole graph, not a {role} table. Pass it as the first argument.")
    if extension == ".parquet":
        return Table.from_dataframe(path.name, load_file(path, pd.read_parquet))
    if extension == ".xlsx":
        return parse_delimited_text(_convert_sheet_to_csv(path, role), path.name, ",", is_header)
    return parse_delimited_text(_read_text(path, options.encoding), path.name, options.separator, is_header)


def _read_text(path: Path, encoding: str) -> str:
    content = load_file(path, lambda file: file.read())
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not text in the encoding {encoding}. Save it as CSV UTF-8, or pass its encoding, such as "
            'encoding="cp1252" or encoding="utf-16".'
        ) from None
    if "\0" in text:
        raise ValueError(f'{path.name} contains null characters. If it is text, try encoding="utf-16-le".')
    if text.startswith("%%MatrixMarket"):
        raise ValueError(f"{path.name} is a Matrix Market file. Give it the extension .mtx, and pass it as edges=.")
    return text


def _convert_sheet_to_csv(path: Path, role: str) -> str:
    """Select a workbook's only non-empty sheet, or the one named after `role`. As text, it may have a title."""
    import pandas as pd

    sheets = load_file(path, lambda file: pd.read_excel(file, None, header=None, dtype=object, na_filter=False))
    names = [name for name, sheet in sheets.items() if not sheet.empty]
    if not names:
        raise ValueError(f"{path.name} is empty.")
    matches = names if len(names) == 1 else [name for name in names if split_words(name) & {role, f"{role}s"}]
    if len(matches) != 1:
        raise ValueError(
            f"{path.name} has the sheets {format_list(list(map(repr, names)))}. Name one of them '{role}s', or pass "
            f"pandas.read_excel(path, sheet_name=...) as the {role} table."
        )
    return sheets[matches[0]].to_csv(header=False, index=False, lineterminator="\n")
