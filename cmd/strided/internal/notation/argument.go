package notation

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/strided/strided/layout"
)

// An argument is one token, or a list of arguments in brackets or in the form 8x16.
type argument struct {
	keyword string
	token   token
	items   []argument
	isList  bool
}

// maxListDepth is above the nesting of any parameter's type.
const maxListDepth = 8

var closingBrackets = map[string]string{"(": ")", "[": "]", "{": "}"}

// shapeTypeNames print a shape as a call with one list.
var shapeTypeNames = map[string]bool{"torch.Size": true, "Size": true, "tf.TensorShape": true, "TensorShape": true}

// parseArguments reads arguments, with optional commas, up to closingBracket, which is "" for the end.
func (s *tokenStream) parseArguments(closingBracket string, depth int) (arguments []argument, err error) {
	if depth > maxListDepth {
		return nil, fmt.Errorf("brackets nest more than %d deep", maxListDepth)
	}
	for !s.acceptToken(closingBracket) {
		if s.peekToken(0).kind == endToken {
			return nil, fmt.Errorf("the closing bracket %q is missing", closingBracket)
		}
		keyword := ""
		if key, separator := s.peekToken(0), s.peekToken(1).text; (separator == "=" || separator == ":") && (key.kind == nameToken || key.kind == stringToken) {
			if keyword, *s = key.text, (*s)[2:]; key.kind == stringToken {
				keyword = key.unquoteText()
			}
		}
		a, err := s.parseArgument(depth)
		if err != nil {
			return nil, err
		}
		// Commas are optional, so "8 -1" would otherwise be two arguments.
		if next := s.peekToken(0); next.kind == numberToken && strings.ContainsAny(next.text[:1], "+-") && closingBracket != "" {
			return nil, fmt.Errorf("expected a comma before %.20q; only * and << are evaluated", next.text)
		}
		a.keyword = keyword
		arguments = append(arguments, a)
		s.acceptToken(",")
	}
	return arguments, nil
}

func (s *tokenStream) parseArgument(depth int) (a argument, err error) {
	a.token = s.readToken()
	switch text := a.token.text; {
	case a.token.kind == literalStartToken:
		a.items, err = s.parseArguments("}", depth+1)
	case closingBrackets[text] != "":
		a.items, err = s.parseArguments(closingBrackets[text], depth+1)
	case shapeTypeNames[text] && s.acceptToken("("):
		a.items, err = s.parseArguments(")", depth+1)
	case a.token.kind == shapeToken && depth > 0 && strings.HasPrefix(text, "0x"):
		err = fmt.Errorf("%.20q could be a shape or a hexadecimal number; write decimal numbers, separated by commas", text)
	case a.token.kind == shapeToken:
		for _, length := range strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }) {
			a.items = append(a.items, argument{token: token{kind: numberToken, text: length}})
		}
	case a.token.kind == punctuationToken || a.token.kind == endToken:
		return a, fmt.Errorf("expected an argument, found %q", text)
	case a.token.kind == numberToken:
		return s.parseProduct(a)
	default:
		return a, nil
	}
	if s.peekToken(0).text+s.peekToken(1).text+s.peekToken(2).text == "..." { // a slice for a variadic parameter
		*s = (*s)[3:]
	}
	a.isList = true
	return a, err
}

// parseProduct applies any * and << operators that follow product, from left to right as Go does.
func (s *tokenStream) parseProduct(product argument) (argument, error) {
	for {
		isShift := s.peekToken(0).text+s.peekToken(1).text == "<<"
		if isShift {
			*s = (*s)[2:]
		} else if !s.acceptToken("*") {
			return product, nil
		}
		left, leftErr := product.decodeInt()
		right, rightErr := argument{token: s.readToken()}.decodeInt()
		if err := cmp.Or(leftErr, rightErr); err != nil {
			return product, err
		}
		result := big.NewInt(int64(left))
		switch {
		case !isShift:
			result.Mul(result, big.NewInt(int64(right)))
		case right < 0 || right >= strconv.IntSize:
			return product, fmt.Errorf("the shift count is %d, expected 0 to %d", right, strconv.IntSize-1)
		default:
			result.Lsh(result, uint(right))
		}
		product.token.text = result.String() // decodeInt checks the range
	}
}

var namedIntegers = map[string]int{"math.MaxInt": math.MaxInt, "math.MinInt": math.MinInt}

func (a argument) decodeInt() (int, error) {
	if a.isList {
		return 0, errors.New("expected an integer, found a list")
	}
	if value, ok := namedIntegers[a.token.text]; ok {
		return value, nil
	}
	// An underscore marks CuTe's static integers, and separates digits in Go and Python.
	value, err := strconv.Atoi(strings.ReplaceAll(a.token.text, "_", ""))
	if err != nil {
		return 0, fmt.Errorf("%.30q is not an integer in the range of int", a.token.text)
	}
	return value, nil
}

// decodeInts accepts a list of integers, a list that contains only such a list, one integer or nil.
func (a argument) decodeInts() ([]int, error) {
	switch {
	case a.token.text == "nil":
		return nil, nil
	case !a.isList:
		a.items = []argument{{token: a.token}}
	case len(a.items) == 1 && a.items[0].isList && a.items[0].keyword == "":
		return a.items[0].decodeInts()
	}
	values := make([]int, len(a.items))
	for i, item := range a.items {
		var err error
		if values[i], err = item.decodeInt(); err != nil {
			return nil, err
		}
		if item.keyword != "" {
			return nil, fmt.Errorf("%.20q is unknown", item.keyword)
		}
	}
	return values, nil
}

func (a argument) decodeKind() (layout.Kind, error) {
	switch strings.TrimPrefix(normalizeName(a.token.text), "kind") {
	case "rowmajor":
		return layout.KindRowMajor, nil
	case "colmajor":
		return layout.KindColumnMajor, nil
	}
	value, err := a.decodeInt()
	return layout.Kind(value), err
}

func (a argument) decodeString() (string, error) {
	if a.token.kind != stringToken {
		return "", fmt.Errorf("expected a string in quotes, found %.20q", a.token.text)
	}
	return a.token.unquoteText(), nil
}

// decodeSizes accepts a list of integers with keywords, or nil.
func (a argument) decodeSizes() (sizes map[string]int, err error) {
	if !a.isList && a.token.text != "nil" {
		return nil, fmt.Errorf(`expected nil or a map such as {"h": 2}, found %.20q`, a.token.text)
	}
	sizes = map[string]int{}
	for _, item := range a.items {
		if _, isDuplicate := sizes[item.keyword]; isDuplicate || item.keyword == "" {
			return nil, fmt.Errorf("each size needs a distinct name, and one has the name %.20q", item.keyword)
		}
		if sizes[item.keyword], err = item.decodeInt(); err != nil {
			return nil, err
		}
	}
	return sizes, nil
}

// decodeModes accepts a list of axes. Each is a list of modes: {size, stride} or {Size: size, Stride: stride}.
func (a argument) decodeModes() ([][]layout.Mode, error) {
	axes := make([][]layout.Mode, len(a.items))
	for axis, modes := range a.items {
		if !modes.isList {
			return nil, fmt.Errorf("expected a list of modes, found %.20q", modes.token.text)
		}
		for _, mode := range modes.items {
			fields, err := function{signature: "size,stride"}.bindArguments(mode.items)
			if err != nil {
				return nil, err
			}
			bound := boundArguments{arguments: fields}
			if axes[axis] = append(axes[axis], layout.Mode{Size: bound.getInt(0), Stride: bound.getInt(1)}); bound.err != nil {
				return nil, bound.err
			}
		}
	}
	return axes, nil
}
