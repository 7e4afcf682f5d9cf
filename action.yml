# Gates another project's program or policy with `impel compare`. docs/tracking.md shows it in use.
# Inputs reach the scripts as variables, so none is ever read as shell.
name: Impel compare
description: Compare Objective-C cache policies or runtimes, and fail if yours has got worse
inputs:
  workloads:
    description: Built-in names, scenario files or traces. Give either these or a program
  program:
    description: A program and its arguments. Quotes keep a word together, and nothing is expanded
  policies:
    description: Names or C files, with commas between them. Each is held against the first
  baseline:
    description: A file from --save-baseline. The step fails if misses or bytes are above it
  flags:
    description: More flags for `impel compare`, such as --fail-if-slower
  label:
    description: A note to keep in the result
  reports:
    description: The folder for report.json, report.md and report.xml
    default: impel-reports
outputs:
  result:
    description: The path of report.json, for `impel report` and `impel trend`
    value: ${{ inputs.reports }}/report.json
runs:
  using: composite
  steps:
    - name: Build Impel, unless it is installed
      shell: bash
      run: |
        if command -v impel; then exit; fi
        if ! grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release; then
          echo "::error::Impel is built on Debian 12. Give the job 'container: debian:12', or install impel first."
          exit 1
        fi
        "$GITHUB_ACTION_PATH/dev" build
        echo "$GITHUB_ACTION_PATH/build/bin" >>"$GITHUB_PATH"

    - name: Compare
      shell: bash
      env:
        WORKLOADS: ${{ inputs.workloads }}
        PROGRAM: ${{ inputs.program }}
        POLICIES: ${{ inputs.policies }}
        BASELINE: ${{ inputs.baseline }}
        FLAGS: ${{ inputs.flags }}
        LABEL: ${{ inputs.label }}
        REPORTS: ${{ inputs.reports }}
      run: |
        words=(--commit "$GITHUB_SHA" --json "$REPORTS/report.json" --markdown "$REPORTS/report.md" --junit "$REPORTS/report.xml")
        add_words() {
          mapfile -d '' -O "${#words[@]}" words < <(xargs -r printf '%s\0' <<<"$1")
          wait $! # fails if a quote is not closed
        }
        if [[ $POLICIES ]]; then words+=(--policies "$POLICIES"); fi
        if [[ $BASELINE ]]; then words+=(--baseline "$BASELINE"); fi
        if [[ $LABEL ]]; then words+=("--label=$LABEL"); fi
        add_words "$WORKLOADS"
        add_words "$FLAGS"
        if [[ $PROGRAM ]]; then add_words "-- $PROGRAM"; fi
        mkdir -p -- "$REPORTS"
        rm -f -- "$REPORTS"/report.{json,md,xml}
        status=0
        impel compare "${words[@]}" || status=$?
        if [[ -e $REPORTS/report.md ]]; then cat -- "$REPORTS/report.md" >>"$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
