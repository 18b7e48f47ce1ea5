package asm_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"

	"github.com/strided/strided/asm"
	"github.com/strided/strided/asm/describe"
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/asm/x86"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/kernel/kerneltest"
)

func newSimulatedRunner(t ir.Target, p *ir.Program) kerneltest.Runner {
	return func(dst, src kerneltest.Buffer, aux any, a *kernel.Args) error {
		prefetched, err := ir.Simulate(t, p, ir.Buffer(dst), ir.Buffer(src), aux, a)
		if err == nil && !p.Family.IsTensorFamily() && !slices.Equal(prefetched, a.PrefetchOffsets) {
			return fmt.Errorf("the prefetched offsets are %v, expected %v", prefetched, a.PrefetchOffsets)
		}
		return err
	}
}

func TestDescriptionsMatchReference(t *testing.T) {
	for _, tier := range slices.Concat(asm.ListTiers("amd64"), asm.ListTiers("arm64")) {
		t.Run(tier.Target.Name, func(t *testing.T) {
			t.Parallel()
			sweeper := kerneltest.NewSweeper(t)
			for _, p := range tier.Programs {
				if p.Converts() && cpu.IsBigEndian {
					continue // its reference reads numbers in the host's byte order
				}
				// A large tile has the same loops around it as a small one, and takes long to simulate.
				if sweeper.MaxSampleCount = 0; p.TileX*p.TileY >= 256 || testing.Short() {
					sweeper.MaxSampleCount = 4
				}
				assert.NoError(t, sweeper.Sweep(&p.Spec, newSimulatedRunner(tier.Target, p)))
			}
		})
	}
}

func TestSimulatorDetectsFaults(t *testing.T) {
	findFirst := func(p *ir.Program, code ir.Code) *ir.Op {
		return &p.Ops[slices.IndexFunc(p.Ops, func(op ir.Op) bool { return op.Code == code })]
	}
	for expected, corrupt := range map[string]func(p *ir.Program){
		"reads .* of src": func(p *ir.Program) {
			for i, op := range p.Ops {
				if op.Code == ir.OpLoad && op.Mem.Index != 0 {
					p.Ops[i].Mem.Disp--
				}
			}
		},
		"writes ":                      func(p *ir.Program) { findFirst(p, ir.OpStoreNonTemporal).Mem.Disp -= 1 << 16 },
		"non-temporal store at offset": func(p *ir.Program) { findFirst(p, ir.OpStoreNonTemporal).Mem.Disp++ },
		"byte .* is .*, expected":      func(p *ir.Program) { findFirst(p, ir.OpZip).Imm ^= 1 },
		"writes .* the frame":          func(p *ir.Program) { p.FrameBytes -= kernel.CacheLineBytes },
		"overwrites input 1":           func(p *ir.Program) { zip := findFirst(p, ir.OpZip); zip.Out = zip.In[1] },
		"uses general register":        func(p *ir.Program) { findFirst(p, ir.OpParam).R = 99 },
		"reads .* of PrefetchOffsets": func(p *ir.Program) {
			p.Ops[slices.IndexFunc(p.Ops, func(op ir.Op) bool { return op.Code == ir.OpPrefetch })-1].Mem.Disp += 4 * ir.WordBytes
		},
	} {
		p := describe.Transpose(x86.AVX2, 4, 16, 16, describe.Variant{NonTemporal: true})
		corrupt(p)
		err := kerneltest.NewSweeper(t).Sweep(&p.Spec, newSimulatedRunner(x86.AVX2, p))
		require.Error(t, err, expected)
		assert.Regexp(t, expected, err.Error())
	}
}
