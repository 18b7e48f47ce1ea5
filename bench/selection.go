package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"

	"github.com/strided/strided/internal/benchmark"
)

// caseSelection has the flags that select cases.
type caseSelection struct {
	Set    *string        `enum:"standard,weak,ttc" xor:"source" placeholder:"SET" help:"A built-in set of cases: standard (the default), weak or ttc."`
	Table  string         `aliases:"cases" type:"existingfile" xor:"source" placeholder:"FILE" help:"Read the cases from this TSV or CSV table."`
	Random int            `xor:"source" placeholder:"N" help:"Generate N random cases of the standard set's groups."`
	Seed   *uint64        `help:"The seed of the random cases. By default a new one, which is printed."`
	Match  *regexp.Regexp `short:"m" placeholder:"REGEXP" help:"Keep the cases whose name or group matches."`
}

// selectCases returns the cases, and a description of them.
func (s caseSelection) selectCases() (cases []benchmark.Case, description string, err error) {
	if cases, description, err = s.listCases(); err != nil {
		return nil, "", err
	}
	if s.Match != nil {
		if cases = benchmark.SelectCases(cases, s.Match); len(cases) == 0 {
			return nil, "", fmt.Errorf("--match %q matches no case's name or group", s.Match)
		}
		description += fmt.Sprintf(" matching %s", s.Match)
	}
	for _, c := range cases {
		if c.Bytes() > benchmark.MaxBufferBytes {
			return nil, "", fmt.Errorf("%s has %d bytes, and the limit is %d MiB", c.Name, c.Bytes(), benchmark.MaxBufferBytes>>20)
		}
	}
	return cases, description, nil
}

func (s caseSelection) listCases() ([]benchmark.Case, string, error) {
	switch {
	case s.Random < 0 || s.Random == 0 && s.Seed != nil:
		return nil, "", fmt.Errorf("--random = %d, expected at least 1", s.Random)
	case s.Random > 0:
		if s.Seed == nil {
			s.Seed = new(rand.Uint64N(1e6))
			fmt.Fprintln(os.Stderr, "seed", *s.Seed)
		}
		return benchmark.GenerateRandomCases(*s.Seed, s.Random), fmt.Sprint("random, seed ", *s.Seed), nil
	case s.Table != "":
		cases, err := benchmark.ReadCaseFile(s.Table)
		return cases, filepath.Base(s.Table), err
	case s.Set != nil && *s.Set == "weak":
		return benchmark.ListWeakCases(), "weak set", nil
	case s.Set != nil && *s.Set == "ttc":
		return benchmark.GenerateTTCCases(), "TTC set", nil
	}
	return benchmark.ListStandardCases(), "standard set", nil
}
