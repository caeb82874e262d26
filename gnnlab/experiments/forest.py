"""The classical baseline for molecules: a random forest on fingerprints (notebook 05)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from gnnlab.data.molecules import compute_fingerprints
from gnnlab.experiments.runs import Scores, concatenate_scores
from gnnlab.graph import Graph
from gnnlab.progress import progress_bar
from gnnlab.tasks import TaskKind, infer_task


@dataclass(frozen=True)
class Forest:
    """One forest for each target, trained on the molecules that have it."""

    trees: int = 100

    def scores(self, splits: Sequence[Graph], progress: bool = False, first_seed: int = 0) -> Scores:
        """One run on each split of the same molecules."""
        features = compute_fingerprints(splits[0])
        task = infer_task(splits[0])
        is_binary = task.kind is TaskKind.BINARY_LABELS
        run_scores = []
        for seed, graph in enumerate(progress_bar(splits, "Forests", progress), first_seed):
            y = graph.y.cpu()
            train_mask = graph.train_mask.cpu().numpy()
            columns = [self._predict_target(features, target, train_mask, is_binary, seed) for target in y.numpy().T]
            predictions = torch.from_numpy(np.stack(columns, axis=1))
            masks = {"test": graph.test_mask.cpu(), "val": graph.val_mask.cpu(), "train": graph.train_mask.cpu()}
            scores = {name: [float(task.metric(predictions[mask], y[mask]))] for name, mask in masks.items()}
            run_scores.append(Scores(**scores, name=task.score))
        return concatenate_scores(run_scores)

    def _predict_target(
        self, features: np.ndarray, y: np.ndarray, train_mask: np.ndarray, is_binary: bool, seed: int
    ) -> np.ndarray:
        """Fit one forest on the training molecules where `y` is not NaN, and predict `y` for all molecules."""
        from scipy.sparse import csr_array
        from sklearn.ensemble import RandomForestRegressor

        # On 0/1 targets a regression tree splits as a Gini classifier does, and predicts the probability.
        max_features = "sqrt" if is_binary else 1 / 3
        forest = RandomForestRegressor(
            self.trees, max_features=max_features, random_state=seed, n_jobs=torch.get_num_threads()
        )
        labelled = train_mask & ~np.isnan(y)
        sparse_features = csr_array(features.astype(np.float32))
        return forest.fit(sparse_features[labelled], y[labelled]).predict(sparse_features)
