name: Release

# A tag makes a release. A run by hand only builds and checks its files.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      # Zig links against an old C library. A static musl build could not load a Vulkan driver.
      - name: Build the binary for glibc 2.17
        if: runner.os == 'Linux'
        run: |
          python -m pip install cargo-zigbuild ziglang
          cargo zigbuild --release --locked --package ladder-cli --target ${{ matrix.target }}.2.17
          cp target/${{ matrix.target }}/release/ladder target/release
          newest=$(objdump -T target/release/ladder | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)
          printf '%s\n' "$newest" GLIBC_2.17 | sort -C -V
      - name: Build the binary
        if: runner.os != 'Linux'
        run: cargo build --release --locked --package ladder-cli
      - name: Try it
        run: target/release/ladder sweep data/example.csv --preset sma-cross --top 3
      - name: Pack it
        env:
          NAME: ladder-${{ matrix.target }}
        run: |
          mkdir dist "$NAME"
          cp README.md LICENSE-APACHE LICENSE-MIT "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            cp target/release/ladder.exe "$NAME"
            7z a "dist/$NAME.zip" "$NAME"
          else
            cp target/release/ladder "$NAME"
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi

      # On Linux this builds in a container, against an old C library.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: "2_28"
          args: --release --out dist --target-dir target/wheel
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          ladder sweep data/example.csv --preset sma-cross --top 3
          python -c 'import ladder; print(ladder.sweep("data/example.csv", preset="sma-cross", top=3))'

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag is the version built
        run: ls dist/ladder_backtest-"${GITHUB_REF_NAME#v}"-*.whl
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        working-directory: dist
        run: |
          sha256sum ladder* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
