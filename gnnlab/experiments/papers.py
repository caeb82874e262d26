"""The five papers that `gnnlab reproduce` knows, each at three sizes."""

from dataclasses import dataclass
from enum import StrEnum, auto
from types import ModuleType

from gnnlab.experiments import egnn, gcn, gpnn, scaling, scarselli
from gnnlab.experiments.recipes import Recipe, Tables


class Size(StrEnum):
    """How much of a paper's protocol to run. The saved results have the default size."""

    QUICK = auto()
    DEFAULT = auto()
    FULL = auto()


@dataclass(frozen=True)
class Paper:
    title: str
    minutes: int  # for the default size, on two cores
    tables: dict[Size, Tables]
    findings: tuple[str, ...] = ()  # why a saved score differs from the paper's

    def list_recipes(self, size: Size = Size.DEFAULT) -> list[Recipe]:
        """The recipes of all tables, in order."""
        return [recipe for recipes in self.tables[size].values() for recipe in recipes]


def _make_paper(module: ModuleType, title: str, minutes: int) -> Paper:
    tables = {Size.QUICK: module.QUICK, Size.DEFAULT: module.TABLES, Size.FULL: module.FULL}
    return Paper(title, minutes, tables, module.FINDINGS)


PAPERS = {
    "scarselli": _make_paper(scarselli, "The fixed-point GNN (Scarselli et al. 2009)", minutes=7),
    "gcn": _make_paper(gcn, "GCN (Kipf and Welling 2017)", minutes=3),
    "gpnn": _make_paper(gpnn, "GPNN (Liao et al. 2018)", minutes=15),
    "egnn": _make_paper(egnn, "GAT (Veličković et al. 2018) and EGNN (Gong and Cheng 2019)", minutes=35),
    "scaling": _make_paper(scaling, "SGC (Wu et al. 2019), Cluster-GCN (Chiang et al. 2019) and GraphSAGE", minutes=4),
}
