package notation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/strided/strided/layout"
)

// A function is a constructor or a view.
type function struct {
	name string
	// signature lists the parameters, separated by commas. Each is an integer, or a list if its name ends
	// with "[]". "name=value" has a default, and "name=" must be given by name. The last may be
	// "name...", which takes the remaining positional arguments, or "name{}", which takes the remaining
	// keyword arguments.
	signature string
	apply     func(l layout.Layout, a *boundArguments) layout.Layout
}

func listNames(functions []function) []string {
	names := make([]string, len(functions))
	for i, f := range functions {
		names[i] = f.name
	}
	return names
}

var nameReplacer = strings.NewReplacer("layout.", "", "-", "", "_", "", "column", "col")

// normalizeName gives one result for layout.RowMajor, row-major and row_major, and one for ColMajor and ColumnMajor.
func normalizeName(name string) string { return nameReplacer.Replace(strings.ToLower(name)) }

func findFunction(functions []function, name string) (function, error) {
	index := slices.IndexFunc(functions, func(f function) bool { return normalizeName(f.name) == normalizeName(name) })
	if index < 0 {
		return function{}, fmt.Errorf("%w: %.30q is none of %s", ErrSyntax, name, strings.Join(listNames(functions), ", "))
	}
	return functions[index], nil
}

// callWithTokens reads the arguments of f up to closingBracket, and applies f to l.
func (f function) callWithTokens(l layout.Layout, tokens *tokenStream, closingBracket string) (layout.Layout, error) {
	var bound boundArguments
	arguments, err := tokens.parseArguments(closingBracket, len(closingBracket))
	if err == nil {
		bound.arguments, err = f.bindArguments(arguments)
	}
	if err == nil {
		l = f.apply(l, &bound)
		err = bound.err
	}
	if err != nil {
		return l, fmt.Errorf("%w: %s(%s): %w", ErrSyntax, f.name, f.signature, err)
	}
	return l, l.Err()
}

// bindArguments returns one argument for each parameter.
func (f function) bindArguments(arguments []argument) ([]argument, error) {
	parameters := strings.Split(f.signature, ",")
	last := len(parameters) - 1
	if !strings.ContainsAny(f.signature, "[{.") {
		arguments = flattenArguments(arguments, parameters)
	}
	var positional, named []argument
	for _, a := range arguments {
		if a.keyword == "" {
			positional = append(positional, a)
		} else {
			named = append(named, a)
		}
	}
	switch {
	case strings.HasSuffix(f.signature, "...") && (len(positional) > last || len(named) == 0 && len(positional) == last):
		positional = append(positional[:last:last], argument{isList: true, items: positional[last:]})
	case strings.HasSuffix(f.signature, "{}") && len(positional) == last && (len(named) != 1 || named[0].keyword != "sizes"):
		positional, named = append(positional, argument{isList: true, items: named}), nil
	case strings.HasSuffix(f.signature, "=") && len(positional) > 0:
		return nil, fmt.Errorf("give the %d arguments by name, as in h=4, so that their order is unambiguous", len(positional))
	case len(positional) > len(parameters):
		return nil, fmt.Errorf("%d arguments are too many, expected at most %d", len(positional), len(parameters))
	}
	bound := make([]argument, len(parameters))
	isBound := func(a argument) bool { return a.isList || a.token.text != "" }
	copy(bound, positional)
	for _, a := range named {
		index := slices.IndexFunc(parameters, func(p string) bool { return normalizeName(getParameterName(p)) == normalizeName(a.keyword) })
		switch {
		case index < 0:
			return nil, fmt.Errorf("%.20q is unknown", a.keyword)
		case isBound(bound[index]):
			return nil, fmt.Errorf("%.20q is given twice", a.keyword)
		}
		bound[index] = a
	}
	for index, parameter := range parameters {
		if !isBound(bound[index]) {
			if _, bound[index].token.text, _ = strings.Cut(parameter, "="); !isBound(bound[index]) {
				return nil, fmt.Errorf("%s is missing", getParameterName(parameter))
			}
		}
	}
	return bound, nil
}

func getParameterName(parameter string) string {
	name, _, _ := strings.Cut(parameter, "=")
	return strings.TrimRight(name, "[]{}.")
}

// flattenArguments replaces lists by their items, for a function of integers: (8x6, 4x2) has four
// arguments. Go's Dims literal fixes the order of its fields and of what follows it, so those get
// their parameters' names.
func flattenArguments(arguments []argument, parameters []string) (flat []argument) {
	addKeyword := func(a argument, index int) argument {
		if a.keyword == "" && index < len(parameters) {
			a.keyword = getParameterName(parameters[index])
		}
		return a
	}
	for index, a := range arguments {
		switch {
		case strings.Contains(a.token.text, "Dims") && a.isList:
			for fieldIndex, field := range a.items {
				flat = append(flat, addKeyword(field, fieldIndex))
			}
		case a.isList && a.keyword == "":
			flat = append(flat, flattenArguments(a.items, parameters)...)
		case index == 1 && strings.Contains(arguments[0].token.text, "Dims"):
			flat = append(flat, addKeyword(a, len(parameters)-1))
		default:
			flat = append(flat, a)
		}
	}
	return flat
}

// boundArguments has one argument for each parameter, and records the first that has the wrong type.
type boundArguments struct {
	arguments []argument
	err       error
}

func (b *boundArguments) decodeArgument[T any](index int, decode func(argument) (T, error)) T {
	value, err := decode(b.arguments[index])
	if b.err == nil {
		b.err = err
	}
	return value
}

func (b *boundArguments) getInt(index int) int { return b.decodeArgument(index, argument.decodeInt) }
func (b *boundArguments) getInts(index int) []int {
	return b.decodeArgument(index, argument.decodeInts)
}
func (b *boundArguments) getString(index int) string {
	return b.decodeArgument(index, argument.decodeString)
}

func (b *boundArguments) getDims() layout.Dims {
	return layout.Dims{N: b.getInt(0), H: b.getInt(1), W: b.getInt(2), C: b.getInt(3)}
}
