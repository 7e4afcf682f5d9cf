#!/bin/sh
# The server's container. Makes the token on the first start; arguments go to `impel serve`.
set -eu

if [ ! -s /token/token ]; then
  (umask 077 && od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >/token/token)
fi
exec impel serve --listen 0.0.0.0:8477 --data-dir /data --token-file /token/token "$@"
