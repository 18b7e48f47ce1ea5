package main

import (
	"fmt"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

// A copyCase is a view that is copied to row-major order. Each fits in a first-level cache, which
// is all that llvm-mca models.
type copyCase struct {
	name         string
	elementBytes int
	from         layout.Layout
}

func listCases() []copyCase {
	cases := []copyCase{{"contiguous", 1, layout.RowMajor(16384)}}
	for _, c := range [][2]int{{1, 128}, {2, 64}, {3, 48}, {4, 64}, {6, 32}, {8, 32}, {16, 32}} {
		elementBytes, n := c[0], c[1]
		cases = append(cases, copyCase{fmt.Sprintf("transpose %d×%d", n, n), elementBytes, layout.RowMajor(n, n).Transpose()})
	}
	for _, c := range [][2]int{{1, 2}, {1, 3}, {1, 4}, {1, 8}, {4, 3}} {
		elementBytes, n := c[0], c[1]
		cases = append(cases,
			copyCase{fmt.Sprintf("split %d channels", n), elementBytes, layout.RowMajor(2048/elementBytes, n).Transpose()},
			copyCase{fmt.Sprintf("merge %d channels", n), elementBytes, layout.RowMajor(n, 2048/elementBytes).Transpose()})
	}
	return append(cases,
		copyCase{"batch of 4 transposes 48×48", 1, layout.RowMajor(4, 48, 48).Transpose(0, 2, 1)},
		copyCase{"reverse", 1, layout.RowMajor(8192).Flip(0)},
		copyCase{"reverse", 3, layout.RowMajor(2048).Flip(0)},
		copyCase{"step 2", 1, layout.RowMajor(8192).Slice(0, 0, 8192, 2)},
		copyCase{"step 3", 4, layout.RowMajor(3072).Slice(0, 0, 3072, 3)},
		copyCase{"RGB to BGR", 1, layout.RowMajor(2048, 3).Flip(1)},
		copyCase{"RGBA to RGB", 1, layout.RowMajor(2048, 4).Slice(1, 0, 3, 1)},
		copyCase{"gray to RGB", 1, layout.RowMajor(2048, 1).Broadcast(2048, 3)},
		copyCase{"fill", 4, layout.RowMajor(1).Broadcast(2048)},
		copyCase{"reverse 6 axes of 4", 4, layout.RowMajor(4, 4, 4, 4, 4, 4).Transpose()},
	)
}

// runCases runs in the emulator.
func runCases() error {
	for _, c := range listCases() {
		from := c.from.Bytes(c.elementBytes)
		plan, err := strided.NewPlan[byte](layout.RowMajor(from.Dimensions()...), from)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		dst, src := make([]byte, from.Count()), make([]byte, from.Span())
		markTrace()
		err = plan.Run(dst, src)
		markTrace()
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

// markTrace delimits the instructions of one case in the trace.
//
//go:noinline
func markTrace() {}
