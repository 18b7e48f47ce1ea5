// A plugin that compares the kernels with the reference.
package main

import (
	"fmt"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
)

// Check runs the standard cases of up to 8 MiB, and returns the instruction set that did so.
func Check() (isa string, err error) {
	for _, c := range benchmark.ListStandardCases() {
		if c.Bytes() > 8<<20 {
			continue
		}
		dst, src := benchmark.NewBuffers(c)
		if _, err := c.Bind(dst, src); err != nil {
			return "", err
		}
		expected := make([]byte, c.Bytes())
		if benchmark.RunReference(expected, src, c); string(expected) != string(dst[:len(expected)]) {
			return "", fmt.Errorf("%s: the result differs from the reference", c.Name)
		}
	}
	return strided.ISA(), nil
}
