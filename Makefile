# Every target sets the machine up first; scripts/setup.sh does nothing when it is up to date.
SHELL := bash
RUN := source scripts/env.sh &&

# These tests start no stack, so they can use whatever CPU the others leave.
WITHOUT_STACKS := $(addprefix src/mpact_,core data ik perception planner policy safety training) \
	$(patsubst %,src/mpact_eval/test/test_%.py,falls firmware guards tracking_evaluation) \
	src/mpact/test/test_rehearsal.py src/mpact_bringup/test/test_predictor_page.py

.PHONY: demo test test-with-stacks test-without-stacks test-manual format setup

# At a terminal the demo stays up afterwards, for its web page.
demo: setup
	$(RUN) mpact sim --task "put the apple in the bowl" $$([ -t 0 ] && echo --stay)

setup:
	scripts/setup.sh

test:
	scripts/setup.sh --test
	$(RUN) ruff check && ruff format --check && mypy
	$(MAKE) --jobs=2 --output-sync --keep-going test-with-stacks test-without-stacks

test-with-stacks:
	$(RUN) pytest $(addprefix --ignore=,$(WITHOUT_STACKS))

test-without-stacks:
	$(RUN) nice -n 19 pytest $(WITHOUT_STACKS)

# Every command that the manual shows, also those that are too slow for `make test`.
test-manual:
	scripts/setup.sh --test
	$(RUN) MPACT_TEST_MANUAL=1 pytest src/mpact_bringup/test/test_manual.py

format:
	$(RUN) ruff check --fix && ruff format
