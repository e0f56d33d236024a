#!/bin/sh
# Starts the gateway. Caddy takes a password only as its hash.
set -eu

SECRET_HASH=$(printf '%s\n' "$IMPROVE_COMPOSE_SECRET" | caddy hash-password)
export SECRET_HASH
exec caddy run --config "$(dirname "$0")/Caddyfile"
