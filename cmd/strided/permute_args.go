package main

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// splitList splits a list as people type it or paste it from code: with commas,
// semicolons or spaces, and with any brackets or quotes around it.
func splitList(s, extraSeparators string) []string {
	return strings.FieldsFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`,;()[]{}'"`+extraSeparators, r)
	})
}

// minusNormalizer restores the hyphens that typeset text turns into minus signs or dashes.
var minusNormalizer = strings.NewReplacer("−", "-", "–", "-")

// parseAxes reads a list such as "2,0,1" or "(-1, 0, 1)". The result is never nil.
func parseAxes(s string) ([]int, error) {
	axes := []int{}
	for _, item := range splitList(minusNormalizer.Replace(s), "") {
		axis, err := strconv.Atoi(item)
		if err != nil {
			return nil, fmt.Errorf("--axes: %.40q is not an axis number; write a list such as 2,0,1, or name the axes with --pattern", item)
		}
		axes = append(axes, axis)
	}
	return axes, nil
}

// parseSizes reads a list such as "h=8,w=2" or "{'h': 8, 'w': 2}".
func parseSizes(s string) (map[string]int, error) {
	sizes := map[string]int{}
	for items := splitList(s, "=:"); len(items) > 0; items = items[2:] {
		name := items[0]
		if len(items) == 1 {
			return nil, fmt.Errorf("--sizes: %.40q is not name=length, such as heads=8", name)
		}
		length, err := strconv.Atoi(items[1])
		if err != nil || length < 0 {
			return nil, fmt.Errorf("--sizes: the length of %.40q is %.40q, expected a non-negative integer", name, items[1])
		}
		if previous, exists := sizes[name]; exists && previous != length {
			return nil, fmt.Errorf("--sizes: %.40q is both %d and %d", name, previous, length)
		}
		sizes[name] = length
	}
	return sizes, nil
}
