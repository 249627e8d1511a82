# shellcheck shell=bash
# Goes before the commands of a page, and does what its reader would do in a second terminal.
set -euo pipefail

# Leaves a server running, on a free port, since the usual one may have somebody's real gateway.
sdo() {
    echo "\$ sdo $*" >&2
    if [ "${1:-}" != serve ] || [[ " $* " == *" --help "* ]]; then
        command sdo "$@"
        return
    fi
    local log arguments=("${@/%8788/0}")
    [[ " $* " == *" --listen"* ]] || arguments+=(--listen 0)
    log=$(mktemp)
    command sdo "${arguments[@]}" 2>"$log" &
    until gateway=$(grep -o -m 1 'listening on http://[^ ]* ' "$log"); do
        kill -0 $! 2>/dev/null || { cat "$log" >&2 && return 1; }
        sleep 0.05
    done
    gateway=${gateway#*//} gateway=${gateway% }
}

# Calls that server, and fails on an error status.
curl() {
    echo "\$ curl $*" >&2
    local arguments=("${@//127.0.0.1:8788/${gateway:-${ALL_PROXY#*//}}}")
    command curl --silent --show-error --fail --noproxy 127.0.0.1 "${arguments[@]}"
}

# A build belongs in a block that is labelled `sh,build`.
cargo() { echo "label this block sh,build" >&2 && return 1; }
pip() { cargo; }
