#!/usr/bin/env bash
# Installs whichever system packages are missing: "build" for the libraries, and "test", "android", "dist" or "distcheck"
# for the tools of that make target too.
set -euo pipefail
cd "$(dirname "$0")/.."
purpose=$1

# Swift links with the linker, C library and libstdc++ that g++ brings.
debian_build=(
    g++ make git pkg-config ca-certificates libssl-dev libmicrohttpd-dev libgnutls28-dev libcurl4-openssl-dev
    libsqlite3-dev libpq-dev libqrencode-dev libutf8proc-dev libpsl-dev zlib1g-dev libhidapi-dev libpcsclite-dev
)
debian_test=(
    python3-venv eslint node-typescript shellcheck openssl chromium chromium-driver fonts-liberation zbar-tools
    apache2-bin libapache2-mod-auth-openidc libfido2-dev pcscd vsmartcard-vpcd iproute2 util-linux mount postgresql
    jq zsh fish man-db curl pgbouncer
)
debian_android=(
    default-jdk-headless junit4 libandroid-json-java libbcpkix-java libokhttp-java libzxing-core-java aapt
    android-framework-res
)
debian_dist=(dpkg-dev)
debian_distcheck=(debootstrap lintian systemd)
homebrew_build=(pkgconf openssl@3 libmicrohttpd gnutls sqlite libpq qrencode utf8proc)

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "There is no sudo here. Run this as root, and then run make again: $0 $purpose" >&2
        exit 1
    fi
}

install_debian() {
    local missing=() package
    for package; do
        dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" \
            >/dev/null && return 0
    echo "The packages are not installed. Mend what is reported above, or run this as root, and then run make again:" >&2
    echo "    apt-get update && apt-get install ${missing[*]}" >&2
    exit 1
}

install_python_tools() {
    cmp -s Interop/requirements.txt .build/venv/requirements.txt && return 0
    python3 -m venv .build/venv
    .build/venv/bin/pip install --quiet --disable-pip-version-check --requirement Interop/requirements.txt
    cp Interop/requirements.txt .build/venv/
}

install_test_tools() {
    install_debian "${debian_build[@]}" "${debian_test[@]}"
    install_python_tools
    [ ! -x .build/glewlwyd/usr/bin/glewlwyd ] || return 0
    # Apt's lists may be missing or old even when every package is there.
    as_root apt-get update -qq
    Scripts/unpack-glewlwyd.sh
}

if command -v apt-get >/dev/null; then
    case $purpose in
    build) install_debian "${debian_build[@]}" ;;
    dist) install_debian "${debian_build[@]}" "${debian_dist[@]}" ;;
    test) install_test_tools ;;
    android) install_debian "${debian_android[@]}" ;;
    distcheck)
        install_test_tools
        install_debian "${debian_distcheck[@]}"
        ;;
    esac
elif command -v brew >/dev/null && [ "$purpose" = build ]; then
    brew list --versions "${homebrew_build[@]}" >/dev/null || brew install "${homebrew_build[@]}"
elif [ "$purpose" = build ]; then
    echo "No apt-get or brew here. If the build fails, install your system's equivalents of: ${debian_build[*]}" >&2
else
    echo "make $purpose needs Debian's packages. Elsewhere there are make install and swift test." >&2
    exit 1
fi
