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
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        # The oldest that is supported, and the newest LTS.
        node: ["20.19", "lts/*"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # With it, the tests install the programs that come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - name: Use the runner's Chrome
        if: runner.os == 'Linux'
        run: echo "CHROMIUM=$(command -v google-chrome)" >> "$GITHUB_ENV"
      - name: Use the runner's Chrome, and install what apt would
        if: runner.os == 'macOS'
        run: |
          echo "CHROMIUM=/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" >> "$GITHUB_ENV"
          brew install fish tmux
      - run: .ci/run
