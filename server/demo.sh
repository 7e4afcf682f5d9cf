#!/usr/bin/env bash
# Starts a server on a free port, runs a mixed load and a recorded program on it under three policies, prints a
# table of the results, and stops. Usage: demo.sh [PATH_OF_IMPEL]
set -euo pipefail

impel=${1:-$(dirname "$0")/../build/bin/impel}
duration=${IMPEL_DURATION:-3s}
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
for workload in mixed unar; do
  for policy in always-grow slow-grow adaptive; do
    printf '\n== impel run %s --policy %s --duration %s --server %s\n' "$workload" "$policy" "$duration" "$url"
    "$impel" run "$workload" --policy "$policy" --duration "$duration" --server "$url" || status=$?
  done
done

printf '\n== impel history --server %s\n' "$url"
"$impel" history --server "$url"
printf '\nEach row is one run. "impel compare" says whether a difference in time is real.\n'
exit "$status"
