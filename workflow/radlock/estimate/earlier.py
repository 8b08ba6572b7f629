"""The verdicts of hypotheses as they stood before an amendment changed or dropped them."""

from contextlib import suppress
from typing import Any

from radlock.core.errors import RadlockError
from radlock.estimate.evaluate import claim, describe_verdict, judge, with_status
from radlock.estimate.noting import Revelations
from radlock.estimate.rows import RowMaker
from radlock.estimate.sample import Inputs
from radlock.plan.comparisons import comparison_of
from radlock.plan.schema import Plan
from radlock.registration.status import History, Revealed


def earlier_verdicts(history: History, inputs: Inputs) -> tuple[list[dict[str, Any]], list[Revealed]]:
    """Computed again where the scores are at hand; otherwise what the ledger says was found, if anything."""
    entries = [*(entry for record in history.chain for entry in record.seen), *history.evidence.entries]
    noted = {key: verdict for entry in entries for key, verdict in entry["verdicts"].items()}
    done, rows, revealed = set(history.current.hypotheses), [], []
    for number, version in enumerate(history.versions[:-1]):
        plan, maker = version.plan, RowMaker(version.plan, inputs)
        then = History(history.chain[: number + 1], history.marks, history.evidence, Revelations(maker))
        for name, hypothesis in plan.hypotheses.items():
            if (key := version.of_hypothesis(name)) in done:
                continue
            done.add(key)
            note = "from the ledger; its inputs have since changed" if key in noted else "not done"
            row = {"hypothesis": name, "claim": claim(plan, name), "verdict": noted.get(key, ""), "note": note}
            if all(_at_hand(plan, member, history.current.plan, inputs) for member in plan.family_of(name)):
                # It may have been amended just because it could not be carried out. The error could name patients.
                with suppress(RadlockError):
                    row = with_status(describe_verdict(plan, judge(maker, [name])[0]), then.of_hypothesis(name))
                    revealed += then.reveal(comparison_of(plan, hypothesis), hypothesis.finding)
            rows.append(row | {"version": f"amendment {number}" if number else "lock"})
    return rows, revealed


def _at_hand(plan: Plan, name: str, current: Plan, inputs: Inputs) -> bool:
    hypothesis = plan.hypotheses[name]
    analysis = plan.analyses[hypothesis.analysis]
    needed = [(side.model, side.dataset, side.prompt) for side in comparison_of(plan, hypothesis).sides(plan)]
    for model in analysis.models if analysis.coverage == "common" else ():
        needed += [(model, dataset, plan.prompts_of(model, analysis)[0]) for dataset in analysis.datasets]
    return all(
        prompt in inputs.scores.get((model, dataset), {})
        and plan.identity_of(model, dataset) == current.identity_of(model, dataset)
        and plan.datasets[dataset].identity() == current.datasets[dataset].identity()
        and (not prompt or (plan.prompts[prompt], plan.wording) == (current.prompts[prompt], current.wording))
        for model, dataset, prompt in needed
    )
