"""The verdicts of hypotheses as they stood before an amendment changed or dropped them."""

from contextlib import suppress
from typing import Any

from radlock.analysis.evaluate import claim, describe_verdict, judge
from radlock.analysis.evaluation import with_status
from radlock.analysis.inputs import Inputs
from radlock.analysis.ledger.noting import Revealed, Revelations
from radlock.analysis.rows import RowMaker
from radlock.core.errors import RadlockError
from radlock.core.notes import Note, encode
from radlock.plan.comparisons import comparison_of
from radlock.plan.schema import Plan
from radlock.registration.status import History


def earlier_verdicts(history: History, inputs: Inputs) -> tuple[list[dict[str, Any]], list[Revealed]]:
    """Return a row for each hypothesis as it stood before a change, and what those rows reveal.

    A verdict is computed again where the scores are at hand. Otherwise it is what the ledger noted, if anything.
    """
    noted = {key: verdict for before in history.verdicts for key, verdict in before.items()}
    done, rows, revealed = {key: {each.items, each.family} for key, each in history.current.hypotheses.items()}, [], []
    for number, version in enumerate(history.versions[:-1]):
        plan, maker = version.plan, RowMaker(version.plan, inputs)
        then = History(history.chain[: number + 1], history.evidence)
        for name, hypothesis in plan.hypotheses.items():
            own, key, promise = version.of_hypothesis(name), version.keys.of_hypothesis(name), version.hypothesis(name)
            others = {promise.items, promise.family}
            # If only its family or the other models have changed, it is worth a row only if it had a verdict.
            if own in done and (key not in noted or others <= done[own]):
                continue
            done.setdefault(own, set()).update(others)
            codes = encode([Note("from_ledger" if key in noted else "not_done")])
            row = {"hypothesis": name, "claim": claim(plan, name), "verdict": noted.get(key, ""), "codes": codes}
            if all(_at_hand(plan, member, history.current.plan, inputs) for member in plan.family_of(name)):
                # It may have been amended just because it could not be carried out. The error could name patients.
                with suppress(RadlockError):
                    row = with_status(describe_verdict(plan, judge(maker, [name])[0]), then.of_hypothesis(name))
                    revealed += Revelations(maker)(comparison_of(plan, hypothesis), hypothesis.finding)
            rows.append(row | {"version": f"amendment {number}" if number else "lock"})
    return rows, revealed


def _at_hand(plan: Plan, name: str, current: Plan, inputs: Inputs) -> bool:
    hypothesis = plan.hypotheses[name]
    analysis = plan.analyses[hypothesis.analysis]
    needed = [(side.model, side.dataset, side.prompt) for side in comparison_of(plan, hypothesis).sides(plan)]
    # A panel's votes are read for every model in its analysis, since they may be the reference.
    for model in (name for name in analysis.models if analysis.coverage == "common" or name in plan.panels):
        needed += [(model, dataset, plan.prompts_of(model, analysis)[0]) for dataset in analysis.datasets]
    return all(
        prompt in inputs.scores.get((model, dataset), {})
        and plan.identity_of(model, dataset) == current.identity_of(model, dataset)
        and plan.datasets[dataset].identity() == current.datasets[dataset].identity()
        and (not prompt or (plan.prompts[prompt], plan.wording) == (current.prompts[prompt], current.wording))
        for listed, dataset, prompt in needed
        for model in plan.scorers(listed)
    )
