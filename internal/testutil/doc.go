// Package testutil contains the helpers that the tests of several packages share: buffers with
// guard pages, random layouts, reference vectors and checks for optional dependencies.
package testutil
