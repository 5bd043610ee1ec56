"""Which encoders suit a data set, and fetching them. No torch loads for one that is already here."""

from dataclasses import dataclass

from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.core.votes import Corpus, Texts
from hlv.models.hub import is_downloaded
from hlv.models.language import language_of
from hlv.models.presets import frozen_spec

DEFAULT_MODEL = "minilm"
_ENGLISH = ("minilm", "e5_small", "nli", "mpnet_base", "toxic_bert", "bert", "roberta", "modernbert")
TRAINED_ON = {"nli": "SNLI and MultiNLI", "toxic_bert": "Jigsaw's toxic comments"}
"""The presets that have seen the labels of public corpora, from which users may well draw their items."""


@dataclass(frozen=True)
class Suited:
    """The encoders that suit one data set, as presets of `conf/model`."""

    usual: tuple[str, ...]  # the first also suits the methods that train a head on one encoder
    larger: tuple[str, ...]  # for more time, the likeliest to help first
    to_fine_tune: str  # the one of those to fine-tune, with yet more time


def suited_to(corpus: Corpus) -> Suited:
    if not language_of(corpus).english:
        return Suited(("multilingual_minilm",), ("multilingual",), "multilingual")
    if sum(any(field) for field in corpus.train.texts.fields) == 2:  # a field that is always blank is none
        return Suited((DEFAULT_MODEL, "e5_small", "nli"), ("mpnet_base", "toxic_bert"), "mpnet_base")
    return Suited((DEFAULT_MODEL, "e5_small"), ("toxic_bert", "mpnet_base"), "mpnet_base")


def hub_name(encoder: str) -> str:
    """The hub name of a preset. A hub name or a folder stays as it is."""
    return frozen_spec(encoder).name


def check_languages(names: list[str], corpus: Corpus) -> None:
    """Warn if the texts are not English, and all the encoders know nothing else."""
    if names and set(names) <= set(map(hub_name, _ENGLISH)) and not (language := language_of(corpus)).english:
        warn(
            f"The texts are {language}, and the stack's encoders know only English. "
            "Set 'method.encoders=[multilingual_minilm]'."
        )


def reads_each_field(name: str) -> bool:
    """A cross-encoder learned to compare texts, so it is given only all the fields together."""
    return not name.startswith("cross-encoder/")


def fetch(name: str) -> None:
    """Download the encoder with this hub name, unless it is here. Raise InputError if that fails."""
    if is_downloaded(name):
        return
    from hlv.models.views import Viewer

    try:
        viewer = Viewer.named(name)
        Viewer(viewer.spec, viewer.pretrained, viewer.hardware, caches=False).views(Texts(["a text"]))
    except InputError as error:
        raise InputError(
            f"{str(error).splitlines()[0]}\nCheck the name and the network. Or give the stack other "
            "encoders, as a list of presets or folders, in method.encoders "
            "(in a multirun, +suggested.encoders)."
        ) from error
