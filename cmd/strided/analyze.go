package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/strided/strided/cmd/strided/internal/analysis"
	"github.com/strided/strided/cmd/strided/internal/notation"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan"
)

type analyzeCmd struct {
	Layout []string `arg:"" optional:"" help:"The tile's layout in memory. With --loader: that of the matrix in global memory (aligned and wide)."`
	Load   []string `sep:"none" placeholder:"TV[@N]" help:"Threads load the tile by this CuTe thread-value layout, in vectors of N values. May be repeated."`
	Store  []string `sep:"none" placeholder:"TV[@N]" help:"Threads store the tile by this thread-value layout. May be repeated."`
	Vector int      `default:"1" placeholder:"N" help:"The values in a vector, for each layout that has no @N (1)."`
	Global bool     `xor:"memory" help:"The tile is in global memory, and not in shared memory."`
	Elem   string   `default:"4" aliases:"type,dtype" placeholder:"TYPE" help:"The element type, or its size in bytes (4)."`

	Loader   string `group:"Loaders" xor:"memory" placeholder:"NAME" help:"Fill a stage with this loader: cyclic, checked-cyclic, strided or tilewise. --load and --store then use the stage."`
	Tile     string `group:"Loaders" placeholder:"RxC" help:"The rows and columns of one tile."`
	Tiles    string `group:"Loaders" placeholder:"RxC" help:"The number of tiles down and across the stage (1x1)."`
	Order    string `group:"Loaders" placeholder:"ORDER" help:"The order of the tiles: row-major, column-major or ordered (row-major)."`
	Kind     string `group:"Loaders" placeholder:"ORDER" help:"The order within a tile: row-major or column-major (row-major)."`
	Line     *int   `group:"Loaders" placeholder:"N" help:"The elements in a line (1)."`
	Planes   *int   `group:"Loaders" placeholder:"N" help:"The number of planes (one for each tile)."`
	PlaneDim *int   `group:"Loaders" placeholder:"N" help:"The units in a plane (the warp width)."`

	modelFlags
	Device optionalDevice `xor:"model" help:"Model a Vulkan device, and time the accesses on it. --device=NAME selects one as in \"strided gpu\"."`
	JSON   bool           `name:"json" help:"Print JSON."`
	Output string         `short:"o" placeholder:"FILE.svg" help:"Also write the drawing to this file."`
}

func (*analyzeCmd) Help() string {
	return `A thread-value layout maps (thread, value) to the index row + rows·column of an element.

  strided analyze 32x32 --load '(32,32):(1,32)'
  strided analyze '(8,64):(64,1)' --elem half --load '((8,8),8):((1,64),8)@8'
  strided analyze '(32,32):(4096,1)' --global --load '(32,32):(1,32)'
  strided analyze --tile 32x8 --tiles 2x4 --loader cyclic --line 8 --elem 2

` + notation.Help + "\n  'Sw<3,3,3> o (8,64):(64,1)'       swizzled"
}

// An optionalDevice is a flag whose value, a device's index or a part of its name, may be omitted.
type optionalDevice struct {
	isSet    bool
	selector string
}

// deviceSelectorPattern matches no layout.
var deviceSelectorPattern = regexp.MustCompile(`^(\d|\pL[\pL\d ]*)$`)

func (*optionalDevice) IsBool() bool { return true }

func (d *optionalDevice) Decode(ctx *kong.DecodeContext) error {
	d.isSet = true
	if next := ctx.Scan.Peek(); next.Type == kong.FlagValueToken || !next.IsEOL() && deviceSelectorPattern.MatchString(next.String()) {
		d.selector = ctx.Scan.Pop().String()
	}
	return nil
}

func (c *analyzeCmd) Run(out io.Writer) error {
	if c.Output != "" && !strings.EqualFold(filepath.Ext(c.Output), ".svg") {
		return fmt.Errorf("--output = %q, expected the extension .svg", c.Output)
	}
	model, err := c.getDevice()
	if err != nil {
		return err
	}
	var device *vulkan.Device
	if c.Device.isSet {
		if device, err = vulkan.Open(vulkan.Options{Device: c.Device.selector}); err != nil {
			return err
		}
		defer device.Close()
		model = device.Model()
	}
	report, err := c.newReport(model)
	if err == nil && device != nil {
		err = report.Measure(device)
	}
	if err == nil && c.Output != "" {
		err = os.WriteFile(c.Output, []byte(report.FormatSVG()), 0o666)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false) // swizzles contain < and >
		return encoder.Encode(report)
	}
	file, isFile := out.(*os.File)
	_, err = io.WriteString(out, report.FormatText(isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"))
	return err
}

func (c *analyzeCmd) newReport(model warp.Device) (*analysis.Report, error) {
	elementBytes, err := benchmark.ParseElementBytes(c.Elem)
	if err != nil {
		return nil, fmt.Errorf("--elem: %w", err)
	}
	uses, err := c.parseUses()
	if err != nil {
		return nil, err
	}
	report := analysis.NewReport(model, elementBytes)
	text := strings.Join(c.Layout, " ") // the shell splits text that was pasted without quotes
	switch {
	case c.Loader != "":
		return report, c.addLoader(report, text, model.WarpWidth, uses)
	case c.Tile+c.Tiles+c.Order+c.Kind != "" || cmp.Or(c.Line, c.Planes, c.PlaneDim) != nil:
		return nil, errors.New("--tile, --tiles, --order, --kind, --line, --planes and --plane-dim require --loader")
	case text == "" || len(uses) == 0:
		return nil, errors.New("expected a layout with --load or --store, or --tile with --loader; see strided analyze --help")
	}
	l, swizzle, err := notation.ParseSwizzled(text)
	if err != nil {
		return nil, err
	}
	swizzled := cute.Swizzled{Swizzle: swizzle, Offset: l.Offset()}
	if swizzled.Layout, err = cute.FromLayout(l); err != nil {
		return nil, err
	}
	if c.Global {
		return report, report.AddGlobal(swizzled, uses)
	}
	return report, report.AddShared(swizzled, uses)
}

func (c *analyzeCmd) parseUses() (uses []analysis.Use, err error) {
	storeOp, loadOp := warp.SharedStore, warp.SharedLoad
	if c.Global {
		storeOp, loadOp = warp.GlobalStore, warp.GlobalLoad
	}
	for i, text := range slices.Concat(c.Store, c.Load) {
		flagName, use := "--store", warp.Use{Op: storeOp, Vector: c.Vector}
		if i >= len(c.Store) {
			flagName, use.Op = "--load", loadOp
		}
		layoutText, vectorText, hasVector := strings.Cut(text, "@")
		if hasVector {
			use.Vector, err = strconv.Atoi(strings.TrimSpace(vectorText))
		}
		if err != nil || use.Vector < 1 {
			return nil, fmt.Errorf("%s %q: the vector is %s, expected a positive number of values", flagName, text, cmp.Or(vectorText, strconv.Itoa(c.Vector)))
		}
		if use.ThreadValue, err = cute.Parse(layoutText); err == nil && use.ThreadValue.Rank() == 1 {
			use.ThreadValue, err = cute.Join(use.ThreadValue, cute.Layout{}) // threads with one value each
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flagName, err)
		}
		uses = append(uses, analysis.Use{Use: use, Name: use.ThreadValue.String()})
	}
	return uses, nil
}

func (c *analyzeCmd) addLoader(report *analysis.Report, matrixText string, warpWidth int, uses []analysis.Use) error {
	tileShape, err := parseMatrixShape("--tile", c.Tile)
	if err != nil {
		return err
	}
	tileCounts, err := parseMatrixShape("--tiles", cmp.Or(c.Tiles, "1x1"))
	if err != nil {
		return err
	}
	d := tile.Dimensions{TileRows: tileShape[0], TileCols: tileShape[1], CountRows: tileCounts[0], CountCols: tileCounts[1]}
	if err := d.Validate(); err != nil {
		return err
	}
	config := analysis.LoaderConfig{Dimensions: d, LineSize: *cmp.Or(c.Line, new(1)), PlaneCount: *cmp.Or(c.Planes, new(d.TileCount())), PlaneDim: *cmp.Or(c.PlaneDim, &warpWidth)}
	if err := cmp.Or(
		parseChoice(&config.Loader, "--loader", c.Loader, map[string]tile.Loader{"cyclic": tile.Cyclic, "checked-cyclic": tile.CheckedCyclic, "strided": tile.Strided, "tilewise": tile.Tilewise}),
		parseChoice(&config.Order, "--order", cmp.Or(c.Order, "row-major"), map[string]tile.Order{"row-major": tile.RowMajor, "column-major": tile.ColumnMajor, "ordered": tile.Ordered(config.PlaneCount)}),
		parseChoice(&config.Kind, "--kind", cmp.Or(c.Kind, "row-major"), map[string]layout.Kind{"row-major": layout.KindRowMajor, "column-major": layout.KindColumnMajor}),
	); err != nil {
		return err
	}
	const defaultSide = 4096
	matrix := layout.Contiguous(config.Kind, max(d.TotalRows(), defaultSide), max(d.TotalCols(), defaultSide), 0)
	if matrixText != "" {
		if matrix, err = notation.ParseLayout(matrixText); err != nil {
			return err
		}
	}
	return report.AddLoader(config, matrix, uses)
}

func parseMatrixShape(flagName, text string) ([]int, error) {
	shape, err := benchmark.ParseShape(text, 1)
	if err != nil || len(shape) != 2 {
		return nil, fmt.Errorf("%s = %q, expected positive rows and columns, such as 16x16", flagName, text)
	}
	return shape, nil
}

// parseChoice ignores letter case and separators, so that it also reads the names of Go and of CubeCL.
func parseChoice[T any](value *T, flagName, text string, choices map[string]T) error {
	normalize := strings.NewReplacer("-", "", "_", "", " ", "", "column", "col").Replace
	for name, choice := range choices {
		if normalize(name) == normalize(strings.ToLower(text)) {
			*value = choice
			return nil
		}
	}
	return fmt.Errorf("%s = %q, expected one of %s", flagName, text, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
}
