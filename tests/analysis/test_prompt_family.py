"""A family of prompts, against scikit-learn, planted effects, and the same prompts written one by one."""

import copy

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from radlock.analysis.evaluate import evaluate
from radlock.analysis.inputs import Inputs
from radlock.analysis.prompt_family.curve import explained
from radlock.analysis.rows import RowMaker
from radlock.core.errors import RadlockError
from radlock.core.notes import notes_of
from radlock.models.factors import Factors, Space
from radlock.models.scores import Scores
from radlock.plan.study import parse_plan
from radlock.report.parts import prompt_family
from radlock.report.view import View
from tests.support import micro
from tests.support import planted_prompts as planted
from tests.support.project import pick

FAMILY = {
    "positives": ["{finding}", "there is {finding}", "signs of {finding}"],
    "negatives": ["no {finding}", "normal"],
    "wordings": {"plain": {}, "synonym": {"Edema": "fluid"}},
}
CHANCE = [0, 0, 0]


def a_plan(**analysis):
    plan = micro.plan(**{"kind": "prompt_family", "prompts": "many", "groups": [], **analysis})
    plan["datasets"]["site"]["images"] = "images"
    plan["models"] = {name: {"kind": "transformers", "weights": name} for name in "ab"}
    return plan | {"prompts": {"many": copy.deepcopy(FAMILY)}}


class Study:
    """Two models' planted vectors, and their scores written out in full as `scores[model][prompt, item, finding]`."""

    def __init__(self, folder, skills, plan=None, patients=150, seed=5):
        rng, self.plan, self.labels = np.random.default_rng(seed), parse_plan(plan or a_plan()), micro.cohort(patients)
        blocks = planted.images(rng, self.labels[micro.FINDINGS].to_numpy(), self.labels["patient"].to_numpy())
        self.scores, self.truths, scores = {}, {}, {}
        for model, own in zip("ab", skills, strict=True):
            sides = planted.texts(rng, own, negatives=2, wordings=2)
            prompts, rows = planted.weights(*sides), np.vstack([side.reshape(-1, planted.WIDTH) for side in sides])
            self.scores[model], self.truths[model] = (
                np.einsum("pk,ifk->pif", prompts, blocks),
                planted.true_aurocs(prompts),
            )
            names = {finding: [f"{finding}{at}" for at in range(10)] for finding in micro.FINDINGS}
            space = Space(blocks.reshape(len(blocks), -1), np.ones(len(blocks)), np.kron(np.eye(3), rows))
            pairs = {"many": {finding: [each[:6], each[6:]] for finding, each in names.items()}}
            texts = [text for each in names.values() for text in each]
            Factors.of(list(self.labels["id"]), [space], [1.0], texts, pairs).save(folder / f"{model}.npz")
            average = pd.DataFrame(self.scores[model].mean(axis=0), self.labels["id"], micro.FINDINGS)
            scores[model, "site"] = {"many": Scores(average, factors=folder / f"{model}.npz")}
        self.maker = RowMaker(self.plan, Inputs({"site": micro.records(self.labels)}, scores))
        self.results = evaluate(self.maker)

    def aurocs(self, model, keep=slice(None)):
        truth = self.labels[micro.FINDINGS].to_numpy()[keep]
        return np.array([roc_auc_score(truth, each[keep]) for each in self.scores[model]])

    def table(self, name, model, vs_model=""):
        return self.results.more[f"main.{name}"].query("model == @model and vs_model == @vs_model")

    def row(self, **place):
        return pick(self.results.estimates, **place)

    def words(self):
        return " ".join(next(prompt_family.parts(View(self.plan, self.results))).paragraphs)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Model b leads under the last positive template, and trails under the first."""
    return Study(tmp_path_factory.mktemp("family"), ([1, 1, 1], [0, 1, 6]), a_plan(groups=["sex"]), patients=600)


def test_every_prompt_and_the_mean_match_scikit_learn(study):
    a, b = study.aurocs("a"), study.aurocs("b")
    assert study.table("prompts", "a")["estimate"].to_numpy() == pytest.approx(a)
    assert study.table("prompts", "b", "a")["estimate"].to_numpy() == pytest.approx(b - a)
    assert study.row(model="b", vs_model="a", prompt="many")["estimate"] == pytest.approx((b - a).mean())
    women = (study.labels["sex"] == "F").to_numpy()
    assert study.row(model="a", prompt="many", group="sex=F")["estimate"] == pytest.approx(
        study.aurocs("a", women).mean()
    )
    assert study.results.verdicts["estimate"].item() == pytest.approx((b - a).mean())
    assert study.results.curves.empty


def test_the_band_finds_the_planted_reversal_and_its_cause(study):
    curve, summary = study.table("prompts", "b", "a"), study.table("summary", "b", "a").iloc[0]
    truth = study.truths["b"] - study.truths["a"]
    assert ((curve["low"] < truth) & (truth < curve["high"])).all()
    assert (curve["high"][curve["positive"] == "{finding}"] < 0).all()
    assert (curve["low"][curve["positive"] == "signs of {finding}"] > 0).all()
    assert summary["above"] == (study.aurocs("b") > study.aurocs("a")).mean()
    assert summary["positive"] > 0.9
    assert "is from the positive template" in study.words()
    assert "conditional on the family" in study.words()


def test_each_half_is_measured_under_the_other_halfs_choice(study):
    sample = study.maker.sample("main", "site")
    first, second = (study.aurocs("a", half) for half in sample.sweep.halves)
    assert not set.intersection(*(set(study.labels["patient"][half]) for half in sample.sweep.halves))
    best = study.row(model="a", prompt="many.best")
    assert best["estimate"] == pytest.approx((first[second.argmax()] + second[first.argmax()]) / 2)
    assert notes_of(best, "best_cross_fitted")


def test_the_means_standard_error_is_that_of_leaving_out_each_patient(tmp_path):
    study = Study(tmp_path, ([1, 1, 2], CHANCE), a_plan(findings=["Edema"]), patients=30)
    truth, scores = study.labels["Edema"].to_numpy(), study.scores["a"][:, :, 0]

    def mean(keep):
        return (scores[:, keep & (truth == 1), None] > scores[:, None, keep & (truth == 0)]).mean()

    changes = [mean(study.labels["patient"].to_numpy() != each) - mean(True) for each in range(1, 31)]
    assert study.row(model="a", prompt="many")["se"] == pytest.approx(np.linalg.norm(changes))


def test_at_chance_the_naive_maximum_flatters_and_the_honest_choice_does_not(tmp_path):
    naive, honest, spreads = [], [], []
    for seed in range(6):
        study = Study(tmp_path, (CHANCE, CHANCE), seed=seed)
        for model in "ab":
            summary = study.table("summary", model).iloc[0]
            naive.append(summary["highest"])
            honest.append(study.row(model=model, prompt="many.best")["estimate"])
            spreads.append(summary["sd"] / summary["chance_sd"])
    assert np.mean(naive) > 0.52
    assert np.mean(honest) == pytest.approx(0.5, abs=0.015)
    assert np.mean(spreads) == pytest.approx(1, abs=0.2)
    assert "not shown to beat chance" in study.words()


def test_a_held_out_split_chooses_and_the_intervals_are_corrected_in_any_plan(tmp_path):
    plan = a_plan()
    plan["datasets"]["site"] |= {"split": "test", "held_out": "tune"}
    plan["bootstrap"]["interval"] = "percentile"
    study = Study(tmp_path, (CHANCE, [1, 1, 1]), plan)
    tune = (study.labels["part"] == "tune").to_numpy()
    chosen, best = study.aurocs("a", tune).argmax(), study.row(model="a", prompt="many.best")
    assert best["estimate"] == pytest.approx(study.aurocs("a", ~tune)[chosen])
    assert (best["interval"], study.table("summary", "a")["chosen"].item()) == ("corrected", chosen + 1)


def test_no_prompt_is_shown_under_the_minimum_cell(tmp_path):
    study = Study(tmp_path, (CHANCE, CHANCE), a_plan() | {"report": {"minimum_cell": 30}}, patients=35)
    assert not study.results.more
    assert "not shown" in study.words()


def test_no_exact_auroc_is_stored_under_a_minimum_cell(tmp_path):
    study = Study(tmp_path, (CHANCE, [1, 1, 1]), a_plan() | {"report": {"minimum_cell": 5}}, patients=60)
    exact = study.aurocs("a")
    assert list(study.table("prompts", "a")["estimate"]) == pytest.approx(exact.round(3), abs=1e-9)
    assert study.table("summary", "a")["highest"].item() == pytest.approx(exact.max().round(3), abs=1e-9)
    assert "runs from" in study.words()


def test_the_variance_is_shared_out_as_planted():
    wording, positive, negative = np.meshgrid([-1, 1], [-1, 1], [-1, 1], indexing="ij")
    values = wording + 2 * positive + 3 * wording * negative
    shares = {"wording": 1 / 14, "positive": 4 / 14, "negative": 0, "interactions": 9 / 14}
    assert explained(values.ravel(), (2, 2, 2)) == pytest.approx(shares)


def test_two_sides_that_a_model_cannot_tell_apart_are_refused():
    space = Space(np.ones((1, 2), np.float32), np.ones(1), np.ones((2, 2)))
    with pytest.raises(RadlockError, match="cannot tell 'Mass' from 'mass'"):
        Factors.of(["i"], [space], [1.0], ["Mass", "mass"], {"many": {"Mass": [["Mass"], ["mass"]]}})


@pytest.mark.parametrize(
    ("family", "analysis", "message"),
    [
        ({"negatives": ["{finding}"]}, {}, "listed twice"),
        ({"positives": ["abnormal"]}, {}, "lacks"),
        ({"negatives": [f"no {at}" for at in range(400)]}, {}, "2,400 prompts, and the limit"),
        ({"wordings": [{}, {"Oedema": "fluid"}]}, {}, "unknown finding 'Oedema'"),
        ({"wordings": [{}, {"Edema": "edema"}]}, {}, "would count double"),
        ({}, {"kind": "contrasts"}, "needs 'kind: prompt_family'"),
        ({}, {"best_on": "held_out"}, "no 'held_out' split"),
        ({}, {"threshold": 0.5}, "takes no 'threshold'"),
    ],
)
def test_a_faulty_plan_is_refused(family, analysis, message):
    plan = a_plan(**analysis)
    plan["prompts"]["many"] |= family
    with pytest.raises(ValueError, match=message):
        parse_plan(plan)
