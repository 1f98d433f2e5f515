# Each target makes its own virtual environment. PYTHON must be 3.11 or newer.
PYTHON ?= python3

.PHONY: demo test lint

demo: .venv-demo/installed
	.venv-demo/bin/driftvec demo

test: .venv-test/installed
	.venv-test/bin/pytest

lint: .venv-test/installed
	.venv-test/bin/pip install --quiet --editable '.[lint]'
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/pyright --pythonpath .venv-test/bin/python

.PRECIOUS: .venv-%/installed
.venv-%/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --editable '.[$*]'
	touch $@
