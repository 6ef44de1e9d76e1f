#!/bin/sh
# Installs the libraries of the C++ tests and benchmarks where apt can; elsewhere CMake names any
# that are missing.
set -eu
packages="libgtest-dev libbenchmark-dev libeigen3-dev libopenblas-dev"
command -v apt-get >/dev/null || exit 0
dpkg -s $packages >/dev/null 2>&1 && exit 0
[ "$(id -u)" = 0 ] && sudo= || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $packages
