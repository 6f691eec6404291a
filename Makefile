# Every target first sets up what it needs: Debian packages, then a virtual environment in .venv.
# PYTHON=... names the interpreter, if python3 is not one from 3.11 to 3.14.
BIN := .venv/bin
PYTEST := $(BIN)/pytest
LOWEST := build/lowest
IMAGE := build/image
TEST_MODELS := .venv/test-models
# Many tests wait for sound that plays at real speed, so three at once suit even two cores.
JOBS := 3

RUN_PACKAGES := libportaudio2 libasound2-plugins pulseaudio-utils
MICROPHONE_PACKAGES := $(RUN_PACKAGES) pulseaudio
TEST_PACKAGES := $(MICROPHONE_PACKAGES) dbus-daemon ffmpeg fonts-noto-core git openssl systemd \
	gir1.2-gst-rtsp-server-1.0 gstreamer1.0-plugins-base gstreamer1.0-plugins-good python3-gi
IMAGE_PACKAGES := systemd,systemd-sysv,libpam-systemd,dbus,dbus-user-session,sudo,procps,ca-certificates,make,python3

# The benchmarks that have a target of their own, and what two of them need besides.
OWN_PARTS := service display bridge overheads meetings peer
NEEDED_BY_display := browser
NEEDED_BY_bridge := .venv/building/.unpacked

.PHONY: help run demo test test-lowest test-units lint bench $(OWN_PARTS:%=bench-%) install install-bridge uninstall lock networks browser
.NOTPARALLEL:

help:
	@echo "make run            run the daemon on the microphone (ARGS='--device NAME')"
	@echo "make demo           play a synthetic conversation through the daemon and open the display"
	@echo "make install        install the service (SYSTEM=yes: system unit; DISPLAY_UNIT=yes: the display too; WHISPER=yes)"
	@echo "make install-bridge install the bridge to Prometheus and MQTT, with or without a daemon"
	@echo "make uninstall      remove the service, and keep its data"
	@echo "make test           run the tests (CORPUS=FOLDER; ARGS go to pytest)"
	@echo "make lint           ruff, import-linter, mypy and shellcheck"
	@echo "make bench          the benchmarks (CORPUS=FOLDER; ARGS=PART, or ARGS=--help for the parts)"
	@echo "make bench-PART     short for the parts $(OWN_PARTS)"
	@echo "make test-lowest    the tests, on the lowest declared version of each dependency (CORPUS=FOLDER, ARGS)"
	@echo "make test-units     install each unit under a real systemd, in a container (needs root)"
	@echo "make lock           bring requirements.lock in line with pyproject.toml"

ifdef CORPUS
export TALKSTICK_CORPUS := $(CORPUS)
endif

run: networks
	@deploy/need-packages $(RUN_PACKAGES)
	$(BIN)/talkstick run $(ARGS)

demo: networks
	@deploy/demo $(BIN) $(ARGS)

test: .venv/.dev browser .venv/building/.unpacked .venv/pipewire/.unpacked
	@deploy/need-packages $(TEST_PACKAGES)
	@mkdir -p $(TEST_MODELS)
	@$(BIN)/talkstick models fetch --models $(TEST_MODELS) || true
	@# Bytecode and kernels are compiled once here, and not by every process that a test starts.
	@$(BIN)/python -m compileall -q daemon protocol bench
	@$(BIN)/python -c "from tests.support.kernels import compile_all; compile_all()"
	@TALKSTICK_TEST_SEGMENTATION_MODEL=$${TALKSTICK_TEST_SEGMENTATION_MODEL:-$$(find $(TEST_MODELS) -name segmentation.onnx)} \
	TALKSTICK_TEST_VOICE_MODEL=$${TALKSTICK_TEST_VOICE_MODEL:-$$(find $(TEST_MODELS) -name voice.onnx)} \
		$(PYTEST) --numprocesses $(JOBS) --dist loadfile $(ARGS)

# Only what users install is held to its floor, and not the tools for testing.
test-lowest: .venv/.dev browser .venv/building/.unpacked .venv/pipewire/.unpacked
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest-direct --no-deps --extra train --extra whisper \
		pyproject.toml --output-file $(LOWEST)/floors.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST)/bin/python --compile-bytecode \
		--constraints $(LOWEST)/floors.txt --editable '.[dev,train,whisper]'
	ln -s ../../.venv/building ../../.venv/pipewire $(LOWEST)
	$(MAKE) test PYTEST=$(LOWEST)/bin/pytest

test-units: .venv/.dev $(IMAGE)/.made
	@deploy/need-packages systemd-container ffmpeg git
	TALKSTICK_TEST_IMAGE=$(IMAGE) $(PYTEST) tests/deploy/test_under_systemd.py $(ARGS)

# Debian 12, with no more than the README asks for.
$(IMAGE)/.made:
	@deploy/need-packages debootstrap
	rm -rf $(@D) && mkdir -p $(@D)
	debootstrap --variant=minbase --include=$(IMAGE_PACKAGES) bookworm $(@D) >/dev/null
	@touch $@

lint: .venv/.dev
	@deploy/need-packages shellcheck
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	shellcheck --external-sources $$(grep -rlE '^#!.*sh$$' .ci deploy tests/support)

bench: .venv/.dev $(NEEDED_BY_$(firstword $(ARGS)))
	@deploy/need-packages $(MICROPHONE_PACKAGES) ffmpeg
	$(BIN)/python -m bench $(ARGS)

$(OWN_PARTS:%=bench-%): bench-%:
	@$(MAKE) --no-print-directory bench ARGS='$* $(subst ','\'',$(ARGS))'

install:
	@deploy/install $(if $(filter-out no 0 false,$(SYSTEM)),--system) $(if $(filter-out no 0 false,$(DISPLAY_UNIT)),--display) \
		$(if $(filter-out no 0 false,$(WHISPER)),--whisper)

install-bridge:
	@deploy/install --bridge

uninstall:
	@deploy/uninstall

lock:
	@deploy/make-venv .venv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--generate-hashes --no-header --no-annotate --quiet --output-file requirements.lock $(ARGS)

# A failed fetch says so itself, and the daemon runs on the models that it has.
networks: .venv/.run
	@$(BIN)/talkstick models fetch $(filter --captions,$(ARGS)) || true

# Debian calls it chromium, Ubuntu chromium-browser.
browser:
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || \
		deploy/need-packages $$(. /etc/os-release; [ "$$ID" = ubuntu ] && echo chromium-browser || echo chromium)

# For the bridge's tests. From Debian 13 on, promtool is a package of its own.
.venv/building/.unpacked: | .venv/.dev
	@deploy/need-packages --lists
	@tests/support/unpack-packages $(@D) mosquitto $$(apt-cache show promtool 2>/dev/null | grep -q ^Version && echo promtool || echo prometheus)
	@touch $@

# Installed, PipeWire would take PulseAudio's place.
.venv/pipewire/.unpacked: | .venv/.dev
	@deploy/need-packages $(TEST_PACKAGES)
	@deploy/need-packages --lists
	@tests/support/virtual-mic-pipewire unpack $(@D) >/dev/null
	@touch $@

.venv/.run: pyproject.toml requirements.lock
	@deploy/make-venv .venv --editable .
	@touch $@

.venv/.dev: pyproject.toml requirements.lock
	@deploy/make-venv .venv --editable '.[dev,train,whisper]'
	@touch $@ .venv/.run
