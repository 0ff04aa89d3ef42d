# Each target installs what it needs first. `make run ARGS="--config my.json"` passes flags to the server.
SHELL := bash
VENV := .build/venv/bin
SWIFT_SOURCES := Package.swift Sources Tests Examples Benchmarks
DEBUG := -debug-info-format none -Xswiftc -warnings-as-errors
# With the Swift runtime inside it, the binary runs where there is no toolchain.
RELEASE := --configuration release $(if $(filter Linux,$(shell uname)),--static-swift-stdlib)
SWIFT_TEST := swift test --skip-build --disable-xctest
STAND_INS := --package-path Tests/StandIns --scratch-path .build/stand-ins
SCRIPTS := $(wildcard Sources/LatchkeyServer/Pages/Files/*.js Sources/LatchkeyUAF/DOM/*.js Examples/SinglePageApp/*.js)
LINTED := .build/linted
# The files with one extension, in those of the folders that exist.
files = $(shell find $(wildcard $2) -name .build -prune -o -type f -name '*.$1' -print)

.PHONY: run build test check lint lint-changed compile stand-ins unit apple api docs interop demo bench format libraries tools
.PHONY: toolchain install uninstall dist distcheck

run: build
	.build/release/latchkey serve $(ARGS)

build: toolchain libraries
	swift build $(RELEASE) --product latchkey

test: lint unit apple api interop android-if-possible demo

# The quick loop: lints what has changed, builds, and runs the Swift tests on SQLite.
check: lint-changed compile
	$(SWIFT_TEST) $(ARGS)

lint:
	@$(MAKE) --no-print-directory --always-make lint-changed

# Each stamp tells when its linter last passed, so $? is the files that have changed since.
lint-changed: $(addprefix $(LINTED)/,swift python javascript shell)

$(LINTED)/swift: $(call files,swift,$(SWIFT_SOURCES)) | toolchain tools $(LINTED)
	@echo "swift format lint: $(words $?) of $(words $^) files"
	@swift format lint --strict --parallel $?
	@touch $@

$(LINTED)/python: $(call files,py,Benchmarks Examples Interop Scripts) pyproject.toml | tools $(LINTED)
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	@touch $@

$(LINTED)/javascript: $(SCRIPTS) .eslintrc.json | tools $(LINTED)
	NODE_PATH=/usr/share/nodejs eslint --format unix --no-eslintrc --config .eslintrc.json $(SCRIPTS)
	tsc --allowJs --checkJs --noEmit --strict --target es2020 --module es2020 --lib es2020,dom,dom.iterable $(SCRIPTS)
	@touch $@

$(LINTED)/shell: $(wildcard .ci/run Scripts/*.sh Examples/*/*.sh Deploy/debian/p*) | tools $(LINTED)
	shellcheck $^
	@touch $@

$(LINTED):
	@mkdir -p $@

# A module may import only what it depends on in Package.swift, which keeps the floors of docs/concepts/architecture.md.
compile: toolchain tools
	swift build --build-tests $(DEBUG) --explicit-target-dependency-import-check error

# The store, the rules and the server are tested on SQLite, and again on a private PostgreSQL.
unit: compile
	$(SWIFT_TEST)
	Scripts/postgres.sh $(SWIFT_TEST) --filter 'LatchkeyStoreTests|LatchkeyIdentityTests|LatchkeyServerTests'

# The adapters for Apple's frameworks, against stand-ins and the real server, and the compiler's checks for iOS and macOS.
# The stand-ins are one phone, so a fault that one test plants there would hit any test beside it.
apple: compile stand-ins
	$(SWIFT_TEST) $(STAND_INS) --no-parallel
	$(VENV)/python Scripts/apple_check.py

stand-ins: toolchain tools
	swift build --build-tests $(STAND_INS) $(DEBUG)

# Holds the public API against docs/reference/public-api.txt. `make api ARGS=add` lists what is new.
api: compile stand-ins
	$(VENV)/python Scripts/public_api.py $(ARGS)

docs: compile stand-ins
	$(VENV)/python Scripts/public_api.py document

interop: compile
	$(VENV)/pytest --numprocesses 3 --dist loadfile

demo: toolchain libraries
	swift build --product latchkey $(DEBUG)
	Examples/Tour/run.sh .build/debug/latchkey

# The baseline is version 1.0.0, built from its commit. BASELINE=FILE compares with another binary.
RELEASED := 618ba03
BASELINE := .build/released/$(RELEASED)/latchkey

bench: build tools $(BASELINE)
	swift build $(RELEASE) --product LatchkeyBench
	POSTGRES_FSYNC=on PYTHONPATH=Interop Scripts/postgres.sh $(VENV)/python Benchmarks/run.py --baseline $(BASELINE) $(ARGS)

.build/released/%/latchkey: | libraries
	mkdir -p $(@D)
	git archive --output $(@D)/source.tar $*
	tar --extract --file $(@D)/source.tar --directory $(@D)
	swift build $(RELEASE) --package-path $(@D) --product latchkey
	cp $(@D)/.build/release/latchkey $@

# BINARY=FILE packages a binary that is built already. Under sudo nothing is built, so run `make build` first.
PREFIX ?= /usr/local
BINARY := .build/release/latchkey
BUILD := $(if $(SUDO_USER)$(filter command,$(origin BINARY)),,build)

install: $(BUILD)
	Scripts/install.sh "$(BINARY)" "$(PREFIX)" "$(DESTDIR)"

uninstall:
	Scripts/install.sh --remove "$(PREFIX)" "$(DESTDIR)"

dist: $(BUILD)
	@Scripts/install-packages.sh dist
	Scripts/dist.sh "$(BINARY)" .build/dist

# It needs root, for a Debian of its own in a temporary folder.
distcheck: dist
	@Scripts/install-packages.sh distcheck
	LATCHKEY_BINARY="$(abspath $(BINARY))" $(VENV)/pytest Interop/packaging/check_*.py

# The Android SDK. Kotlin and ktlint come from conda-forge, since Debian's are too old.
# With LATCHKEY_BINARY set, its tests use that server, and no Swift is built.
.PHONY: android android-if-possible
KOTLIN := .build/kotlin/installed
NO_KOTLIN := Kotlin comes from conda-forge, which needs micromamba on the PATH.

android: $(KOTLIN) $(if $(LATCHKEY_BINARY),tools,compile)
	@Scripts/install-packages.sh android
	$(MAKE) -C Android $(ARGS)

android-if-possible: export MAY_LACK_PLATFORM := yes
android-if-possible: $(if $(wildcard $(KOTLIN))$(shell command -v micromamba),android)
	@$(if $^,,echo "Skipped the Android SDK: $(NO_KOTLIN)")

$(KOTLIN): Android/tools.txt
	@command -v micromamba >/dev/null || { echo "$(NO_KOTLIN)" >&2; exit 1; }
	micromamba create --yes --quiet --prefix "$(abspath $(@D))" --override-channels --channel conda-forge --no-deps --file $<
	@touch $@

# Other people's programs as clients. They come from conda-forge, so it needs micromamba.
.PHONY: peers
peers: compile .build/peers/installed
	$(VENV)/pytest Interop/peers/check_*.py

.build/peers/installed: Interop/peers/packages.txt
	micromamba create --yes --quiet --prefix "$(abspath $(@D))" --override-channels --channel conda-forge --file $<
	@touch $@

.PHONY: races leaks
races: toolchain tools
	swift build --build-tests --sanitize thread --scratch-path .build/races
	Scripts/sanitize.sh races .build/races/debug Interop/operations Interop/server/test_serving.py Interop/phone

leaks: compile
	Scripts/sanitize.sh leaks .build/debug Interop --ignore Interop/manual

.PHONY: fuzz growth fuzzer
FUZZER := .build/fuzz/release/LatchkeyFuzz
SECONDS := 120

fuzz: fuzzer
	Scripts/fuzz.sh $(FUZZER) $(SECONDS) $(TARGETS)

growth: fuzzer
	$(FUZZER) growth

fuzzer: toolchain libraries
	LATCHKEY_FUZZ=1 swift build --configuration release --product LatchkeyFuzz --scratch-path .build/fuzz \
		-debug-info-format none -Xswiftc -enable-testing -Xswiftc -sanitize=fuzzer,address

# Keeps what this version stores, for every later one to open. A release names itself, as in VERSION=2.0.0,
# and its folder replaces the unreleased one.
VERSION := unreleased
.PHONY: fixtures
fixtures: compile
	LATCHKEY_FIXTURE=$(VERSION) $(SWIFT_TEST) --filter whatThisVersionStoresOpens
	Scripts/postgres.sh Scripts/dump-fixture.sh .build/debug/latchkey Tests/Fixtures/$(VERSION)

format: toolchain tools
	swift format --in-place --parallel --recursive $(SWIFT_SOURCES)
	$(VENV)/ruff format .

# First among the prerequisites, so that nothing is installed for a build that cannot start.
NO_SWIFT := Swift is not on the PATH. Install Swift 6.3 from https://www.swift.org/install/ and run make again.
toolchain:
	@command -v swift >/dev/null || { echo "$(NO_SWIFT)" >&2; exit 1; }

libraries:
	@Scripts/install-packages.sh build

tools:
	@Scripts/install-packages.sh test
