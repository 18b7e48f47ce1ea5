package cute

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout/internal/scan"
)

// Parse reads a layout as CuTe prints it, as it is written in C++ or Python, or as a compiler
// reports its type. These are all the same layout:
//
//	(4,8):(8,1)
//	gmem_ptr[32b](0x7f00) o (_4,_8):(_8,_1)
//	using Tile = Layout<Shape<_4,Int<8>>, Stride<_8,_1>>; // a comment
//	make_layout(make_shape(4, 8), LayoutRight{})
//	cute.make_layout((4, 8), stride=(8, 1))
//	cute::Layout<cute::tuple<cute::C<4>, cute::C<8>>, cute::tuple<cute::C<8>, cute::C<1>>>
//
// A shape with no stride gets the strides of [Compact]. For a swizzle or an offset, use [ParseSwizzled].
func Parse(text string) (Layout, error) {
	s, err := ParseSwizzled(text)
	if err == nil && (s.Swizzle.bits > 0 || s.Offset != 0) {
		return Layout{}, fmt.Errorf("%w: expected a layout with no swizzle or offset, found swizzle %v and offset %d", ErrSyntax, s.Swizzle, s.Offset)
	}
	return s.Layout, err
}

// MustParse is [Parse] for text that is known to be valid. It panics on an error.
func MustParse(text string) Layout {
	l, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return l
}

// ParseTuple reads a shape, a stride or a coordinate, in any notation that [Parse] accepts.
func ParseTuple(text string) (Tuple, error) {
	p := newParser(text)
	t := p.requireTuple(p.parseStatement())
	if p.Fail(t.validate()); p.Err != nil {
		return Tuple{}, p.Err
	}
	return t, nil
}

// ParseSwizzled is [Parse] that also reads "Sw<3,3,3> o 0 o LAYOUT", with or without the offset, and
// its spellings in source code: composition, ComposedLayout and make_composed_layout.
//
// A swizzle that is attached to a pointer, as in "Sw<3,4,3> o smem_ptr[16b](unset) o LAYOUT", applies
// to byte addresses. That of the result applies to offsets of the pointer's elements.
func ParseSwizzled(text string) (Swizzled, error) {
	p := newParser(text)
	result := p.requireSwizzled(p.parseStatement())
	var checked intmath.Checked
	checked.Add(intmath.Abs(checked.Mul(result.Offset, 1)), checked.Add(result.Layout.Cosize()-1, result.Swizzle.Period()))
	if checked.Overflow {
		p.Fail(fmt.Errorf("%w: an offset of %v overflows int", ErrTooLarge, result))
	}
	if p.Err != nil {
		return Swizzled{}, p.Err
	}
	return result, nil
}

var syntax = scan.Syntax{ErrSyntax: ErrSyntax, ErrTooLong: ErrTooLarge, ErrOverflow: ErrTooLarge, MaxBytes: MaxText, MeasureComment: measureComment}

// colorPattern matches the ANSI escape sequences with which compilers color their diagnostics.
var colorPattern = regexp.MustCompile(`^\x1b\[[\d;]*[mK]`)

// measureComment recognizes the comments of C++ and Python, colors, and a backslash that continues a line.
func measureComment(text string) int {
	switch {
	case strings.HasPrefix(text, "//"), strings.HasPrefix(text, "#"):
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			return end
		}
		return len(text)
	case strings.HasPrefix(text, "\x1b"):
		return len(colorPattern.FindString(text))
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return end + len("/**/")
		}
	case strings.HasPrefix(text, "\\\n"), strings.HasPrefix(text, "\\\r"):
		return 1
	}
	return 0
}

// A parser evaluates an expression while it reads it.
type parser struct {
	*scan.Scanner
	depth    int
	isPython bool // the current arguments may be Python
}

func newParser(text string) *parser { return &parser{Scanner: scan.New(text, &syntax)} }

// maxExpressionDepth allows for the calls around a tuple of MaxDepth.
const maxExpressionDepth = MaxDepth + 16

var (
	// A statement may start with a prompt or a quote, and with a declaration or the label of a log line.
	openingPattern     = regexp.MustCompile("^(?:>>>|>\\?\\?|\\[with\\b|typedef\\b|return\\b|[\"'`‘“])")
	declarationPattern = regexp.MustCompile(`^[A-Za-z_][\w\s\pZ:.&]*=`)
	labelPattern       = regexp.MustCompile(`^[A-Za-z][\w\pZ.]*:`)
	declaratorPattern  = regexp.MustCompile(`^[A-Za-z]\w*[\s\pZ]*(?:\{[\s\pZ]*\})?[\s\pZ]*;`)
	closingPattern     = regexp.MustCompile("^[;,:&\\]\"'`’”]")

	qualifierPattern = regexp.MustCompile(`^(?:(?:const|typename|struct|class)\b|\((?:(?:unsigned|long)\pZ)*(?:int|long|unsigned)\))`)
	integerPattern   = regexp.MustCompile(`^(?:(?:::)?\w+(?:::|\.))*(?:_m(\d+)|_?([-+]?\d+)[uUlL]{0,3})`)
	namePattern      = regexp.MustCompile(`^(?:!|::)?(?:\w+(?:::|\.))*([A-Za-z]\w*)`)
	keywordPattern   = regexp.MustCompile(`^_?([A-Za-z]\w*)[\s\pZ]*=`)
	emptyPattern     = regexp.MustCompile(`^(?:\{[\s\pZ]*\}|\([\s\pZ]*\)|const\b)`)
	swizzlePattern   = regexp.MustCompile(`^SW_(\d+)_(\d+)_(-?\d+)`)
	// floorDivisionPattern matches what Python would read as a division, and C++ as a comment.
	floorDivisionPattern = regexp.MustCompile(`^[\pZ\t]*//[\pZ\t]*\w+[\pZ\t]*(?:[,)\]\r\n]|$)`)

	// C++ prints a pointer with the width of its elements and its address, and Python with their type.
	cppPointerPattern    = regexp.MustCompile(`^(?:[gsrt]mem_(?:ptr|subptr)?|ptr|subptr)\[(\d+)b\](?:\((?:0x([[:xdigit:]]+)[.\w]*|\(nil\)|[\w.…]*)\))?`)
	pythonPointerPattern = regexp.MustCompile(`^(?:raw_ptr[(<][^<>()]*(?:align[(<]\d+[)>])?[)>]|0x[[:xdigit:]]+@\w+|` +
		`ptr<[A-Za-z]+(\d+)\w*(?:,[\s\pZ]*\w+)?(?:,[\s\pZ]*align<\d+>)?(?:,[\s\pZ]*S<(\d+),[\s\pZ]*(\d+),[\s\pZ]*(-?\d+)>)?>)`)
)

// acceptPattern reads an anchored pattern and returns its submatches, or nil if it does not come next.
func (p *parser) acceptPattern(pattern *regexp.Regexp) []string {
	submatches := pattern.FindStringSubmatch(p.PeekText())
	if submatches != nil {
		p.SkipBytes(len(submatches[0]))
	}
	return submatches
}

// skipPattern reads every consecutive match of a pattern.
func (p *parser) skipPattern(pattern *regexp.Regexp) {
	for p.acceptPattern(pattern) != nil {
	}
}

func (p *parser) parseStatement() value {
	p.skipPattern(openingPattern)
	if p.acceptPattern(declarationPattern) == nil {
		p.skipLabel()
	}
	result := p.parseComposition()
	p.acceptPattern(declaratorPattern)
	if p.skipPattern(closingPattern); !p.IsAtEnd() {
		p.FailExpected("the end of the one layout")
	}
	return result
}

// skipLabel reads "name:", unless it could be a size, as in "M:1".
func (p *parser) skipLabel() {
	text := p.PeekText()
	label := labelPattern.FindString(text)
	rest := text[len(label):]
	if label != "" && !strings.HasPrefix(rest, ":") && strings.ContainsAny(strings.ReplaceAll(rest, "::", ""), ":(,") {
		p.SkipBytes(len(label))
	}
}

// parseComposition reads "A o B o …".
func (p *parser) parseComposition() value {
	operands := []value{p.parsePair()}
	for !declaratorPattern.MatchString(p.PeekText()) && (p.AcceptToken("o") || p.AcceptToken("∘")) {
		operands = append(operands, p.parsePair())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return p.composeValues(operands)
}

// parsePair reads an operand, or "shape:stride".
func (p *parser) parsePair() value {
	shape := p.parseProduct()
	if shape.kind != tupleKind || !p.AcceptToken(":") {
		return shape
	}
	return p.makeLayout(shape, p.parseProduct())
}

func (p *parser) parseProduct() value {
	result := p.parseOperand()
	for p.AcceptToken("*") {
		product, ok := intmath.MulChecked(p.requireInt(result), p.requireInt(p.parseOperand()))
		if result.tuple = Int(product); !ok {
			p.FailAt(result.position, ErrTooLarge, "the product overflows int")
		}
	}
	if strings.HasPrefix(p.PeekText(), "@") {
		p.FailAt(result.position, ErrSyntax, "a stride such as 1@0 gives coordinates, expected one that gives offsets")
	}
	return result
}

func (p *parser) parseOperand() value {
	if p.depth++; p.depth > maxExpressionDepth {
		p.Fail(errTooDeep)
	}
	defer func() { p.depth-- }()
	p.skipPattern(qualifierPattern)
	position := p.SkipSpace()
	result := p.parseUnqualifiedOperand(position)
	result.position = position
	p.skipPattern(emptyPattern)
	// C++ prints a swizzled pointer as "Sw<3,4,3>_smem_ptr[16b](0x7f00)".
	if result.kind == swizzleKind && p.AcceptToken("_") {
		pointer := p.requireKind(p.parseOperand(), pointerKind)
		pointer.swizzled.Swizzle = result.swizzled.Swizzle
		return pointer
	}
	return result
}

func (p *parser) parseUnqualifiedOperand(position int) value {
	if m := p.acceptPattern(cppPointerPattern); m != nil {
		address, _ := strconv.ParseUint(m[2], 16, 64) // 0 if there is none
		return value{kind: pointerKind, elementBits: p.ParseInt(m[1], position), address: address}
	}
	if m := p.acceptPattern(pythonPointerPattern); m != nil {
		if m[2] == "" {
			return value{kind: pointerKind}
		}
		return value{kind: pointerKind, elementBits: p.ParseInt(m[1], position), swizzled: p.parseSwizzleFields(m[2:], position)}
	}
	if m := p.acceptPattern(swizzlePattern); m != nil {
		return value{kind: swizzleKind, swizzled: p.parseSwizzleFields(m[1:], position)}
	}
	if m := integerPattern.FindStringSubmatch(p.PeekText()); m != nil {
		if p.isPython && floorDivisionPattern.MatchString(p.PeekText()[len(m[0]):]) {
			p.FailAt(position, ErrSyntax, `"//" after a number is a division in Python and a comment in C++; write the quotient, or remove the comment`)
			return value{}
		}
		if p.SkipBytes(len(m[0])); m[1] != "" {
			return value{tuple: Int(-p.ParseInt(m[1], position))}
		}
		return value{tuple: Int(p.ParseInt(m[2], position))}
	}
	if m := p.acceptPattern(namePattern); m != nil {
		return p.parseCall(m[1], position)
	}
	switch {
	case p.AcceptToken("("):
		return p.makeList(p.parseArguments(")"))
	case p.AcceptToken("["):
		return p.makeList(p.parseArguments("]"))
	case p.AcceptToken(`"`): // in the types of Python's intermediate representation
		defer p.ExpectToken(`"`)
		return p.parseComposition()
	case p.AcceptToken("?"):
		p.FailAt(position, ErrSyntax, dynamicValueMessage, "?")
	}
	p.FailExpected("an integer, a tuple or a layout")
	return value{}
}

const dynamicValueMessage = "%q is a value that is known only at run time; replace it by a number"

func (p *parser) parseSwizzleFields(fields []string, position int) Swizzled {
	swizzle, err := NewSwizzle(p.ParseInt(fields[0], position), p.ParseInt(fields[1], position), p.ParseInt(fields[2], position))
	p.Fail(err)
	return Swizzled{Swizzle: swizzle}
}

// parseCall reads the arguments, if any, of the template or function name.
func (p *parser) parseCall(name string, position int) value {
	if constant, ok := constants[name]; ok {
		return constant
	}
	f, isKnown := findFunction(name)
	for _, brackets := range []string{"()", "<>"} {
		opening, closing := brackets[:1], brackets[1:]
		if !p.AcceptToken(opening) {
			continue
		}
		if !isKnown {
			p.FailAt(position, ErrSyntax, "%.30q is not evaluated; paste the layout that it prints", name)
			return value{}
		}
		if f.hasTypeArgument {
			p.ReadWhile(func(r rune) bool { return r != ',' })
			p.ExpectToken(",")
		}
		// Only the arguments of a function can be Python, and Python has no make_shape.
		wasPython := p.isPython
		p.isPython = opening == "(" && !f.isTuple
		arguments := p.bindArguments(name, f, p.parseArguments(closing), position)
		if p.isPython = wasPython; p.Err != nil {
			return value{}
		}
		return f.evaluate(p, arguments)
	}
	if integerTypePattern.MatchString(name) {
		p.FailAt(position, ErrSyntax, dynamicValueMessage, name)
	}
	p.FailAt(position, ErrSyntax, "the value of %.30q is not in the text; replace the name by its value", name)
	return value{}
}

var integerTypePattern = regexp.MustCompile(`^(?:u?int(?:\d+_t)?|long|unsigned|size_t)$`)

// parseArguments reads a list whose opening bracket has been read.
func (p *parser) parseArguments(closingBracket string) (arguments []value) {
	for p.Err == nil {
		keyword := p.acceptPattern(keywordPattern)
		argument := p.parseComposition()
		if keyword != nil {
			argument.keyword = keyword[1]
		}
		if arguments = append(arguments, argument); len(arguments) > MaxLeaves {
			p.Fail(errTooLong)
		}
		hasComma := p.AcceptToken(",")
		if p.AcceptToken(closingBracket) {
			break
		}
		if !hasComma {
			p.FailExpected(fmt.Sprintf(`"," or %q`, closingBracket))
		}
	}
	return arguments
}
