import pytest

from gnnlab import cli
from gnnlab.experiments import jobs, recipes
from gnnlab.experiments.papers import PAPERS, Paper, Size


@pytest.fixture
def run_reproduce(monkeypatch, tmp_path):
    """Run the command on a paper with the given tables of recipes. All its files go to a temporary directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jobs, "get_cache_directory", lambda: tmp_path / "cache")
    monkeypatch.setattr(recipes, "RESULTS_DIRECTORY", tmp_path)

    def run_command(*tables, options=""):
        default_tables = {f"Table {index}: its method": table for index, table in enumerate(tables)}
        sizes = {Size.DEFAULT: default_tables, Size.QUICK: {"A table": tables[0][:1]}}
        monkeypatch.setitem(PAPERS, "gcn", Paper("A paper", 1, sizes))
        return cli.main(["reproduce", "GCN", "--jobs", "1", *options.split()])

    return run_command
