package layout

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/strided/strided/layout/internal/scan"
)

// textSyntax configures the scanners of Parse and Rearrange.
var textSyntax = scan.Syntax{
	ErrorPrefix: errorPrefix, ErrSyntax: ErrSyntax, ErrTooLong: ErrSyntax, ErrOverflow: ErrOverflow, MaxBytes: 1 << 18,
}

// String returns the layout in the notation that [Parse] reads, or its error.
func (l Layout) String() string {
	if err := l.Err(); err != nil {
		return "invalid(" + err.Error() + ")"
	}
	shape, strides := make([]string, l.rank), make([]string, l.rank)
	for k := range l.Rank() {
		a := l.getAxis(k).getDeclared(new([1]Mode))
		shape[k] = formatModes(a.Modes, func(m Mode) int { return m.Size }) + formatWindow(a)
		strides[k] = formatModes(a.Modes, func(m Mode) int { return m.Stride })
	}
	text := formatTuple(shape) + ":" + formatTuple(strides)
	if l.offset != 0 {
		text += "+" + strconv.Itoa(l.offset)
	}
	return text
}

func formatTuple(items []string) string { return "(" + strings.Join(items, ",") + ")" }

func formatModes(modes []Mode, field func(Mode) int) string {
	items := make([]string, len(modes))
	for k, m := range modes {
		items[k] = strconv.Itoa(field(m))
	}
	if len(items) == 1 {
		return items[0]
	}
	return formatTuple(items)
}

func formatWindow(a Axis) string {
	if a.Length == multiplySizes(a.Modes) {
		return ""
	}
	start, stop := strconv.Itoa(a.Start), strconv.Itoa(a.Start+a.Length)
	if a.Lead > 0 {
		start += "-" + strconv.Itoa(a.Lead)
	}
	if a.Padding > 0 {
		stop += "+" + strconv.Itoa(a.Padding)
	}
	return "[" + start + ":" + stop + "]"
}

// MarshalText returns what [Layout.String] does, or the error that l carries.
func (l Layout) MarshalText() ([]byte, error) {
	if err := l.Err(); err != nil {
		return nil, err
	}
	return []byte(l.String()), nil
}

// UnmarshalText sets l to what [Parse] reads. It leaves l unchanged if that fails.
func (l *Layout) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*l = parsed
	}
	return err
}

// Parse reads what [Layout.String] prints: a shape, a colon, the strides, and any offset.
//
//	(3,4):(4,1)                     a row-major matrix
//	(3,4):(-4,1)+8                  the same with its rows reversed; (0,0) is at offset 8
//	((4,2),3):((1,12),4)            axis 0 has two modes, the first varying fastest
//	((4,2)[1:7],3):((1,12),4)+1     axis 0 is indices 1 to 6 of those modes
//	((4,2)[0:7+1],3):((1,12),4)     axis 0 has length 7, and 1 index of padding after it
//	((4,2)[1-1:8],3):((-1,-12),4)+14   that axis flipped: its padding comes first
//
// It also accepts white space, trailing commas, square brackets for round ones, "5:1" for
// "(5):(1)", and CuTe's "_4" and deeper nesting. The text may have up to 256 KiB.
func Parse(text string) (l Layout, err error) {
	p := layoutParser{scan.New(text, &textSyntax)}
	shape := p.parseTree(0)
	if p.IsAtEnd() {
		p.FailExpected(`":" and the strides, as in "(3,4):(4,1)"`)
	}
	p.ExpectToken(":")
	strides := p.parseTree(0)
	offset := 0
	if p.AcceptToken("+") {
		offset = p.parseNumber()
	}
	if !p.IsAtEnd() {
		p.FailExpected(`"+" and an offset, or the end`)
	}
	axes := p.buildAxes(shape, strides)
	if p.Err != nil {
		l.setError(p.Err)
		return l, p.Err
	}
	l = FromAxes(offset, axes...)
	return l, l.Err()
}

// maxNestingDepth limits the nesting of brackets.
const maxNestingDepth = 32

type layoutParser struct{ *scan.Scanner }

// A tree is a number or a tuple of trees.
type tree struct {
	position, number int
	isTuple          bool
	items            []tree
	window           *Axis
}

func (p layoutParser) parseTree(depth int) tree {
	t := tree{position: p.SkipSpace()}
	closingBracket := ""
	switch {
	case depth > maxNestingDepth:
		p.FailAt(t.position, ErrSyntax, "brackets nest more than %d deep", maxNestingDepth)
	case p.AcceptToken("("):
		closingBracket = ")"
	case p.AcceptToken("["):
		closingBracket = "]"
	default:
		t.number = p.parseNumber()
	}
	t.isTuple = closingBracket != ""
	for t.isTuple && p.Err == nil && !p.AcceptToken(closingBracket) {
		t.items = append(t.items, p.parseTree(depth+1))
		if p.AcceptToken(closingBracket) {
			break
		}
		if !p.AcceptToken(",") {
			p.FailExpected(fmt.Sprintf(`"," or %q`, closingBracket))
		}
	}
	if p.AcceptToken("[") {
		t.window = p.parseWindow()
	}
	return t
}

func (p layoutParser) parseWindow() *Axis {
	position := p.SkipSpace()
	a := Axis{Start: p.parseNumber()}
	if p.AcceptToken("-") {
		a.Lead = p.parseNumber()
	}
	p.ExpectToken(":")
	stop := p.parseNumber()
	if p.AcceptToken("+") {
		a.Padding = p.parseNumber()
	}
	p.ExpectToken("]")
	if a.Start < 0 || stop < a.Start {
		p.FailAt(position, ErrBounds, "window %d:%d must have 0 ≤ start ≤ stop", a.Start, stop)
	}
	a.Length = stop - a.Start
	return &a
}

func (p layoutParser) parseNumber() int {
	position := p.SkipSpace()
	p.AcceptToken("_")
	sign := ""
	if p.AcceptToken("-") {
		sign = "-"
	}
	digits := p.ReadWhile(func(r rune) bool { return '0' <= r && r <= '9' })
	if digits == "" {
		p.FailExpected("a number")
	}
	return p.ParseInt(sign+digits, position)
}

// buildAxes pairs each top-level item of the shape with its strides.
func (p layoutParser) buildAxes(shape, strides tree) []Axis {
	if !shape.isTuple {
		shape = tree{isTuple: true, items: []tree{shape}}
	}
	if !strides.isTuple {
		strides = tree{position: strides.position, isTuple: true, items: []tree{strides}}
	}
	if !p.checkCongruent(shape, strides) {
		return nil
	}
	axes := make([]Axis, len(shape.items))
	for k, item := range shape.items {
		window := item.window
		item.window = nil
		a := Axis{Modes: p.flattenModes(item, strides.items[k])}
		a.Length = multiplySizes(a.Modes)
		if window != nil {
			window.Modes = a.Modes
			a = *window
		}
		axes[k] = a
	}
	return axes
}

func (p layoutParser) flattenModes(shape, strides tree) []Mode {
	if !p.checkCongruent(shape, strides) {
		return nil
	}
	if !shape.isTuple {
		return []Mode{{shape.number, strides.number}}
	}
	parts := make([][]Mode, len(shape.items))
	for k, item := range shape.items {
		parts[k] = p.flattenModes(item, strides.items[k])
	}
	return slices.Concat(parts...)
}

func (p layoutParser) checkCongruent(shape, strides tree) bool {
	switch {
	case shape.isTuple != strides.isTuple || len(shape.items) != len(strides.items):
		p.FailAt(strides.position, ErrSyntax, "the shape has %s where the strides have %s", shape.describeStructure(), strides.describeStructure())
	case shape.window != nil:
		p.FailAt(shape.position, ErrSyntax, "only an axis can have a window")
	case strides.window != nil:
		p.FailAt(strides.position, ErrSyntax, "a window is allowed only in the shape")
	}
	return p.Err == nil
}

func (t tree) describeStructure() string {
	if t.isTuple {
		return fmt.Sprintf("a tuple of %d", len(t.items))
	}
	return "a number"
}
