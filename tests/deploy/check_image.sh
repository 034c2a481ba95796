#!/usr/bin/env bash
# Builds the image and posts a frame to the service inside it, with no Docker engine or registry.
# Run it as root on Debian, with buildah, debootstrap and curl:
#
#     tests/deploy/check_image.sh [FOLDER]
#
# FOLDER takes a few GB, and keeps the base image for the next run.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(realpath -m "${1:-build/image}")
mkdir -p "$folder"
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker # the OCI format has no health check
buildah=(buildah --storage-driver vfs --root "$folder/store" --runroot "$folder/run")

if ! "${buildah[@]}" images --quiet localhost/seaspike-base >/dev/null 2>&1; then
    debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates \
        bookworm "$folder/base" >/dev/null
    rm -rf "$folder"/base/var/cache/apt/archives/*.deb "$folder"/base/var/lib/apt/lists/*
    base=$("${buildah[@]}" from scratch)
    "${buildah[@]}" add --quiet "$base" "$folder/base" /
    "${buildah[@]}" commit --quiet --rm "$base" localhost/seaspike-base
fi

trust=/etc/ssl/certs/ca-certificates.crt # so that pip trusts what this host does
"${buildah[@]}" bud --build-arg BASE=localhost/seaspike-base --volume "$trust:$trust:ro" \
    --tag localhost/seaspike . >"$folder/build.log"
"${buildah[@]}" images --format '{{.Name}} {{.Size}}' localhost/seaspike

container=$("${buildah[@]}" from localhost/seaspike)
server=
trap '[ -z "$server" ] || kill "$server"; wait; "${buildah[@]}" rm "$container" >/dev/null' EXIT
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
# A chroot shares this machine's network, so the service is kept to loopback.
inside=("${buildah[@]}" run --env SEASPIKE_HOST=127.0.0.1 --env "SEASPIKE_PORT=$port"
    --env SEASPIKE_TOKEN=check "$container" --)

user=$("${inside[@]}" id -u)
[ "$user" != 0 ]
"${inside[@]}" python -c 'import importlib.util as u; assert not u.find_spec("torch")'
echo "user $user; no torch"
refusal=$("${buildah[@]}" run "$container" -- seaspike serve 2>&1 || true)
grep SEASPIKE_TOKEN <<<"$refusal"

health_check=$("${buildah[@]}" inspect --format '{{index .Docker.Config.Healthcheck.Test 3}}' "$container")
healthy() { "${inside[@]}" python -c "$health_check" 2>/dev/null; }
if healthy; then echo "the health check passed with no service" && exit 1; fi

"${inside[@]}" sh -c 'echo $$; exec seaspike serve' >"$folder/serve.log" 2>&1 &
SECONDS=0
until healthy || [ $SECONDS -gt 180 ]; do sleep 0.5; done
server=$(grep -m 1 -x '[0-9]*' "$folder/serve.log")
healthy
echo "healthy after $SECONDS s"
if grep compiling "$folder/serve.log"; then exit 1; fi
echo "nothing was compiled"

"${inside[@]}" python -c '
import sys, seaspike
boat = seaspike.Target(cell=812, scr_db=30, fluctuating=False)
sys.stdout.buffer.write(seaspike.Sea().frames(1, 4096, [boat], seed=1))' >"$folder/frame.cf32"
curl --silent --show-error --fail-with-body --data-binary "@$folder/frame.cf32" \
    -H 'Authorization: Bearer check' -H 'Content-Type: application/octet-stream' \
    "http://127.0.0.1:$port/v1/streams/pier/frames?format=cf32_le&cells=4096" |
    grep -o '{"frame":0,"cell":812,"power_db[^}]*}'
echo "the image works"
