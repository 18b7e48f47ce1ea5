package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const instructionBytes = 4

// An instruction's text is in the syntax that llvm-mca reads.
type instruction struct{ function, text string }

// recordTraces returns, for each value of STRIDED_ISA, the kernel instructions that each case executes.
func recordTraces(isaNames ...string) (map[string][][]instruction, error) {
	directory, err := os.MkdirTemp("", "estimate")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)
	program := filepath.Join(directory, "program")
	if _, err := runCommand("", "env", "GOARCH=arm64", "GOOS=linux", "go", "build", "-o", program, packagePath); err != nil {
		return nil, err
	}
	code, err := disassembleKernels(program)
	if err != nil {
		return nil, err
	}
	traces := map[string][][]instruction{}
	for _, isa := range isaNames {
		log, err := runCommand("", "qemu-aarch64", "-singlestep", "-d", "exec,nochain", "-dfilter", formatAddressRanges(code), "-D", "/dev/stdout",
			"-E", "GOGC=off", "-E", "GODEBUG=asyncpreemptoff=1", "-E", "STRIDED_TUNE=off", "-E", "STRIDED_ISA="+isa, program, "-emulated")
		if err != nil {
			return nil, err
		}
		if traces[isa] = splitTrace(log, code); len(traces[isa]) != len(listCases()) {
			return nil, fmt.Errorf("qemu's log for STRIDED_ISA=%s has %d cases, expected %d", isa, len(traces[isa]), len(listCases()))
		}
	}
	return traces, nil
}

const packagePath = "github.com/strided/strided/asm/neon/estimate"

var (
	functionHeading = regexp.MustCompile(`^[0-9a-f]+ <(.*)>:`)
	tracedFunction  = regexp.MustCompile(`^main\.markTrace$|/strided\.\w+NEON\.abi0$|/internal/kernel\.|^runtime\.memmove`)
	branchTarget    = regexp.MustCompile(`0x[0-9a-f]+ <.*`)
	callOrReturn    = regexp.MustCompile(`^(bl|blr|ret)\b.*`) // llvm-mca assumes 100 cycles for a call
	// tracedAddress matches a line such as "Trace 0: 0x7f12 [00000000/ADDRESS/...".
	tracedAddress = regexp.MustCompile(`(?m)^Trace [^/\n]*/([0-9a-f]+)/`)
)

// disassembleKernels returns, by address, the instructions of the kernels and of markTrace.
func disassembleKernels(program string) (map[uint64]instruction, error) {
	listing, err := runCommand("", filepath.Join(*llvmDirectory, "llvm-objdump"), "-d", "--no-show-raw-insn", program)
	if err != nil {
		return nil, err
	}
	code, function := map[uint64]instruction{}, ""
	for line := range strings.Lines(listing) {
		if strings.HasPrefix(line, "0") {
			if match := functionHeading.FindStringSubmatch(line); match != nil && tracedFunction.MatchString(match[1]) {
				function = match[1]
			} else {
				function = ""
			}
		} else if addressText, text, found := strings.Cut(line, ":"); found && function != "" {
			address, err := strconv.ParseUint(strings.TrimSpace(addressText), 16, 64)
			if err != nil {
				return nil, fmt.Errorf("llvm-objdump printed %q: %w", line, err)
			}
			text = branchTarget.ReplaceAllString(strings.TrimSpace(text), ".")
			code[address] = instruction{function, callOrReturn.ReplaceAllString(text, "b .")}
		}
	}
	return code, nil
}

// formatAddressRanges returns the argument of qemu's -dfilter that selects code.
func formatAddressRanges(code map[uint64]instruction) string {
	var ranges []string
	for start := range code {
		if _, continuesRange := code[start-instructionBytes]; !continuesRange {
			end := start
			for code[end].function != "" {
				end += instructionBytes
			}
			ranges = append(ranges, fmt.Sprintf("%#x+%#x", start, end-start))
		}
	}
	return strings.Join(ranges, ",")
}

// splitTrace returns the instructions between each two calls of markTrace in qemu's log.
func splitTrace(log string, code map[uint64]instruction) (traces [][]instruction) {
	isRecording := false
	for _, match := range tracedAddress.FindAllStringSubmatch(log, -1) {
		address, _ := strconv.ParseUint(match[1], 16, 64) // qemu prints 16 hexadecimal digits
		switch i := code[address]; {
		case i.function == "main.markTrace":
			if isRecording = !isRecording; isRecording {
				traces = append(traces, nil)
			}
		case isRecording:
			traces[len(traces)-1] = append(traces[len(traces)-1], i)
		}
	}
	return traces
}
