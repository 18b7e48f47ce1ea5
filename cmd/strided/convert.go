package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/strided/strided/arrayfile"
)

type convertCmd struct {
	Common rewriteFlags `embed:""`
}

func (c *convertCmd) Run(ctx context.Context, stderr errWriter) error {
	flags := &c.Common
	if flags.Tensors != nil && flags.DType == nil && !flags.extractsArray() {
		return errors.New("--tensors has no effect: it selects the arrays for --dtype, or the one array for a .npy OUT")
	}
	// Keeping the format would give OUT the extension of another format, such as .pt or .gguf.
	from, to := getExtension(flags.In), getExtension(flags.Out)
	if info, err := os.Stat(flags.In); err == nil && !info.IsDir() && from != ".json" && to != from && !slices.Contains(arrayfile.Extensions(), to) {
		return fmt.Errorf("%s: the extension is %q, expected one of %s", flags.Out, to, strings.Join(arrayfile.Extensions(), ", "))
	}
	return flags.rewrite(ctx, stderr, nil)
}

func getExtension(path string) string { return strings.ToLower(filepath.Ext(path)) }
