#!/usr/bin/env bash
# Makes a tarball for /usr/local and a Debian package, named by the binary's own version.
#
#     Scripts/dist.sh BINARY FOLDER
set -euo pipefail
umask 022

[ $# = 2 ] || { echo "usage: $0 BINARY FOLDER" >&2; exit 2; }
source=$(dirname "$0")/..
binary=$1 output=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Files are dated by the last commit, so that one binary always gives the same packages.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$source" log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

deb=$work/debian/latchkey
"$source/Scripts/install.sh" "$binary" /usr "$deb"
version=$("$binary" --version | cut -d ' ' -f 2)

# dpkg-shlibdeps wants to be run in a source package.
touch "$work/debian/control"
mkdir "$deb/DEBIAN"
libraries=$(cd "$work" && dpkg-shlibdeps --warnings=0 -O "$deb/usr/bin/latchkey")
depends="ca-certificates, ${libraries#shlibs:Depends=}"

make_tarball() {
    local name
    name=latchkey-$version-linux-$(uname -m)
    "$source/Scripts/install.sh" "$binary" /usr/local "$work/tarball"
    mv "$work/tarball/usr/local" "$work/$name"
    echo "$depends" >"$work/$name/share/doc/latchkey/DEPENDS"
    tar --create --directory "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
        "$name" | gzip -n >"$output/$name.tar.gz"
}

make_deb() {
    local doc=$deb/usr/share/doc/latchkey
    # Debian 12 keeps units in /lib, and licences in one file that refers to its own copy of Apache's.
    mv "$deb/usr/lib" "$deb/lib"
    # Its zsh looks here for what packages bring.
    mv "$deb/usr/share/zsh/site-functions" "$deb/usr/share/zsh/vendor-completions"
    install -D -m 0644 "$source/Deploy/latchkey.json" "$deb/etc/latchkey/latchkey.json"
    {
        echo "Latchkey is licensed under Apache-2.0, which is in /usr/share/common-licenses/Apache-2.0."
        echo
        cat "$doc/Deploy/THIRD-PARTY"
    } >"$doc/copyright"
    rm "$doc/latchkey.json"
    ln -sf ../../common-licenses/Apache-2.0 "$doc/LICENSE"
    printf 'latchkey (%s) unstable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' "$version" "$version" \
        "$(sed -n 's/^Maintainer: //p' "$source/Deploy/debian/control")" "$(date -uRd "@$SOURCE_DATE_EPOCH")" \
        >"$doc/changelog"
    gzip -9n "$doc/changelog" "$deb/usr/share/man/man1/latchkey.1"

    install -m 0755 "$source"/Deploy/debian/{postinst,prerm,postrm} "$deb/DEBIAN/"
    install -m 0644 "$source/Deploy/debian/conffiles" "$deb/DEBIAN/"
    (cd "$deb" && find lib usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    sed -e "s/@VERSION@/$version/; s/@ARCHITECTURE@/$(dpkg --print-architecture)/; s/@DEPENDS@/$depends/" \
        -e "s/@SIZE@/$(du -sk --apparent-size "$deb" | cut -f 1)/" "$source/Deploy/debian/control" >"$deb/DEBIAN/control"
    dpkg-deb --root-owner-group --build "$deb" "$output" >/dev/null
}

mkdir -p "$output"
rm -f "$output"/latchkey-*.tar.gz "$output"/latchkey_*.deb
make_tarball
make_deb
(cd "$output" && sha256sum latchkey-*.tar.gz latchkey_*.deb | tee SHA256SUMS)
