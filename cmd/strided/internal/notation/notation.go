// Package notation parses the layouts that users type or paste on a command line.
package notation

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
)

// Help summarizes the notation, for the help text of a command that takes it.
const Help = `A layout is any of these:

  8x16                              row-major
  'torch.Size([8, 16])'             row-major
  '(8,16):(1,8)'                    shape:strides, as layout.Parse reads it
  '((_4,_2),_8):((_1,_32),_4)'      CuTe, pasted from C++, Python or a log
  'RowMajorBlockLinear(8,16,4,4)'   a constructor, as in Go; the pitch is optional
  'NCxHWx(n=1,h=2,w=3,c=8,interleave=4)'
  'RowMajor(8,16).Flip(0).Transpose()'`

// Errors of the notation itself. Those of packages layout and cute are returned unchanged.
var (
	// ErrSyntax reports text in none of the notations.
	ErrSyntax = errors.New("not a layout")
	// ErrSwizzled reports a swizzle where the command needs strides.
	ErrSwizzled = errors.New("a swizzled layout has no strides")
)

// maxTextBytes bounds the text, and so every list within it.
const maxTextBytes = cute.MaxText

// ParseLayout parses a layout in any notation of [Help].
func ParseLayout(text string) (layout.Layout, error) {
	l, swizzle, err := ParseSwizzled(text)
	if err == nil && swizzle.Bits() > 0 {
		return layout.Layout{}, fmt.Errorf("%w: remove %v", ErrSwizzled, swizzle)
	}
	return l, err
}

// ParseSwizzled is [ParseLayout] that also accepts CuTe's "Sw<3,3,3> o LAYOUT". An element's offset is the
// swizzle of its offset in the layout.
//
// Text such as (3,4):(4,1) is valid for both layout.Parse and CuTe, and gives each coordinate the
// same offset in both.
func ParseSwizzled(text string) (layout.Layout, cute.Swizzle, error) {
	if len(text) > maxTextBytes {
		return layout.Layout{}, cute.Swizzle{}, fmt.Errorf("%w: the text has %d bytes, above the limit of %d", ErrSyntax, len(text), maxTextBytes)
	}
	// Some shells pass quotes on, and files start with a byte order mark.
	text = strings.Trim(text, "\ufeff\"'`‘’“” \t\r\n")
	tokens := trimStatement(tokenize(text))
	end := findViewChain(tokens)
	baseTokens := append(slices.Clone(tokens[:end]), token{})
	l, swizzle, err := parseBase(baseTokens, text[:tokens[end].position])
	if err == nil {
		l, err = applyViews(l, tokens[end:])
	}
	if err != nil {
		return layout.Layout{}, cute.Swizzle{}, err
	}
	return l, swizzle, nil
}

// trimStatement removes a prompt, a prefix such as "view :=" or "shape:", and a final ";" or ",".
func trimStatement(tokens tokenStream) tokenStream {
	if last := len(tokens) - 2; last >= 0 && (tokens[last].text == ";" || tokens[last].text == ",") {
		tokens = append(tokens[:last], token{position: tokens[last+1].position})
	}
	for tokens[0].text == ">" || tokens[0].text == "?" && tokens[1].text != ":" {
		tokens = tokens[1:]
	}
	nameCount := slices.IndexFunc(tokens, func(t token) bool { return t.kind != nameToken })
	separator, next := tokens[nameCount].text, tokens.peekToken(nameCount+1)
	isLabel := separator == ":" && next.text != ":" && next.kind != numberToken // unlike cute::Layout and M:1
	if _, err := findFunction(constructors, tokens[0].text); err != nil && nameCount > 0 && (isLabel || strings.HasSuffix(separator, "=")) {
		return tokens[nameCount+1:]
	}
	return tokens
}

// findViewChain returns the index of the "." that starts the first view, or of the endToken.
func findViewChain(tokens tokenStream) int {
	for index, t := range tokens {
		if t.text == "." && tokens.peekToken(index+1).kind == nameToken && tokens.peekToken(index+2).text == "(" {
			return index
		}
	}
	return len(tokens) - 1
}

// cutePattern matches the tokens that only CuTe has.
var cutePattern = regexp.MustCompile(`<|∘|::|\bo\b|\b(?:make_\w+|Layout|ComposedLayout|composition|Swizzle|SW_\w+)\b`)

// parseBase parses a layout without views. CuTe's parser gets its text, and the others its tokens.
func parseBase(tokens tokenStream, text string) (l layout.Layout, swizzle cute.Swizzle, err error) {
	first, joined := tokens[0], tokens.joinTokens()
	hasColon := slices.ContainsFunc(tokens, func(t token) bool { return t.text == ":" })
	constructor, constructorErr := findFunction(constructors, first.text)
	switch {
	case len(tokens) == 2 && (first.kind == shapeToken || first.kind == numberToken), shapeTypeNames[first.text] && !hasColon:
		constructor, _ = findFunction(constructors, "RowMajor")
		l, err = constructor.callWithTokens(l, &tokens, "")
	case constructorErr == nil:
		l, err = callConstructor(constructor, tokens[1:])
	case normalizeName(first.text) == "parse" && len(tokens) == 5 && tokens[2].kind == stringToken:
		l, err = layout.Parse(tokens[2].unquoteText())
	case hasColon && first.kind != nameToken:
		// CuTe has more spellings, and allows negative offsets. Only layout.Parse has windows and an offset.
		if l, err = layout.Parse(joined); err != nil {
			cuteLayout, swizzle, cuteErr := parseCute(text)
			if cuteErr == nil || strings.ContainsAny(joined, "<?@") {
				return cuteLayout, swizzle, cuteErr
			}
		}
	case cutePattern.MatchString(joined), hasColon && shapeTypeNames[first.text]:
		return parseCute(text)
	case first.kind == nameToken:
		err = constructorErr
	default:
		err = fmt.Errorf("%w: %.60q has no strides, and the default order is row-major in Go but column-major in CuTe; write (3,4):(4,1), 3x4 for row-major, or ColumnMajor(3,4)", ErrSyntax, text)
	}
	return l, swizzle, err
}

// callConstructor accepts the arguments in parentheses, or after a colon or a space.
func callConstructor(constructor function, tokens tokenStream) (l layout.Layout, err error) {
	tokens.acceptToken(":")
	closingBracket := ""
	if tokens.acceptToken("(") {
		closingBracket = ")"
	}
	l, err = constructor.callWithTokens(l, &tokens, closingBracket)
	switch {
	case err != nil:
	case tokens[0].kind != endToken:
		err = newViewError(tokens)
	case l.Rank() == 0 && closingBracket == "":
		err = fmt.Errorf("%w: %s needs a shape, as in %[2]s(3,4)", ErrSyntax, constructor.name)
	}
	return l, err
}

// applyViews parses a chain such as ".Flip(0).Transpose()".
func applyViews(l layout.Layout, tokens tokenStream) (layout.Layout, error) {
	for tokens[0].kind != endToken {
		if tokens[0].text != "." || tokens.peekToken(2).text != "(" {
			return l, newViewError(tokens)
		}
		view, err := findFunction(views, tokens[1].text)
		if tokens = tokens[3:]; err == nil {
			l, err = view.callWithTokens(l, &tokens, ")")
		}
		if err != nil {
			return l, err
		}
	}
	return l, nil
}

func newViewError(tokens tokenStream) error {
	return fmt.Errorf("%w: expected a view such as .Flip(0), found %.30q", ErrSyntax, tokens.joinTokens())
}

// parseCute moves a layout that has negative offsets, and no swizzle or offset, so that its lowest offset is 0.
func parseCute(text string) (layout.Layout, cute.Swizzle, error) {
	s, err := cute.ParseSwizzled(text)
	if err != nil {
		return layout.Layout{}, cute.Swizzle{}, err
	}
	if s.Offset == 0 && s.Swizzle.Bits() == 0 {
		s.Offset = s.Layout.Cosize() - s.Span()
	}
	l := s.Layout.ToLayout(s.Offset)
	return l, s.Swizzle, l.Err()
}
