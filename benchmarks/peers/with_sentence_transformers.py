"""sentence-transformers with its defaults, which sort the texts by length."""

from turns import end_turn, task

# isort: split
from sentence_transformers import SentenceTransformer

given = task()
model = SentenceTransformer(given["model"], device="cpu")
model.max_seq_length = 128
while True:
    end_turn()
    model.encode(given["shuffled"])
