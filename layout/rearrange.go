package layout

import (
	"fmt"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout/internal/scan"
)

// Rearrange splits, reorders, merges and repeats axes according to an einops pattern:
//
//	"b h w c -> b c h w"             reorder
//	"b (heads d) t -> b heads t d"   split; sizes gives "heads" or "d"
//	"... h w -> ... (h w)"           merge; "..." stands for any other axes
//	"h w -> 1 h w ()"                "1" and "()" are axes of length 1
//	"h w -> h (w 2) c"               new axes repeat; sizes gives "c"
//
// In a group the last name varies fastest. Each group on the left may have one length that sizes
// does not give. Like [Layout.Reshape] it never copies, and merges axes into blocked ones where
// they are not contiguous. An error gives the column of its cause in the pattern.
//
// Recently used patterns of up to 256 bytes are cached, and are not parsed again.
func (l Layout) Rearrange(pattern string, sizes map[string]int) Layout {
	l.rearrangeAxes(pattern, sizes)
	return l
}

func (l *Layout) rearrangeAxes(text string, sizes map[string]int) {
	if l.Err() != nil {
		return
	}
	p, err := getOrParsePattern(text)
	if err != nil {
		l.setError(err)
		return
	}
	if !p.matchesRank(l.Rank()) {
		l.setError(p.newRankError(l))
		return
	}
	if p.order != nil && len(sizes) == 0 {
		l.transposeAxes(p.order)
		return
	}
	var buffer [maxInlineNameCount]int
	lengths, err := p.appendLengths(buffer[:0], sizes)
	switch {
	case err != nil:
		l.setError(err)
	case !l.isInline || l.count == 0:
		*l = l.applyPattern(p, lengths)
	case !l.applyPatternInline(p, lengths):
		l.applyPatternMemoized(p, lengths)
	}
}

const (
	// unknownLength marks a name whose length sizes does not give.
	unknownLength = -1
	// maxInlineNameCount is the number of names up to which Rearrange does not allocate.
	maxInlineNameCount = 2 * maxInlineRank
)

// applyPatternInline is the fast path of applyPattern, for a pattern with no ellipsis or repeats.
// It returns false, and leaves l unchanged, unless the result is valid and inline.
func (l *Layout) applyPatternInline(p *pattern, lengths []int) bool {
	if p.hasEllipsis || p.hasRepeats || len(p.right) > maxInlineRank || len(lengths) > maxInlineNameCount {
		return false
	}
	var named [maxInlineNameCount]Mode
	for axis := range p.left {
		factors, source := p.left[axis].factors, l.modes[axis]
		inferredLength, unknownCount := source.Size, 0
		for k := range factors {
			if length := lengths[factors[k].nameIndex]; length == unknownLength {
				unknownCount++
			} else if length == 0 || inferredLength%length != 0 {
				return false
			} else {
				inferredLength /= length
			}
		}
		if unknownCount > 1 || unknownCount == 0 && inferredLength != 1 {
			return false
		}
		for k, innerCount := len(factors)-1, 1; k >= 0; k-- {
			mode := Mode{lengths[factors[k].nameIndex], source.Stride * innerCount}
			if mode.Size == unknownLength {
				mode.Size = inferredLength
			}
			if innerCount *= mode.Size; innerCount == 1 && source.Size > 1 {
				mode.Stride = 1 // as newUnitAxis gives
			}
			named[factors[k].nameIndex] = mode
		}
	}
	var modes [maxInlineRank]Mode
	for axis := range p.right {
		factors, merged := p.right[axis].factors, Mode{1, 1}
		for k := len(factors) - 1; k >= 0; k-- {
			switch mode := named[factors[k].nameIndex]; {
			case k == len(factors)-1 || merged.Size == 1 && mode.Size > 1:
				merged = mode
			case mode.Size == 1 || mode.Stride == merged.Size*merged.Stride:
				merged.Size *= mode.Size
			default:
				return false
			}
		}
		modes[axis] = merged
	}
	for axis := range modes {
		l.modes[axis].Size, l.modes[axis].Stride = modes[axis].Size, modes[axis].Stride
	}
	l.rank = uint8(len(p.right))
	return true
}

// applyPatternMemoized is applyPattern for an inline layout that is not empty. It caches blocked results.
func (l *Layout) applyPatternMemoized(p *pattern, lengths []int) {
	var buffer [2*maxInlineRank + maxInlineNameCount]int
	arguments, offset, isCut := append(buffer[:0], lengths...), l.offset, l.isCut
	for _, mode := range l.modes[:l.rank] {
		arguments = append(arguments, mode.Size, mode.Stride)
	}
	if len(p.text) > maxCachedPatternBytes {
		*l = l.applyPattern(p, lengths)
	} else if l.setMemoized(p.text, arguments, func() Layout { return l.applyPattern(p, lengths) }); l.Err() == nil {
		l.isCut = isCut
		l.setOffset(offset)
	}
}

// applyPattern returns the result of Rearrange. lengths has an entry for each of p.names.
func (l Layout) applyPattern(p *pattern, lengths []int) Layout {
	if err := l.splitAndMergeAxes(p, lengths); err != nil {
		l.setError(err)
	}
	return l
}

// splitAndMergeAxes splits the axes of l into named axes, and merges those into the axes of the result.
func (l *Layout) splitAndMergeAxes(p *pattern, lengths []int) error {
	var namedBuffer [maxInlineNameCount]axisState
	namedAxes := namedBuffer[:0]
	for _, length := range lengths {
		namedAxes = append(namedAxes, axisState{length: length})
	}
	axis, ellipsisStart, ellipsisEnd := 0, 0, 0
	for k := range p.left {
		g := &p.left[k]
		switch {
		case len(g.factors) == 1 && g.factors[0].isEllipsis():
			ellipsisStart, ellipsisEnd = axis, axis+l.Rank()-(len(p.left)-1)
			axis = ellipsisEnd
			continue
		case len(g.factors) == 1 && namedAxes[g.factors[0].nameIndex].length == unknownLength:
			namedAxes[g.factors[0].nameIndex] = l.getAxis(axis)
		default:
			if err := l.splitAxis(p, g, l.getAxis(axis), namedAxes); err != nil {
				return err
			}
		}
		axis++
	}

	// The factors of each group are appended to axes, and then replaced by their product.
	var buffer [maxInlineNameCount]axisState
	axes := buffer[:0]
	for k := range p.right {
		g, first := &p.right[k], len(axes)
		for i := range g.factors {
			switch f := &g.factors[i]; {
			case f.isEllipsis():
				for axis := ellipsisStart; axis < ellipsisEnd; axis++ {
					axes = append(axes, l.getAxis(axis))
				}
			case f.nameIndex < 0:
				axes = append(axes, axisState{length: f.repeatCount})
			case namedAxes[f.nameIndex].length == unknownLength:
				return p.newError(f.position, ErrShape, "%.40q is not on the left, so sizes must give its length", f.name)
			default:
				axes = append(axes, namedAxes[f.nameIndex])
			}
		}
		if g.isParenthesized || len(g.factors) == 0 {
			merged, err := l.mergeAxes(p, g, axes[first:])
			if err != nil {
				return err
			}
			axes = append(axes[:first], merged)
		}
	}
	l.setAxes(axes)
	return nil
}

// appendLengths appends, for each of p.names, its value in sizes or unknownLength.
func (p *pattern) appendLengths(lengths []int, sizes map[string]int) ([]int, error) {
	remainingCount := len(sizes)
	for _, name := range p.names {
		length, isGiven := 0, false
		if remainingCount > 0 {
			length, isGiven = sizes[name]
		}
		switch {
		case length < 0:
			f := findFactor(slices.Concat(p.left, p.right), name)
			return nil, p.newError(f.position, ErrShape, "sizes gives %.40q the length %d, expected at least 0", name, length)
		case isGiven:
			remainingCount--
		default:
			length = unknownLength
		}
		lengths = append(lengths, length)
	}
	if remainingCount == 0 {
		return lengths, nil
	}
	var unusedNames []string
	for name := range sizes {
		if !slices.Contains(p.names, name) {
			unusedNames = append(unusedNames, name)
		}
	}
	return nil, p.newError(0, ErrShape, "sizes gives %.40q, which is not in the pattern", slices.Min(unusedNames))
}

// splitAxis splits source, an axis of l, into the named axes of g.
func (l *Layout) splitAxis(p *pattern, g *group, source axisState, namedAxes []axisState) error {
	var checked intmath.Checked
	parts := makeAxes(new(axisBuffer), len(g.factors))
	knownCount, unknownIndex := 1, -1
	for k := range g.factors {
		f := &g.factors[k]
		if length := namedAxes[f.nameIndex].length; length != unknownLength {
			parts[k].length, knownCount = length, checked.Mul(knownCount, length)
		} else if unknownIndex >= 0 {
			return p.newError(f.position, ErrShape, "sizes must give %.40q or %.40q", g.factors[unknownIndex].name, f.name)
		} else {
			unknownIndex = k
		}
	}
	switch {
	case checked.Overflow:
		return p.newError(g.position, ErrOverflow, groupOverflowMessage)
	case unknownIndex < 0 && knownCount != source.length:
		return p.newError(g.position, ErrShape, "an axis of length %d is given length %d", source.length, knownCount)
	case unknownIndex >= 0 && (knownCount == 0 || source.length%knownCount != 0):
		return p.newError(g.position, ErrShape, "axis length %d is not divisible by %d", source.length, knownCount)
	case unknownIndex >= 0:
		parts[unknownIndex].length = source.length / knownCount
	}
	if err := l.reshapeGroup(p, g, parts, []axisState{source}); err != nil {
		return err
	}
	for k := range g.factors {
		namedAxes[g.factors[k].nameIndex] = parts[k]
	}
	return nil
}

const groupOverflowMessage = "the product of the lengths in this group overflows int"

// mergeAxes returns the axis of g, whose factors are parts.
func (l *Layout) mergeAxes(p *pattern, g *group, parts []axisState) (axisState, error) {
	var checked intmath.Checked
	merged := []axisState{{length: 1}}
	for _, part := range parts {
		merged[0].length = checked.Mul(merged[0].length, part.length)
	}
	if checked.Overflow {
		return axisState{}, p.newError(g.position, ErrOverflow, groupOverflowMessage)
	}
	var err error
	if merged[0].length > 0 {
		err = l.reshapeGroup(p, g, merged, parts)
	}
	return merged[0], err
}

// reshapeGroup is reshapeAxes for one group. The axes of an empty layout need only their lengths.
func (l *Layout) reshapeGroup(p *pattern, g *group, target, source []axisState) error {
	if l.count == 0 {
		return nil
	}
	dropsPadding, ok := reshapeAxes(target, source)
	if !ok {
		return p.newError(g.position, ErrNeedsCopy, "an axis of this group would end inside a block of %v", *l)
	}
	l.isCut = l.isCut || dropsPadding
	return nil
}

func (p *pattern) newRankError(l *Layout) error {
	namedCount := len(p.left)
	if p.hasEllipsis {
		namedCount--
	}
	err := p.newError(0, ErrShape, "the left side has %d axes, but shape %v has %d", namedCount, l.Dimensions(), l.Rank())
	return p.addSpacingHint(err, l.Rank())
}

func (p *pattern) newError(position int, kind error, format string, args ...any) error {
	return newError(kind, "%s, at %s", fmt.Sprintf(format, args...), scan.FormatLocation(p.text, position))
}
