# Runs the tests and a short stress on both architectures and both Debian releases.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        debian: [12, 13]
    runs-on: ${{ matrix.runner }}
    container:
      image: debian:${{ matrix.debian }}
      # The tests need a first process that collects orphans, and Chromium needs shared memory.
      options: --init --shm-size 1g
    timeout-minutes: 60
    steps:
      # The tests read the repository. Without git the checkout has none, and with it the folder is another user's.
      - name: Install git
        run: |
          apt-get update && apt-get install -y --no-install-recommends ca-certificates git
          git config --system --add safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - name: Test
        run: ./dev test release --output-junit "$PWD/tests.xml"

      - name: Stress
        if: ${{ !cancelled() && hashFiles('tests.xml') != '' }}
        run: build/bin/impel stress --duration 2m --json stress.json

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.runner }}-debian-${{ matrix.debian }}
          path: |
            tests.xml
            stress.json

  # What someone without ./dev does, with the system's own compiler.
  plain-cmake:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - name: Build with gcc, and run
        run: |
          sudo apt-get update
          grep -v '^#' packages/build.txt | sudo xargs -d '\n' apt-get satisfy -y --no-install-recommends
          cmake -B build
          cmake --build build --parallel "$(nproc)"
          build/bin/impel run mixed --duration 2s
