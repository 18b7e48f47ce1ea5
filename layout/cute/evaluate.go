package cute

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// This file gives the names in CuTe's source code their meaning. parse.go reads the syntax.

type valueKind int

const (
	tupleKind valueKind = iota
	layoutKind
	swizzleKind
	pointerKind
	columnMajorKind // also an omitted stride or order
	rowMajorKind
)

func (k valueKind) String() string {
	return [...]string{"an integer or a tuple", "a layout", "a swizzle", "a pointer", "LayoutLeft", "LayoutRight"}[k]
}

// A value is the result of an expression.
type value struct {
	kind     valueKind
	position int    // in the text
	keyword  string // of an argument

	tuple       Tuple
	isTorchSize bool
	swizzled    Swizzled // a layout, a swizzle, or the swizzle of a pointer's byte addresses

	elementBits int // of a pointer
	address     uint64
}

var constants = map[string]value{
	"LayoutLeft": {kind: columnMajorKind}, "GenColMajor": {kind: columnMajorKind}, "None": {kind: columnMajorKind},
	"LayoutRight": {kind: rowMajorKind}, "GenRowMajor": {kind: rowMajorKind},
	"smem_ptr_flag": {kind: pointerKind, elementBits: 1},
}

// A function is a C++ template or a function of either language.
type function struct {
	// parameters gives the keywords of each parameter, separated by "|".
	parameters []string
	// A call has requiredCount to len(parameters) arguments, or any more if the function is variadic.
	requiredCount   int
	isVariadic      bool
	isTuple         bool
	hasTypeArgument bool // the first argument is an integer type, which is skipped
	evaluate        func(p *parser, arguments []value) value
}

func findFunction(name string) (f function, ok bool) {
	unary := func(evaluate func(p *parser, argument value) value) (function, bool) {
		return function{parameters: []string{"value"}, requiredCount: 1, evaluate: func(p *parser, arguments []value) value {
			return evaluate(p, arguments[0])
		}}, true
	}
	switch name {
	case "Int", "C", "Int32", "Int64", "constant", "integral_constant":
		f, ok = unary(func(p *parser, argument value) value { return value{tuple: Int(p.requireInt(argument))} })
		f.hasTypeArgument = strings.HasSuffix(name, "constant")
		return f, ok
	case "Shape", "Stride", "Coord", "Step", "tuple", "make_shape", "make_stride", "make_coord", "make_step", "make_tuple":
		return function{requiredCount: 1, isVariadic: true, isTuple: true, evaluate: (*parser).makeList}, true
	case "Size":
		return unary(func(p *parser, argument value) value {
			return value{tuple: p.requireTuple(argument), isTorchSize: true}
		})
	case "decltype", "tensor", "Tensor", "layout", "composed_layout": // wrappers of a printed value
		return unary(func(_ *parser, argument value) value { return argument })
	case "Layout", "make_layout":
		return function{parameters: []string{"shape", "stride"}, requiredCount: 1, isVariadic: true, evaluate: (*parser).evaluateMakeLayout}, true
	case "make_ordered_layout":
		return function{parameters: []string{"shape", "order"}, requiredCount: 2, evaluate: (*parser).evaluateMakeOrderedLayout}, true
	case "Swizzle", "Sw", "S", "make_swizzle":
		return function{parameters: []string{"b|bits", "m|base", "s|shift"}, requiredCount: 3, evaluate: (*parser).evaluateSwizzle}, true
	case "composition":
		return function{parameters: []string{"lhs", "rhs", ""}, requiredCount: 2, evaluate: (*parser).composeValues}, true
	case "ComposedLayout", "make_composed_layout":
		return function{parameters: []string{"inner", "offset", "outer"}, requiredCount: 3, evaluate: (*parser).composeValues}, true
	case "smem_ptr_flag_bits":
		return unary(func(p *parser, argument value) value {
			return value{kind: pointerKind, elementBits: p.requireInt(argument)}
		})
	}
	return function{}, false
}

// bindArguments returns the arguments in the order of the parameters.
func (p *parser) bindArguments(name string, f function, arguments []value, position int) []value {
	bound := make([]value, len(arguments))
	isBound := make([]bool, len(arguments))
	for index, argument := range arguments {
		parameterIndex := index
		if argument.keyword != "" {
			parameterIndex = slices.IndexFunc(f.parameters, func(keywords string) bool {
				return slices.Contains(strings.Split(keywords, "|"), argument.keyword)
			})
		}
		switch {
		case parameterIndex < 0:
			p.FailAt(argument.position, ErrSyntax, "%s has no parameter %.30q", name, argument.keyword)
		case argument.keyword == "" && index > 0 && arguments[index-1].keyword != "":
			p.FailAt(argument.position, ErrSyntax, "a positional argument of %s follows a keyword argument", name)
		case parameterIndex >= len(arguments):
			p.FailAt(argument.position, ErrSyntax, "%s has %q, but not every parameter before it", name, argument.keyword)
		case isBound[parameterIndex]:
			p.FailAt(argument.position, ErrSyntax, "%s has parameter %q twice", name, argument.keyword)
		default:
			argument.keyword = ""
			bound[parameterIndex], isBound[parameterIndex] = argument, true
		}
	}
	if len(arguments) < f.requiredCount || !f.isVariadic && len(arguments) > len(f.parameters) {
		p.FailAt(position, ErrSyntax, "%s has %d arguments, expected %d", name, len(arguments), f.requiredCount)
	}
	return bound
}

func (p *parser) requireKind(v value, kind valueKind) value {
	if v.kind != kind {
		p.FailAt(v.position, ErrSyntax, "expected %v, found %v", kind, v.kind)
	}
	return v
}

func (p *parser) requireTuple(v value) Tuple { return p.requireKind(v, tupleKind).tuple }

func (p *parser) requireInt(v value) int {
	n, ok := p.requireTuple(v).Int()
	if !ok {
		p.FailAt(v.position, ErrSyntax, "expected an integer, found a tuple")
	}
	return n
}

// requireSwizzled accepts a shape too, as its compact layout.
func (p *parser) requireSwizzled(v value) Swizzled {
	if v.isTorchSize {
		p.FailAt(v.position, ErrSyntax, "torch.Size has no strides, and the default order is row-major in PyTorch but column-major in CuTe")
	}
	if v.kind == tupleKind {
		v = p.makeLayout(v, value{kind: columnMajorKind})
	}
	return p.requireKind(v, layoutKind).swizzled
}

// requireLayout accepts only a layout with no swizzle or offset.
func (p *parser) requireLayout(v value) Layout {
	s := p.requireKind(v, layoutKind).swizzled
	if s.Swizzle.bits > 0 || s.Offset != 0 {
		p.FailAt(v.position, ErrSyntax, "expected a layout with no swizzle or offset")
	}
	return s.Layout
}

func (p *parser) newLayoutValue(l Layout, err error) value {
	p.Fail(err)
	return value{kind: layoutKind, swizzled: Swizzled{Layout: l}}
}

func (p *parser) makeList(items []value) value {
	tuples := make([]Tuple, len(items))
	for i, item := range items {
		if tuples[i] = p.requireTuple(item); item.keyword != "" {
			p.FailAt(item.position, ErrSyntax, "a tuple cannot have the keyword %.30q", item.keyword)
		}
	}
	return value{tuple: Tuple{items: tuples}}
}

func (p *parser) evaluateMakeLayout(arguments []value) value {
	switch {
	case arguments[0].kind == layoutKind:
		return p.joinLayouts(arguments)
	case len(arguments) == 1:
		return p.makeLayout(arguments[0], value{kind: columnMajorKind})
	case len(arguments) > 2:
		p.FailAt(arguments[2].position, ErrSyntax, "a layout has %d arguments, expected a shape and at most a stride", len(arguments))
	}
	return p.makeLayout(arguments[0], arguments[1])
}

func (p *parser) joinLayouts(arguments []value) value {
	modes := make([]Layout, len(arguments))
	for i, argument := range arguments {
		modes[i] = p.requireLayout(argument)
	}
	return p.newLayoutValue(Join(modes...))
}

// makeLayout takes a tuple, LayoutLeft or LayoutRight as the stride.
func (p *parser) makeLayout(shapeValue, stride value) (result value) {
	shape := p.requireTuple(shapeValue)
	switch stride.kind {
	case columnMajorKind:
		result = p.newLayoutValue(Compact(shape))
	case rowMajorKind:
		reversed := p.newLayoutValue(Compact(reverseTuple(shape)))
		result = p.newLayoutValue(New(shape, reverseTuple(reversed.swizzled.Layout.Stride())))
	default:
		result = p.newLayoutValue(New(shape, p.requireTuple(stride)))
	}
	result.position = shapeValue.position
	return result
}

// reverseTuple reverses a tuple at every level.
func reverseTuple(t Tuple) Tuple {
	if t.items == nil {
		return t
	}
	items := make([]Tuple, len(t.items))
	for i, item := range t.items {
		items[len(items)-1-i] = reverseTuple(item)
	}
	return Tuple{items: items}
}

// evaluateMakeOrderedLayout packs the modes of a shape by ascending order. An integer of the order may
// stand for a nested mode, which is then column-major.
func (p *parser) evaluateMakeOrderedLayout(arguments []value) value {
	compact := p.makeLayout(arguments[0], value{kind: columnMajorKind}).swizzled.Layout
	if arguments[1].kind != tupleKind {
		return p.makeLayout(arguments[0], arguments[1])
	}
	// ranks has the order of each leaf.
	var ranks, distinctRanks []int
	var appendRanks func(l Layout, order Tuple)
	appendRanks = func(l Layout, order Tuple) {
		switch {
		case order.items == nil && slices.Contains(distinctRanks, order.value):
			p.FailAt(arguments[1].position, ErrInvalid, "the order has %d twice", order.value)
		case order.items == nil:
			distinctRanks = append(distinctRanks, order.value)
			ranks = append(ranks, slices.Repeat([]int{order.value}, len(l.listLeaves()))...)
		case len(order.items) != len(l.modes):
			p.FailAt(arguments[1].position, ErrInvalid, "the order must have the structure of the shape")
		default:
			for i, mode := range l.modes {
				appendRanks(mode, order.items[i])
			}
		}
	}
	if appendRanks(compact, arguments[1].tuple); p.Err != nil {
		return value{}
	}
	leaves, leafIndex := compact.listLeaves(), 0
	return p.newLayoutValue(New(compact.Shape(), compact.mapLeaves(func(Layout) int {
		stride := 1
		for i, other := range leaves {
			if ranks[i] < ranks[leafIndex] || ranks[i] == ranks[leafIndex] && i < leafIndex {
				stride *= other.Size()
			}
		}
		leafIndex++
		return stride
	})))
}

func (p *parser) evaluateSwizzle(arguments []value) value {
	swizzle, err := NewSwizzle(p.requireInt(arguments[0]), p.requireInt(arguments[1]), p.requireInt(arguments[2]))
	p.Fail(err)
	return value{kind: swizzleKind, swizzled: Swizzled{Swizzle: swizzle}}
}

// composeValues evaluates a composition, outermost function first.
func (p *parser) composeValues(operands []value) value {
	first, last := operands[0], operands[len(operands)-1]
	result := value{kind: layoutKind, position: first.position}
	switch {
	case first.kind == pointerKind && len(operands) > 2 && operands[1].kind == swizzleKind:
		return p.composeValues([]value{first, p.composeValues(operands[1:])})
	case first.kind == pointerKind && len(operands) == 2: // a printed tensor
		if result.swizzled = p.requireSwizzled(last); first.swizzled.Swizzle.bits > 0 {
			result.swizzled = p.convertToElements(first.swizzled.Swizzle, first, p.requireLayout(last))
		}
		return result
	case first.kind == swizzleKind && len(operands) <= 3:
		inner := p.requireLayout(value{kind: layoutKind, position: last.position, swizzled: p.requireSwizzled(last)})
		result.swizzled = Swizzled{Swizzle: first.swizzled.Swizzle, Layout: inner}
		if middle := operands[1]; len(operands) == 3 && middle.kind == pointerKind {
			result.swizzled = p.convertToElements(first.swizzled.Swizzle, middle, inner)
		} else if len(operands) == 3 {
			result.swizzled.Offset = p.requireInt(middle)
		}
		return result
	case first.kind == layoutKind && len(operands) == 2:
		result.swizzled = first.swizzled
		composed, err := Compose(first.swizzled.Layout, p.requireLayout(last))
		p.Fail(err)
		result.swizzled.Layout = composed
		return result
	}
	p.FailAt(first.position, ErrSyntax, `expected a composition of the form "swizzle o offset o layout", "pointer o layout" or "layout o layout"`)
	return value{}
}

// convertToElements converts a swizzle of a pointer's byte addresses into one of its element offsets.
func (p *parser) convertToElements(swizzle Swizzle, pointer value, l Layout) Swizzled {
	const bitsPerByte = 8
	base := swizzle.base + bits.TrailingZeros(bitsPerByte) - bits.TrailingZeros(uint(pointer.elementBits))
	if bits.OnesCount(uint(pointer.elementBits)) != 1 || base < 0 {
		p.Fail(fmt.Errorf("%w: %v of byte addresses splits elements of %d bits", ErrInvalid, swizzle, pointer.elementBits))
		return Swizzled{}
	}
	converted, err := NewSwizzle(swizzle.bits, base, swizzle.shift)
	p.Fail(err)
	// The swizzle sees the address, so an unaligned pointer starts partway through its period.
	offset := pointer.address % uint64(swizzle.Period()) * bitsPerByte / uint64(pointer.elementBits)
	return Swizzled{Swizzle: converted, Offset: int(offset), Layout: l}
}
