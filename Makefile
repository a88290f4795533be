# Every target sets the machine up first; scripts/setup.sh does nothing when it is up to date.
SHELL := bash
RUN := source scripts/env.sh &&

# These tests start no stack, so they can use whatever CPU the others leave. They come in parts,
# so that both cores have work until the end.
LIBRARIES := $(addprefix src/mpact_,core data ik perception planner policy safety)
TRAINING := src/mpact_training src/mpact_bringup/test/test_predictor_page.py
GUARDS := src/mpact_eval/test/test_guards.py
TRIALS := $(patsubst %,src/mpact_eval/test/test_%.py,falls firmware tracking_evaluation) \
	src/mpact/test/test_rehearsal.py
CHECKS := test-with-stacks lint test-training test-libraries test-guards test-trials

.PHONY: demo test $(CHECKS) test-manual format setup

# At a terminal the demo stays up afterwards, for its web page.
demo: setup
	$(RUN) mpact sim --task "put the apple in the bowl" $$([ -t 0 ] && echo --stay)

setup:
	scripts/setup.sh

test:
	scripts/setup.sh --test
	$(MAKE) --jobs=2 --output-sync --keep-going $(CHECKS)

lint:
	$(RUN) ruff check && ruff format --check && nice -n 19 mypy

test-with-stacks:
	$(RUN) pytest $(addprefix --ignore=,$(LIBRARIES) $(TRAINING) $(GUARDS) $(TRIALS))

test-libraries:
	$(RUN) nice -n 19 pytest $(LIBRARIES)

test-training:
	$(RUN) nice -n 19 pytest $(TRAINING)

test-guards:
	$(RUN) nice -n 19 pytest $(GUARDS)

test-trials:
	$(RUN) nice -n 19 pytest $(TRIALS)

# Every command that the manual shows, also those that are too slow for `make test`.
test-manual:
	scripts/setup.sh --test
	$(RUN) MPACT_TEST_MANUAL=1 pytest src/mpact_bringup/test/test_manual.py

format:
	$(RUN) ruff check --fix && ruff format
