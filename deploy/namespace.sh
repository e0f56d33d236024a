#!/bin/sh
# Creates the namespace. The server's port opens before it serves, and a new namespace takes some seconds to show.
set -eu

for _ in $(seq 60); do
  temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 30d || true
  sleep 2
done
echo "The namespace $TEMPORAL_NAMESPACE could not be created at $TEMPORAL_ADDRESS." >&2
exit 1
