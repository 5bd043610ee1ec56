"""An encoder and a head, as one model that predicts, and its weights on disk."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import pydantic
import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from hlv.core.errors import InputError
from hlv.core.files import replacing
from hlv.core.people import People
from hlv.core.votes import Texts, Votes
from hlv.models.annotators import offset_head  # noqa: F401  # so that `head_named` knows it
from hlv.models.annotators.history import HistoryHead
from hlv.models.base import Model, Saved
from hlv.models.encoder import Encoder
from hlv.models.fast.seen_embeddings import SeenRows
from hlv.models.frozen import FrozenEncoder
from hlv.models.hardware import Hardware
from hlv.models.heads import AnnotatorHeads, Head, head_named, kind_of
from hlv.models.pretrained import Pretrained, quiet_libraries
from hlv.models.randomness import own_randomness
from hlv.models.spec import ModelSpec

_ROWS = 1024  # items at a time through the head, whose output grows with the number of annotators


def make_encoder(
    spec: ModelSpec, pretrained: Pretrained, hardware: Hardware, fields: int, to_train: bool = False
) -> Encoder | FrozenEncoder:
    if spec.freeze:
        return FrozenEncoder(spec, pretrained, hardware, fields)
    return Encoder(spec, pretrained, hardware, to_train)


class NeuralModel(nn.Module, Model):
    kind = "neural"

    def __init__(self, encoder: Encoder | FrozenEncoder, head: Head) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    @property
    def modelled(self) -> np.ndarray | None:
        return np.array(self.head.options["modelled"]) if isinstance(self.head, AnnotatorHeads) else None

    @property
    def takes_people(self) -> bool:
        return isinstance(self.head, HistoryHead)

    def predict(self, texts: Texts) -> np.ndarray:
        return self.predict_votes(texts, None)[0]

    @torch.no_grad()
    def predict_votes(self, texts: Texts, votes: Votes | None) -> tuple[np.ndarray, np.ndarray]:
        none = np.zeros(0, np.int64)
        item, annotator = (none, none) if votes is None else (votes.item, votes.annotator)
        crowd, views = [], []
        for start, features in self._features(texts):
            span = slice(*np.searchsorted(item, [start, start + _ROWS]))
            whose = torch.from_numpy(item[span] - start), torch.from_numpy(annotator[span])
            crowd.append(self.head.crowd(features, *whose))
            views.append(self.head.views(features, *whose).exp())
        return self._by_class(crowd), self._by_class(views)

    @torch.no_grad()
    def predict_jury(self, texts: Texts, weights: np.ndarray) -> np.ndarray:
        assert isinstance(self.head, AnnotatorHeads)
        seats = torch.from_numpy(weights).float()
        return self._by_class([self.head.jury(features, seats) for _, features in self._features(texts)])

    @torch.no_grad()
    def predict_people(
        self, texts: Texts, item: np.ndarray, person: np.ndarray, people: People
    ) -> np.ndarray:
        """The probabilities for each pair of a position in `texts` and one of `people`, [M, K]."""
        head, votes = self.head.eval().cpu(), people.votes
        assert isinstance(head, HistoryHead)
        earlier = (
            self.encoder.embed(people.texts) if len(people.texts) else torch.zeros(0, self.encoder.width)
        )
        given = torch.from_numpy(head.labels.by_class(head.labels.one_hot(votes.choice))).float()
        whose = torch.from_numpy(votes.item), torch.from_numpy(votes.annotator)
        profiles = head.profiles_of(earlier, *whose, given, people.traits)
        profiles[list(people.trained)] = head.by_votes[head.place[list(people.trained.values())]]
        asked = torch.from_numpy(item), profiles, torch.from_numpy(person)
        return self._by_class([head.views_of(self.encoder.embed(texts), *asked).exp()])

    def _features(self, texts: Texts) -> Iterator[tuple[int, Tensor]]:
        """The items' vectors in chunks, each with the position of its first item."""
        self.head.eval().cpu()
        return zip(range(0, len(texts), _ROWS), self.encoder.embed(texts).split(_ROWS), strict=True)

    def _by_class(self, parts: list[Tensor]) -> np.ndarray:
        distribution = torch.cat(parts).double()
        return self.head.labels.by_class(distribution / distribution.sum(-1, keepdim=True)).numpy()

    def narrowed(self) -> dict[str, SeenRows]:
        """During a fit, the word embeddings that train in part, by the name of their weight."""
        return {f"{name}.weight": part for name, part in self.named_modules() if isinstance(part, SeenRows)}

    def learned(self) -> dict[str, Tensor]:
        """Every tensor that the pretrained model does not supply, in its ordinary shape."""
        return self.training_state() | {name: rows.whole() for name, rows in self.narrowed().items()}

    def training_state(self) -> dict[str, Tensor]:
        """The tensors of `learned` in the shapes that the optimiser has, from which a fit resumes exactly."""
        trained = {name for name, parameter in self.named_parameters() if parameter.requires_grad}
        state = self.state_dict().items()
        return {k: v for k, v in state if k in trained or not k.startswith("encoder.transformer.")}

    def restore(self, tensors: Mapping[str, Tensor], skip: tuple[str, ...] = ()) -> None:
        """Load what `learned` or `training_state` gave, except names that start as one in `skip`.

        A missing tensor is an error, or it would stay random.
        """
        of_head = {name.removeprefix("head."): tensors[name] for name in tensors if name.startswith("head.")}
        tensors = {**tensors, **{f"head.{name}": own for name, own in self.head.completed(of_head).items()}}
        wanted = {name: tensors[name] for name in self.training_state() if not name.startswith(skip)}
        for name, rows in self.narrowed().items():
            if name in wanted and wanted[name].shape != rows.weight.shape:
                wanted[name] = rows.take(wanted[name])
        self.load_state_dict(wanted, strict=False)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights, and return what `load` needs with them."""
        encoder, unsaved = self.encoder, tuple(f"head.{name}" for name in self.head.eval().unsaved)
        tensors = {name: value for name, value in self.learned().items() if not name.startswith(unsaved)}
        if isinstance(encoder, Encoder) and encoder.spec.tunes_all:
            # In transformers' own format, which other tools can open.
            transformer: Any = encoder.transformer
            with quiet_libraries():
                transformer.save_pretrained(folder / "encoder")
                encoder.pretrained.tokenizer.save_pretrained(folder / "encoder")
            encoder.own_layers.save(folder / "encoder", encoder.spec.pooling)
            tensors = {name: value for name, value in tensors.items() if name.startswith("head.")}
        with replacing(folder / "weights.safetensors") as partial:
            partial.write_bytes(save({name: value.cpu().contiguous() for name, value in tensors.items()}))
        head = {"kind": kind_of(type(self.head)), "options": self.head.options}
        return {"spec": asdict(encoder.spec), "pretrained": asdict(encoder.pretrained), "head": head}

    @classmethod
    @own_randomness()  # new layers draw their first weights
    def load(cls, saved: Saved) -> Self:
        folder, description = saved.folder, saved.description
        kind = head_named(description["head"]["kind"])
        spec = pydantic.TypeAdapter(ModelSpec).validate_python(description["spec"])
        pretrained = _base(folder, spec, Pretrained(**description["pretrained"]))
        fields = saved.document.get("fields", 1)  # only views need it, and older models have none
        encoder = make_encoder(spec, pretrained, Hardware.for_predicting(saved.trainer), fields)
        if isinstance(encoder, FrozenEncoder):
            encoder.viewer.serve(saved.resident)
        head = kind(encoder.width, saved.labels, **description["head"]["options"])
        model = cls(encoder, head)
        model.restore(
            load((folder / "weights.safetensors").read_bytes()), ("encoder.",) if spec.tunes_all else ()
        )
        return model

    def export(self, folder: Path, temperature: float) -> dict[str, Any]:
        from hlv.models.exporting.neural import write_neural

        return write_neural(self, temperature, folder)


def _base(folder: Path, spec: ModelSpec, trained_on: Pretrained) -> Pretrained:
    """Where a saved model's transformer is: in its folder if that was fine-tuned, else where it was."""
    if spec.tunes_all:
        own = (folder / "encoder").resolve(strict=True)
        if any(own.rglob("*.bin")):
            raise InputError(f"{own} holds a pickle, which hlv never writes and does not open.")
        return Pretrained.find(str(own))
    return trained_on.found_again(folder)
