package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/strided/strided/arrayfile"
	"github.com/strided/strided/tensor"
)

// rewriteFlags are the arguments that convert and permute share.
type rewriteFlags struct {
	In  string `arg:"" help:"A .npy, .npz or .safetensors file, or the index.json of a sharded checkpoint."`
	Out string `arg:"" help:"The file to write, whose extension gives the format; it may be IN. For a sharded checkpoint, a directory."`

	DType   *string  `name:"dtype" placeholder:"float16" help:"Convert to this type, rounding to nearest. Among several arrays, integer and bool arrays keep their type unless --tensors names them exactly."`
	Tensors []string `sep:"none" placeholder:"'*.weight'" help:"Change only the arrays whose names match one of these comma-separated shell patterns, and copy the others."`
}

// heapLimitBytes makes the garbage collector run before the process exceeds 256 MiB.
const heapLimitBytes = 208 << 20

// extractsArray reports whether --tensors selects the array for a format that stores only one.
func (f *rewriteFlags) extractsArray() bool {
	return f.Tensors != nil && getExtension(f.Out) == ".npy" && getExtension(f.In) != ".npy"
}

// rewrite runs either command. getChange returns the change of axes for a selected array; nil keeps them.
func (f *rewriteFlags) rewrite(ctx context.Context, stderr io.Writer, getChange func(rank int) arrayfile.Change) (err error) {
	s := &selector{tensors: f.Tensors, omitsUnselected: f.extractsArray(), getChange: getChange}
	if f.DType != nil {
		if s.dtype, err = tensor.ParseDType(*f.DType); err != nil {
			return fmt.Errorf("--dtype: %s", strings.TrimPrefix(err.Error(), "tensor: "+tensor.ErrDType.Error()+": "))
		}
	}
	ctx, stop := signal.NotifyContext(ctx, listInterruptSignals()...)
	defer stop()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(min(heapLimitBytes, debug.SetMemoryLimit(-1))))

	updateBar, clearBar := newProgressBar(stderr)
	report, err := arrayfile.Rewrite(ctx, f.In, f.Out, arrayfile.RewriteOptions{SelectChanges: s.selectChanges, Progress: updateBar})
	clearBar()
	if err != nil {
		return addFlagHint(err, s)
	}
	printWarnings(stderr, report, s)
	return nil
}

// addFlagHint names the flag that can avoid err.
func addFlagHint(err error, s *selector) error {
	_, concernsArray := errors.AsType[*arrayfile.ArrayError](err)
	switch {
	case errors.Is(err, arrayfile.ErrUnsupportedDType):
		return fmt.Errorf("%w (--dtype selects another type, and OUT's extension another format)", err)
	case errors.Is(err, arrayfile.ErrArrayCount):
		return fmt.Errorf("%w (--tensors NAME selects one)", err)
	case concernsArray && s.tensors == nil && s.arrayCount > 1:
		return fmt.Errorf("%w (--tensors selects the arrays to change)", err)
	}
	return err
}

func printWarnings(stderr io.Writer, report arrayfile.Report, s *selector) {
	printWarning := func(format string, args ...any) {
		_, _ = fmt.Fprintf(stderr, "strided: warning: "+format+"\n", args...)
	}
	if names := slices.Sorted(maps.Keys(report.OverflowCounts)); len(names) > 0 {
		var total int64
		for _, count := range report.OverflowCounts {
			total += count
		}
		location := ""
		if s.arrayCount > 1 {
			location = ", in " + formatNames(names)
		}
		printWarning("%d finite %s overflowed or saturated in the conversion to %v%s", total, english.PluralWord(int(min(total, 2)), "value", ""), s.dtype, location)
	}
	// That a float --dtype leaves token ids and masks alone is expected, unless nothing else is left.
	if len(s.keptIntegerNames) > 0 && (!s.dtype.IsFloat() || !s.selectsFloat) {
		printWarning("integer and bool arrays keep their dtype unless --tensors names them exactly: %s", formatNames(s.keptIntegerNames))
	}
	if len(report.Dropped) > 0 {
		printWarning("OUT's format cannot store %s", formatList(report.Dropped))
	}
}

// formatList joins the first few items.
func formatList(items []string) string {
	const maxItemCount = 5
	if len(items) > maxItemCount {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxItemCount], ", "), len(items)-maxItemCount)
	}
	return strings.Join(items, ", ")
}

func formatNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.100q", name)
	}
	return formatList(quoted)
}

// newProgressBar returns a nil update function unless stderr is a terminal.
func newProgressBar(stderr io.Writer) (update func(doneBytes, totalBytes int64), erase func()) {
	terminal, ok := stderr.(*os.File)
	if !ok || !term.IsTerminal(int(terminal.Fd())) {
		return nil, func() {}
	}
	const stepCount = 1000
	bar := progressbar.NewOptions(stepCount, progressbar.OptionSetWriter(terminal), progressbar.OptionFullWidth(),
		progressbar.OptionThrottle(100*time.Millisecond))
	shownStep := 0
	return func(doneBytes, totalBytes int64) {
		// The last step is reserved for the sync to disk.
		if step := int(float64(doneBytes) / float64(max(1, totalBytes)) * (stepCount - 1)); step > shownStep {
			shownStep = step
			_ = bar.Set(step)
		}
	}, func() { _ = bar.Clear() }
}

// listInterruptSignals returns the signals after which the command cleans up. A
// signal that the process was started ignoring, as under nohup, stays ignored.
func listInterruptSignals() []os.Signal {
	signals := []os.Signal{syscall.SIGTERM}
	const sighup = syscall.Signal(1) // not every system defines syscall.SIGHUP
	for _, s := range []os.Signal{os.Interrupt, sighup} {
		if !signal.Ignored(s) {
			signals = append(signals, s)
		}
	}
	return signals
}
