"""The stack: a ridge regression of the votes on each of several views of an item, and learned weights.

A view is one vector for each item: from a layer of a frozen encoder, its character n-grams, or a machine
annotator's answer. Each head is weighed by its predictions for items that it never saw.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from hlv.core.errors import InputError
from hlv.core.splits import units_of
from hlv.core.votes import Corpus, Texts
from hlv.methods.baseline import Baseline
from hlv.methods.linear_cost import most_features, stack_cost
from hlv.methods.stack import views
from hlv.methods.stack.encoders import DEFAULT_MODEL, check_languages, fetch, hub_name, suited_to
from hlv.methods.stack.facts import cut_texts, made_of
from hlv.methods.stack.fitting import fit_stack
from hlv.methods.stack.ridge import Rows
from hlv.models.stack import StackModel
from hlv.models.stack_scores import ENCODER
from hlv.runs.kinds import Kind

if TYPE_CHECKING:
    from hlv.models.views import Viewer


@dataclass(frozen=True, kw_only=True)
class Stack(Baseline):
    kind = Kind("weighs several linear models of frozen encoders' vectors and of runs of characters")
    weighs_items = True
    reads_text = False  # machines' answers are enough
    runs_encoders = True

    encoders: list[str] | None
    model: str | None  # the encoder that `model` names
    reading: dict[str, Any] | None  # the `model.*` settings that apply to that encoder alone
    max_tokens: Annotated[int, Field(ge=8)]
    long: Literal["head", "tail", "ends", "windows"]
    ngrams: bool
    machines: bool
    revisions: list[str] | None  # of the encoders that are folders; `identify` writes them
    trainer: Mapping[str, Any] | None = None  # `with_trainer` writes it

    def with_trainer(self, trainer: Mapping[str, Any]) -> Self:
        return replace(self, trainer=trainer)

    def encoder_names(self, corpus: Corpus) -> list[str]:
        """The hub names or folders of the encoders that it tries on this data."""
        if not corpus.has_texts:
            return []
        chosen = self.encoders
        if chosen is None:
            is_default = self.model in (None, hub_name(DEFAULT_MODEL))
            chosen = list(suited_to(corpus).usual) if is_default else [str(self.model)]
        return list(dict.fromkeys(map(hub_name, chosen)))

    def check(self, corpus: Corpus) -> None:
        names = self.encoder_names(corpus)
        if not (names or (self.ngrams and corpus.has_texts) or (self.machines and corpus.machines)):
            raise InputError(
                f"method={self.name} has nothing to learn from in {corpus.name!r}. It needs texts "
                "(data.text) with method.encoders or method.ngrams=true, or machines (data.machines)."
            )
        if units_of(corpus.train).max() == 0:
            raise InputError(
                f"method={self.name} tests each head on training items that it never saw, and those of "
                f"{corpus.name!r} are all one text or one cluster. Add items, or use method=ngrams."
            )
        for name in names:
            fetch(name)

    def cost(self, corpus: Corpus) -> tuple[float, float]:
        return stack_cost(corpus, len(self.encoder_names(corpus)))

    def identify(self, config: dict[str, Any], corpus: Corpus) -> dict[str, Any]:
        """The settings, with the encoders named in full. Nothing is random, so all seeds are one run."""
        names = self.encoder_names(corpus)
        check_languages(names, corpus)  # here, as `check` runs again for each fold
        method = config["method"] | {"encoders": names, "revisions": None}
        if self.model not in names:
            method |= {"model": None, "reading": None}
        if folders := [name for name in names if Path(name).expanduser().is_dir()]:
            from hlv.models.pretrained import Pretrained

            method["revisions"] = [Pretrained.find(name).revision for name in folders]
        return config | {"method": method, "seed": 0}

    def record(self, corpus: Corpus) -> dict[str, Any]:
        return {"deterministic": True}

    def fit(self, corpus: Corpus, seed: int) -> StackModel:
        train = corpus.train
        weight = np.ones(len(train)) if train.weight is None else train.weight
        rows = Rows(weight, units_of(train), judged=np.ones(len(train), bool))
        return self.fit_to(corpus, train.texts, train.distribution, rows)

    def fit_to(self, corpus: Corpus, texts: Texts, distribution: np.ndarray, rows: Rows) -> StackModel:
        """Fit to these texts and their votes' distribution, which need not be the corpus's training split."""
        names = self.encoder_names(corpus)
        viewers = {f"{ENCODER}-{number}": self.viewer(name) for number, name in enumerate(names)}
        offered = [views.encoder_views(texts, viewers)]
        if self.ngrams and corpus.has_texts:
            offered.append(views.surface_views(texts, most_features(corpus)))
        if self.machines:
            offered.append(views.machine_views(texts))
        votes = float(np.median(corpus.train.votes_per_item))
        heads, shares = fit_stack(corpus.labels, chain(*offered), distribution, rows, votes)

        model = StackModel(heads, {key: viewer for key, viewer in viewers.items() if heads.parts_of(key)})
        facts = {"made_of": made_of(shares), "shares": shares, "views": list(heads.weights)}
        if viewers:
            facts |= next(iter(viewers.values())).hardware.record()
        return replace(model, facts=facts | cut_texts(model, corpus))

    def viewer(self, name: str) -> "Viewer":
        """What gives the views of the encoder with this hub name or folder. Making one imports torch."""
        from hlv.models.views import Viewer

        viewer = Viewer.named(name, self.max_tokens, self.long, self.trainer)
        if name == self.model and self.reading:
            return Viewer(replace(viewer.spec, **self.reading), viewer.pretrained, viewer.hardware)
        return viewer
