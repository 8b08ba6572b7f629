"""What a plan and a report need to know about each metric. `radlock.stats` computes them."""

from typing import Literal, NamedTuple


class Metric(NamedTuple):
    title: str
    needs: Literal["ranking", "threshold", "probability", "value"]
    better: Literal[1, -1, 0] = 1
    """1 if higher is better, -1 if lower is, 0 if neither."""


METRICS = {
    "auroc": Metric("AUROC", "ranking"),
    "average_precision": Metric("average precision", "ranking"),
    "f1": Metric("F1", "threshold"),
    "f1_weighted": Metric("class-weighted F1", "threshold"),
    "accuracy": Metric("accuracy", "threshold"),
    "precision": Metric("precision", "threshold"),
    "npv": Metric("negative predictive value", "threshold"),
    "sensitivity": Metric("sensitivity", "threshold"),
    "specificity": Metric("specificity", "threshold"),
    "fnr": Metric("false-negative rate", "threshold", -1),
    "fpr": Metric("false-positive rate", "threshold", -1),
    "brier": Metric("Brier score", "probability", -1),
    "calibration_slope": Metric("calibration slope", "probability", 0),
    "calibration_intercept": Metric("calibration intercept", "probability", 0),
    "mean": Metric("mean", "value", 0),
}
