# Holds a pull request's runtime against that of the commit it would be merged into: exact counts, then paired
# timings. One impel program, the pull request's, drives both libraries, so both get the same workloads.
# The timings are cut into shards, which run on machines of their own and are then merged.
name: compare

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: compare-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  compare:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    outputs:
      built: ${{ steps.build.outcome == 'success' }}
    env:
      IMPEL: change/build/bin/impel
      TARGET: target/build/lib/libimpel.so
    steps:
      - name: Install what the checkout and this job need
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git jq

      - uses: actions/checkout@v7
        with:
          path: change
          fetch-depth: 2
          persist-credentials: false

      # The checkout is the pull request merged into its target. The event's base.sha can be older than that
      # merge, and the pull request would then answer for other people's commits.
      - name: Check out the merge's first parent
        run: |
          git -C change rev-parse --verify 'HEAD^2' # fails unless it is a merge
          mkdir target
          git -C change archive 'HEAD^1' | tar -x -C target

      - name: Build the change, and the target branch's runtime
        id: build
        run: |
          change/dev build
          cmake -S target --preset release -DIMPEL_TOOLS=OFF -DIMPEL_TESTS=OFF
          cmake --build target/build
          mkdir reports
          cmake --install change/build --prefix "$PWD/built/impel"
          cp -L "$TARGET" built/target.so
          cp change/packages/run.txt built/
          tar -czf built.tar.gz built

      - uses: actions/upload-artifact@v7
        with:
          name: built
          path: built.tar.gz

      - name: Exact counts
        env:
          WORKLOADS: app megamorphic phases cache-churn category-storm swizzle-storm unar autogsdoc plparse
          # The label accepts a change that trades misses for bytes on purpose. Every other check still applies.
          COUNTS_MAY_RISE: ${{ contains(github.event.pull_request.labels.*.name, 'counts-may-rise') }}
        run: |
          read -ra workloads <<<"$WORKLOADS"
          gate=()
          if [[ $COUNTS_MAY_RISE == true ]]; then gate=(--gate none); fi
          "$IMPEL" compare "${workloads[@]}" --counts-only --runtime "$TARGET" --save-baseline reports/target.json
          # A policy that the change adds has nothing to be held to yet.
          policies=$(jq -r '[.rows[].policy] | unique | join(",")' reports/target.json)
          "$IMPEL" compare "${workloads[@]}" --counts-only --policies "$policies" --baseline reports/target.json \
            "${gate[@]}" --markdown reports/counts.md --junit reports/counts.xml

      - name: Post the tables
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: if [[ -e reports/counts.md ]]; then cat reports/counts.md >> "$GITHUB_STEP_SUMMARY"; fi

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        with:
          name: counts
          path: reports

  shards:
    needs: compare
    if: ${{ !cancelled() && needs.compare.outputs.built == 'true' }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: built

      - name: Install
        run: |
          tar -xzf built.tar.gz
          apt-get update && grep -v '^#' built/run.txt | xargs apt-get install -y --no-install-recommends

      - name: Timings
        env:
          WORKLOADS: hot app megamorphic unar category-storm
          BLOCKS: "80"
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          read -ra workloads <<<"$WORKLOADS"
          built/impel/bin/impel compare "${workloads[@]}" --runtimes built/target.so,impel --blocks "$BLOCKS" \
            --commit "$GITHUB_SHA" --shard "$SHARD/$SHARDS" --json "shard-$SHARD.json"

      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  # It runs even if a shard has failed, and then fails for the lack of it.
  merge:
    needs: [compare, shards]
    if: ${{ !cancelled() && needs.compare.outputs.built == 'true' }}
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true

      - name: Install
        run: |
          tar -xzf built.tar.gz
          apt-get update && grep -v '^#' built/run.txt | xargs apt-get install -y --no-install-recommends

      - name: Merge
        run: |
          built/impel/bin/impel merge shard-*.json --fail-if-slower --markdown timings.md --junit timings.xml \
            --json timings.json --html timings.html

      - name: Post the tables
        if: ${{ !cancelled() }}
        run: if [[ -e timings.md ]]; then cat timings.md >> "$GITHUB_STEP_SUMMARY"; fi

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: timings
          path: timings.*
