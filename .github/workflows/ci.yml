name: CI
on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    container:
      # The scripts take Godot, Wine and qemu from Debian.
      image: python:${{ matrix.python }}-bookworm
      # ThreadSanitizer needs a system call that Docker's filter refuses.
      options: --init --shm-size=2g --security-opt seccomp=unconfined
    env:
      # Otherwise PyTorch brings gigabytes of CUDA.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  packages:
    needs: test
    if: startsWith(github.ref, 'refs/tags/')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist
