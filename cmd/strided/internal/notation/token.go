package notation

import (
	"regexp"
	"strings"
)

type tokenKind int

const (
	endToken     tokenKind = iota
	commentToken           // or an ANSI color
	stringToken
	literalStartToken // the start of a Go composite literal, such as "[]int{"
	shapeToken        // such as 8x16
	numberToken
	nameToken // with its package, and with any hyphens
	punctuationToken
)

// tokenPattern has one group for each tokenKind after endToken.
var tokenPattern = regexp.MustCompile(strings.Join([]string{
	`(//[^\r\n]*|#[^\r\n]*|/\*(?s:.*?)\*/|\\[\r\n]|\x1b\[[\d;]*[mK])`,
	"(\"[^\"\n]*\"|'[^'\n]*'|`[^`]*`|“[^”]*”|‘[^’]*’)",
	`((?:(?:\[(?:\d*|\.\.\.)\])+[\w.]+|map\[string\]int|(?:\w+\.)?(?:Volume)?Dims)\s*\{)`,
	`(\d+(?:[\s\pZ]*[xX×][\s\pZ]*\d+)+)`,
	`([-+]?_?-?\d\w*(?:\.\d+)?)`,
	`([A-Za-z_]\w*(?:[-.][A-Za-z]\w*)*)`,
	`(:=|[^\s\pZ\x{feff}\x{200b}])`,
}, "|"))

type token struct {
	kind     tokenKind
	text     string
	position int
}

// A tokenStream contains the remaining tokens. The last one is an endToken, which is never removed.
type tokenStream []token

// tokenize returns the tokens of text, without its comments.
func tokenize(text string) (tokens tokenStream) {
	for _, match := range tokenPattern.FindAllStringSubmatchIndex(text, -1) {
		kind := commentToken
		for match[2*kind] < 0 {
			kind++
		}
		if kind != commentToken {
			tokens = append(tokens, token{kind, text[match[0]:match[1]], match[0]})
		}
	}
	return append(tokens, token{position: len(text)})
}

// peekToken returns the token at index, or the endToken.
func (s tokenStream) peekToken(index int) token { return s[min(index, len(s)-1)] }

func (s *tokenStream) readToken() token {
	next := (*s)[0]
	if next.kind != endToken {
		*s = (*s)[1:]
	}
	return next
}

// acceptToken reads the next token if it has the given text.
func (s *tokenStream) acceptToken(text string) bool {
	if (*s)[0].text != text {
		return false
	}
	s.readToken()
	return true
}

// joinTokens returns the text of the tokens, with one space wherever white space or a comment separated them.
func (s tokenStream) joinTokens() string {
	var joined strings.Builder
	for i, t := range s {
		if i > 0 && t.kind != endToken && t.position > s[i-1].position+len(s[i-1].text) {
			joined.WriteByte(' ')
		}
		joined.WriteString(t.text)
	}
	return joined.String()
}

// unquoteText removes the quotes of a stringToken.
func (t token) unquoteText() string {
	runes := []rune(t.text)
	return string(runes[1 : len(runes)-1])
}
