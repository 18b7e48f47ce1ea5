package nest

import "github.com/strided/strided/layout"

// A StepKind names the buffers that a [Step] reads and writes.
type StepKind int

const (
	// Direct copies from the source to the destination.
	Direct StepKind = iota
	// ToIntermediate copies from the source to a row-major buffer of Count elements.
	ToIntermediate
	// FromIntermediate copies from that buffer to the destination.
	FromIntermediate
	// ZeroPadding copies one zero element to a part of the destination's padding.
	ZeroPadding
)

// String describes a step of kind k.
func (k StepKind) String() string {
	return [...]string{"copy", "copy to a row-major array:", "copy from the row-major array:", "zero"}[k]
}

// A Step is one copy between two layouts of equal shape. [ListNests] gives its nests.
type Step struct {
	Kind     StepKind
	To, From layout.Layout
}

// ListSteps returns the steps, in order, of a copy between two valid layouts of equal shape.
// padding is nil or to.PaddingViews(). The copy goes through an intermediate buffer if the layouts'
// blocks are mismatched, or if the caller sets aliased because the two views share memory.
func ListSteps(to, from *layout.Layout, padding []layout.Layout, aliased bool) []Step {
	steps := make([]Step, 0, 2+len(padding))
	if aliased || NeedsIntermediate(*to, *from) {
		rowMajor := layout.RowMajor(to.Dimensions()...)
		steps = append(steps, Step{ToIntermediate, rowMajor, *from}, Step{FromIntermediate, *to, rowMajor})
	} else {
		steps = append(steps, Step{Direct, *to, *from})
	}
	for _, view := range padding {
		steps = append(steps, Step{ZeroPadding, view, layout.RowMajor().Broadcast(view.Dimensions()...)})
	}
	return steps
}
