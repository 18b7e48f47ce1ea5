package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sampleNames = []string{"layers.0.q", "layers.1.q", "layers.1.k", "layers.a.v", "net/w[0]", "net/w0", "a,b"}

func TestMatchNames(t *testing.T) {
	for value, expected := range map[string][]string{
		"layers.[!0].q":      {"layers.1.q"},
		"layers.[^0].q":      {"layers.1.q"},
		"layers.1.{q,k}":     {"layers.1.q", "layers.1.k"},
		"*.[1-9a-f].[k,v]":   {"layers.1.k", "layers.a.v"},
		"*.{k,{v,x}}, n*0 ,": {"layers.1.k", "layers.a.v", "net/w0"},
		"net/w[0]":           {"net/w[0]"},
		`net?w\[*`:           {"net/w[0]"},
		"layers.{0..1}.q":    {"layers.0.q", "layers.1.q"},
		"*.{1..40}.k":        {"layers.1.k"},
		"*.[[:alpha:]].?":    {"layers.a.v"},
		"*.[![:digit:],].v":  {"layers.a.v"},
		"*.1.{ q, k }":       {"layers.1.q", "layers.1.k"},
		"net[.-0]w0":         {"net/w0"},
		`{net/w\[0\],x}`:     {"net/w[0]"},
		"a,b":                {"a,b"},
		`a\,*`:               {"a,b"},
	} {
		matches, err := matchNames([]string{value}, sampleNames)
		require.NoError(t, err, value)
		var actual []string
		for i, name := range sampleNames {
			if matches[i] != matchNone {
				actual = append(actual, name)
			}
		}
		assert.Equal(t, expected, actual, value)
	}
}

func TestMatchNamesInvalidPatterns(t *testing.T) {
	for value, expected := range map[string]string{
		" , ":              "--tensors is empty",
		"*.q,weight":       `no array name matches "weight"`,
		"layers.[9-0].q":   "nor a valid pattern",
		"{1..999}{1..999}": "more than 10000 alternatives",
		"layers.[0":        `"layers.[0"`,
		"*.{q,k":           `no array name matches "*.{q,k"`,
	} {
		_, err := matchNames([]string{value}, sampleNames)
		assert.ErrorContains(t, err, expected)
	}
}
