"""hlv's job and a tuned `Trainer`, on the same weights, texts and batch size. The second epoch is timed."""

import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import lightning
import pandas as pd
import peft
import torch
import transformers
from stand_ins import Case
from transformers.trainer_pt_utils import get_length_grouped_indices

from hlv.config import settings
from hlv.jobs.train.job import Job
from hlv.models.hardware import Hardware

SORTED_TOGETHER = 50  # batches, as Trainer's length grouping does on a large set


@dataclass(frozen=True)
class Task:
    case: Case
    model: Path
    texts: list[str]
    hardware: Hardware


class Clock:
    """The seconds of the latest epoch's steps."""

    def start(self):
        self.started = self._now()

    def stop(self):
        self.seconds = self._now() - self.started

    def _now(self):
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return time.perf_counter()


def with_hlv(task, clock, folder):
    class Timing(lightning.Callback):
        def on_train_epoch_start(self, *_):
            clock.start()

        def on_train_batch_end(self, trainer, *_):
            if trainer.is_last_batch:
                clock.stop()

    texts = ["0", "1", *task.texts]
    votes = pd.DataFrame({"text": texts, "label": [i % 2 for i in range(len(texts))]})
    votes.assign(split=["dev", "test", *["train"] * len(task.texts)]).to_csv(
        folder / "votes.csv", index_label="id"
    )
    words = ["data=table", f"data.path={folder / 'votes.csv'}", "method=mv", "epochs=2"]
    words += [f"batch_size={task.case.batch_size}", "checkpoint_minutes=null"]
    Job.prepare(settings.compose([*task.case.settings(task.model, task.hardware), *words])).train(
        folder, None, [Timing()]
    )


def with_trainer(task, clock, folder):
    """Fused AdamW, batches of similar length, and half precision on any GPU: fp16 where there is no bf16."""

    class Timing(transformers.TrainerCallback):
        def on_epoch_begin(self, *_, **__):
            clock.start()

        def on_epoch_end(self, *_, **__):
            clock.stop()

    spec, hardware, size = task.case.spec(task.model), task.hardware, task.case.batch_size
    fp16 = hardware.device.type == "cuda" and not hardware.bf16
    tokenizer = transformers.AutoTokenizer.from_pretrained(task.model)
    rows = [tokenizer(text, truncation=True, max_length=spec.max_tokens) for text in task.texts]
    lengths, rng = [len(row["input_ids"]) for row in rows], torch.Generator().manual_seed(0)
    order = get_length_grouped_indices(lengths, size, SORTED_TOGETHER, rng)
    arguments = transformers.TrainingArguments(
        folder,
        per_device_train_batch_size=size,
        num_train_epochs=2,
        optim="adamw_torch_fused",
        bf16=hardware.bf16,
        fp16=fp16,
        use_cpu=hardware.device.type == "cpu",
        gradient_checkpointing=spec.gradient_checkpointing,
        gradient_checkpointing_kwargs={"use_reentrant": False},
        train_sampling_strategy="sequential",
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    transformers.Trainer(
        _classifier(spec, hardware, torch.float16 if fp16 else torch.bfloat16 if hardware.bf16 else None),
        arguments,
        train_dataset=[{**rows[i], "label": i % 2} for i in order],
        processing_class=tokenizer,
        callbacks=[Timing()],
    ).train()


def _classifier(spec, hardware, half):
    dtype = half if half and spec.lora else torch.float32
    options = {"num_labels": 2, "dtype": dtype, "device_map": hardware.device, "use_cache": False}
    if spec.quantize:
        options["quantization_config"] = transformers.BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_use_double_quant=True,
            bnb_4bit_compute_dtype=dtype,
        )
    model = transformers.AutoModelForSequenceClassification.from_pretrained(spec.name, **options)
    if not spec.lora:
        return model
    lora = {"r": spec.lora.rank, "lora_alpha": spec.lora.alpha, "target_modules": spec.lora.targets}
    model = peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_CLS", **lora))
    for weight in model.parameters():
        if weight.requires_grad:
            weight.data = weight.data.float()
    return model


SYSTEMS = {"hlv": with_hlv, "Trainer": with_trainer}


@contextmanager
def silently():
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        yield


def measure(name, task):
    """Items a second, and the most bytes that torch allocated on the GPU, if it used one."""
    transformers.logging.set_verbosity_error()
    with TemporaryDirectory() as folder, silently():
        SYSTEMS[name](task, clock := Clock(), Path(folder))
    peak = torch.cuda.max_memory_allocated() if task.hardware.device.type == "cuda" else None
    return len(task.texts) / clock.seconds, peak


def measure_alone(name, task):
    """In a new process, so that no system inherits another's memory, settings or warm kernels."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, name, task).result()
