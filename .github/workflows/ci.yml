# Each job calls a script that also runs on a developer's machine.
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
  stages:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix: # together, the last three run every test once
        include:
          - { name: Lint and types, stage: lint }
          - { name: Installation, stage: install }
          - { name: Other releases of tmux, stage: tmux }
          - { name: Tests and coverage, stage: cover --ignore tests/real, clis: true }
          - { name: Real CLIs, stage: test tests/real --ignore tests/real/suite, clis: true }
          - { name: The suite for every CLI, stage: test tests/real/suite, clis: true }
    # The tests need root, network namespaces and Debian's chromium. Ubuntu's is a snap.
    container:
      image: node:22-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - name: Keep Python's packages
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/uv
            ~/.cache/pip
          key: python-${{ hashFiles('requirements/*.txt') }}
      - name: Keep the agent CLIs
        if: matrix.clis
        uses: actions/cache@v4
        with:
          path: ~/.cache/csp-test-clis
          key: clis-${{ hashFiles('tests/rig/install.py', 'requirements/dev.txt') }}
      - if: matrix.stage == 'tmux'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run ${{ matrix.stage }}

  portable:
    name: ${{ matrix.os }}, Python ${{ matrix.python }} ${{ matrix.flags }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, python: "3.14" }
          - { os: ubuntu-24.04, python: "3.x" } # the newest release
          - { os: ubuntu-24.04, python: "3.11", flags: --lowest }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'macOS'
        run: brew install tmux jq
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes tmux
      - run: pipx install uv
      - run: bin/test ${{ matrix.flags }} --rooms
      - run: bin/check-install
