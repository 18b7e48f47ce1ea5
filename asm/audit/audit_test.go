// Package audit_test reads the generated assembly, and checks what running it on one CPU cannot show.
package audit_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const rootDirectory = "../../"

type function struct {
	name     string
	requires []string // the extensions that Avo lists for its instructions
	body     []instruction
}

type instruction struct{ opcode, operands, comment string }

func (i instruction) String() string { return strings.TrimSpace(i.opcode + " " + i.operands) }

// parseAssembly splits Go assembly into functions. A label counts as an instruction.
func parseAssembly(text string) (functions []function) {
	var requires []string
	for line := range strings.Lines(text) {
		code, comment, _ := strings.Cut(line, "//")
		opcode, operands, _ := strings.Cut(strings.TrimSpace(code), " ")
		if list, ok := strings.CutPrefix(comment, " Requires: "); ok {
			requires = strings.Split(strings.TrimSpace(list), ", ")
		}
		switch {
		case opcode == "TEXT":
			name, _, _ := strings.Cut(strings.TrimPrefix(operands, "·"), "(")
			functions, requires = append(functions, function{name: name, requires: requires}), nil
		case opcode != "" && opcode != "DATA" && opcode != "GLOBL" && functions != nil:
			f := &functions[len(functions)-1]
			f.body = append(f.body, instruction{opcode, strings.TrimSpace(operands), strings.TrimSpace(comment)})
		}
	}
	return functions
}

func readRootFile(t *testing.T, name string) string {
	text, err := os.ReadFile(rootDirectory + name)
	require.NoError(t, err)
	return string(text)
}

// A rule is a constraint on the instructions of a function.
type rule struct {
	name            string
	findViolations  func(function) []string
	counterexamples []string // assembly that it must reject
}

// forbidPattern returns the check that no instruction matches pattern, in functions whose name ends in suffix.
func forbidPattern(suffix, pattern string) func(function) []string {
	forbidden := regexp.MustCompile(pattern)
	return func(f function) (violations []string) {
		for _, i := range f.body {
			if strings.HasSuffix(f.name, suffix) && forbidden.MatchString(i.String()) {
				violations = append(violations, i.String())
			}
		}
		return violations
	}
}

func checkRules(t *testing.T, file string, rules []rule) {
	functions := slices.DeleteFunc(parseAssembly(readRootFile(t, file)), func(f function) bool { return f.name == "callKernel" })
	require.NotEmpty(t, functions)
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			for _, text := range r.counterexamples {
				assert.NotEmpty(t, r.findViolations(parseAssembly(text)[0]), "the rule does not reject:\n%s", text)
			}
			for _, f := range functions {
				assert.Empty(t, slices.Compact(r.findViolations(f)), f.name)
			}
		})
	}
}
