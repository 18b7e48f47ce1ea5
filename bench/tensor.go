package main

import (
	_ "embed"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

//go:embed peers/serve_tensor.py
var tensorServerScript string

// tensorCmd times the calls of package tensor on seeded shapes.
type tensorCmd struct {
	Installation peerInstallation `embed:""`

	Count    int            `default:"8" placeholder:"N" help:"Draw N cases of each group, at sizes that are spread evenly on a logarithmic scale."`
	MinBytes int            `default:"4096" help:"The least size of a case's larger side."`
	MaxBytes int            `default:"268435456" help:"The greatest size of a case's larger side."`
	Seed     *uint64        `help:"Seed of the cases. By default a new one, which is printed."`
	Match    *regexp.Regexp `short:"m" default:"." placeholder:"REGEXP" help:"Keep the cases whose group and name match."`
	NoPeers  bool           `help:"Leave out NumPy and PyTorch."`
}

func (cmd *tensorCmd) Run(p *printer) error {
	if cmd.MinBytes < 4<<10 || cmd.MaxBytes < cmd.MinBytes || cmd.MaxBytes > 256<<20 {
		return fmt.Errorf("--min-bytes = %d and --max-bytes = %d, expected an ascending range within 4 KiB to 256 MiB", cmd.MinBytes, cmd.MaxBytes)
	}
	if err := confineProcess(1, false); err != nil {
		return err
	}
	if cmd.Seed == nil {
		cmd.Seed = new(rand.Uint64N(1e6))
	}
	memory, err := newArena(cmd.MaxBytes/2*3 + 1<<20)
	if err != nil {
		return err
	}
	var peers *server
	if !cmd.NoPeers {
		if peers, err = cmd.startPeers(memory); err != nil {
			return err
		}
		defer peers.stop()
	}
	l2Bytes := run.GetHostTarget().L2Bytes
	tables := []*benchmark.RatioTable{
		{Title: fmt.Sprintf("%s\nOne worker, seed %d. Cases that read and write at most the %d KiB of L2:", benchmark.DescribeMachine(), *cmd.Seed, l2Bytes>>10)},
		{Title: "Cases beyond L2:"},
	}
	for c := range drawTensorCases(*cmd.Seed, cmd.Count, cmd.MinBytes, cmd.MaxBytes, memory) {
		if name := c.group + " " + c.name; cmd.Match.MatchString(name) {
			row, err := measureTensorCase(c, peers)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			table := tables[min((c.movedBytes-1)/l2Bytes, 1)]
			table.RatioHeadings, table.NoteHeadings = []string{"× Go loop", "× peer", "× memcpy"}, []string{"KiB", "ns", "loop ns", "NumPy ns", "PyTorch ns"}
			table.Rows = append(table.Rows, row)
		}
	}
	if err := p.printRatios(slices.DeleteFunc(tables, func(t *benchmark.RatioTable) bool { return t.Rows == nil })...); err != nil {
		return err
	}
	p.section += "-overhead"
	return p.printTables(measureTensorOverhead())
}

// measureTensorOverhead times tensor.Copy against the typed calls.
func measureTensorOverhead() *benchmark.Table {
	table := &benchmark.Table{Title: "tensor.Copy against the typed call:", Header: []string{"call", "tensor.Copy ns", "typed ns", "ns over typed"}}
	dst, floats, integers := make([]float32, 32*32), make([]float32, 32*32), make([]int16, 32*32)
	for _, side := range []int{4, 32} {
		to, transposed := layout.RowMajor(side, side), layout.ColumnMajor(side, side)
		addRow := func(name string, untyped, typed func()) {
			nanos := benchmark.Full.MeasureCalls(untyped, typed)
			table.AddRow(fmt.Sprintf("%s %dx%[2]d", name, side), int(nanos[0]), int(nanos[1]), int(nanos[0]-nanos[1]))
		}
		dstTensor, floatTensor, integerTensor := tensor.FromSlice(dst, to), tensor.FromSlice(floats, transposed), tensor.FromSlice(integers, to)
		addRow("transpose float32", func() { _ = tensor.Copy(dstTensor, floatTensor) }, func() { _ = strided.Copy(dst, to, floats, transposed) })
		addRow("int16 to float32", func() { _ = tensor.Copy(dstTensor, integerTensor) }, func() { _ = strided.Convert(dst, to, integers, to) })
	}
	return table
}

func (cmd *tensorCmd) startPeers(memory arena) (*server, error) {
	if err := cmd.Installation.Run(); err != nil {
		return nil, err
	}
	command := cmd.Installation.newServerCommand(environments[0], 1, false)
	command.Args[slices.Index(command.Args, serverScript)] = tensorServerScript
	return startServer(command, memory, []string{"numpy", "pytorch"})
}

// verify checks that the library and each of the others write what the Go loop does.
func (c *tensorCase) verify(others map[string]func()) error {
	if err := c.fillInputs(); err != nil {
		return err
	}
	computeChecksum := func(write func()) uint32 {
		clear(c.memory.dst[:c.dstBytes])
		write()
		return crc32.ChecksumIEEE(c.memory.dst[:c.dstBytes])
	}
	var err error
	expected := computeChecksum(c.loop)
	others["strided"] = func() { err = c.call() }
	for name, write := range others {
		if actual := computeChecksum(write); err == nil && actual != expected {
			return fmt.Errorf("the output of %s has CRC %#x, expected the loop's %#x", name, actual, expected)
		}
	}
	return err
}

func measureTensorCase(c *tensorCase, peers *server) (benchmark.RatioRow, error) {
	call, builtinCopy, stridedCopy := c.bindBaselines()
	batches := []benchmark.Batch{benchmark.NewBatch(call), benchmark.NewBatch(c.loop), benchmark.NewBatch(builtinCopy), benchmark.NewBatch(stridedCopy)}
	var variants []variantID
	writers := map[string]func(){}
	if peers != nil {
		variants = peers.sendRequest(request{Verb: "prepare", Tensor: &c.tensorDescription}).Variants
	}
	for i, id := range variants {
		writers[id.Implementation+" "+id.Label] = func() { peers.sendRequest(request{Verb: "export", VariantIndex: i}) }
		batches = append(batches, func(callCount int) time.Duration {
			return time.Duration(peers.sendRequest(request{Verb: "run", VariantIndex: i, CallCount: callCount}).Nanoseconds)
		})
	}
	if err := c.verify(writers); err != nil {
		return benchmark.RatioRow{}, err
	}
	benchmark.Quick.WarmUp(stridedCopy, call)
	nanos := benchmark.Quick.MeasureBatches(batches...)
	findFastest := func(implementations ...string) float64 {
		var times []float64
		for i, id := range variants {
			if slices.Contains(implementations, id.Implementation) {
				times = append(times, nanos[len(nanos)-len(variants)+i])
			}
		}
		return benchmark.ComputeMin(times)
	}
	format := func(nanos float64) string { return benchmark.FormatFloat(nanos, 0) }
	return benchmark.RatioRow{
		Name: c.group + " " + c.name, Group: c.group,
		Ratios: []float64{nanos[1] / nanos[0], findFastest("numpy", "pytorch") / nanos[0], math.Min(nanos[2], nanos[3]) / nanos[0]},
		Notes:  []any{c.movedBytes / 2 >> 10, format(nanos[0]), format(nanos[1]), format(findFastest("numpy")), format(findFastest("pytorch"))},
	}, nil
}
