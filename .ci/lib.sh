# shellcheck shell=bash
# Sourced by every script here. Changes to the repository's root, and creates the temporary directory $tmp.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
PATH=$(go env GOPATH)/bin:$PATH
module=$(go list -m)
tmp=$(mktemp -d)
trap 'chmod -R u+w "$tmp"; rm -rf "$tmp"' EXIT
unset STRIDED_ISA STRIDED_TUNE

# run_timed COMMAND...: prints the command, runs it, and prints its duration.
run_timed() {
	local TIMEFORMAT='--- %0R s; CPU: %0U s user, %0S s system'
	echo "=== ${*//$module/.}"
	time "$@"
}

exit_with_error() {
	echo "FAIL: $*" >&2
	exit 1
}

# run_apt ARGUMENT...: runs apt-get as root. Steps run in parallel, so it holds a lock.
run_apt() {
	local command=(flock "$root/.ci/lib.sh" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@")
	[ "$(id -u)" = 0 ] || command=(sudo "${command[@]}")
	"${command[@]}"
}

# install_packages PACKAGE...: installs the Debian packages, unless all are installed.
install_packages() {
	[ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" != installed ] || return 0
	run_apt update
	run_apt install -y --no-install-recommends "$@" >/dev/null
}

# has_cpu_flags FLAG...: whether /proc/cpuinfo lists all of them.
has_cpu_flags() {
	for flag; do grep -qw "$flag" /proc/cpuinfo || return 1; done
}

# Prints the best instruction set of this CPU, as strided.ISA names it.
detect_isa() {
	if has_cpu_flags avx512f avx512bw avx512vl avx512dq; then
		echo avx512
	elif has_cpu_flags avx2 f16c fma; then
		echo avx2
	else
		echo generic
	fi
}

# Prints the directory of each Go module.
list_modules() { find . -name go.mod -not -path '*/testdata/*' -printf '%h\n' | sort; }

# list_packages_except PATTERN: prints the packages that have tests, except the directories that match and their subdirectories.
list_packages_except() {
	go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./... | grep -vE "^$module/($1)(/|\$)"
}

# Code that runs only on a contributor's machine: the kernel generator, and the checks of the manual.
development_directories='asm|docs'
# Code that runs no CPU kernel of its own, and whose results do not depend on the instruction set or the byte order.
# A package in neither list is tested in every configuration.
# shellcheck disable=SC2034
portable_directories="$development_directories|layout|tile|vulkan|internal/(benchmark|chunk|gpucase|intmath|nest|plan|testutil)|cmd/strided/internal"

run_snapshot_git() { git --git-dir="$tmp/repo.git" -c user.name=ci -c user.email=ci@localhost "$@"; }

# Commits the current files to a repository in $tmp, and prints the hash of their tree.
create_snapshot() {
	run_snapshot_git init -q --bare
	run_snapshot_git --work-tree=. add -A
	run_snapshot_git --work-tree=. commit -q --allow-empty --no-gpg-sign -m snapshot
	run_snapshot_git rev-parse 'HEAD^{tree}'
}
