package layout

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/strided/strided/layout/internal/scan"
)

const (
	ellipsis = "..."
	// maxItemCount limits the names and groups on one side of a pattern.
	maxItemCount = 8 * MaxRank
	// maxCachedPatternBytes bounds the memory of patternCache.
	maxCachedPatternBytes = 256
)

// A pattern is a parsed einops pattern, validated as far as is possible without a shape. It is immutable.
type pattern struct {
	text        string
	left, right []group
	// names lists each name once. Those whose length cannot be inferred from the shape are first.
	names       []string
	hasEllipsis bool
	hasRepeats  bool  // the right side has a repeat count or a new name
	order       []int // if not nil, the pattern is this transposition
}

// A group is one axis, or an ellipsis. With no factors it has length 1.
type group struct {
	position        int
	factors         []factor
	isParenthesized bool
}

// A factor is a name, the ellipsis or a repeat count.
type factor struct {
	position    int
	name        string // empty for a repeat count
	nameIndex   int    // in pattern.names, or -1
	repeatCount int
}

func (f *factor) isEllipsis() bool { return f.nameIndex < 0 && f.repeatCount == 0 }

var (
	patternCache cache[pattern]
	patternSeed  = maphash.MakeSeed()
)

// getOrParsePattern returns the parsed form of text, from the cache if possible.
func getOrParsePattern(text string) (*pattern, error) {
	hash := maphash.String(patternSeed, text)
	if p := patternCache.findValue(hash, func(p *pattern) bool { return p.text == text }); p != nil {
		return p, nil
	}
	p, err := parsePattern(strings.Clone(text))
	switch {
	case err != nil:
		return nil, p.addSpacingHint(err, -1)
	case len(text) > maxCachedPatternBytes:
		return new(p), nil
	}
	return patternCache.insertValue(hash, p), nil
}

type patternParser struct{ *scan.Scanner }

func parsePattern(text string) (pattern, error) {
	parser, p := patternParser{scan.New(text, &textSyntax)}, pattern{text: text}
	p.left = parser.parseSide()
	if !parser.AcceptToken("->") && !parser.AcceptToken("→") {
		parser.FailExpected(`a space and an axis, or "->"`)
	}
	p.right = parser.parseSide()
	if !parser.IsAtEnd() {
		parser.FailExpected("a space and an axis, or the end")
	}
	var inferredNames []string
	for _, g := range p.left {
		for _, f := range g.factors {
			switch {
			case f.name == "":
				parser.FailAt(f.position, ErrSyntax, "the number %d is allowed only on the right; use a name and give its size", f.repeatCount)
			case f.name == ellipsis && g.isParenthesized:
				parser.FailAt(f.position, ErrSyntax, `"..." is allowed in a group only on the right`)
			case findFactor(p.right, f.name) == nil:
				parser.FailAt(f.position, ErrSyntax, "%.40q is missing on the right", f.name)
			case f.name == ellipsis:
				p.hasEllipsis = true
			case len(g.factors) == 1:
				inferredNames = append(inferredNames, f.name)
			default:
				p.names = append(p.names, f.name)
			}
		}
	}
	for _, g := range p.right {
		for _, f := range g.factors {
			if findFactor(p.left, f.name) != nil {
				continue
			}
			if p.hasRepeats = true; f.name == "" {
				continue
			}
			if f.name == ellipsis {
				parser.FailAt(f.position, ErrSyntax, `"..." is missing on the left`)
			}
			p.names = slices.Insert(p.names, 0, f.name)
		}
	}
	p.names = append(p.names, inferredNames...)
	for _, g := range slices.Concat(p.left, p.right) {
		for k, f := range g.factors {
			g.factors[k].nameIndex = slices.Index(p.names, f.name)
		}
	}
	isCompound := func(g group) bool { return len(g.factors) != 1 }
	if !p.hasEllipsis && !p.hasRepeats && !slices.ContainsFunc(p.left, isCompound) && !slices.ContainsFunc(p.right, isCompound) {
		for _, g := range p.right {
			p.order = append(p.order, g.factors[0].nameIndex)
		}
	}
	return p, parser.Err
}

func (p patternParser) parseSide() []group {
	var groups []group
	seen := map[string]bool{}
	for itemCount := 0; ; {
		g := group{position: p.SkipSpace(), isParenthesized: p.AcceptToken("(")}
		for {
			f, isFound := p.parseFactor()
			if itemCount++; itemCount > maxItemCount {
				p.FailAt(f.position, ErrSyntax, "one side has more than %d names and groups", maxItemCount)
			}
			if !isFound && !g.isParenthesized {
				return groups
			}
			if !isFound {
				if !p.AcceptToken(")") {
					p.FailExpected(`a space and a name, or ")"`)
				}
				break
			}
			if f.name != "" && seen[f.name] {
				p.FailAt(f.position, ErrSyntax, "%.40q is on one side twice", f.name)
			}
			seen[f.name] = true
			if f.repeatCount != 1 {
				g.factors = append(g.factors, f)
			}
			if !g.isParenthesized {
				break
			}
		}
		groups = append(groups, g)
	}
}

func (p patternParser) parseFactor() (f factor, isFound bool) {
	f.position = p.SkipSpace()
	if p.AcceptToken(ellipsis) || p.AcceptToken("…") {
		f.name = ellipsis
		return f, true
	}
	word := p.ReadWhile(func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	if word == "" {
		return f, false
	}
	if strings.IndexFunc(word, unicode.IsDigit) != 0 {
		f.name = word
		return f, true
	}
	var err error
	if f.repeatCount, err = strconv.Atoi(word); err != nil || f.repeatCount < 1 {
		p.FailAt(f.position, ErrSyntax, "%.40q is neither a name nor a length of at least 1", word)
	}
	return f, true
}

// findFactor returns the factor with the given name, or nil.
func findFactor(groups []group, name string) *factor {
	for _, g := range groups {
		for k := range g.factors {
			if g.factors[k].name == name {
				return &g.factors[k]
			}
		}
	}
	return nil
}

// matchesRank reports whether the left side can describe rank axes.
func (p *pattern) matchesRank(rank int) bool {
	return len(p.left) == rank || p.hasEllipsis && len(p.left)-1 <= rank
}

// addSpacingHint explains err if the pattern is valid in einsum's notation, where each letter is an
// axis. rank is that of the layout, or -1 if it is not known.
func (p *pattern) addSpacingHint(err error, rank int) error {
	if len(p.text) > maxCachedPatternBytes {
		return err
	}
	var letters strings.Builder
	for _, r := range p.text {
		if unicode.IsLetter(r) {
			letters.WriteByte(' ')
		}
		letters.WriteRune(r)
	}
	spacedText := strings.NewReplacer(",", " ", "->", " -> ", "(", " (", ")", ") ", ellipsis, " ... ").Replace(letters.String())
	spacedText = strings.NewReplacer("( ", "(", " )", ")").Replace(strings.Join(strings.Fields(spacedText), " "))
	spaced, spacedErr := parsePattern(spacedText)
	if spacedErr != nil || rank >= 0 && !spaced.matchesRank(rank) {
		return err
	}
	return fmt.Errorf("%w; axis names must be separated by spaces, as in %q", err, spacedText)
}
