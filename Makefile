PYTHON ?= python3
# The tested versions are Linux's. Elsewhere, or with `make demo CONSTRAINTS=`, pip chooses.
CONSTRAINTS ?= $(if $(filter Linux,$(shell uname)),constraints.txt)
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

.venv/base-installed: pyproject.toml $(CONSTRAINTS) | .venv/bin/pip
	$(INSTALL) .
	touch $@

.venv/all-installed: pyproject.toml $(CONSTRAINTS) | .venv/bin/pip
	$(INSTALL) '.[train,eval,web,ray,dev]'
	touch $@ .venv/base-installed
