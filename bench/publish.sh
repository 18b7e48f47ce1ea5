#!/bin/bash
# usage: publish.sh peers|targets|calls|tensor|layouts...
# Measures the figures of docs/performance.md, and writes them into that page. Run it on an idle machine.
# RUNS (3) is the number of runs of each comparison with the peers. SEED selects the random cases; by default it is new.
set -euo pipefail
cd "$(dirname "$0")"
page=../docs/performance.md
go build -o bench .

publish_peers() {
	local saved=() runs=(--runs "${RUNS:-3}") random=(--random 60 --seed "${SEED:-$RANDOM}")
	mkdir -p results
	run_comparison() { # NAME FLAG...
		saved+=("results/$1.tsv")
		./bench "${@:2}" --output "results/$1.tsv" >"results/$1.txt"
	}
	run_comparison standard "${runs[@]}"
	run_comparison random "${runs[@]}" "${random[@]}"
	run_comparison weak "${runs[@]}" --set weak
	run_comparison threads "${runs[@]}" "${random[@]}" --threads 2
	run_comparison read "${runs[@]}" "${random[@]}" --then-read
	if grep -qw avx512f /proc/cpuinfo; then
		run_comparison avx2 "${runs[@]}" "${random[@]}" --avx2
	fi
	run_comparison ttc --set ttc --quick --peers memcpy
	./bench report "${saved[@]}" --markdown --page "$page" --chart ../docs/performance.svg
}

publish_targets() {
	for subcommand in alignment views small oneshot workers gc-latency; do
		./bench "$subcommand" --markdown --page "$page"
	done
}

publish_calls() {
	for subcommand in calls first-call planes float16 streaming; do
		./bench "$subcommand" --markdown --page "$page"
	done
	./bench calls --random 300 --seed "${SEED:-$RANDOM}" --markdown --page "$page"
	STRIDED_ISA=generic ./bench calls --random 300 --seed "${SEED:-$RANDOM}" --markdown --page "$page"
	./bench calls --random 200 --small --seed "${SEED:-$RANDOM}" --markdown --page "$page"
}

publish_tensor() {
	./bench tensor --markdown --page "$page" ${SEED:+--seed "$SEED"}
}

publish_layouts() {
	./bench layouts --markdown --page "$page"
	go -C .. run ./cmd/strided bench layouts --layout 'Morton(1024,1024)' --output docs/layouts.svg
}

[ $# -gt 0 ] || set -- peers targets calls tensor layouts
for section; do "publish_$section"; done
