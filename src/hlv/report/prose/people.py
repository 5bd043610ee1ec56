"""Whether knowing the person helps, and whether their traits help beyond that."""

from hlv.analysis.people import KNOWN, NEW_TRAITS, NEW_VOTES, PERSON, TRAITS, Gain
from hlv.analysis.results import Results
from hlv.analysis.significance import FEWEST_UNITS
from hlv.report.prose.wording import count, p_value

SUBJECTS = {
    PERSON: "Knowing the person",
    TRAITS: "Beyond a person's votes, knowing their traits",
    NEW_VOTES: "For people kept out of training, seeing some of their votes",
    NEW_TRAITS: "For people kept out of training, knowing only their traits",
}


def who_votes(result: Results) -> list[str]:
    """A sentence for each question, about the variant that predicts its votes best."""

    def score_with_knowledge(gain: Gain) -> float:
        return gain.without - gain.test.difference

    best = {}
    for known in KNOWN:
        if gains := [gain for gain in result.gains if gain.known == known]:
            best[known] = min(gains, key=score_with_knowledge)
    said = [_sentence(gain) for gain in best.values()]
    votes = result.study.items.by_vote
    if best and TRAITS not in best and votes and votes.traits:
        said.insert(1, "Whether traits help beyond that is not tested: method=annotator_history does so.")
    return said


def _sentence(gain: Gain) -> str:
    subject, fall = SUBJECTS[gain.known], gain.test.difference
    if not gain.testable:
        return f"{subject} cannot be tested: that takes {FEWEST_UNITS} annotators, and as many items."
    if abs(fall) < 1e-7:
        return f"{subject} changes no prediction of {gain.method}, which found no use for that in training."
    outcome = "helps" if gain.helps else "hurts" if gain.test.significant else "is not shown to help"
    digits = 3 if abs(fall) >= 0.002 else 4 if abs(fall) >= 0.0002 else 5
    p = p_value(gain.test.p)
    whose = ", by the views of the item's other voters," if gain.fellows else ""
    return (
        f"{subject} {outcome}: with {gain.method}, the Brier score of single votes goes from "
        f"{gain.without:.{digits}f}{whose} to {gain.without - fall:.{digits}f} "
        f"({count(gain.annotators, 'annotator')}, p{p if '<' in p else f'={p}'})."
    )
