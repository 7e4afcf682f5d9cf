# Gates another project's program or policy with `impel compare`. docs/tracking.md shows it in use.
# Inputs reach the scripts as variables, so none is ever read as shell.
name: Impel compare
description: Compare Objective-C cache policies or runtimes, and fail if yours has got worse
inputs:
  workloads:
    description: Built-in names, scenario files or traces. Give either these or a program
  program:
    description: A program and its arguments. Quotes and backslashes work as in a shell, and nothing is expanded
  builds:
    description: Builds of the program, with commas between them. Each replaces {build} in it, and is held against the first
  policies:
    description: Names or C files, with commas between them. Each is held against the first
  baseline:
    description: A file from --save-baseline. The step fails if misses, bytes or a program's sends are above it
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
        if ! "$GITHUB_ACTION_PATH/dev" build; then
          echo "::error::Impel could not be built here. Give the job 'container: debian:13', or install impel first."
          exit 1
        fi
        echo "$GITHUB_ACTION_PATH/build/bin" >>"$GITHUB_PATH"

    - name: Compare
      shell: bash
      env:
        WORKLOADS: ${{ inputs.workloads }}
        PROGRAM: ${{ inputs.program }}
        BUILDS: ${{ inputs.builds }}
        POLICIES: ${{ inputs.policies }}
        BASELINE: ${{ inputs.baseline }}
        FLAGS: ${{ inputs.flags }}
        LABEL: ${{ inputs.label }}
        REPORTS: ${{ inputs.reports }}
      run: |
        words=(--commit "$GITHUB_SHA" --json "$REPORTS/report.json" --markdown "$REPORTS/report.md" --junit "$REPORTS/report.xml")
        # Splits as a shell does, but takes a line's end for a space.
        add_words() {
          local rest=${1//$'\r\n'/$'\n'}$'\n' word='' started='' quote='' letter
          while [[ $rest ]]; do
            letter=${rest:0:1} rest=${rest:1}
            if [[ $letter == \\ && $quote != "'" && ($quote == '' || ${rest:0:1} == [$'\n'\\\"\$\`]) ]]; then
              if [[ ${rest:0:1} != $'\n' ]]; then word+=${rest:0:1} started=1; fi
              rest=${rest:1}
            elif [[ $letter == "$quote" ]]; then quote=''
            elif [[ $quote ]]; then word+=$letter
            elif [[ $letter == [\'\"] ]]; then quote=$letter started=1
            elif [[ $letter != [[:space:]] ]]; then word+=$letter started=1
            elif [[ $started ]]; then words+=("$word") && word='' started=''
            fi
          done
          if [[ $quote ]]; then echo "::error::A quote is not closed in an input." && exit 2; fi
          if [[ $started ]]; then words+=("$word"); fi
        }
        # In a container the checkout is another user's, or has no .git. A push's event has the date too.
        date=$(git -c safe.directory="$PWD" log -1 --no-show-signature --format=%cI "$GITHUB_SHA" -- 2>/dev/null ||
          grep -szoP '(?s)"head_commit":\s*\{.*?"timestamp":\s*"\K[^"]+' "${GITHUB_EVENT_PATH:-/dev/null}" | tr -d '\0') || true
        if [[ $date ]]; then words+=(--commit-date "$date"); fi
        if [[ $BUILDS ]]; then words+=("--builds=$BUILDS"); fi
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
