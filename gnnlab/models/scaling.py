"""Make features independent of their units, without making sparse ones dense.

Each column becomes (x − center) / scale. The center is the median, which is 0 for a column that is mostly 0, and
the scale is the root mean square of the deviations that are not 0. A column with two values becomes 0 and 1.
Then, if there are many columns of word counts or indicators, each row's words are normalised: to sum 1, as in the
GCN paper, unless that leaves them too small to learn from, and then to a Euclidean length that grows with the classes.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from gnnlab.sparse import Matrix, SparseMatrix, choose_storage, compute_reciprocal, get_stored_values

MAX_SAMPLE_ROWS = 2048  # from which medians are estimated
OUTLIER_QUANTILE = 0.99  # larger deviations count as this one, so that one outlier does not set a column's scale
MAX_DRIFT = 3  # see `has_same_units`
MIN_WORD_COLUMNS = 101
# The gradient of one class's weights is in proportion to (row length) / (classes). Rows that sum to 1 give a ratio of
# 1/34 or more on the citation graphs. Far below that, weight decay cancels the gradient, and nothing is learned.
MIN_LENGTH_PER_CLASS = 1 / 40
LENGTH_PER_CLASS = 1 / 8  # chosen on validation nodes


@dataclass(frozen=True, eq=False)
class FeatureScaler:
    centers: Tensor  # (C,)
    scales: Tensor  # (C,)
    is_word: Tensor  # (C,) booleans
    word_length: float | None = None  # the Euclidean length of each row's words, or None for a sum of 1

    @property
    def shifts_columns(self) -> bool:
        return bool(self.centers.any())

    def has_same_units(self, other: FeatureScaler) -> bool:
        """Whether the other scaler could come from another sample of the same columns, rather than other units."""
        ratios = other.scales / self.scales
        has_other_scale = (ratios > MAX_DRIFT) | (ratios < 1 / MAX_DRIFT)
        has_other_center = (other.centers - self.centers).abs() > MAX_DRIFT * self.scales
        return not bool(((has_other_scale | has_other_center) & ~self.is_word).any())

    def transform(self, X: Matrix) -> Matrix:
        """The scaled features, or X itself if they are equal to it."""
        Z = self._scale_words(self._scale_columns(X))
        return choose_storage(Z) if Z is not X else X

    def _scale_columns(self, X: Matrix) -> Matrix:
        if not self.shifts_columns and bool(((self.scales - 1).abs() < 1e-5).all()):
            return X
        centers = self.centers.to(X.device)
        scales = self.scales.to(X.device)
        if isinstance(X, Tensor):
            return (X - centers.to(X.dtype)).div_(scales.to(X.dtype))
        if self.shifts_columns:
            X = _subtract_centers(X, self.centers)
        return X.with_values(X.values / scales.to(X.dtype)[X.column_indices])

    def _scale_words(self, X: Matrix) -> Matrix:
        if not bool(self.is_word.any()):
            return X
        is_word = self.is_word.to(X.device)
        if self.word_length is None:
            factors = compute_reciprocal(_take_absolute(X) @ is_word.to(X.dtype))
        else:
            factors = self.word_length * compute_reciprocal(_square(X) @ is_word.to(X.dtype), 0.5)
        if not factors.requires_grad and bool(((factors - 1).abs() < 1e-5)[factors > 0].all()):
            return X
        if isinstance(X, Tensor):
            return torch.where(is_word, X * factors[:, None], X)
        return X.with_values(torch.where(is_word[X.column_indices], X.values * factors[X.row_indices], X.values))


@torch.no_grad()
def fit_feature_scaler(X: Matrix, class_count: int | None) -> FeatureScaler:
    """The scaler for node features X, for a task with `class_count` classes, or with None for a regression."""
    X = X.to("cpu")
    width = X.shape[1]
    if _holds_word_frequencies(X):
        centers = torch.zeros(width, device="cpu")
        scales = _measure_row_sums(X).max().expand(width)
        is_word = torch.ones(width, dtype=torch.bool, device="cpu")
    else:
        centers, scales = _measure_sparse_columns(X) if isinstance(X, SparseMatrix) else _measure_dense_columns(X)
        is_word = (centers == 0) & ~_has_negative_values(X)
    if int(is_word.sum()) < MIN_WORD_COLUMNS:
        return FeatureScaler(centers, scales, torch.zeros_like(is_word))
    if class_count is None:  # an amount can depend on how many words a row has, so all rows get the same factor
        scaler = FeatureScaler(centers, scales, torch.zeros_like(is_word))
        length = _measure_typical_length(scaler.transform(X), is_word)
        return replace(scaler, scales=torch.where(is_word, length * scales, scales))
    scaler = FeatureScaler(centers, scales, is_word)
    if _measure_typical_length(scaler.transform(X), is_word) < MIN_LENGTH_PER_CLASS * class_count:
        return replace(scaler, word_length=LENGTH_PER_CLASS * class_count)
    return scaler


@torch.no_grad()
def fit_edge_scaler(edge_attr: Tensor) -> FeatureScaler:
    """The scaler for edge features. It does not center them, since 0 means that an edge is absent from a channel."""
    scales = _measure_nonzero_rms(edge_attr.cpu())
    return FeatureScaler(torch.zeros_like(scales), scales, torch.zeros_like(scales, dtype=torch.bool))


def _holds_word_frequencies(X: Matrix) -> bool:
    """Whether X is wide, non-negative and mostly 0, and all its non-empty rows have the same sum."""
    values = get_stored_values(X)
    if X.shape[1] < MIN_WORD_COLUMNS or not 0 < int(values.count_nonzero()) < X.shape[0] * X.shape[1] / 2:
        return False
    if bool((values < 0).any()):
        return False
    row_sums = _measure_row_sums(X)
    smallest, largest = row_sums[row_sums > 0].aminmax()
    return math.isclose(smallest, largest, rel_tol=1e-4)


def _measure_typical_length(X: Matrix, is_word: Tensor) -> float:
    """The median Euclidean length of the rows that have any words."""
    lengths = (_square(X) @ is_word.to(X.dtype)).sqrt()
    return float(lengths[lengths > 0].median().nan_to_num(1))


def _measure_row_sums(X: Matrix) -> Tensor:
    return X.row_sums() if isinstance(X, SparseMatrix) else X.sum(1)


def _measure_dense_columns(X: Tensor) -> tuple[Tensor, Tensor]:
    """The center and the scale of each column."""
    lowest = X.amin(dim=0)
    highest = X.amax(dim=0)
    sample = X[:: math.ceil(len(X) / MAX_SAMPLE_ROWS)]
    has_two_values = ((sample == lowest) | (sample == highest)).all(0)
    medians = sample.median(dim=0).values
    centers = torch.where(has_two_values & (medians != 0), lowest, medians)
    deviations = (sample - centers).abs()
    limits = deviations.kthvalue(max(int(OUTLIER_QUANTILE * len(sample)), 1), dim=0).values
    is_mostly_zero = 2 * sample.count_nonzero(dim=0) < len(sample)
    deviations = torch.where(is_mostly_zero | (limits == 0), deviations, deviations.clamp(max=limits))
    scales = torch.where(has_two_values, highest - lowest, _measure_nonzero_rms(deviations))
    is_constant = lowest == highest  # it becomes 1, unless it is 0
    constant_scales = torch.where(highest != 0, highest, 1)
    return centers.masked_fill(is_constant, 0), torch.where(is_constant, constant_scales, scales)


def _measure_sparse_columns(X: SparseMatrix) -> tuple[Tensor, Tensor]:
    """The same without a dense copy, except of the columns that are at least half full."""
    centers = torch.zeros(X.shape[1], dtype=X.dtype, device="cpu")
    scales = _measure_nonzero_rms(X)
    full_columns = (2 * X.column_indices.bincount(minlength=X.shape[1]) >= len(X)).nonzero()[:, 0]
    if len(full_columns):
        centers[full_columns], scales[full_columns] = _measure_dense_columns(X.T.take_rows(full_columns).to_dense().T)
    return centers, scales


def _measure_nonzero_rms(X: Matrix) -> Tensor:
    """(C,): the root mean square of each column's non-zero values, or 1 without any."""
    values = get_stored_values(X).double()
    squares = _sum_columns(X, values.square())
    counts = _sum_columns(X, (values != 0).double())
    return torch.where(counts > 0, squares / counts, 1).sqrt().to(X.dtype)


def _has_negative_values(X: Matrix) -> Tensor:
    if isinstance(X, Tensor):
        return X.amin(dim=0) < 0
    return _sum_columns(X, (X.values < 0).float()) > 0


def _sum_columns(X: Matrix, values: Tensor) -> Tensor:
    """The column sums of a matrix with these values in place of the stored values of X."""
    return X.with_values(values).column_sums() if isinstance(X, SparseMatrix) else values.sum(0)


def _take_absolute(X: Matrix) -> Matrix:
    return X.with_values(X.values.abs()) if isinstance(X, SparseMatrix) else X.abs()


def _square(X: Matrix) -> Matrix:
    return X.with_values(X.values.square()) if isinstance(X, SparseMatrix) else X.square()


def _subtract_centers(X: SparseMatrix, centers: Tensor) -> SparseMatrix:
    """X − centers. Only the columns whose center is not 0 fill up."""
    from scipy.sparse import csr_array

    ones = csr_array(torch.ones(len(X), 1, device="cpu").numpy())
    return SparseMatrix.from_scipy(X.to_scipy() - ones @ csr_array(centers[None].numpy())).to(X.device)
