# shellcheck shell=bash
# What the client scripts share. Sourced, not run.
#
# A client calls `check` for each thing that it tries, in an empty home folder, and ends with
# `conclude`. Its one argument is a regular expression that selects checks by name.

set -uo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/environment.sh"
[[ -n ${OCL_ICD_VENDORS-} ]] || fail "run this through scripts/clients"

client=${0##*/} here=$root/tests/clients pattern=${1-}
logs=$target/clients/$client
passed=0 skipped=0 failed=0
readonly SKIP=77

# Call this once everything is installed, since installers need the real home folder.
start() {
    rm -rf "$logs"
    work=$(mktemp -d) && mkdir -p "$logs" "$work/cache" && cd "$work" || exit
    trap 'rm -rf "$work"' EXIT
    export HOME=$work XDG_CACHE_HOME=$work/cache XDG_DATA_HOME=$work XDG_CONFIG_HOME=$work
}

# limited COMMAND...: runs a program under the time limit for one check.
limited() {
    timeout -k 3 "${CLIENT_TIME_LIMIT:-600}" "$@"
}

# check NAME COMMAND...: the command succeeds, fails, or returns $SKIP. A failure keeps its log.
check() {
    local name=$1 log=$logs/${1//\//.}.log
    shift
    [[ $name =~ $pattern ]] || return 0
    "$@" >"$log" 2>&1 </dev/null
    case $? in
    0) passed=$((passed + 1)) && rm "$log" ;;
    "$SKIP") skipped=$((skipped + 1)) && rm "$log" ;;
    *) failed=$((failed + 1)) && echo "$client: $name failed; see $log" ;;
    esac
}

conclude() {
    echo "$client: $passed passed, $skipped skipped, $failed failed in $SECONDS s"
    ((passed > 0 && failed == 0))
}
