# shellcheck shell=bash
# What the client scripts share. Sourced, not run.
#
# A client calls `check` for each thing that it tries, in an empty home folder, and ends with
# `conclude`. Its one argument is a regular expression that selects checks by name.
#
# results.txt, beside the logs, gets a line for each check: its name, its outcome, and its seconds of
# elapsed, user and system time. With CLIENT_RESULTS, they go to that folder, and the checks that
# passed or were skipped there before are not run again.

set -uo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/environment.sh"
[[ -n ${OCL_ICD_VENDORS-} ]] || fail "run this through scripts/clients"

client=${0##*/} here=$root/tests/clients pattern=${1-}
logs=$(realpath -m "${CLIENT_RESULTS:-$target/clients}/$client")
results=$logs/results.txt
declare -A earlier=() tally=([passed]=0 [skipped]=0 [failed]=0)
readonly SKIP=77

# Call this once everything is installed, since installers need the real home folder.
start() {
    local name outcome
    [[ -n ${CLIENT_RESULTS-} ]] || rm -rf "$logs"
    work=$(mktemp -d) && mkdir -p "$logs" "$work/cache" && cd "$work" || exit
    trap 'rm -rf "$work"' EXIT
    export HOME=$work XDG_CACHE_HOME=$work/cache XDG_DATA_HOME=$work XDG_CONFIG_HOME=$work
    touch "$results"
    while read -r name outcome _; do
        earlier[$name]=$outcome
    done <"$results"
}

# limited COMMAND...: runs a program under the time limit for one check.
limited() {
    timeout -k 3 "${CLIENT_TIME_LIMIT:-600}" "$@"
}

# check NAME COMMAND...: the command succeeds, fails, or returns $SKIP. A failure keeps its log.
check() {
    local name=$1 log=$logs/${1//\//.}.log outcome=${earlier[$1]-failed} TIMEFORMAT='%2R %2U %2S'
    shift
    [[ $name =~ $pattern ]] || return 0
    if [[ $outcome == failed ]]; then
        { time "$@" >"$log" 2>&1 </dev/null; } 2>"$work/times"
        case $? in
        0) outcome=passed && rm "$log" ;;
        "$SKIP") outcome=skipped && rm "$log" ;;
        *) echo "$client: $name failed; see $log" ;;
        esac
        echo "$name $outcome $(tail -n 1 "$work/times")" >>"$results"
    fi
    tally[$outcome]=$((tally[$outcome] + 1))
}

conclude() {
    echo "$client: ${tally[passed]} passed, ${tally[skipped]} skipped, ${tally[failed]} failed in $SECONDS s"
    ((tally[passed] > 0 && tally[failed] == 0))
}
