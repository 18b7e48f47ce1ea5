package benchmark

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/internal/run"
)

// A Candidate runs a case on one worker with a fixed schedule.
type Candidate struct {
	Schedule string // of the case's first nest
	Run      func()
}

// BindCandidates returns at most maxCount candidates in the order of their estimates, and verifies a sample of each one's result.
// [Case.Bind] must have accepted the same buffers. If the case has several nests, candidate i runs schedule i of each, or its last.
func (c Case) BindCandidates(dst, src []byte, maxCount int) ([]Candidate, error) {
	to, from := c.Layouts()
	nests := nest.ListNests(to, from, -1)
	programs, candidateCount := make([][]*run.Program, len(nests)), 0
	for i, n := range nests {
		programs[i] = run.Compile(run.GetHostTarget(), n.Loops, &plan.Operation{ElementBytes: c.ElementBytes}).ListCandidates(maxCount)
		if len(programs[i]) == 0 {
			return nil, fmt.Errorf("%s: the planner lists no schedule for nest %d", c.Name, i)
		}
		candidateCount = max(candidateCount, len(programs[i]))
	}
	candidates := make([]Candidate, candidateCount)
	for rank := range candidates {
		selected := make([]*run.Program, len(nests))
		for i := range nests {
			selected[i] = programs[i][min(rank, len(programs[i])-1)]
		}
		candidates[rank] = Candidate{ExtractSchedule(selected[0].Describe(1)), func() {
			for i, program := range selected {
				program.Run(unsafe.Pointer(&dst[nests[i].Dst*c.ElementBytes]), unsafe.Pointer(&src[nests[i].Src*c.ElementBytes]), nil, 1)
			}
		}}
		if err := c.VerifyCall(dst, src, candidates[rank].Run); err != nil {
			return nil, fmt.Errorf("schedule %s: %w", candidates[rank].Schedule, err)
		}
	}
	return candidates, nil
}

// ExtractSchedule returns the first schedule in the description of a plan.
func ExtractSchedule(description string) string {
	_, rest, _ := strings.Cut(description, "schedule: ")
	schedule, _, _ := strings.Cut(rest, "\n")
	return schedule
}
