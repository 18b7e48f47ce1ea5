package main

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/strided/strided/cmd/strided/internal/layoutchart"
	"github.com/strided/strided/cmd/strided/internal/notation"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/tensor"
)

type benchLayoutsCmd struct {
	Size       []string `aliases:"shape" sep:"none" placeholder:"SHAPE" help:"The array's shape (1024x1024, or that of the first --layout). RxC compares the matrix layouts, and NxHxWxC or NxDxHxWxC the tensor layouts. May be repeated."`
	Tensor     bool     `help:"Compare the tensor layouts; the default shape becomes 8x56x56x64."`
	Type       []string `aliases:"dtype" default:"float32" placeholder:"TYPE" help:"Element types, such as uint8,float32 (float32)."`
	Interleave []int    `default:"8" placeholder:"N" help:"Interleaves of the matrix and tensor layouts, such as 4,32 (8)."`
	Block      []string `default:"16" placeholder:"RxC" help:"Blocks of the block-linear layouts, such as 4,8x32 (16x16)."`
	Tile       string   `default:"16" placeholder:"RxC" help:"The tile of the traversal by tiles (16x16)."`
	Layout     []string `sep:"none" placeholder:"LAYOUT" help:"Add a layout of any rank. May be repeated."`
	Workers    int      `default:"1" placeholder:"N" help:"The maximum number of goroutines for one conversion (1)."`
	Format     string   `enum:",table,markdown,json,svg" default:"" placeholder:"FORMAT" help:"table, markdown, json or svg (by the extension of --output, or else table)."`
	Output     string   `short:"o" placeholder:"FILE" help:"Write to this file."`
}

// Help is kong's hook for the long description.
func (*benchLayoutsCmd) Help() string { return notation.Help }

func (c *benchLayoutsCmd) Run(ctx context.Context, out io.Writer) error {
	format, err := c.selectFormat()
	if err != nil {
		return err
	}
	comparisons, err := c.listComparisons()
	if err != nil {
		return err
	}
	results := make([]benchmark.Result, len(comparisons))
	for i, comparison := range comparisons {
		if results[i], err = comparison.Run(ctx, benchmark.Quick); err != nil {
			return err
		}
	}
	text, err := formatLayoutReport(benchmark.NewReport(results...), format)
	if err != nil {
		return err
	}
	if c.Output != "" && c.Output != "-" {
		return os.WriteFile(c.Output, []byte(text), 0o666)
	}
	_, err = io.WriteString(out, text)
	return err
}

func (c *benchLayoutsCmd) selectFormat() (string, error) {
	formats := map[string]string{"": "table", ".txt": "table", ".md": "markdown", ".json": "json", ".svg": "svg"}
	implied, known := formats[strings.ToLower(filepath.Ext(c.Output))]
	if !known && c.Format == "" {
		return "", fmt.Errorf("--output %s: name the file *.txt, *.md, *.json or *.svg, or give --format", c.Output)
	}
	return cmp.Or(c.Format, implied), nil
}

func formatLayoutReport(report benchmark.Report, format string) (string, error) {
	switch format {
	case "svg":
		return layoutchart.RenderSVG(report), nil
	case "json":
		text, err := json.Marshal(report, jsontext.WithIndent("  "))
		return string(text) + "\n", err
	case "markdown":
		return report.FormatTables((*benchmark.Table).FormatMarkdown), nil
	}
	return report.FormatTables((*benchmark.Table).String), nil
}

// listComparisons validates every comparison before any is measured.
func (c *benchLayoutsCmd) listComparisons() ([]benchmark.Comparison, error) {
	blocks, err := parseBlockSizes("--block", c.Block...)
	if err != nil {
		return nil, err
	}
	tiles, err := parseBlockSizes("--tile", c.Tile)
	if err != nil {
		return nil, err
	}
	userLayouts, err := c.parseLayouts()
	if err != nil {
		return nil, err
	}
	shapes, err := c.listShapes(userLayouts)
	if err != nil {
		return nil, err
	}
	var comparisons []benchmark.Comparison
	for _, name := range c.Type {
		elementType, err := tensor.ParseDType(name)
		if err != nil {
			return nil, fmt.Errorf("--type: %w", err)
		}
		for _, shape := range shapes {
			layouts := append(benchmark.ListStandardLayouts(shape, c.Interleave, blocks), userLayouts...)
			comparison := benchmark.Comparison{Shape: shape, Type: elementType, Tile: tiles[0], Workers: c.Workers, Layouts: layouts}
			if err := comparison.Validate(); err != nil {
				return nil, err
			}
			comparisons = append(comparisons, comparison)
		}
	}
	if len(comparisons) == 0 {
		return nil, errors.New("--type is empty, expected at least one element type")
	}
	return comparisons, nil
}

func (c *benchLayoutsCmd) listShapes(userLayouts []benchmark.NamedLayout) (shapes [][]int, err error) {
	for _, text := range c.Size {
		shape, err := parseShapeOrSquare("--size", text)
		if err != nil {
			return nil, err
		}
		shapes = append(shapes, shape)
	}
	switch {
	case shapes != nil:
		if c.Tensor && slices.ContainsFunc(shapes, func(shape []int) bool { return len(shape) != 4 && len(shape) != 5 }) {
			return nil, fmt.Errorf("--size %s: --tensor requires NxHxWxC or NxDxHxWxC", strings.Join(c.Size, " "))
		}
		return shapes, nil
	case userLayouts != nil:
		return [][]int{userLayouts[0].Layout.Dimensions()}, nil
	case c.Tensor:
		return [][]int{{8, 56, 56, 64}}, nil
	}
	return [][]int{{1024, 1024}}, nil
}

func (c *benchLayoutsCmd) parseLayouts() (layouts []benchmark.NamedLayout, err error) {
	for i, text := range c.Layout {
		l, err := notation.ParseLayout(text)
		if err != nil {
			return nil, fmt.Errorf("--layout: %w", err)
		}
		layouts = append(layouts, benchmark.NamedLayout{Label: fmt.Sprint("L", i+1), Name: strings.Join(strings.Fields(text), " "), Layout: l})
	}
	return layouts, nil
}

// parseShapeOrSquare reads a shape, or one number for a square matrix.
func parseShapeOrSquare(flag, text string) ([]int, error) {
	shape, err := benchmark.ParseShape(text, 1)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if len(shape) == 1 {
		shape = append(shape, shape[0])
	}
	return shape, nil
}

func parseBlockSizes(flag string, texts ...string) (sizes []benchmark.Size, err error) {
	for _, text := range texts {
		shape, err := parseShapeOrSquare(flag, text)
		if err != nil {
			return nil, err
		}
		if len(shape) != 2 {
			return nil, fmt.Errorf("%s %q has %d extents, expected rows and columns, such as 8x32", flag, text, len(shape))
		}
		sizes = append(sizes, benchmark.Size{Rows: shape[0], Columns: shape[1]})
	}
	return sizes, nil
}
