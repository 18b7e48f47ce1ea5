package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"github.com/strided/strided/arrayfile"
	"github.com/strided/strided/tensor"
)

// A selector turns --tensors and --dtype into a change for each array.
type selector struct {
	tensors         []string     // the values of --tensors
	dtype           tensor.DType // zero without --dtype
	omitsUnselected bool
	getChange       func(rank int) arrayfile.Change // nil keeps the axes

	// Set by selectChanges.
	arrayCount       int
	selectsFloat     bool
	keptIntegerNames []string // selected, but not converted
}

// A match is how --tensors selects an array.
type match int

const (
	matchNone match = iota
	matchWildcard
	matchExact
)

func (s *selector) selectChanges(input *arrayfile.File) (map[string]arrayfile.Change, error) {
	names := input.Names()
	s.arrayCount = len(names)
	matches, err := matchNames(s.tensors, names)
	if err != nil {
		return nil, err
	}
	changes := make(map[string]arrayfile.Change, len(names))
	for i, name := range names {
		if matches[i] == matchNone {
			if s.omitsUnselected {
				changes[name] = arrayfile.Change{Omit: true}
			}
			continue
		}
		if s.getChange == nil && s.dtype == 0 {
			continue // the array may be one that can be copied but not read
		}
		info, err := input.Info(name)
		if err != nil {
			return nil, err
		}
		var change arrayfile.Change
		if s.getChange != nil {
			change = s.getChange(len(info.Shape))
		}
		isInteger := info.DType.IsInteger() || info.DType == tensor.Bool
		s.selectsFloat = s.selectsFloat || info.DType.IsFloat()
		if s.dtype != 0 && isInteger && len(names) > 1 && matches[i] != matchExact && info.DType != s.dtype {
			s.keptIntegerNames = append(s.keptIntegerNames, name)
		} else {
			change.DType = s.dtype
		}
		changes[name] = change
	}
	return changes, nil
}

// matchNames returns how the values of --tensors select each name. A value that is
// the name of an array selects only that array. A pattern that matches nothing is
// an error, since it is probably mistyped.
func matchNames(values, names []string) ([]match, error) {
	if values == nil {
		return slices.Repeat([]match{matchWildcard}, len(names)), nil
	}
	if slices.Equal(names, []string{""}) {
		return nil, errors.New("a .npy file contains one unnamed array, so --tensors does not apply")
	}
	var patterns []string
	for _, value := range values {
		if slices.Contains(names, value) {
			patterns = append(patterns, value)
		} else {
			patterns = append(patterns, splitPatterns(value)...)
		}
	}
	if len(patterns) == 0 {
		return nil, errors.New("--tensors is empty")
	}
	matches := make([]match, len(names))
	for _, text := range patterns {
		if i := slices.Index(names, text); i >= 0 {
			matches[i] = matchExact
			continue
		}
		globs, err := compileGlobs(text)
		if err != nil {
			return nil, fmt.Errorf("--tensors: %.200q is neither the name of an array nor a valid pattern: %.200w", text, err)
		}
		hasMatch := false
		for kind, glob := range globs {
			for i, name := range names {
				if glob.MatchString(name) {
					matches[i], hasMatch = max(matches[i], kind), true
				}
			}
		}
		if !hasMatch {
			return nil, fmt.Errorf("--tensors: no array name matches %.200q, where * matches any text; the names are %s", text, formatNames(names))
		}
	}
	return matches, nil
}

// maxAlternativeCount limits the patterns that the braces of one pattern expand to.
const maxAlternativeCount = 10_000

// compileGlobs expands the braces of a shell pattern, and returns one expression for the
// alternatives with wildcards and one for those without, which only abbreviate a list of names.
func compileGlobs(text string) (map[match]*regexp.Regexp, error) {
	word := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
	syntax.SplitBraces(word)
	expressions, alternativeCount := map[match][]string{}, 0
	for alternative, err := range expand.BracesSeq(nil, word) {
		if err != nil {
			return nil, err
		}
		if alternativeCount++; alternativeCount > maxAlternativeCount {
			return nil, fmt.Errorf("its braces expand to more than %d alternatives", maxAlternativeCount)
		}
		expression, err := pattern.Regexp(alternative.Lit(), 0)
		if err != nil {
			return nil, err
		}
		kind := matchExact
		if pattern.HasMeta(alternative.Lit(), 0) {
			kind = matchWildcard
		}
		expressions[kind] = append(expressions[kind], expression)
	}
	globs := map[match]*regexp.Regexp{}
	for kind, alternatives := range expressions {
		glob, err := regexp.Compile("^(?:" + strings.Join(alternatives, "|") + ")$")
		if err != nil {
			return nil, err
		}
		globs[kind] = glob
	}
	return globs, nil
}

// patternToken matches an escape, a class, a separator with the spaces around it, or a character.
var patternToken = regexp.MustCompile(`(?s)\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\s*,\s*|\{\s*|\s*\}|.`)

// splitPatterns splits a list at the commas that are neither escaped nor within braces or
// brackets. It removes the spaces around each pattern, and around each alternative in braces.
func splitPatterns(list string) []string {
	patterns, braceDepth := []string{""}, 0
	for _, token := range patternToken.FindAllString(strings.TrimSpace(list), -1) {
		switch strings.TrimSpace(token) {
		case "{":
			token, braceDepth = "{", braceDepth+1
		case "}":
			token, braceDepth = "}", braceDepth-1
		case ",":
			if token = ","; braceDepth <= 0 {
				token, patterns = "", append(patterns, "")
			}
		}
		patterns[len(patterns)-1] += token
	}
	return slices.DeleteFunc(patterns, func(text string) bool { return text == "" })
}
