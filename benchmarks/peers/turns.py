"""Systems that take turns, each in a process of its own, so that a drift in the machine's speed cancels.

It needs no hlv, as Flair runs in an environment of its own.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

_MARK = "turn ended: "
_began = time.perf_counter()


def task():
    """In a system's process: what `take_turns` gave it to do."""
    return json.loads(Path(sys.argv[1]).read_text())


def end_turn(seconds=None):
    """In a system's process: report this turn, and sleep until the next. The first turn is its start."""
    # Linux's own count. That of `getrusage` would start at the parent's peak.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    report = [seconds or time.perf_counter() - _began, peak / 1e9]
    print(f"\n{_MARK}{json.dumps(report)}", file=sys.__stdout__, flush=True)
    if not sys.stdin.readline():
        sys.exit()
    restart_turn()


def restart_turn():
    global _began
    _began = time.perf_counter()


@dataclass
class System:
    script: str  # `with_SCRIPT.py`, in this folder
    task: dict
    python: str = sys.executable
    seconds: list[float] = field(default_factory=list)  # of each turn after the start
    start: float = 0.0
    peak_gb: float = 0.0


def take_turns(systems, turns):
    """Start the systems one by one, give each that many turns, and fill in their measurements."""
    with tempfile.TemporaryDirectory() as folder:
        running = []
        for number, system in enumerate(systems):
            file, log = Path(folder, f"{number}.json"), Path(folder, f"{number}.log")
            file.write_text(json.dumps(system.task))
            command = [system.python, Path(__file__).with_name(f"with_{system.script}.py"), file]
            with log.open("w") as errors:
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
                process = subprocess.Popen(command, text=True, **pipes)
            system.start, _ = _wait(process, log)
            running.append((system, process, log))
        for _ in range(turns):
            for system, process, log in running:
                print(file=process.stdin, flush=True)
                seconds, system.peak_gb = _wait(process, log)
                system.seconds.append(seconds)
            running.reverse()  # so that no system always follows the same one
        for _, process, _ in running:
            process.communicate()


def _wait(process, log):
    for line in process.stdout:
        if line.startswith(_MARK):
            return json.loads(line.removeprefix(_MARK))
    sys.exit(log.read_text())
