"""Read users' files into a `Graph`. Where two plausible readings differ, raise an error that names the deciding option.

| Step | Modules |
| --- | --- |
| Parse a source into a `Table` of text | `files`, `delimited`, `formats`, `matrices`, `tables` |
| Find the header, the endpoints and the ids | `sources`, `headers`, `endpoints`, `nodes`, `sets` |
| Interpret the other columns | `cells`, `categories`, `features`, `labels`, `leaks`, `masks`, `edges`, `selection` |
| Build the graph | `graphs`, `options`, `assembly`, `smiles` |
"""

from gnnlab.data.reading.graphs import read_graph

__all__ = ["read_graph"]
