TESTED := $(shell cat .python-version)
PYTHON ?= $(if $(shell command -v python$(TESTED)),python$(TESTED),python3)
# The tested versions are for that Python on Linux. Elsewhere, or with `make demo CONSTRAINTS=`, pip chooses.
CONSTRAINTS ?= $(if $(and $(filter Linux,$(shell uname)),$(filter $(TESTED).%,$(shell .venv/bin/python -V))),constraints.txt)
INSTALL = .venv/bin/python -m pip install --prefer-binary $(addprefix -c ,$(CONSTRAINTS)) -e

.PHONY: demo test lint

demo: .venv/base-installed
	.venv/bin/skyfollow demo

test: .venv/all-installed
	.venv/bin/python -m pytest $(TESTS)

lint: .venv/all-installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/base-installed: pyproject.toml constraints.txt | .venv/bin/pip
	$(INSTALL) .
	touch $@

.venv/all-installed: pyproject.toml constraints.txt | .venv/bin/pip
	$(INSTALL) '.[train,eval,web,ray,dev]'
	touch $@ .venv/base-installed
