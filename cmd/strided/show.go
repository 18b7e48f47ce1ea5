package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/strided/strided/cmd/strided/internal/notation"
	"github.com/strided/strided/cmd/strided/internal/render"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
)

// defaultSideLength is the default of --rows and --cols.
const defaultSideLength = 32

type showCmd struct {
	Layout  []string `arg:"" help:"The layout to draw."`
	Output  string   `short:"o" placeholder:"FILE.svg" help:"Write SVG to this file, or to standard output if it is -."`
	By      string   `enum:",block,line,bank,thread" default:"" placeholder:"WHAT" help:"Color cells by block (the default), line, bank or thread."`
	Block   *int     `placeholder:"N" help:"Color by blocks of N offsets, instead of the layout's own blocks."`
	Line    *int     `placeholder:"BYTES" help:"Color by cache lines of this size (64)."`
	Threads string   `placeholder:"TV" help:"Color by the owning thread in this CuTe thread-value layout."`
	Elem    int      `default:"4" placeholder:"BYTES" help:"The size of an element, for lines and banks (4)."`
	RowAxes *int     `placeholder:"N" help:"The number of leading axes that index rows (half of the rank)."`
	Rows    int      `placeholder:"N" help:"Draw at most N rows (32)."`
	Cols    int      `placeholder:"N" help:"Draw at most N columns (32, or as many as fit the terminal)."`
}

// Help is kong's hook for the long description.
func (*showCmd) Help() string {
	return notation.Help + "\n  'Sw<3,0,3> o (8,8):(8,1)'         swizzled\n\nThe constructors are " + strings.Join(notation.ListConstructors(), ", ") + "."
}

func (c *showCmd) Run(out io.Writer) error {
	if ext := filepath.Ext(c.Output); ext != "" && !strings.EqualFold(ext, ".svg") {
		return fmt.Errorf("--output %s: show writes only SVG, so the extension must be .svg", c.Output)
	}
	options, err := c.buildOptions()
	if err != nil {
		return err
	}
	grid, err := render.New(options)
	if err != nil {
		return err
	}
	switch c.Output {
	case "":
		return c.printGrid(out, grid, options)
	case "-":
		_, err = io.WriteString(out, grid.RenderSVG())
		return err
	}
	return os.WriteFile(c.Output, []byte(grid.RenderSVG()), 0o666)
}

func (c *showCmd) printGrid(out io.Writer, grid *render.Grid, options render.Options) (err error) {
	file, ok := out.(*os.File)
	isTerminal := ok && term.IsTerminal(int(file.Fd()))
	if isTerminal && c.Cols == 0 {
		if width, _, _ := term.GetSize(int(file.Fd())); width > 0 {
			options.Cols = grid.CountColumnsWithin(width)
			if grid, err = render.New(options); err != nil {
				return err
			}
		}
	}
	_, err = io.WriteString(out, grid.RenderText(isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"))
	return err
}

func (c *showCmd) buildOptions() (render.Options, error) {
	text := strings.Join(c.Layout, " ") // the shell splits text that was pasted without quotes
	l, swizzle, err := notation.ParseSwizzled(text)
	if err != nil {
		return render.Options{}, err
	}
	coloring, err := c.selectColoring(l)
	return render.Options{
		Title: text, Layout: l, Swizzle: swizzle, Coloring: coloring,
		RowAxes: *cmp.Or(c.RowAxes, new(l.Rank()/2)),
		Rows:    cmp.Or(c.Rows, defaultSideLength), Cols: cmp.Or(c.Cols, defaultSideLength),
	}, err
}

func (c *showCmd) selectColoring(l layout.Layout) (render.Coloring, error) {
	by := c.By
	for _, flag := range []struct {
		by      string
		isGiven bool
	}{{"block", c.Block != nil}, {"line", c.Line != nil}, {"thread", c.Threads != ""}} {
		if !flag.isGiven {
			continue
		}
		if by = cmp.Or(by, flag.by); by != flag.by {
			return render.Coloring{}, fmt.Errorf("the flags select colors both by %s and by %s, expected one of them", by, flag.by)
		}
	}
	switch by {
	case "line":
		return render.ColorByLine(c.Elem, *cmp.Or(c.Line, new(64)))
	case "bank":
		return render.ColorByBank(c.Elem)
	case "thread":
		if c.Threads == "" {
			return render.Coloring{}, errors.New("--by thread needs --threads, a thread-value layout such as '(32,4):(4,1)'")
		}
		tv, err := cute.Parse(c.Threads)
		if err != nil {
			return render.Coloring{}, fmt.Errorf("--threads: %w", err)
		}
		return render.ColorByThread(l.Dimensions(), tv)
	}
	return render.ColorByBlock(l, *cmp.Or(c.Block, new(0)))
}
