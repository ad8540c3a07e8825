# shellcheck shell=sh
# Functions shared by the setup scripts, which run from the repository root.

has_command() { command -v "$1" >/dev/null 2>&1; }

exit_with_error() {
    echo "$*" >&2
    exit 1
}

run_as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else has_command sudo && sudo "$@"; fi
}

# install_packages "DEBIAN PACKAGES" "HOMEBREW ARGUMENTS"
# shellcheck disable=SC2086  # each list is split into words on purpose
install_packages() {
    if has_command apt-get; then
        echo "Installing $1"
        # One unreachable source fails the update, but the other sources may provide the packages.
        run_as_root apt-get update -qq || true
        run_as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $1 >/dev/null
    else
        has_command brew && brew install $2
    fi
}

# exit_without_test_tool MESSAGE: report that an optional tool is missing. Exit with 1 if $CI is set, else with 0.
exit_without_test_tool() {
    [ -z "${CI:-}" ] || exit_with_error "$1"
    echo "$1 The tests that need it will be skipped." >&2
    exit 0
}

# write_launcher NAME COMMAND: write .tools/bin/NAME, which runs COMMAND. That directory is on the tests' PATH.
write_launcher() {
    mkdir -p .tools/bin
    printf '#!/bin/sh\nexec %s "$@"\n' "$2" >".tools/bin/$1"
    chmod +x ".tools/bin/$1"
}
