package scan_test

import (
	"errors"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout/internal/scan"
)

var syntax = scan.Syntax{
	ErrorPrefix: "test: ", ErrSyntax: errors.New("syntax"), ErrTooLong: errors.New("too long"), ErrOverflow: errors.New("overflow"), MaxBytes: 200,
	MeasureComment: func(text string) int { return len(text) - len(strings.TrimLeft(text, "#")) },
}

func TestScannerSkipsSpaceAndComments(t *testing.T) {
	s := scan.New("\ufeff( ## \u00a0#12\r\n)\u200b", &syntax)
	s.ExpectToken("(")
	position := s.SkipSpace()
	assert.Equal(t, 12, s.ParseInt(s.ReadWhile(unicode.IsDigit), position))
	assert.False(t, s.AcceptToken("]"))
	assert.True(t, s.AcceptToken(")"))
	assert.True(t, s.IsAtEnd())
	require.NoError(t, s.Err)
}

func TestScannerKeepsTheFirstErrorWithItsLocation(t *testing.T) {
	s := scan.New("(\né word)\nmore", &syntax)
	for _, token := range []string{"(", "é", ")", "]"} {
		s.ExpectToken(token)
	}
	require.ErrorIs(t, s.Err, syntax.ErrSyntax)
	require.EqualError(t, s.Err, `test: syntax: expected ")", found "word", at line 2, column 3 of "é word)"`)
	assert.True(t, s.IsAtEnd())
}

func TestScannerLimits(t *testing.T) {
	require.ErrorIs(t, scan.New(strings.Repeat(" ", 201), &syntax).Err, syntax.ErrTooLong)
	s := scan.New("99999999999999999999", &syntax)
	s.ParseInt(s.PeekText(), 0)
	require.ErrorIs(t, s.Err, syntax.ErrOverflow)
}
