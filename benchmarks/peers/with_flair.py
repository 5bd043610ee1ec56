"""Flair's fine-tuning with its defaults, as Kurniawan et al. run it."""

import tempfile

from turns import end_turn, task

# isort: split
from flair.data import Corpus, Sentence
from flair.embeddings import TransformerDocumentEmbeddings
from flair.models import TextClassifier
from flair.trainers import ModelTrainer
from flair.trainers.plugins import TrainerPlugin


class Turns(TrainerPlugin):
    @TrainerPlugin.hook
    def before_training_epoch(self, epoch, **_):
        if epoch == 1:
            end_turn()

    @TrainerPlugin.hook
    def after_training_batch(self, **_):
        end_turn()


given = task()
pairs = zip(given["texts"], given["labels"], strict=True)
corpus = Corpus(
    [Sentence(text).add_label("label", str(label)) for text, label in pairs], sample_missing_splits=False
)
embeddings = TransformerDocumentEmbeddings(given["model"], fine_tune=True)
model = TextClassifier(embeddings, label_type="label", label_dictionary=corpus.make_label_dictionary("label"))
if given["work"] == "train":
    with tempfile.TemporaryDirectory() as folder:
        options = {"mini_batch_size": given["batch_size"], "max_epochs": given["epochs"]}
        ModelTrainer(model, corpus).fine_tune(folder, plugins=[Turns()], save_final_model=False, **options)
while True:
    end_turn()
    model.eval().predict([Sentence(text) for text in given["shuffled"]])
