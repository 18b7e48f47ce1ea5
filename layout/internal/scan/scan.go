// Package scan is the lexical scanner of the parsers in packages layout and cute.
package scan

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Syntax configures a [Scanner] for one parser.
type Syntax struct {
	ErrorPrefix string // starts every error message
	ErrSyntax   error  // wrapped by the errors for unexpected tokens
	ErrTooLong  error  // wrapped by the error for a text above MaxBytes
	ErrOverflow error  // wrapped by the error for a number that overflows int
	MaxBytes    int    // the maximum length of the text
	// MeasureComment, if not nil, returns the length of the comment that starts text, or 0.
	MeasureComment func(text string) int
}

// A Scanner reads text from left to right, and skips the white space before each token. After its
// first error it is at the end of the text, so a parser needs to check Err only when it finishes.
type Scanner struct {
	Err error

	syntax   *Syntax
	text     string
	position int
}

// New returns a scanner at the start of text.
func New(text string, syntax *Syntax) *Scanner {
	s := &Scanner{syntax: syntax, text: text}
	if len(text) > syntax.MaxBytes {
		s.FailAt(0, syntax.ErrTooLong, "the text has %d bytes, above the limit of %d", len(text), syntax.MaxBytes)
	}
	return s
}

// isSpace includes the byte order mark and the zero-width space, which editors and web pages insert.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// SkipSpace skips white space and comments, and returns the byte position of the next token.
func (s *Scanner) SkipSpace() int {
	for {
		s.ReadWhile(isSpace)
		if s.syntax.MeasureComment == nil {
			return s.position
		}
		length := s.syntax.MeasureComment(s.text[s.position:])
		if length == 0 {
			return s.position
		}
		s.position += length
	}
}

// IsAtEnd reports whether no token remains.
func (s *Scanner) IsAtEnd() bool { return s.SkipSpace() == len(s.text) }

// ReadWhile reads the runes that match, without skipping white space first.
func (s *Scanner) ReadWhile(matches func(rune) bool) string {
	start := s.position
	s.position = len(s.text) - len(strings.TrimLeftFunc(s.text[start:], matches))
	return s.text[start:s.position]
}

// AcceptToken reads token if it comes next.
func (s *Scanner) AcceptToken(token string) bool {
	if !strings.HasPrefix(s.PeekText(), token) {
		return false
	}
	s.position += len(token)
	return true
}

// ExpectToken reads token, and fails if it does not come next.
func (s *Scanner) ExpectToken(token string) {
	if !s.AcceptToken(token) {
		s.FailExpected(strconv.Quote(token))
	}
}

// PeekText returns the text from the next token on, without reading it.
func (s *Scanner) PeekText() string { return s.text[s.SkipSpace():] }

// SkipBytes reads the first count bytes of the result of [Scanner.PeekText].
func (s *Scanner) SkipBytes(count int) { s.position += count }

// ParseInt converts the decimal digits, with an optional sign, that were read at position.
func (s *Scanner) ParseInt(digits string, position int) int {
	value, err := strconv.Atoi(digits)
	if err != nil {
		s.FailAt(position, s.syntax.ErrOverflow, "%.30s overflows int", digits)
	}
	return value
}

// FailExpected fails with a description of the expected token, and the actual one.
func (s *Scanner) FailExpected(expected string) {
	actual := "the end"
	if !s.IsAtEnd() {
		start := s.position
		token := s.ReadWhile(func(r rune) bool { return r == '_' || unicode.IsLetter(r) })
		if token == "" {
			r, _ := utf8.DecodeRuneInString(s.text[start:])
			token = string(r)
		}
		actual, s.position = fmt.Sprintf("%.30q", token), start
	}
	s.FailAt(s.position, s.syntax.ErrSyntax, "expected %s, found %s", expected, actual)
}

// FailAt fails with an error that wraps kind, and gives the location of a byte position.
func (s *Scanner) FailAt(position int, kind error, format string, args ...any) {
	if s.Err == nil {
		s.Fail(fmt.Errorf("%s%w: %s, at %s", s.syntax.ErrorPrefix, kind, fmt.Sprintf(format, args...), FormatLocation(s.text, position)))
	}
}

// Fail records err, unless it is nil or the scanner has already failed.
func (s *Scanner) Fail(err error) {
	if s.Err == nil && err != nil {
		s.Err, s.position = err, len(s.text)
	}
}

// FormatLocation returns the column of a byte position, its line unless that is the first, and the
// text around it.
func FormatLocation(text string, position int) string {
	const contextBytes = 60
	lineStart := strings.LastIndexByte(text[:position], '\n') + 1
	context := text[max(lineStart, position-contextBytes):min(len(text), position+contextBytes)]
	context, _, _ = strings.Cut(context, "\n")
	location := fmt.Sprintf("column %d of %q", utf8.RuneCountInString(text[lineStart:position])+1, strings.ToValidUTF8(context, ""))
	if lineStart > 0 {
		location = fmt.Sprintf("line %d, %s", strings.Count(text[:position], "\n")+1, location)
	}
	return location
}
