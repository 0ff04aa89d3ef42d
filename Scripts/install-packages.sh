#!/usr/bin/env bash
# Installs whichever system packages are missing: "build" for the libraries, "test" for the test tools too.
set -euo pipefail
cd "$(dirname "$0")/.."

debian_build=(
    pkg-config libssl-dev libmicrohttpd-dev libcurl4-openssl-dev libsqlite3-dev libpq-dev libqrencode-dev
    libutf8proc-dev libpsl-dev zlib1g-dev libhidapi-dev libpcsclite-dev
)
debian_test=(
    python3-venv eslint node-typescript shellcheck openssl chromium chromium-driver fonts-liberation zbar-tools
    apache2-bin libapache2-mod-auth-openidc libfido2-dev pcscd vsmartcard-vpcd iproute2 util-linux postgresql gcc
)
homebrew_build=(pkgconf openssl@3 libmicrohttpd sqlite libpq qrencode utf8proc)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_debian() {
    local missing=() package
    for package; do
        dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_tools() {
    cmp -s Interop/requirements.txt .build/venv/requirements.txt && return 0
    python3 -m venv .build/venv
    .build/venv/bin/pip install --quiet --disable-pip-version-check --requirement Interop/requirements.txt
    cp Interop/requirements.txt .build/venv/
}

if command -v apt-get >/dev/null; then
    if [ "$1" = test ]; then
        install_debian "${debian_build[@]}" "${debian_test[@]}"
        install_python_tools
        Scripts/unpack-glewlwyd.sh
    else
        install_debian "${debian_build[@]}"
    fi
elif command -v brew >/dev/null && [ "$1" = build ]; then
    brew list --versions "${homebrew_build[@]}" >/dev/null || brew install "${homebrew_build[@]}"
elif [ "$1" = build ]; then
    echo "No apt-get or brew here. If the build fails, install your system's equivalents of: ${debian_build[*]}" >&2
else
    echo "make test needs Debian's packages. Elsewhere, run the Swift tests alone with: swift test --no-parallel" >&2
    exit 1
fi
