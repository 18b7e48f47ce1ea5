package npy

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A literal is a value in the subset of Python's syntax that headers use.
type literal struct {
	kind  literalKind
	text  string    // as written; a string's escapes are never decoded
	items []literal // of a tuple or list; alternating keys and values for a dict
}

type literalKind int

const (
	kindString literalKind = iota
	kindWord               // a number, True, False or None
	kindTuple
	kindList
	kindDict
)

const whitespace = " \t\r\n\f"

var (
	stringToken = regexp.MustCompile(`^[uUbB]?(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")`)
	wordToken   = regexp.MustCompile(`^(?:True|False|None|[-+]?[0-9]+(?:[lL]|\.[0-9]*)?)`)
)

func (l literal) isSequence() bool { return l.kind == kindTuple || l.kind == kindList }

// unquote returns the text between a string's quotes, or "" for any other value.
func (l literal) unquote() string {
	if l.kind != kindString {
		return ""
	}
	s := strings.TrimLeft(l.text, "uUbB")
	return s[1 : len(s)-1]
}

// parseLength reads an axis length. Python 2 wrote an L after some.
func (l literal) parseLength() (int, error) {
	n, err := strconv.Atoi(strings.TrimRight(l.text, "lL"))
	if err != nil || n < 0 {
		return 0, fmt.Errorf("axis length is %.40q, expected an integer from 0 to %d", l.text, math.MaxInt)
	}
	return n, nil
}

// parseLiteral reads the single value in text.
func parseLiteral(text string) (literal, error) {
	p := parser{text: text}
	value, err := p.parseValue(0)
	if err != nil {
		return literal{}, err
	}
	if p.skipSpace() != "" {
		return literal{}, p.newSyntaxError("the end of the header")
	}
	return value, nil
}

type parser struct {
	text   string
	offset int
}

// skipSpace skips whitespace and returns the unread text.
func (p *parser) skipSpace() string {
	rest := strings.TrimLeft(p.text[p.offset:], whitespace)
	p.offset = len(p.text) - len(rest)
	return rest
}

func (p *parser) accept(token string) bool {
	found := strings.HasPrefix(p.skipSpace(), token)
	if found {
		p.offset += len(token)
	}
	return found
}

func (p *parser) newSyntaxError(expected string) error {
	rest := p.skipSpace()
	return fmt.Errorf("expected %s at byte %d, found %.20q", expected, p.offset, rest)
}

func (p *parser) parseValue(depth int) (literal, error) {
	if depth > maxBracketDepth {
		return literal{}, fmt.Errorf("the bracket nesting depth exceeds %d", maxBracketDepth)
	}
	switch {
	case p.accept("("):
		return p.parseContainer(kindTuple, ")", depth)
	case p.accept("["):
		return p.parseContainer(kindList, "]", depth)
	case p.accept("{"):
		return p.parseContainer(kindDict, "}", depth)
	}
	value := literal{kind: kindString, text: stringToken.FindString(p.skipSpace())}
	if value.text == "" {
		value = literal{kind: kindWord, text: wordToken.FindString(p.skipSpace())}
	}
	if value.text == "" {
		return literal{}, p.newSyntaxError("a value")
	}
	p.offset += len(value.text)
	return value, nil
}

// parseContainer reads the items after an opening bracket.
func (p *parser) parseContainer(kind literalKind, closingBracket string, depth int) (literal, error) {
	start := p.offset - 1
	var items []literal
	for hasComma := true; !p.accept(closingBracket); hasComma = p.accept(",") {
		if !hasComma {
			return literal{}, p.newSyntaxError("a comma or " + closingBracket)
		}
		item, err := p.parseValue(depth + 1)
		if err == nil && kind == kindDict {
			if !p.accept(":") {
				return literal{}, p.newSyntaxError("a colon")
			}
			items = append(items, item)
			item, err = p.parseValue(depth + 1)
		}
		if err != nil {
			return literal{}, err
		}
		items = append(items, item)
	}
	return literal{kind, p.text[start:p.offset], items}, nil
}
