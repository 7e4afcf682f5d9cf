#!/usr/bin/env bash
# Starts a server on a free port, runs a mixed load and a recorded program on it, and compares three policies on that
# recording. It then compares them on a real program, Debian's lsar, and ends with that answer.
# Usage: demo.sh [PATH_OF_IMPEL]
set -euo pipefail

impel=${1:-$(dirname "$0")/../build/bin/impel}
duration=${IMPEL_DURATION:-3s}
budget=${IMPEL_BUDGET:-20s}
policies=adaptive,slow-grow,bounded:cap=16
unset IMPEL_TOKEN

scratch=$(mktemp -d)
mkfifo "$scratch/announcement"
"$impel" serve --listen 127.0.0.1:0 --data-dir "$scratch/data" >"$scratch/announcement" 2>"$scratch/log" &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server"; rm -rf "$scratch"' EXIT
if ! read -r _ _ url <"$scratch/announcement"; then
  cat "$scratch/log" >&2
  exit 3
fi
echo "The server is at $url (live page) and $url/metrics until the demo ends."

status=0
show() {
  printf '\n== impel %s --server %s\n' "$*" "$url"
  "$impel" "$@" --server "$url" || status=$?
}

show run mixed --duration "$duration"
printf '\n== impel run unar, whose result is in the history below\n'
"$impel" run unar --duration "$duration" --server "$url" >/dev/null || status=$?
show compare unar --policies "$policies" --budget "$budget"
show history

if ! command -v lsar >/dev/null; then
  printf '\nThe demo ends with a real program, lsar, which is missing: install the package unar.\n' >&2
  exit 2
fi
mkdir "$scratch/files"
for number in $(seq 1000); do echo "$number" >"$scratch/files/$number.txt"; done
tar -cf "$scratch/files.tar" -C "$scratch" files
real=(compare --policies "$policies" --budget "$budget" -- lsar -j "$scratch/files.tar")
printf '\n== impel %s\n' "${real[*]}"
"$impel" "${real[@]}" | tee "$scratch/report" || status=$?
printf '\n== In short, for lsar listing 1,000 files\n'
sed '/^$/Q' "$scratch/report" | fold --spaces --width 100
exit "$status"
