# Every target sets the machine up first; scripts/setup.sh does nothing when it is up to date.
SHELL := bash
RUN := source scripts/env.sh &&

.PHONY: demo test format setup

# At a terminal the demo stays up afterwards, for its web page.
demo: setup
	$(RUN) mpact sim --task "put the apple in the bowl" $$([ -t 0 ] && echo --stay)

setup:
	scripts/setup.sh

test:
	scripts/setup.sh --test
	$(RUN) ruff check && ruff format --check && mypy && pytest

format:
	$(RUN) ruff check --fix && ruff format
