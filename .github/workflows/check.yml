name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements.lock
      - name: Install what the tests drive (Linux)
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y tmux zsh fish shellcheck mandoc xclip xvfb less jq zstd vim
          echo CCFIND_TEST_NO_SKIPS=1 >> "$GITHUB_ENV"
      - name: Install what the tests drive (macOS)
        if: runner.os == 'macOS'
        run: brew install tmux bash fish shellcheck mandoc
      - run: bin/check
