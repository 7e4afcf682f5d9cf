# Holds a pull request's runtime against its target branch's: exact counts, then paired timings.
# One impel program, the pull request's, drives both libraries, so both get the same workloads.
name: compare

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: compare-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      IMPEL: change/build/bin/impel
      TARGET: target/build/lib/libimpel.so
    steps:
      - name: Install what the checkout and this job need
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git jq

      - uses: actions/checkout@v4
        with:
          path: change
          persist-credentials: false

      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: target
          persist-credentials: false

      - name: Build the change, and the target branch's runtime
        id: build
        run: |
          change/dev build
          cmake -S target --preset release -DIMPEL_TOOLS=OFF -DIMPEL_TESTS=OFF
          cmake --build target/build
          mkdir reports

      - name: Exact counts
        # The label accepts a change that trades misses for bytes on purpose.
        continue-on-error: ${{ contains(github.event.pull_request.labels.*.name, 'counts-may-rise') }}
        run: |
          workloads=(app megamorphic phases cache-churn category-storm swizzle-storm unar autogsdoc plparse)
          "$IMPEL" compare "${workloads[@]}" --counts-only --runtime "$TARGET" --save-baseline reports/target.json
          # A policy that the change adds has nothing to be held to yet.
          policies=$(jq -r '[.rows[].policy] | unique | join(",")' reports/target.json)
          "$IMPEL" compare "${workloads[@]}" --counts-only --policies "$policies" --baseline reports/target.json \
            --markdown reports/counts.md --junit reports/counts.xml

      - name: Timings
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: |
          "$IMPEL" compare hot app megamorphic unar category-storm --runtimes "$TARGET,impel" --blocks 60 \
            --fail-if-slower --markdown reports/timings.md --junit reports/timings.xml \
            --json reports/timings.json --html reports/timings.html

      - name: Post the tables
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: find reports -name '*.md' | sort -r | xargs -r cat >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        with:
          name: comparison
          path: reports
