"""The verdicts of hypotheses as they stood before an amendment changed or dropped them."""

from typing import Any

from radlock.estimate.evaluate import claim, describe_verdict, judge, with_status
from radlock.estimate.rows import RowMaker
from radlock.estimate.sample import Inputs
from radlock.plan.comparisons import comparison_of
from radlock.plan.schema import Plan
from radlock.registration.status import History


def earlier_verdicts(history: History, inputs: Inputs) -> list[dict[str, Any]]:
    """Computed again where the scores are at hand; otherwise what the ledger says was found, if anything."""
    noted = {
        key: verdict for record in history.chain for entry in record.seen for key, verdict in entry["verdicts"].items()
    }
    done, rows = set(history.current.hypotheses), []
    for number, version in enumerate(history.versions[:-1]):
        plan = version.plan
        for name in plan.hypotheses:
            if (key := version.of_hypothesis(name)) in done:
                continue
            done.add(key)
            if all(_at_hand(plan, member, history.current.plan, inputs) for member in plan.family_of(name)):
                row = describe_verdict(plan, judge(RowMaker(plan, inputs), [name])[0])
                row = with_status(row, History(history.chain[: number + 1], history.marks).of_hypothesis(name))
            else:
                note = "from the ledger; its inputs have since changed" if key in noted else "not done"
                row = {"hypothesis": name, "claim": claim(plan, name), "verdict": noted.get(key, ""), "note": note}
            rows.append(row | {"version": f"amendment {number}" if number else "lock"})
    return rows


def _at_hand(plan: Plan, name: str, current: Plan, inputs: Inputs) -> bool:
    hypothesis = plan.hypotheses[name]
    analysis = plan.analyses[hypothesis.analysis]
    needed = [(side.model, side.dataset, side.prompt) for side in comparison_of(plan, hypothesis).sides(plan)]
    for model in analysis.models if analysis.coverage == "common" else ():
        needed += [(model, dataset, plan.prompts_of(model, analysis)[0]) for dataset in analysis.datasets]
    return all(
        prompt in inputs.scores.get((model, dataset), {})
        and plan.models[model].identity() == current.models[model].identity()
        and plan.datasets[dataset].identity() == current.datasets[dataset].identity()
        and (not prompt or (plan.prompts[prompt], plan.wording) == (current.prompts[prompt], current.wording))
        for model, dataset, prompt in needed
    )
