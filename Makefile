PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test test-all lint wheel requirements translations

demo: install
	$(BIN)/python manage.py demo $(if $(PORT),--port $(PORT))

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 -m "not slow" $(ARGS)

test-all: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

wheel: .venv/installed-dev
	$(BIN)/hatchling build --target wheel

# Needs uv. Add ARGS=--upgrade to move to newer versions.
requirements:
	uv pip compile pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -q -o requirements/base.txt $(ARGS)
	uv pip compile pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -q -o requirements/dev.txt --extra dev -c requirements/base.txt $(ARGS)

# Needs gettext. Add ARGS="--locale pl" to start another language for the patients' pages.
translations:
	cd interventions/self_service && ../../$(BIN)/django-admin makemessages --no-location --no-obsolete $(or $(ARGS),--all)
	cd interventions/self_service && ../../$(BIN)/django-admin compilemessages

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Showup needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements/base.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -r requirements/base.txt
	touch $@

.venv/installed-dev: requirements/dev.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -r requirements/dev.txt
	touch $@ .venv/installed
