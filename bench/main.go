// Command bench times strided against other libraries, and against its own speed targets. It runs on Linux.
package main

import (
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"
)

// commands has one field for each subcommand. A subcommand's Run method may take a *printer.
type commands struct {
	Printer printer `embed:""`

	Compare compareCmd       `cmd:"" default:"withargs" help:"Time strided against the peers, which it installs if necessary."`
	Install peerInstallation `cmd:"" help:"Only install the peers."`
	Report  reportCmd        `cmd:"" help:"Print or draw saved comparisons."`

	Alignment alignmentCmd `cmd:"" help:"Matrices with sides of 2^k ± 1, and misaligned buffers."`
	Views     viewsCmd     `cmd:"" help:"Crops, flips, steps, broadcasts and 3-, 6- and 12-byte elements, against Go's copy."`
	Small     smallCmd     `cmd:"" help:"A 4×4 float32 transpose, against a Go loop."`
	Oneshot   oneshotCmd   `cmd:"" help:"Permute and Copy against Plan.Run and a Go loop."`
	Workers   workersCmd   `cmd:"" help:"The default number of workers against one, on an idle and on a busy machine."`
	GCLatency gcLatencyCmd `cmd:"" name:"gc-latency" help:"How long the garbage collector waits for large copies."`
	Layouts   layoutsCmd   `cmd:"" help:"Conversions between all pairs of the standard layouts, against Go's copy."`

	Calls     callsCmd     `cmd:"" help:"Time everyday and random calls against the Go loops that they replace."`
	FirstCall firstCallCmd `cmd:"" help:"The time that the first call with a new shape takes to plan."`
	Planes    planesCmd    `cmd:"" help:"Interleave and Deinterleave of audio buffers, against tphakala/simd and a Go loop."`
	Float16   float16Cmd   `cmd:"" name:"float16" help:"Conversions between float32 and 16-bit types, against Go's copy."`
	Streaming streamingCmd `cmd:"" help:"PermuteInPlace and Write, against Copy."`
	Tensor    tensorCmd    `cmd:"" help:"Time the calls of package tensor against NumPy, PyTorch and Go loops."`

	Serve serveCmd `cmd:"" hidden:""`
}

func main() {
	cacheDirectory, err := os.UserCacheDir()
	var cli commands
	ctx := kong.Parse(&cli, kong.Description("Times strided."), kong.Vars{"peers": filepath.Join(cacheDirectory, "strided-peers")})
	ctx.FatalIfErrorf(err)
	cli.Printer.out, cli.Printer.section = os.Stdout, ctx.Selected().Name
	ctx.FatalIfErrorf(ctx.Run(&cli.Printer))
}
