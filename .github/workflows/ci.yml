name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: swift:6.3-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -qq -y make
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make test
      - run: make docs

  packages:
    runs-on: ubuntu-latest
    container:
      image: swift:6.3-bookworm
      # The check mounts, and makes a Debian of its own.
      options: --privileged --tmpfs /tmp:exec,dev,suid
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -qq -y make
      - run: make distcheck
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: .build/dist
          include-hidden-files: true

  android:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: gradle/actions/setup-gradle@v4
        with:
          gradle-version: "8.14"
      - run: gradle --project-dir Android assemble lint

  macos:
    runs-on: macos-26
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: make build
      # The other suites also use curves that Apple's frameworks lack. See docs/evidence/platforms.md.
      - run: >-
          swift test --filter LatchkeyContractTests --filter LatchkeyHTTPClientTests
          --filter LatchkeyKitTests --filter LatchkeyAppleTests

  ios:
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: xcodebuild build -scheme LatchkeyAppleSecurityKey -destination generic/platform=iOS
      - run: xcodebuild build -scheme LatchkeyWebView -destination generic/platform=iOS
      - run: brew install xcodegen
      - working-directory: Examples/iOS
        run: |
          xcodegen
          xcodebuild build -scheme Sample -destination 'generic/platform=iOS Simulator' CODE_SIGNING_ALLOWED=NO
