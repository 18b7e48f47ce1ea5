package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/strided/strided/internal/benchmark"
)

// A comparison has the results of one compare command.
type comparison struct {
	machine     string
	description string // of the cases and the conditions
	results     []caseResult
}

type caseResult struct {
	name, group string
	sizeBytes   int
	nanos       map[string]float64 // the median time of a call, by implementation
}

// computeSpeedup returns the time of the implementation divided by strided's, or NaN if it was not measured.
func (r caseResult) computeSpeedup(implementation string) float64 {
	if nanos, ok := r.nanos[implementation]; ok {
		return nanos / r.nanos[stridedName]
	}
	return math.NaN()
}

// findFastestPeer returns "" if no peer was measured.
func (r caseResult) findFastestPeer() (fastest string) {
	for _, implementation := range slices.Sorted(maps.Keys(r.nanos)) {
		if isPeer(implementation) && (fastest == "" || r.nanos[implementation] < r.nanos[fastest]) {
			fastest = implementation
		}
	}
	return fastest
}

// mergeBaseline adds the peers that only earlier has measured, and its memcpy where that was faster.
func (c *comparison) mergeBaseline(earlier comparison) {
	for _, old := range earlier.results {
		i := slices.IndexFunc(c.results, func(r caseResult) bool { return r.name == old.name })
		if i < 0 {
			continue
		}
		for implementation, nanos := range old.nanos {
			current, isMeasured := c.results[i].nanos[implementation]
			if !isMeasured && isPeer(implementation) || implementation == memcpyName && nanos < current {
				c.results[i].nanos[implementation] = nanos
			}
		}
	}
	if earlier.results != nil {
		c.description += ", peers from an earlier comparison"
	}
}

const savedHeader = "case\tgroup\tbytes\tpeer\tns\tGBps"

func (c comparison) save(path string) error {
	text := bytes.NewBufferString("# " + c.machine + "\t" + c.description + "\n" + savedHeader + "\n")
	writer := csv.NewWriter(text)
	writer.Comma = '\t'
	var rows [][]string
	for _, r := range c.results {
		for _, implementation := range slices.Sorted(maps.Keys(r.nanos)) {
			nanos := r.nanos[implementation]
			rows = append(rows, []string{r.name, r.group, strconv.Itoa(r.sizeBytes), implementation,
				fmt.Sprintf("%.1f", nanos), fmt.Sprintf("%.4g", benchmark.ComputeGBps(r.sizeBytes, nanos))})
		}
	}
	if err := writer.WriteAll(rows); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

func loadComparison(path string) (c comparison, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	title, table, _ := strings.Cut(string(text), "\n")
	c.machine, c.description, _ = strings.Cut(strings.Trim(title, "# \r"), "\t")
	reader := csv.NewReader(strings.NewReader(table))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil || len(rows) < 2 || strings.Join(rows[0], "\t") != savedHeader {
		return c, errors.Join(fmt.Errorf("%s is not a file that compare --output wrote", path), err)
	}
	for _, row := range rows[1:] {
		name, group, implementation := row[0], row[1], row[3]
		sizeBytes, sizeErr := strconv.Atoi(row[2])
		nanos, nanosErr := strconv.ParseFloat(row[4], 64)
		if err := errors.Join(sizeErr, nanosErr); err != nil {
			return c, fmt.Errorf("%s: %w", path, err)
		}
		if last := len(c.results) - 1; last < 0 || c.results[last].name != name || c.results[last].nanos[implementation] != 0 {
			c.results = append(c.results, caseResult{name, group, sizeBytes, map[string]float64{}})
		}
		c.results[len(c.results)-1].nanos[implementation] = nanos
	}
	for _, r := range c.results {
		if r.nanos[stridedName] <= 0 {
			return c, fmt.Errorf("%s has no time for %s on %s", path, stridedName, r.name)
		}
	}
	return c, nil
}
