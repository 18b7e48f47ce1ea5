name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  scripts:
    name: .ci/${{ matrix.step }}
    runs-on: ubuntu-24.04
    # The scripts install Debian 12's packages.
    container: golang:1.27-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        step: [generate, lint, test, tiers, bochs, portability, installation]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # In a container the checkout has another owner, which git rejects when go build reads the revision.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run ${{ matrix.step }}

  native:
    name: go test on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04-arm
            isa: neon
          - os: macos-latest
            isa: neon
          - os: windows-latest
    env:
      STRIDED_EXPECT_ISA: ${{ matrix.isa }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - run: go test ./...
      - run: go -C examples test ./...
