# shellcheck shell=bash
# What the scripts share. Each of them runs from the root of the project.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs the Debian packages of some groups in scripts/packages.txt, if any are missing.
need() {
    local groups wanted missing=() package as_root=()
    groups=$(IFS='|'; echo "$*")
    wanted=$(sed -nE "s/^($groups): //p" scripts/packages.txt)
    if ! command -v apt-get > /dev/null; then
        echo "This is not Debian. If a step fails, install what Debian calls:" >&2
        echo "$wanted" >&2
        return
    fi
    for package in $wanted; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" > /dev/null
}

# build FOLDER [CMAKE_OPTION...]; the variable `targets` may name some, instead of all.
build() {
    local folder=$1
    shift
    [[ -f $folder/CMakeCache.txt ]] || set -- -G Ninja "$@"
    cmake -S . -B "$folder" --log-level=WARNING "$@" > /dev/null
    # shellcheck disable=SC2086
    cmake --build "$folder" --target ${targets:-all} >&2
}
