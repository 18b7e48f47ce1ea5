package asm

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/strided/strided/asm/describe"
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/asm/neon"
	"github.com/strided/strided/asm/x86"
	"github.com/strided/strided/internal/kernel"
)

// colorTargets has the instruction sets with color kernels, by architecture, the narrowest first.
var colorTargets = map[string][]ir.Target{"amd64": {x86.AVX2, x86.AVX512}, "arm64": {neon.Target}}

// listColorPrograms returns the color kernels of an architecture.
func listColorPrograms(arch string) (programs []*ir.Program) {
	for _, target := range colorTargets[arch] {
		for _, spec := range kernel.ListColorSpecs() {
			programs = append(programs, describe.Color(target, spec))
		}
	}
	return programs
}

// declareColors writes the Go declarations of an architecture's color kernels, and the
// implementation of [kernel.VectorColors]. An instruction set's list includes the narrower ones' kernels.
func declareColors(w io.Writer, arch string) {
	var rows []string
	var cases strings.Builder
	for _, target := range colorTargets[arch] {
		for _, spec := range kernel.ListColorSpecs() {
			name := spec.String() + target.Name
			fmt.Fprintf(w, "\nfunc %s(dst, src, aux unsafe.Pointer, args *kernel.Args)", name)
			rows = append(rows, fmt.Sprintf("{ColorSpec: kernel.ColorSpec{From: kernel.%v, To: kernel.%v, NonTemporal: %v}, MinUnitCount: %d, Func: %s},\n",
				spec.From, spec.To, spec.NonTemporal, target.Width/spec.From.UnitPixelCount(), name))
		}
		fmt.Fprintf(&cases, "case %q:\nreturn colorKernels[len(colorKernels)-%d:]\n", strings.ToLower(target.Name), len(rows))
	}
	slices.Reverse(rows)
	fmt.Fprintf(w, `

var colorKernels = []kernel.ColorKernel{
%s}

type vectorColors struct{}

func init() { kernel.VectorColors = vectorColors{} }

func (vectorColors) ListColorKernels(isa string) []kernel.ColorKernel {
switch isa {
%s}
return nil
}
`, strings.Join(rows, ""), &cases)
}
