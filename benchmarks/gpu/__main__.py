"""Checks a GPU's results against the CPU's, then times RoBERTa and 7B LoRA beside transformers' Trainer.

It downloads nothing: the weights are random and the texts synthetic. The models need 23 GB under TMPDIR.
The status is 1 if a check fails or a system cannot run, and 2 if something is missing before the start.
"""

import argparse
import os
import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import agreement
import systems
import torch
from stand_ins import CASES, SHALLOW, TINY, config_of, make_texts, tensors_of, write_model

from hlv.core.errors import HlvError, InputError
from hlv.core.process import free_memory
from hlv.jobs.multirun.failures import Failure
from hlv.models.hardware import Hardware


def find_hardware(device):
    if device == "cuda":
        if not torch.cuda.device_count():
            cause = "sees no NVIDIA GPU (try nvidia-smi)" if torch.version.cuda else "was built without CUDA"
            raise InputError(
                f"Nothing was checked or timed: torch {torch.__version__} {cause}.\n"
                "To try the benchmark itself without a GPU, add --device cpu --tiny."
            )
        # Trainer would spread a batch over all the GPUs that it sees.
        os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    return Hardware.detect(device)


def check_disk(configs):
    sizes = [sum(tensor.nbytes for tensor in tensors_of(config).values()) for config in configs]
    needed = sum(size + min(8 * size, 4e9) for size in sizes)  # with the checkpoints
    if needed > (free := shutil.disk_usage(tempfile.gettempdir()).free):
        raise InputError(
            f"The random models need {needed / 1e9:.0f} GB, and {tempfile.gettempdir()} has "
            f"{free / 1e9:.0f} GB free. Set TMPDIR to a larger disk, or add --cases roberta."
        )


def check(case, hardware, tiny, folder):
    """Two layers of the full width. Prints each check, and returns whether all passed."""
    config = config_of(case.preset, **(TINY if tiny else SHALLOW), **agreement.NO_DROPOUT)
    model, texts = write_model(config, folder), make_texts(6, config)
    hardwares = [Hardware(hardware.device, bf16) for bf16 in sorted({False, hardware.bf16})]
    with systems.silently():
        found = [*agreement.steps(case, model, texts, hardwares)]
        found.append(agreement.saved_run(case, model, texts, hardware, folder / "runs"))
    for name, error, limit in found:
        print(f"  {name:22}{error:9.1e}{limit:9.0e}  {'ok' if error <= limit else 'FAILED'}", flush=True)
    return all(error <= limit for _, error, limit in found)


def race(task):
    """Prints a row for each system, and returns whether both ran."""
    rates = {}
    for name in systems.SYSTEMS:
        try:
            rates[name], peak = systems.measure_alone(name, task)
        except Exception as error:  # on a small GPU, the 4-bit case may still fit
            print(f"  {name:22}did not run: {Failure.of(error).summary}", flush=True)
            continue
        ratio = f"{rates['hlv'] / rates[name]:.2f}x" if "hlv" in rates else "-"
        print(f"  {name:22}{rates[name]:9.1f}{ratio:>9}{f'{peak / 1e9:.2f}' if peak else '-':>9}", flush=True)
    return len(rates) == len(systems.SYSTEMS)


def run(args, scratch):
    hardware, cases = find_hardware(args.device), {name: CASES[name] for name in args.cases}
    for case in cases.values():
        case.spec(scratch)  # refuses 4 bits without their extra
    configs = {case.preset: config_of(case.preset, **(TINY if args.tiny else {})) for case in cases.values()}
    check_disk(configs.values() if "time" in args.only else [])
    device = torch.cuda.get_device_name() if args.device == "cuda" else "The CPU (no GPU is tested)"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "peft"))
    print(f"{device}, {hardware.memory() / 1e9:.0f} GB, {'bf16' if hardware.bf16 else 'fp32'}; {libraries}")
    if args.tiny:
        print("The shapes are tiny, so the times say nothing of real models.")
    passed = []
    for name, case in cases.items() if "check" in args.only else ():
        print(f"\n{name + ' against the CPU':24}{'error':>9}{'limit':>9}", flush=True)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            passed.append(check(case, hardware, args.tiny, Path(folder)))
        free_memory()
    for name, case in cases.items() if "time" in args.only else ():
        config, model = configs[case.preset], scratch / case.preset
        batches = args.batches or (2 if args.tiny else case.batches)
        title = f"{name}, {batches} x {case.batch_size} texts"
        print(f"\n{title:24}{'items/s':>9}{'hlv is':>9}{'GPU GB':>9}", flush=True)
        if not model.exists():
            write_model(config, model)
        passed.append(
            race(systems.Task(case, model, make_texts(batches * case.batch_size, config), hardware))
        )
    return all(passed)


def main(words=None):
    parser = argparse.ArgumentParser("benchmarks/gpu", description=__doc__)
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    parser.add_argument("--tiny", action="store_true", help="tiny shapes, to try the benchmark itself")
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=list(CASES))
    parser.add_argument("--only", nargs=1, default=["check", "time"], choices=["check", "time"])
    parser.add_argument("--batches", type=int, choices=range(1, 10_000), metavar="N", help="in an epoch")
    args = parser.parse_args(words)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if run(args, Path(scratch)) else 1
    except HlvError as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1


if __name__ == "__main__":
    sys.exit(main())
