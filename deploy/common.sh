# Shared by the scripts in this folder.
# shellcheck shell=bash disable=SC2034
set -euo pipefail

deploy=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")
project=$(dirname -- "$deploy")

# DESTDIR stands before every path outside the home folder.
system_program=${DESTDIR:-}/opt/talkstick
system_command=${DESTDIR:-}/usr/local/bin/talkstick
system_unit=${DESTDIR:-}/etc/systemd/system/talkstick.service
system_config=${DESTDIR:-}/etc/talkstick/config.toml
system_data=${DESTDIR:-}/var/lib/talkstick
system_cache=${DESTDIR:-}/var/cache/talkstick
system_runtime=${DESTDIR:-}/run/talkstick

user_program=$HOME/.local/lib/talkstick
user_command=$HOME/.local/bin/talkstick
user_units=${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user
user_unit=$user_units/talkstick.service
display_unit=$user_units/talkstick-display.service
user_config=${XDG_CONFIG_HOME:-$HOME/.config}/talkstick/config.toml
bridge_unit=$user_units/talkstick-bridge.service
bridge_config=${XDG_CONFIG_HOME:-$HOME/.config}/talkstick/bridge.env
user_data=${XDG_DATA_HOME:-$HOME/.local/share}/talkstick
user_cache=${XDG_CACHE_HOME:-$HOME/.cache}/talkstick

say() { echo "talkstick: $*" >&2; }
die() { say "$@"; exit 1; }

# sudo clears the environment, and with it the way to a proxy or mirror.
network=http_proxy,https_proxy,no_proxy,HTTP_PROXY,HTTPS_PROXY,NO_PROXY,SSL_CERT_FILE,SSL_CERT_DIR
network+=,PIP_INDEX_URL,PIP_CERT,UV_DEFAULT_INDEX,HF_ENDPOINT

as_root() {
    if [[ $(id -u) == 0 ]]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo --preserve-env="$network" -- "$@"
    else
        die "sudo is not installed; run this as root, then try again: $*"
    fi
}

under_sudo() { [[ $(id -u) == 0 && ${SUDO_USER:-root} != root ]]; }

# After `su`, and in some SSH set-ups, nothing has told systemctl where the user's manager is.
user_runtime() { echo "${XDG_RUNTIME_DIR:-${DESTDIR:-}/run/user/$(id -u)}"; }
user_systemctl() { XDG_RUNTIME_DIR=$(user_runtime) systemctl --user "$@"; }
