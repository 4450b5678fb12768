name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test-and-bundle:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep line ends as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: |
          rustup toolchain install 1.95 --profile minimal --component clippy --component rustfmt
          rustup default 1.95
      - uses: Swatinem/rust-cache@v2

      - name: Every test
        if: runner.os == 'Linux'
        run: scripts/test --all
      # The tests of the window and of the clients need X11 and a Unix shell.
      - name: The Rust tests
        if: runner.os != 'Linux'
        run: |
          npm ci --ignore-scripts
          cargo clippy --locked --workspace --all-targets -- -D warnings
          cargo test --locked --workspace

      - name: Installers
        run: npm run tauri build
      - uses: actions/upload-artifact@v4
        with:
          name: belay-${{ runner.os }}-${{ runner.arch }}
          if-no-files-found: error
          path: |
            target/release/bundle/deb/*.deb
            target/release/bundle/rpm/*.rpm
            target/release/bundle/dmg/*.dmg
            target/release/bundle/nsis/*.exe
