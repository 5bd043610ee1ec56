"""What a study cannot tell, for the end of its first screen and of its page."""

from hlv.analysis.assumptions import fixed_panel, votes_follow_disagreement
from hlv.analysis.fairness.groups import group_sizes
from hlv.analysis.fairness.questions import ERROR, FEWEST, OF_PEOPLE
from hlv.analysis.results import Results, Row
from hlv.analysis.significance import BETTER
from hlv.analysis.variants import differing
from hlv.analysis.voters import Voters
from hlv.report.prose.views import limits_of_views
from hlv.report.prose.wording import FEW_UNITS, count, joined, quoted, title, units
from hlv.scores.summary import MEANINGS


def limits(result: Results, focus: Row) -> list[str]:
    """The sentences, for the variant `focus`. The terminal shows only a few, so the gravest come first."""
    study, items = result.study, result.study.items
    synthetic = ["The data is synthetic, so it says nothing about real people."]
    clusters = "" if items.clusters is None else f" in {count(result.units, 'cluster')}"
    return [
        *(synthetic if study.record.get("synthetic") else []),
        *_of_the_texts(result, focus),
        *_of_who_voted(result),
        *_of_the_groups(result, focus),
        *_of_the_runs(result, focus),
        *_of_the_training(result),
        *_of_the_items(result),
        *_of_the_votes(result),
        *limits_of_views(result),
        f"Scores measure agreement with these annotators on {count(len(items.ids), 'test item')}{clusters}. "
        "They cannot tell whether the annotators were right, or how a model does on other texts or groups.",
    ]


def _of_the_texts(result: Results, focus: Row) -> list[str]:
    record = focus.variant.runs[0].run.record
    if not (cut := record.get("cut_texts")):
        return []
    limit = f", cut to {record['cut_at']:,} tokens" if record.get("cut_at") else ""
    return [
        f"{focus.label} read only a part of {count(cut, 'text')}{limit}. "
        "Raising model.max_tokens, or model.long=windows, reads more."
    ]


def _of_who_voted(result: Results) -> list[str]:
    items = result.study.items
    if (voters := Voters.of(items)) is None:
        return [
            "No annotator ids are recorded, so the intervals cover the choice of items only, and a fixed "
            "panel or batches of annotators would go unseen."
        ]
    if (panel := fixed_panel(items)) == 1:
        return ["All votes are one annotator's, so the scores measure agreement with that person alone."]
    if panel:
        return [
            f"The same {panel} annotators judged most items, so the crowd here is that fixed panel. The "
            "findings and the comparison with one annotator allow for that; the scores speak for it alone."
        ]
    if voters.batches > 1 and voters.weight.min() < 1:  # with one vote an item, nobody shares one
        return [
            f"The annotators worked in {voters.batches} batches that share no item. The findings and the "
            "comparison with one annotator allow for who voted; the scores speak for these people alone."
        ]
    return []


def _of_the_groups(result: Results, focus: Row) -> list[str]:
    items, said = result.study.items, []
    if rule := result.study.record.get("group_rule"):
        said.append(
            f"An item is in a group when {rule} {'names' if 'any' in rule else 'name'} it "
            "(data.group_share). Groups that come from the votes depend on them, so even a perfect model can "
            "show a gap."
        )
    fewest = dict(zip(items.groups, group_sizes(items).min(axis=0), strict=True))
    tested = {question.group for question in focus.gaps}
    if result.questions and (untested := [name for name in items.groups if name not in tested]):
        said.append(f"No test could run, for lack of test items on one side, for {quoted(untested, 12)}.")
    if small := [f"“{name}” ({n})" for name, n in fewest.items() if name in tested and n < FEW_UNITS]:
        said.append(
            f"With so few test items on one side, unfairness could go unseen for {joined(small, 12)}. "
            f"Avoidable error is tested from {FEWEST[ERROR]}."
        )
    asked = dict.fromkeys(question.group for question in result.questions if question.kind in OF_PEOPLE)
    if people := [group for group in asked if group not in tested]:
        said.append(
            f"No test could run, for lack of annotators or votes on one side, for {quoted(people, 8)}."
        )
    if result.has_fairness and not any(row.scores["fairness"].seeds.any() for row in result.rows):
        said.append(
            "With these weights and exponents every run's fairness is 0 by the paper's score, which decides "
            "nothing."
        )
    return said


def _of_the_runs(result: Results, focus: Row) -> list[str]:
    variants, said = [v for v in result.study.variants if not v.kind.trivial], []
    if single := [variant for variant in variants if len(variant.runs) == 1 and variant.depends_on_seed]:
        said.append(
            f"With one seed, seed noise is not covered for {joined(v.label for v in single)}: another run "
            "might do differently."
        )
        if any(variant.trained for variant in single):
            said[-1] += " Add seeds with seed=0,1,2."
        if any(variant.kind.members for variant in single):
            said[-1] += " An ensemble always has one: compare its members' seeds."
    if not MEANINGS[result.judge].proper:
        said.append(
            f"With few votes an item, {title(result.judge)} can prefer an overconfident model to the truth."
        )
    if confounded := _confounded(result):
        said.append(
            f"Some methods also differ from their baseline in {joined(confounded)}, so a difference may "
            "not come from the method."
        )
    return said + _more_steps(result, focus)


def _of_the_training(result: Results) -> list[str]:
    """Whether the test items were new to each variant."""
    variants, said = result.study.variants, []
    imported = [v.label for v in variants if not v.trained]
    machines = [v.label for v in variants if v.runs[0].run.record.get("machines_alone")]
    trained = [v.label for v in variants if v.label not in (*imported, *machines)]
    if (folds := result.study.record.get("folds")) and trained:
        whose = "Every" if len(trained) == len(variants) else f"For {joined(trained)}, every"
        said.append(f"{whose} item was predicted by one of {folds} models that never saw it.")
        if len(variants) > 1:
            said[-1] += " Those share training items, so the tests between methods are widened."
    if machines:
        said.append(
            f"For {joined(machines)}, each item's probabilities were learned from other items' votes. A "
            "machine itself may have seen these texts in its own training."
        )
    if imported:
        said.append(
            f"The predictions of {joined(imported)} were imported. Their scores hold only if their model "
            "was not trained on these items."
        )
    return said


def _of_the_items(result: Results) -> list[str]:
    study, said = result.study, []
    if 0 < result.units < FEW_UNITS:
        said.append(f"With only {units(result)}, the intervals and verdicts are themselves unreliable.")
    if study.repeated is None:
        said.append("These runs do not record whether test texts also occur in train. `hlv audit` tells.")
    elif study.repeated and study.record.get("repeats_by_design"):
        said.append(
            f"{study.repeated:,} test texts also occur in train. The benchmark defines its items so, and "
            "they count."
        )
    return said


def _of_the_votes(result: Results) -> list[str]:
    items, said = result.study.items, []
    single = 0 if items.votes is None else int((items.votes < 2).sum())
    if 0 < single < len(items.ids):
        said.append(
            f"Avoidable error, worth and the comparison with one annotator leave out the "
            f"{count(single, 'item')} with one vote."
        )
    if votes_follow_disagreement(items):
        said.append(
            "Contested items got more votes than others, which biases avoidable error and annotators' worth."
        )
    return said


def _more_steps(result: Results, focus: Row) -> list[str]:
    if (win := result.comparison(focus, result.judge)) is None or win.verdict != BETTER:
        return []
    base = next(row for row in result.rows if row.label == win.baseline)
    own, other = (row.variant.recorded("steps") for row in (focus, base))
    if not own or not other or own < 2 * other:
        return []
    return [
        f"{focus.label} had {own / other:.1f} times as many training steps as {base.label}, and may owe "
        "its lead to that."
    ]


def _confounded(result: Results) -> list[str]:
    """Training settings that change along with the method."""
    variants, keys = {variant.label: variant for variant in result.study.variants}, []
    for label, base in result.baselines.items():
        one, other = variants[label], variants[base]
        if one.method != other.method and one.model and other.model:
            keys += differing([one.settings, other.settings]) if one.model == other.model else ["model"]
    return [key for key in dict.fromkeys(keys) if not key.startswith(("method.", "fairness."))]
