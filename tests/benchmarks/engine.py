"""AUROC with 14 findings, 7 groups and 1,000 patient resamples, on the real `nih-predictions` scores."""

import contextlib
import subprocess
import tempfile
import time
from functools import partial

import numpy as np
import scors

import radlock
from radlock.datasets.nih.files import FINDINGS
from radlock.stats.draws import make_draws, unit_numbers
from radlock.stats.metrics import Column
from tests.benchmarks._shared import GROUPS, compare_command, nih_files, nih_predictions, peak_gb, timed
from tests.benchmarks._size import sized

RESAMPLES, SETS = sized((1000, 100), (5, 2))


def masks(labels):
    band = np.searchsorted([18, 40, 60], labels["age"])
    sex = labels["sex"].to_numpy()
    return [np.ones(len(labels), bool), sex == "F", sex == "M", *(band == index for index in range(4))]


def ours(columns, groups, units, draws):
    made = (Column(scores, labels, units, draws) for scores, labels in columns)
    return np.array([column.measure(["auroc"], mask)["auroc"][1:] for column in made for mask in groups])


def presorted(columns, groups, units):
    for scores, labels in columns:
        order = np.argsort(scores)
        for mask in groups:
            chosen = order[mask[order]]
            yield scores[chosen], labels[chosen], units[chosen]


def with_numpy(columns, groups, units, counts):
    """Sort once; then per draw, weighted sums over the blocks of tied scores."""
    found = []
    for scores, labels, own in presorted(columns, groups, units):
        block, positive, values = np.cumsum(np.r_[0, np.diff(scores) > 0]), labels.astype(float), []
        for count in counts:
            weights = count[own]
            true = np.bincount(block, weights * positive)
            false = np.bincount(block, weights) - true
            values.append(true @ (np.cumsum(false) - false / 2) / (true.sum() * false.sum()))
        found.append(values)
    return np.array(found)


def with_scors(columns, groups, units, counts):
    found = []
    for scores, labels, own in presorted(columns, groups, units):
        scores, labels, own = scores[::-1].copy(), labels[::-1].astype(np.uint8), own[::-1].astype(np.intp)
        found.append([scors.roc_auc(labels, scores, count[own], order=scors.Order.DESCENDING) for count in counts])
    return np.array(found)


def columns_of(labels, scores):
    return [(scores[name].to_numpy(copy=True), labels[name].to_numpy(copy=True)) for name in FINDINGS]


def counts_of(draws):
    return np.ascontiguousarray(draws.trim(draws.counts.transpose(1, 0, 2)).T[1:])


def kernel(labels, scores):
    """Returns the targets missed."""
    columns = columns_of(labels, scores)
    groups, (units, patients) = masks(labels), unit_numbers(labels["patient"].astype(str))
    seconds, draws = timed(lambda: make_draws.__wrapped__(patients, RESAMPLES, 2026))
    counts = counts_of(draws)
    base, expected = timed(lambda: ours(columns, groups, units, draws), repeats=10)
    print(f"radlock, one thread: {base:.4f} s, and {seconds:.3f} s once for the draws")
    missed = []
    with np.errstate(invalid="ignore"):
        for name, other, target in (("NumPy", with_numpy, 100), ("scors", with_scors, 25)):
            took, found = timed(lambda other=other: other(columns, groups, units.astype(np.intp), counts))
            difference, ratio = np.abs(found - expected)[~np.isnan(expected)].max(), took / base
            print(f"{name}: {took:.2f} s, {ratio:.0f} times as long; largest difference {difference:.1e}")
            missed += [name] * bool(ratio < target or not difference < 1e-12)

    rng = np.random.default_rng(0)
    columns = [(np.tile(s, 10) * rng.uniform(0.99, 1, 10 * len(s)), np.tile(y, 10)) for s, y in columns]
    groups, units = [np.tile(mask, 10) for mask in groups], np.concatenate([units + patients * k for k in range(10)])
    draws = make_draws(10 * patients, RESAMPLES, 2026)
    seconds, _ = timed(lambda: ours(columns, groups, units, draws), repeats=5)
    print(f"Ten times the rows and patients: {seconds / base:.1f} times as long")
    return missed + ["scaling"] * (seconds / base > 15)


def against_percentile(labels, scores):
    seconds = {"corrected": [], "percentile": []}
    for method in [*seconds] * 2:
        started = time.process_time()
        radlock.compare(labels, scores, id="id", unit="patient", groups=GROUPS, interval=method)
        seconds[method].append(time.process_time() - started)
    return min(seconds["corrected"]) / min(seconds["percentile"])


def in_turns(work, reference, pieces, turns):
    """The mean seconds of `work`, and the seconds of `reference` over all the pieces.

    A shared machine's speed changes from second to second, so the two take turns and neither gets its best time.
    """
    own, others = [], [timed(lambda: reference(pieces[:: turns + 1]))[0]]
    for turn in range(1, turns + 1):
        own.append(timed(work)[0])
        others.append(timed(lambda turn=turn: reference(pieces[turn :: turns + 1]))[0])
    return np.mean(own), sum(others)


def whole_process(labels, scores):
    """`radlock compare` on two models, against NumPy's bootstrap alone for both."""
    groups, (units, patients) = masks(labels), unit_numbers(labels["patient"].astype(str))
    counts = counts_of(make_draws(patients, RESAMPLES, 2026))
    columns = [column for own in scores for column in columns_of(labels, own)]
    with tempfile.TemporaryDirectory() as scratch, np.errstate(invalid="ignore"):
        command = compare_command(nih_files(scratch, len(labels)), f"{scratch}/out")
        run = partial(subprocess.run, command, check=True, capture_output=True, cwd=scratch)
        run()  # The first run after an install compiles the kernels.
        numpy = partial(with_numpy, groups=groups, units=units.astype(np.intp), counts=counts)
        whole, both = in_turns(run, numpy, columns, sized(6, 1))
    print(
        f"radlock compare on two models, as a whole process: {whole:.1f} s, {both / whole:.1f} times as fast as NumPy"
    )
    return ["compare"] * bool(both < 10 * whole)


def many_sets(labels, many):
    """`radlock.compare` on all the sets, against the kernel alone on the same."""
    groups, (units, patients) = masks(labels), unit_numbers(labels["patient"].astype(str))
    alone = partial(ours, groups=groups, units=units, draws=make_draws(patients, RESAMPLES, 2026))
    columns, sizes = [column for own in many.values() for column in columns_of(labels, own)], []
    alone(columns[:1])

    def run():
        sizes.append(len(radlock.compare(labels, many, id="id", unit="patient", groups=GROUPS)))

    whole, base = in_turns(run, alone, columns, sized(3, 1))
    print(f"{SETS} score sets through radlock.compare, {sizes[0]:,} estimates: {whole:.1f} s and {peak_gb():.2f} GB,")
    print(f"    which is {whole / base:.2f} times as long as the kernel alone on one thread")
    return ["100 sets"] * bool(whole > 2 * base or peak_gb() > 2)


def main():
    labels, scores = nih_predictions()
    labels, *scores = (table[: sized(None, 1500)] for table in (labels, *scores))
    missed = whole_process(labels, scores)
    rng, shape = np.random.default_rng(0), (len(labels), len(FINDINGS))
    many = {f"m{k}": (scores[0].set_index("id") * rng.uniform(0.5, 1, shape)).reset_index() for k in range(SETS)}
    # Elsewhere, or these looks would enter the project's ledger.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        ratio = against_percentile(labels, dict(list(many.items())[:10]))
        missed += many_sets(labels, many)
    print(f"Corrected intervals take {ratio:.2f} times the CPU time of percentile ones, for 10 score sets")
    return missed + ["corrected intervals"] * (ratio > 1.5) + kernel(labels, scores[0])
