package tile

import (
	"fmt"
	"iter"
	"math"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// A Loader assigns the lines of a stage to units (threads), which are grouped in planes (warps).
type Loader int

const (
	// Cyclic assigns the lines of a contiguous stage round-robin. The unit count must divide the line count.
	Cyclic Loader = iota
	// CheckedCyclic is Cyclic for any number of lines: some units are idle in the last round.
	CheckedCyclic
	// Strided is Cyclic for a strided stage.
	Strided
	// Tilewise assigns each plane one tile of a contiguous stage, and its lines to the lanes round-robin.
	Tilewise
)

// String returns the loader's name.
func (l Loader) String() string {
	if l < Cyclic || l > Tilewise {
		return fmt.Sprintf("Loader(%d)", int(l))
	}
	return [...]string{"cyclic", "checked cyclic", "strided", "tilewise"}[l]
}

// A Task moves one line of a matrix into a stage.
type Task struct {
	Line     int // the line of the stage that it writes
	Row, Col int // the first element that it reads, relative to the stage's origin
}

// A Load is the assignment of a stage's lines to units. Every line is moved once.
type Load struct {
	stage Stage
	units int
	// Each group of unitsPerGroup consecutive units moves linesPerGroup consecutive lines, round-robin.
	unitsPerGroup, linesPerGroup int
}

// Load divides the stage among planes of planeDim units. Unit plane·planeDim + lane is that lane of
// that plane.
func (s Stage) Load(loader Loader, planes, planeDim int) (Load, error) {
	switch {
	case s.layout.Err() != nil:
		return Load{}, s.layout.Err()
	case loader < Cyclic || loader > Tilewise:
		return Load{}, newError(layout.ErrShape, "loader = %v, expected Cyclic, CheckedCyclic, Strided or Tilewise", loader)
	case planes < 1 || planeDim < 1:
		return Load{}, newError(layout.ErrShape, "planes = %d and planeDim = %d, expected at least 1 each", planes, planeDim)
	case planes > math.MaxInt/planeDim:
		return Load{}, newError(layout.ErrOverflow, "planes = %d and planeDim = %d: their product overflows an int", planes, planeDim)
	case s.strided && loader != Strided:
		return Load{}, newError(layout.ErrShape, "loader = %v requires a contiguous stage, and the stage is strided", loader)
	case !s.strided && loader == Strided:
		return Load{}, newError(layout.ErrShape, "loader = strided requires a strided stage, and the stage is contiguous")
	}
	units := planes * planeDim
	if loader == Tilewise {
		if planes != s.dims.TileCount() {
			return Load{}, newError(layout.ErrShape, "planes = %d, expected %d: the tilewise loader requires one plane for each tile", planes, s.dims.TileCount())
		}
		return Load{s, units, planeDim, s.TileLines()}, nil
	}
	if loader != CheckedCyclic && s.Lines()%units != 0 {
		return Load{}, newError(layout.ErrShape, "planes·planeDim = %d, expected a divisor of the stage's %d lines for the %v loader", units, s.Lines(), loader)
	}
	return Load{s, units, units, s.Lines()}, nil
}

// Stage returns the stage that the load fills.
func (l Load) Stage() Stage { return l.stage }

// Units returns the number of units.
func (l Load) Units() int { return l.units }

// Rounds returns the maximum number of tasks of a unit.
func (l Load) Rounds() int { return intmath.CeilDiv(l.linesPerGroup, max(l.unitsPerGroup, 1)) }

// Task returns a unit's task in a round, or false if the unit is idle.
func (l Load) Task(unit, round int) (Task, bool) {
	if unit < 0 || unit >= l.units || round < 0 || round >= l.Rounds() {
		return Task{}, false
	}
	assignedCount, indexInGroup := round*l.unitsPerGroup, unit%l.unitsPerGroup
	if indexInGroup >= l.linesPerGroup-assignedCount {
		return Task{}, false
	}
	line := unit/l.unitsPerGroup*l.linesPerGroup + assignedCount + indexInGroup
	coord, _ := l.stage.layout.Coord(line * l.stage.lineSize)
	return Task{line, coord[0], coord[1]}, true
}

// Tasks yields the tasks of one unit in order.
func (l Load) Tasks(unit int) iter.Seq[Task] {
	return func(yield func(Task) bool) {
		for round := 0; ; round++ {
			if task, ok := l.Task(unit, round); !ok || !yield(task) {
				return
			}
		}
	}
}

// Run executes every task, as a reference for device code: it fills stage from the matrix src, starting
// at the given row and column. Reads past the matrix's edge give zeros. The slices must not overlap.
func (l Load) Run[T any](stage, src []T, from layout.Layout, row, col int) error {
	to := l.stage.layout
	switch {
	case to.Err() != nil:
		return to.Err()
	case from.Err() != nil:
		return from.Err()
	case from.Rank() != 2:
		return newError(layout.ErrShape, "from has shape %v, expected rank 2", from.Dimensions())
	case row < 0 || col < 0:
		return newError(layout.ErrBounds, "row = %d and col = %d, expected at least 0 each", row, col)
	case len(stage) < to.Span() || len(src) < from.Span():
		return newError(layout.ErrBounds, "len(stage) = %d and len(src) = %d, expected at least %d and %d", len(stage), len(src), to.Span(), from.Span())
	}
	direction := [2]int{0, 1}
	if l.stage.kind == layout.KindColumnMajor {
		direction = [2]int{1, 0}
	}
	for unit := range l.units {
		if l.unitsPerGroup == l.units && unit >= l.linesPerGroup {
			break // the remaining units are idle
		}
		for task := range l.Tasks(unit) {
			line := stage[task.Line*l.stage.lineSize:][:l.stage.lineSize]
			clear(line)
			for i := range line {
				if r, c := task.Row+i*direction[0], task.Col+i*direction[1]; r < from.Dim(0)-row && c < from.Dim(1)-col {
					line[i] = src[from.At(row+r, col+c)]
				}
			}
		}
	}
	return nil
}
