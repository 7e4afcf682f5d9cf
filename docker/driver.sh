#!/bin/bash
# The driver's container: has the server compare the policies, leaves the report on the host, and ends with the answer.
# This script is root only so that it can read and write the files of the host's user. `impel` itself never is.
set -euo pipefail

server=http://server:8477
as_impel=(setpriv --reuid impel --regid impel --clear-groups)
IMPEL_TOKEN=$("${as_impel[@]}" cat /token/token)
export IMPEL_TOKEN

# Compose's name for a service leads somewhere only while its container runs. One that runs gets a minute to
# listen, since Grafana first sets up its database. The dot keeps the host's search domains out of the lookup.
is_up() {
  local deadline=$((SECONDS + 60))
  while getent ahostsv4 "$1." >/dev/null && ((SECONDS < deadline)); do
    if timeout 2 bash -c "exec 3<>/dev/tcp/$1./$2" 2>/dev/null; then return 0; fi
    sleep 0.5
  done
  return 1
}

where_to_look() {
  local host=${IMPEL_BIND/#0.0.0.0/localhost}
  echo
  if is_up server 8477; then echo "Live page:   http://$host:$IMPEL_PORT/#token=$IMPEL_TOKEN"; fi
  if is_up prometheus 9090; then echo "Prometheus:  http://$host:$IMPEL_PROMETHEUS_PORT/"; fi
  if is_up grafana 3000; then echo "Grafana:     http://$host:$IMPEL_GRAFANA_PORT/"; fi
  echo
}

# In the background, so that a signal can be passed on and the server's run is cancelled.
on_server() {
  "${as_impel[@]}" impel "$@" --server "$server" &
  trap 'kill $! && wait $! || exit 143' TERM INT
  wait $!
}

hand_over() {
  # Docker makes a missing folder as root; the checkout's owner then stands for the user.
  if [[ $(stat -c %u /reports) == 0 && -z $(ls -A /reports) ]]; then chown --reference /checkout /reports; fi
  install -m 644 -o "$(stat -c %u /reports)" -g "$(stat -c %g /reports)" "$@" /reports
  echo "Report:      report.html, .md, .json and .xml in ${IMPEL_REPORTS/#.\//docker/}"
  if [[ -e $scratch/ramp.html ]]; then echo "Load curves: ramp.html, beside them"; fi
}

read -ra workloads <<<"${IMPEL_WORKLOADS//,/ }"
options=()
for flag in policies runtimes budget duration blocks; do
  variable=IMPEL_${flag^^}
  if [[ ${!variable} ]]; then options+=("--$flag" "${!variable}"); fi
done
scratch=$("${as_impel[@]}" mktemp -d)
printed=$(mktemp)

# A workload in the reports folder may be readable by its owner alone.
for index in "${!workloads[@]}"; do
  file=${workloads[index]}
  if [[ $file == /reports/* && -f $file ]]; then
    workloads[index]=$scratch$file
    install -D -m 644 "$file" "${workloads[index]}"
  fi
done

where_to_look
status=0
if [[ $IMPEL_LIVE_DURATION != 0 ]]; then
  on_server run "${workloads[0]}" --duration "$IMPEL_LIVE_DURATION" || status=$?
fi
if [[ $IMPEL_RAMP_BUDGET != 0 ]]; then
  on_server ramp category-storm --role attach --budget "$IMPEL_RAMP_BUDGET" --html "$scratch/ramp.html" || status=$?
fi
on_server compare "${workloads[@]}" "${options[@]}" --html "$scratch/report.html" \
  --markdown "$scratch/report.md" --json "$scratch/report.json" --junit "$scratch/report.xml" >"$printed" || status=$?
cat "$printed"
if [[ -e $scratch/report.json ]]; then
  where_to_look
  mapfile -t written < <(find "$scratch" -maxdepth 1 -type f \( -name 'report.*' -o -name ramp.html \))
  hand_over "${written[@]}"
  echo
  sed '/^$/Q' "$printed" # the first paragraph: what failed if anything did, and otherwise the answer
  sleep 3 # for Prometheus's last scrape, in case the stack stops with the driver
fi
exit "$status"
