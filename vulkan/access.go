package vulkan

import (
	"fmt"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/tile/warp"
)

// The parameters of access.comp.
const (
	accessRepeatCount = 512
	accessUnrollCount = 16
	accessBlockBytes  = 256     // a multiple of any device's row of banks and of its sector
	accessGlobalBytes = 4 << 20 // fits the L2 cache of current discrete GPUs
)

// TimeAccesses returns the nanoseconds that the device takes for one execution of the accesses, when
// all of its multiprocessors execute them repeatedly. This is reciprocal throughput, the quantity that
// sectors and wavefronts predict, and not latency. Global accesses hit in the L2 cache.
//
// Each warp access is moved to a small buffer in blocks of 256 bytes, which keeps its banks and sectors.
func (d *Device) TimeAccesses(accesses ...warp.Access) (nanos float64, err error) {
	err = d.runLocked(func() error {
		if _, err := d.model.CountAccesses(accesses...); err != nil {
			return err
		}
		tables := map[accessKind][]int32{}
		for _, a := range accesses {
			for _, part := range a.SplitByWarp(d.model.WarpWidth) {
				if kind := (accessKind{a.Op, a.Width}); a.Op != warp.Barrier && slices.Max(part.Addresses) != warp.Idle {
					tables[kind] = append(tables[kind], compactAddresses(part.Addresses, d.model.WarpWidth)...)
				}
			}
		}
		for kind, table := range tables {
			kindNanos, err := d.timeAccessTable(kind, table)
			if err != nil {
				return err
			}
			nanos += kindNanos
		}
		return nil
	})
	return nanos, err
}

// An accessKind is what the shader must know at compile time.
type accessKind struct {
	op    warp.Op
	width int
}

// compactAddresses renumbers a warp's blocks from 0, and returns an address or warp.Idle for each lane.
func compactAddresses(addresses []int, warpWidth int) []int32 {
	var blocks []int
	compacted := slices.Repeat([]int32{warp.Idle}, warpWidth)
	for lane, address := range addresses {
		if address == warp.Idle {
			continue
		}
		if !slices.Contains(blocks, address/accessBlockBytes) {
			blocks = append(blocks, address/accessBlockBytes)
		}
		compacted[lane] = int32(slices.Index(blocks, address/accessBlockBytes)*accessBlockBytes + address%accessBlockBytes)
	}
	return compacted
}

// timeAccessTable returns the nanoseconds for one execution of each row of a table of addresses.
func (d *Device) timeAccessTable(kind accessKind, table []int32) (float64, error) {
	warpWidth := d.model.WarpWidth
	accessCount, warpsPerGroup := len(table)/warpWidth, max(1, min(256, d.model.MaxThreads)/warpWidth)
	footprintBytes := (int(slices.Max(table))/accessBlockBytes + 1 + accessUnrollCount) * accessBlockBytes
	sharedLengths := []int{1, 1, 1}
	if kind.op.IsShared() {
		if limit := d.model.SharedBytes - 32; footprintBytes > limit { // the unused arrays take the rest
			return 0, fmt.Errorf("%w: timing needs %d bytes of shared memory, expected at most %d", ErrLimit, footprintBytes, limit)
		}
		sharedLengths[kind.width/8] = footprintBytes / max(kind.width, 4)
	}
	addresses, err := d.allocate(4*len(table), false)
	if err != nil {
		return 0, err
	}
	defer addresses.free()
	data, err := d.allocate(accessGlobalBytes+footprintBytes, false)
	if err != nil {
		return 0, err
	}
	defer data.free()
	if err := addresses.upload(0, viewAsBytes(table)); err != nil {
		return 0, err
	}
	l := launch{dst: warp.Window{End: data.size}, src: warp.Window{End: addresses.size}}
	l.constants.setBlock(0, append([]int{warpsPerGroup * warpWidth, int(kind.op), kind.width, warpWidth, accessCount,
		accessRepeatCount, accessUnrollCount, accessBlockBytes, accessGlobalBytes}, sharedLengths...)...)
	p, err := d.newProgram(accessShader, []launch{l})
	if err != nil {
		return 0, err
	}
	defer p.free()
	p.bindBuffers(data, addresses, 0)

	// The grid doubles until launch overhead and the last wave are negligible. Every row gets equally many warps.
	const minNanos, maxGroupCount, sampleCount = 10e6, 1 << 22, 3
	groupCount := accessCount / intmath.GCD(accessCount, warpsPerGroup)
	var samples []float64
	for len(samples) < sampleCount {
		nanos, err := d.measureNanos(d.submit, func() { d.recordDispatch(p.launches[0], 0, groupCount) })
		if err != nil {
			return 0, err
		}
		if samples = append(samples, nanos); nanos < minNanos && groupCount < maxGroupCount {
			samples, groupCount = nil, 2*groupCount
		}
	}
	return slices.Min(samples) * float64(accessCount) / float64(groupCount*warpsPerGroup) / accessRepeatCount, nil
}
