import pytest

from gnnlab import read_graph
from tests.data.reading.helpers import EDGES


@pytest.fixture
def write_file(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read_texts(write_file):
    """`read_graph` on the contents of edges.csv and nodes.csv."""

    def read(edges=EDGES, nodes=None, label=None, **options):
        nodes_path = None if nodes is None else write_file("nodes.csv", nodes)
        return read_graph(write_file("edges.csv", edges), nodes_path, label, **options)

    return read


@pytest.fixture
def read_columns(read_texts):
    """`read_graph` on a node table with these space-separated columns. The column y is the label."""

    def read(columns, **options):
        cells = [text.split(" ") for text in columns.values()]
        lines = [",".join([f"n{index}", *row]) for index, row in enumerate(zip(*cells, strict=True))]
        nodes = "\n".join([",".join(["id", *columns]), *lines])
        return read_texts("from,to\nn0,n1\n", nodes, "y" if "y" in columns else None, **options)

    return read
