# Holds a pull request's runtime against that of the commit it would be merged into: exact counts, then paired
# timings. One impel program, the pull request's, drives both libraries, so both get the same workloads.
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
