#!/usr/bin/env bash
# Builds and starts the stack, with whichever Compose is installed. Arguments go to `up`.
set -euo pipefail

if docker compose version &>/dev/null; then
  compose=(docker compose)
elif command -v docker-compose >/dev/null; then
  compose=(docker-compose)
else
  echo "This needs Docker and its Compose tool; Debian's packages are docker.io and docker-compose." >&2
  exit 2
fi
exec "${compose[@]}" -f "$(dirname "$0")/compose.yaml" up --build "$@"
