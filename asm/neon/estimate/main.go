// Estimate prints the throughput of some copies on llvm-mca's models of Arm cores. It builds itself
// for arm64, records under qemu each kernel instruction that a copy executes, and has llvm-mca
// schedule those instructions. See docs/neon.md.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/strided/strided/internal/benchmark"
)

var (
	llvmDirectory = flag.String("llvm", "", "the `directory` of llvm-mca and llvm-objdump, if they are not on the PATH")
	coreNames     = flag.String("cores", "neoverse-n1,neoverse-n2,neoverse-v1,neoverse-v2,apple-m1", "llvm-mca's `models`, separated by commas")
	portableCore  = flag.String("portable", "neoverse-v2", "the `model` on which to estimate the portable Go kernels")
	casePattern   = flag.String("match", "", "estimate only the copies whose names match this regular `expression`")
	isEmulated    = flag.Bool("emulated", false, "only run the copies")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	run := printEstimates
	if *isEmulated {
		run = runCases
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// printEstimates prints a Markdown table of the bytes written per cycle.
func printEstimates() error {
	selected, err := regexp.Compile(*casePattern)
	if err != nil {
		return fmt.Errorf("-match %q: %w", *casePattern, err)
	}
	traces, err := recordTraces("neon", "generic")
	if err != nil {
		return err
	}
	cores := strings.Split(*coreNames, ",")
	table := benchmark.Table{Header: slices.Concat([]string{"copy", "element, bytes", "kernel"}, cores, []string{*portableCore + ", portable"})}
	for caseIndex, c := range listCases() {
		if !selected.MatchString(c.name) {
			continue
		}
		row := []any{c.name, c.elementBytes, findMainKernel(traces["neon"][caseIndex])}
		for column, core := range append(cores, *portableCore) {
			trace := traces["neon"][caseIndex]
			if column == len(cores) {
				trace = traces["generic"][caseIndex]
			}
			cycleCount, err := estimateCycles(trace, core)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			row = append(row, benchmark.FormatFloat(float64(c.from.Count()*c.elementBytes)/float64(cycleCount), 1))
		}
		table.AddRow(row...)
	}
	_, err = fmt.Print(table.FormatMarkdown())
	return err
}

var totalCycles = regexp.MustCompile(`Total Cycles: +(\d+)`)

func estimateCycles(trace []instruction, core string) (int, error) {
	var text strings.Builder
	for _, i := range trace {
		text.WriteString(i.text + "\n")
	}
	summary, err := runCommand(text.String(), filepath.Join(*llvmDirectory, "llvm-mca"), "-mtriple=aarch64", "-mcpu="+core,
		"-iterations=1", "-all-views=false", "-summary-view")
	if err != nil {
		return 0, err
	}
	match := totalCycles.FindStringSubmatch(summary)
	if match == nil {
		return 0, fmt.Errorf("llvm-mca printed %.200q, expected a line that matches %q", summary, totalCycles)
	}
	return strconv.Atoi(match[1])
}

// findMainKernel returns the function that has the most instructions in a trace, without its package and suffix.
func findMainKernel(trace []instruction) string {
	counts, function := map[string]int{}, ""
	for _, i := range trace {
		if counts[i.function]++; counts[i.function] > counts[function] {
			function = i.function
		}
	}
	name, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(function, ".abi0"), "NEON"), "[")
	return name[strings.LastIndex(name, ".")+1:]
}

// runCommand returns the standard output of a command.
func runCommand(input, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	var messages bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &messages
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%.2000s", name, err, &messages)
	}
	return string(output), nil
}
