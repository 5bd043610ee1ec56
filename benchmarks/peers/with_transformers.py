"""A tuned `Trainer` (bf16 where native, fused AdamW, length grouping), and the classification pipeline."""

import tempfile
import timeit
from functools import partial

from turns import end_turn, task

# isort: split
import torch
import transformers


class Turns(transformers.TrainerCallback):
    def on_train_begin(self, *_, **__):
        end_turn()

    def on_step_end(self, *_, **__):
        end_turn()


given = task()
tokenizer = transformers.AutoTokenizer.from_pretrained(given["model"])
model = transformers.AutoModelForSequenceClassification.from_pretrained(given["model"], num_labels=2)
if given["work"] == "train":
    pairs = zip(given["texts"], given["labels"], strict=True)
    examples = [{**tokenizer(text, truncation=True), "label": label} for text, label in pairs]
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=given["batch_size"],
            num_train_epochs=given["epochs"],
            optim="adamw_torch_fused",
            bf16=given["bf16"],
            use_cpu=True,
            max_grad_norm=5,
            # The batches are those that group_by_length made of the whole training set.
            train_sampling_strategy="sequential",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        options = {"train_dataset": examples, "processing_class": tokenizer, "callbacks": [Turns()]}
        transformers.Trainer(model, arguments, **options).train()
else:
    model = model.to(torch.bfloat16) if given["bf16"] else model
    classify = transformers.pipeline("text-classification", model, tokenizer=tokenizer, device="cpu")
    texts = sorted(given["shuffled"], key=len)  # which spares it most of its padding
    end_turn()  # the search for its best batch size then falls in the first pass, which is not the steady one
    trial = {size: timeit.timeit(partial(classify, texts, batch_size=size), number=1) for size in (4, 8, 32)}
    best = min(trial, key=trial.get)
    while True:
        classify(texts, batch_size=best)
        end_turn()
