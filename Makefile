PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test cluster versions check docs bench bench-gpu paper

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hlv needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# hlv alone, without its extras and the development tools.
.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.runtime

demo: .venv/.runtime
	$(BIN)/python train.py -m method=mv,rel,sl,jsd,smf1 seed=0,1,2 model.freeze=true

test: install
	$(BIN)/python -m compileall -q -j 0 src  # once, for the many processes that tests start
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

# Several nodes, and the launcher on a Slurm of its own, all on loopback. Needs `apt install slurm-wlm`.
cluster: install
	$(BIN)/python -m pytest tests/cluster

# All the tests on the lowest versions that pyproject.toml allows, and on Python 3.14, or NEWEST=3.12.
versions: install
	.ci/installed --suite

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site, in build/site. A broken link fails it.
docs: install
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/site

# Flair needs transformers 4, so it has an environment of its own.
.venv-flair/.installed:
	$(PYTHON) -m venv .venv-flair
	.venv-flair/bin/python -m pip install --quiet $$(grep '^torch==' constraints.txt) flair==0.15.1
	touch $@

# Run it with nothing else on the machine. JOBS takes the data settings of the frozen jobs.
JOBS ?= data=sbic
bench: install .venv-flair/.installed
	$(BIN)/python benchmarks/training.py train --flair .venv-flair/bin/python
	$(BIN)/python benchmarks/training.py predict --flair .venv-flair/bin/python
	$(BIN)/python benchmarks/shapes.py
	$(BIN)/python benchmarks/jobs.py $(JOBS)
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/reporting.py
	$(BIN)/python benchmarks/sweeping.py
	$(BIN)/python benchmarks/exporting.py
	$(BIN)/python benchmarks/auto.py time runs/bench

# Checks a GPU against the CPU, then times it. It downloads nothing. Without one: GPU='--device cpu --tiny'
bench-gpu: install
	$(BIN)/python benchmarks/gpu $(GPU)

# The full grid of Kurniawan et al., beside their Table 1. It needs a GPU, and resumes if stopped.
MODELS ?= roberta,olmo
SETTINGS ?= data=sbic
OUT ?= runs/paper
paper: install
	$(BIN)/python train.py -m experiment=hlv_fairness method=mv,rel,sl,jsd,smf1 seed=0,1,2 \
		model=$(MODELS) $(SETTINGS) out=$(OUT); status=$$?; \
	[ ! -f $(OUT)/report/report.json ] || $(BIN)/python benchmarks/paper.py $(OUT)/report/report.json; exit $$status
