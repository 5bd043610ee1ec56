"""A paragraph on the method and the tests, for a user to paste. Each clause is read from the runs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from hlv.analysis.across_sets import Entry, Ranking, tuning_of
from hlv.analysis.bootstrap import RESAMPLES
from hlv.analysis.results import Results
from hlv.analysis.significance import FEWEST_UNITS
from hlv.analysis.studies import Variant
from hlv.report.paper.across_sets import FEW_DATA_SETS
from hlv.report.paper.tuning import short_name
from hlv.report.prose.wording import count, joined, title
from hlv.scores.summary import MEANINGS

_SAMPLERS = {
    "TPESampler": "Optuna's TPE sampler",
    "RandomSampler": "random search",
    "NSGAIISampler": "NSGA-II",
}
Phrase = Callable[[Variant], str | None]
"""Says what "we" did to a variant, or None if there is nothing to say."""


def paragraph(found: Sequence[Results], entries: Sequence[Entry], rankings: Sequence[Ranking]) -> str:
    runs = [tested.run for entry in entries for row in entry.rows.values() for tested in row.variant.runs]
    versions = sorted({run.record.get("versions", {}).get("hlv", "") for run in runs} - {""})
    verb = "compared" if len(entries) > 1 else "evaluated"
    sentences = [f"We {verb} {_all(map(_method, entries))} on {_all(map(_data, found))}."]
    sentences += [
        f"We have results for {entry.name} only on {_all(result.study.name for result in entry.rows)}."
        for entry in entries
        if len(entry.rows) < len(found)
    ]
    for phrase in (_model, _search, _epoch, _calibration, _seeds):
        sentences += _by_method(entries, phrase)
    sentences += [*_tests(found), *_across_sets(rankings)]
    return " ".join([*sentences, f"The runs were made with {' '.join(['hlv', _all(versions)]).strip()}."])


def _all(names: Iterable[str]) -> str:
    """`a, b and c`, however many they are."""
    listed = list(names)
    return joined(listed, most=len(listed))


def _method(entry: Entry) -> str:
    does = next(iter(entry.rows.values())).variant.kind.does
    return f"{entry.name} (which {does})" if does else entry.name


def _data(result: Results) -> str:
    study, record = result.study, result.study.record
    tested = len(study.items.ids)
    facts = ["synthetic"] if record.get("synthetic") else []
    if (study.variants[0].runs[0].run.config.get("data") or {}).get("limit"):
        facts.append("sampled at random")
    if "folds" in record:
        facts.append(f"{tested:,} items, by {record['folds']}-fold cross-validation")
    else:
        names = {"train": "training", "dev": "development"}
        sizes = [
            f"{record['items'][split]:,} {name}" for split, name in names.items() if split in record["items"]
        ]
        facts.append(_all([*sizes, f"{tested:,} test items"]))
    if study.left_out:
        facts.append(f"without {count(study.left_out, 'test item')} whose text is also in training")
    elif study.repeated:
        facts.append(f"with {count(study.repeated, 'test item')} whose text is also in training")
    return f"{study.name} ({'; '.join(facts)})"


def _by_method(entries: Sequence[Entry], phrase: Phrase) -> list[str]:
    """A sentence for each thing that was done, which names its methods unless it was done to all."""
    subjects: dict[str, list[str]] = {}
    for entry in entries:
        phrases = {result.study.name: phrase(row.variant) for result, row in entry.rows.items()}
        for done in filter(None, dict.fromkeys(phrases.values())):
            where = [data for data, own in phrases.items() if own == done]
            subject = entry.name if len(where) == len(phrases) else f"{entry.name} (on {_all(where)})"
            subjects.setdefault(done, []).append(subject)
    everyone = [entry.name for entry in entries]
    return [
        f"We {done}." if named == everyone else f"For {_all(named)}, we {done}."
        for done, named in subjects.items()
    ]


def _model(variant: Variant) -> str | None:
    settings = variant.settings
    if not variant.trained:
        return "scored predictions that were made elsewhere"
    record = variant.runs[0].run.record
    if members := record.get("members"):  # each is named METHOD-ID/seed-N
        methods = Counter(member.partition("/")[0].rpartition("-")[0] for member in members)
        return "averaged " + _all(f"{count(runs, 'run')} of {method}" for method, runs in methods.items())
    if inputs := record.get("shares"):  # a stack records the share of the weight that each input earned
        return (
            f"fitted ridge regressions on {_all(inputs)}, and chose their penalties and weights "
            "by cross-validation within the training items"
        )
    if not variant.model:
        return None
    if settings.get("model.freeze"):
        return f"trained a head on the frozen encoder {settings['model.name']}"
    with_lora = any(key.startswith("model.lora.") for key in settings)
    return f"fine-tuned {settings['model.name']}{' with LoRA' if with_lora else ''}"


def _search(variant: Variant) -> str | None:
    if not (tuning := tuning_of(variant)):
        chooses_for_itself = variant.kind.members or "shares" in variant.runs[0].run.record
        if not variant.trained or variant.kind.trivial or chooses_for_itself:
            return None
        return "used fixed settings, with no search on record"
    if tuning.borrowed:
        return (
            f"took {_all(map(short_name, tuning.space))} from a search of {count(tuning.trials, 'trial')} "
            "that was made for other code, data or settings"
        )
    sampler = f" of {_SAMPLERS.get(tuning.sampler, tuning.sampler)}" if tuning.sampler else ""
    pruning = ", with pruning" if tuning.pruner or tuning.pruned else ""
    where = "within each fold's own training items" if tuning.studies > 1 else "on the development split"
    return (
        f"tuned {_all(f'{short_name(key)} ({span})' for key, span in tuning.space.items())} in "
        f"{count(tuning.trials, 'trial')}{sampler} for each method and data set{pruning}, choosing by "
        f"{_all(map(_title, tuning.objectives))} {where}"
    )


def _epoch(variant: Variant) -> str | None:
    keep = variant.settings.get("keep_epoch")
    if keep == "best":
        where = "held-out items" if variant.settings.get("folds") else "the development split"
        return f"kept the epoch with the best {_title(variant.settings['objective'])} on {where}"
    return "tested the last epoch" if keep == "last" else None


def _calibration(variant: Variant) -> str | None:
    rescaled = variant.settings.get("calibrate")
    return "rescaled the predictions by a temperature fitted on held-out items" if rescaled else None


def _seeds(variant: Variant) -> str:
    seeds = len(variant.runs)
    return "report a single run" if seeds == 1 else f"report the mean over {seeds} seeds"


def _title(metric: str) -> str:
    return title(metric) if metric in MEANINGS else metric


def _tests(found: Sequence[Results]) -> list[str]:
    compared = [result for result in found if result.baselines]
    tested = [result for result in compared if result.units >= FEWEST_UNITS]
    sentences = []
    if tested:
        baselines = _all(dict.fromkeys(result.baseline for result in tested))
        if len({result.baseline for result in tested}) > 1:
            baselines = _all(f"{result.baseline} on {result.study.name}" for result in tested)
        if any(len(set(result.baselines.values())) > 1 for result in tested):
            baselines = f"the most similar variant of {baselines}"
        seeds = {len(row.variant.runs) for result in tested for row in result.rows}
        variance = f"a paired bootstrap of the test items ({RESAMPLES:,} resamples)"
        if seeds != {1}:
            variance += " plus each method's variance over seeds, with Welch's degrees of freedom"
        sentences.append(
            f"We tested each method against {baselines} by a two-sided t-test whose variance is that of "
            f"{variance}, and applied Holm's correction over the methods for each score and data set."
        )
        if clustered := [one.study.name for one in tested if one.study.items.clusters is not None]:
            sentences.append(f"On {_all(clustered)}, whole clusters of items were resampled.")
        if factors := sorted({result.fold_factor for result in tested} - {1}):
            sentences.append(
                "Under cross-validation the bootstrap's variance was multiplied by 1 + k/(k − 1) for k folds "
                f"({_all(f'{one:.3g}' for one in factors)}), to allow for the noise of the training items."
            )
        if 1 in seeds:
            sentences.append("Where a method has a single run, the test leaves out the noise of its seed.")
    if untested := [result.study.name for result in compared if result not in tested]:
        sentences.append(f"No test could be run on {_all(untested)}, for lack of independent test items.")
    return sentences


def _across_sets(rankings: Sequence[Ranking]) -> list[str]:
    if not (ranked := next((ranking for ranking in rankings if ranking.mean_ranks), None)):
        return []
    few = "; so few data sets give it little power" if len(ranked.data) < FEW_DATA_SETS else ""
    return [
        f"Across the {len(ranked.data)} data sets we compared the mean ranks of {_all(ranked.mean_ranks)} by "
        f"Friedman's test, with a p-value from permutations{few}."
    ]
