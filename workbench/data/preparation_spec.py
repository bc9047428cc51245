"""How a table's rows are split, transformed and scaled."""

from dataclasses import dataclass
from typing import Annotated, Literal

from workbench.bounds import Bounds, Positive, Seed, Share, Whole


@dataclass(frozen=True)
class SplitSpec:
    """A setting that the kind of split does not have is None."""

    name: Literal["random", "none", "block", "kfold", "given"]
    val: Share | None = None
    test: Share | None = None
    seed: Seed | None = None
    folds: Annotated[int, Bounds(2, 10**6)] | None = None
    fold: Whole | None = None
    column: str | None = None
    # Repeat training rows of the smaller classes until all classes are equally common.
    balance: bool = False


@dataclass(frozen=True)
class ScaleSpec:
    name: Literal["minmax", "standard", "max", "none"] = "minmax"


@dataclass(frozen=True)
class TransformSpec:
    # `auto` gives each skewed input the transform that flattens it best on the training rows.
    inputs: Literal["none", "log", "sqrt", "cbrt", "auto"] = "none"
    columns: tuple[str, ...] = ()  # the inputs to transform; empty means every numeric one
    target: Literal["none", "log", "sqrt", "cbrt"] = "none"
    pca: Positive | None = None  # a number of components, or below 1 the share of variance kept
