# Each target installs what it needs first. `make run ARGS="--config my.json"` passes flags to the server.
SHELL := bash
VENV := .build/venv/bin
SWIFT_SOURCES := Package.swift Sources Tests Examples
SCRIPTS := $(wildcard Sources/LatchkeyServer/Pages/Files/*.js Sources/LatchkeyUAF/DOM/*.js)

.PHONY: run build test lint unit interop format libraries tools

run: build
	.build/release/latchkey serve $(ARGS)

build: libraries
	swift build --configuration release --product latchkey

test: lint unit interop

lint: tools
	swift format lint --strict --parallel --recursive $(SWIFT_SOURCES)
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy --strict Examples
	NODE_PATH=/usr/share/nodejs eslint --format unix --no-eslintrc --config .eslintrc.json $(SCRIPTS)
	tsc --allowJs --checkJs --noEmit --strict --target es2020 --module es2020 --lib es2020,dom,dom.iterable $(SCRIPTS)
	shellcheck .ci/run Scripts/*.sh

unit: tools
	swift build --build-tests -debug-info-format none -Xswiftc -warnings-as-errors
	swift test --skip-build --disable-xctest

interop: unit
	$(VENV)/pytest

format: tools
	swift format --in-place --parallel --recursive $(SWIFT_SOURCES)
	$(VENV)/ruff format .

libraries:
	@Scripts/install-packages.sh build

tools:
	@Scripts/install-packages.sh test
