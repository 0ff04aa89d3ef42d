#!/usr/bin/env bash
# Puts the program, its systemd unit, manual, shell completions and licences under a prefix, or removes them. Settings
# and data are not touched.
#
#     Scripts/install.sh BINARY PREFIX [DESTDIR]
#     Scripts/install.sh --remove PREFIX [DESTDIR]
set -euo pipefail
umask 022

fail() { echo "$0: $1" >&2; exit 1; }

[[ ${2:-} = /* ]] || fail "PREFIX must be an absolute path"
source=$(cd "$(dirname "$0")/.." && pwd -P)
binary=$1 prefix=${2%/}
target=${3:-}$prefix
program=$target/bin/latchkey
unit=$target/lib/systemd/system/latchkey.service
page=$target/share/man/man1/latchkey.1
doc=$target/share/doc/latchkey
for_bash=$target/share/bash-completion/completions/latchkey
for_zsh=$target/share/zsh/site-functions/_latchkey
for_fish=$target/share/fish/vendor_completions.d/latchkey.fish

if [ "$binary" = --remove ]; then
    rm -rf "$program" "$unit" "$page" "$doc" "$for_bash" "$for_zsh" "$for_fish"
    exit
fi

[ -x "$binary" ] || fail "there is no $binary; run make build first"
if [ "$(uname)" = Linux ] && [[ $(ldd "$binary") = *libswift* ]]; then
    fail "$binary loads Swift's libraries from the toolchain; use the one that make build gives"
fi

# Only what Git knows, where there is a checkout, so that no build product or private key comes along.
files_in() {
    cd "$source/$1"
    if [ -e "$source/.git" ]; then git -c safe.directory="$source" ls-files; else find . -type f; fi | grep -vE '(^|/)\.[^/]'
}

links_in() { grep -oE ']\([^)#:]+[)#]' "$source/$1" | sed -E 's/^..(.*).$/\1/' | sort -u; }

# The manual is the README and all that its links reach, at the same relative paths, so that no link dies on the way.
add_to_manual() {
    local path=$1 folder next
    if [ -d "$source/$path" ]; then
        while read -r next; do add_to_manual "$path/$next"; done < <(files_in "$path")
    elif [ -f "$source/$path" ] && [ ! -e "$doc/$path" ]; then
        folder=$(cd "$source/${path%/*}" && pwd -P)
        [[ $folder/ = "$source"/* ]] || fail "the manual links to $path, which is outside the source"
        folder=.${folder#"$source"}
        path=$folder/${path##*/}
        mkdir -p "$doc/$folder"
        install -m 0644 "$source/$path" "$doc/$path"
        [[ $path = *.md ]] || return 0
        while read -r next; do add_to_manual "$folder/$next"; done < <(links_in "$path")
    fi
}

rm -rf "$doc"
mkdir -p "${program%/*}" "${page%/*}" "$doc" "${for_bash%/*}" "${for_zsh%/*}" "${for_fish%/*}"
install -s -m 0755 "$binary" "$program"
for file in README.md LICENSE Deploy/THIRD-PARTY; do add_to_manual "./$file"; done
install -m 0644 "$source/Deploy/latchkey.json" "$doc/"

"$binary" manual >"$page"
"$binary" completions bash >"$for_bash"
"$binary" completions zsh >"$for_zsh"
"$binary" completions fish >"$for_fish"

if [ "$(uname)" = Linux ]; then
    mkdir -p "${unit%/*}"
    text=$(<"$source/Deploy/latchkey.service")
    echo "${text//\/usr\/local\/bin\/latchkey/"\"$prefix/bin/latchkey\""}" >"$unit"
fi
