#!/bin/sh
# Installs the Debian packages that it is given, where apt can; elsewhere CMake names what is
# missing.
set -eu
command -v apt-get >/dev/null || exit 0
dpkg -s "$@" >/dev/null 2>&1 && exit 0
[ "$(id -u)" = 0 ] && sudo= || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
