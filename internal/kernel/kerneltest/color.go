package kerneltest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/x448/float16"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/testutil"
)

// A ColorRunner makes one call of a color kernel, whose planes are in dst and src.
type ColorRunner func(dst, src Buffer, a *kernel.ColorArgs) error

// SweepColor compares run with the reference implementation of spec, on rows of minUnitCount units
// and more. The planes have padded strides, and are adjacent to a protected page.
func SweepColor(t testutil.T, spec kernel.ColorSpec, minUnitCount int, run ColorRunner) error {
	const capacityBytes = 1 << 15
	rng := rand.New(rand.NewPCG(uint64(spec.From), uint64(spec.To)))
	unitCounts := []int{minUnitCount, minUnitCount + 1, 2*minUnitCount - 1, 2 * minUnitCount, 3*minUnitCount + 5}
	if testing.Short() {
		unitCounts = unitCounts[:2]
	}
	for _, side := range []testutil.GuardSide{testutil.GuardAtStart, testutil.GuardAtEnd} {
		dstPages, srcPages := testutil.NewGuardedBytes(t, capacityBytes, side), testutil.NewGuardedBytes(t, capacityBytes, side)
		for i, unitCount := range unitCounts {
			paddingBytes := 3
			if spec.NonTemporal {
				unitCount, paddingBytes = intmath.RoundUp(unitCount, kernel.CacheLineBytes/4), kernel.CacheLineBytes
			}
			a := generateColorArgs(rng, spec, unitCount)
			secondRow := spec.From.HasSecondRow() && (i+int(side))%2 == 0
			dstCount, srcCount := spec.CountPlanes()
			dst := allocateColorPlanes(dstPages, side, paddingBytes, &a, a.Dst[:dstCount], &a.DstSecondRow, func(plane int) (int, bool) {
				return spec.To.UnitBytes(plane) * spec.From.UnitPixelCount(), secondRow
			})
			src := allocateColorPlanes(srcPages, side, 5, &a, a.Src[:srcCount], &a.SrcSecondRow, func(plane int) (int, bool) {
				return spec.From.UnitBytes(plane), secondRow && plane == 0
			})
			fillColorSource(rng, spec, &a, src.Bytes)
			initial := bytes.Repeat([]byte{0xa5}, len(dstPages))
			copy(dstPages, initial)
			commonBits := runColorReference(spec, &a)
			expected := slices.Clone(dstPages)
			copy(dstPages, initial)
			if err := run(dst, src, &a); err != nil {
				return fmt.Errorf("%v, UnitCount = %d: %w", spec, unitCount, err)
			}
			if actual := combineBits(a.CommonBits[:]); actual != commonBits {
				return fmt.Errorf("%v, UnitCount = %d: CommonBits = %#x, expected %#x", spec, unitCount, actual, commonBits)
			}
			for k, actual := range dstPages {
				if actual != expected[k] {
					return fmt.Errorf("%v, UnitCount = %d: dst[%d] = %#02x, expected %#02x", spec, unitCount, k, actual, expected[k])
				}
			}
		}
	}
	return nil
}

// combineBits returns the AND of 4-byte pixels.
func combineBits(pixels []byte) uint32 {
	bits := uint32(math.MaxUint32)
	for pixel := range slices.Chunk(pixels, 4) {
		bits &= binary.LittleEndian.Uint32(pixel)
	}
	return bits
}

func fillColorSource(rng *rand.Rand, spec kernel.ColorSpec, a *kernel.ColorArgs, data []byte) {
	for i := range data {
		data[i] = byte(min(max(rng.IntN(300)-22, 0), 255)) // the extremes are frequent
	}
	for rowIndex := range a.RowCount {
		for i := range a.UnitCount {
			if spec.From == kernel.Packed4 && spec.To.IsFloat() { // few alphas are not 255, each by one bit
				getColorBytes(a.Src[0], rowIndex, 4*i, 4)[3] = 255 &^ (1 << rng.IntN(4*a.UnitCount))
			}
			for plane := 0; plane < 3 && spec.From.IsFloat(); plane++ {
				values := [...]float64{float64(rng.IntN(1200))/4 - 20, rng.NormFloat64() * 200, math.NaN(), math.Inf(1), math.Inf(-1), 1e10}
				storeFloat(getFloatBytes(spec.From, &a.Src, plane, rowIndex, 0, i), float32(values[max(rng.IntN(16)-10, i%2)]))
			}
		}
	}
}

func getColorBytes(p kernel.ColorPlane, rowIndex, offset, byteCount int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(p.Data, rowIndex*p.Stride+offset)), byteCount)
}

// getFloatBytes returns a channel of pixel x in a format of floats.
func getFloatBytes(f kernel.PixelFormat, planes *[4]kernel.ColorPlane, channel, rowIndex, rowOffset, x int) []byte {
	size := f.ToPlanarFloat().UnitBytes(channel)
	if f.IsPackedFloat() {
		return getColorBytes(planes[0], rowIndex, rowOffset+(3*x+channel)*size, size)
	}
	return getColorBytes(planes[channel], rowIndex, rowOffset+x*size, size)
}

// storeFloat and loadFloat access a little-endian float of len(data) bytes.
func storeFloat(data []byte, x float32) {
	if len(data) == 2 {
		binary.LittleEndian.PutUint16(data, float16.Fromfloat32(x).Bits())
	} else {
		binary.LittleEndian.PutUint32(data, math.Float32bits(x))
	}
}

func loadFloat(data []byte) float32 {
	if len(data) == 2 {
		return float16.Frombits(binary.LittleEndian.Uint16(data)).Float32()
	}
	return math.Float32frombits(binary.LittleEndian.Uint32(data))
}

func generateColorArgs(rng *rand.Rand, spec kernel.ColorSpec, unitCount int) kernel.ColorArgs {
	a := kernel.ColorArgs{UnitCount: unitCount, RowCount: 1 + rng.IntN(3), Matrix: kernel.NewJFIFMatrix()}
	if !spec.From.IsExact() {
		a.Matrix = kernel.NewVideoMatrix(0.2126, 0.0722, rng.IntN(3) == 0) // limited range has the largest weights
	}
	swap := rng.IntN(2)
	if swap == 1 {
		a.Matrix = a.Matrix.Reverse()
	}
	copy(a.CommonBits[:], bytes.Repeat([]byte{math.MaxUint8}, len(a.CommonBits)))
	for channel := range 3 {
		o := kernel.ColorOperands{Scale: 0.5 + rng.Float32(), Bias: 20 * rng.Float32(), High: rng.Float32(), Low: rng.Float32() / 0x1p20}
		if channel == 0 {
			o.Scale, o.Bias = 1, 0 // keeps ties
		}
		a.Operands.SetChannel(channel, o)
	}
	a.Fill[rng.IntN(4)] = byte(rng.IntN(256))
	switch spec.From {
	case kernel.YUVSemiPlanar:
		a.Order = [...][4]byte{{0, 1, 2, 3}, {1, 0, 3, 2}}[swap]
	case kernel.YUVPacked:
		a.Order = [...][4]byte{{0, 1, 2, 3}, {0, 3, 2, 1}}[swap]
	default:
		for i := range a.Order {
			a.Order[i] = byte(rng.IntN(countPackedChannels(spec.From)))
		}
	}
	return a
}

func countPackedChannels(f kernel.PixelFormat) int {
	if f == kernel.Packed4 {
		return 4
	}
	return 3
}

// allocateColorPlanes sets planes to consecutive regions at the protected side of pages, and returns
// the buffer that contains exactly those. describePlane gives the size of a plane's units, and whether
// each of its rows has a second row, whose offset is stored in secondRowOffset.
func allocateColorPlanes(pages []byte, side testutil.GuardSide, paddingBytes int, a *kernel.ColorArgs, planes []kernel.ColorPlane, secondRowOffset *int,
	describePlane func(planeIndex int) (unitBytes int, hasSecondRow bool),
) Buffer {
	var allowed []bool
	starts := make([]int, len(planes))
	for i := range planes {
		unitBytes, hasSecondRow := describePlane(i)
		row := append(slices.Repeat([]bool{true}, a.UnitCount*unitBytes), make([]bool, paddingBytes)...)
		if hasSecondRow {
			*secondRowOffset, row = len(row), slices.Repeat(row, 2)
		}
		starts[i], planes[i].Stride = len(allowed), len(row)
		allowed = append(allowed, slices.Repeat(row, a.RowCount)...)
	}
	allowed = allowed[:len(allowed)-paddingBytes]
	if side == testutil.GuardAtEnd {
		pages = pages[len(pages)-len(allowed):]
	}
	for i, start := range starts {
		planes[i].Data = unsafe.Pointer(&pages[start])
	}
	return Buffer{Bytes: pages[:len(allowed)], Allowed: allowed}
}

// runColorReference converts one pixel at a time, and returns the AND of the pixels of CommonBits.
func runColorReference(spec kernel.ColorSpec, a *kernel.ColorArgs) (commonBits uint32) {
	rowOffsets := [][2]int{{0, 0}}
	if a.DstSecondRow != 0 {
		rowOffsets = append(rowOffsets, [2]int{a.DstSecondRow, a.SrcSecondRow})
	}
	commonBits = math.MaxUint32
	for rowIndex := range a.RowCount {
		if spec.From == kernel.Packed4 && spec.To.IsFloat() {
			commonBits &= combineBits(getColorBytes(a.Src[0], rowIndex, 0, 4*a.UnitCount))
		}
		for _, offsets := range rowOffsets {
			for x := range a.UnitCount * spec.From.UnitPixelCount() {
				writeReferencePixel(spec, a, rowIndex, x, offsets[0], readReferencePixel(spec, a, rowIndex, x, offsets[1]))
			}
		}
	}
	return commonBits
}

func writeReferencePixel(spec kernel.ColorSpec, a *kernel.ColorArgs, rowIndex, x, rowOffset int, pixel [4]byte) {
	if !spec.To.IsFloat() {
		dstCount, _ := spec.CountPlanes()
		for plane := range dstCount {
			size := spec.To.UnitBytes(plane)
			copy(getColorBytes(a.Dst[plane], rowIndex, rowOffset+x*size, size), pixel[plane:])
		}
		return
	}
	for channel := range 3 {
		dst := getFloatBytes(spec.To, &a.Dst, channel, rowIndex, rowOffset, x)
		switch sample, o := float32(pixel[channel]), a.Operands.GetChannel(channel); spec.To.ToPlanarFloat() {
		case kernel.Float32Planes:
			storeFloat(dst, applyAffine(sample, o))
		case kernel.Float16Planes:
			storeFloat(dst, computeFMA(sample, o.Scale, o.Bias))
		case kernel.QuotientPlanes:
			d := computeFMA(sample, o.Scale, sample) + o.Bias
			storeFloat(dst, computeFMA(d, o.High, d*o.Low))
		}
	}
}

// computeFMA rounds twice, which differs from once for about one input in 2^29.
func computeFMA(a, b, c float32) float32 {
	return float32(math.FMA(float64(a), float64(b), float64(c)))
}

// applyAffine converts the product explicitly, which keeps the compiler from fusing it with the sum.
func applyAffine(x float32, o kernel.ColorOperands) float32 { return float32(x*o.Scale) + o.Bias }

func readReferencePixel(spec kernel.ColorSpec, a *kernel.ColorArgs, rowIndex, x, lumaOffset int) (pixel [4]byte) {
	read := func(planeIndex, offset int) byte { return getColorBytes(a.Src[planeIndex], rowIndex, offset, 1)[0] }
	readOrdered := func(planeIndex, offset int) byte { return read(planeIndex, offset-offset%4+int(a.Order[offset%4])) }
	var channels [3]byte
	switch spec.From.ToPlanarFloat() {
	case kernel.Float32Planes, kernel.Float16Planes:
		for channel := range channels {
			if value := applyAffine(loadFloat(getFloatBytes(spec.From, &a.Src, channel, rowIndex, 0, x)), a.Operands.GetChannel(channel)); value > 0 {
				channels[channel] = byte(math.RoundToEven(float64(min(value, 255))))
			}
		}
	case kernel.YCbCr444:
		channels = a.Matrix.ConvertExact(read(0, x), read(1, x), read(2, x))
	case kernel.YCbCr422:
		channels = a.Matrix.ConvertExact(read(0, lumaOffset+x), read(1, x/2), read(2, x/2))
	case kernel.YUVPlanar:
		channels = a.Matrix.ConvertVideo(read(0, lumaOffset+x), read(1, x/2), read(2, x/2))
	case kernel.YUVSemiPlanar:
		channels = a.Matrix.ConvertVideo(read(0, lumaOffset+x), readOrdered(1, x/2*2), readOrdered(1, x/2*2+1))
	case kernel.YUVPacked:
		channels = a.Matrix.ConvertVideo(readOrdered(0, 2*x), readOrdered(0, x/2*4+1), readOrdered(0, x/2*4+3))
	}
	if spec.From.HasChroma() || spec.From.IsFloat() && spec.From.IsPlanar() {
		return [4]byte{channels[0], channels[1], channels[2], 255}
	}
	channelCount := 4
	if spec.From == kernel.Packed3 && spec.To != kernel.Packed4 || spec.To == kernel.Packed3 {
		channelCount = 3
	}
	for channel := range channelCount {
		switch {
		case spec.From == kernel.Planar:
			pixel[channel] = read(channel, x)
		case spec.From.IsFloat():
			pixel[channel] = channels[a.Order[channel]]
		case spec.To.IsPlanar():
			pixel[channel] = read(0, x*spec.From.UnitBytes(0)+channel)
		default:
			pixel[channel] = read(0, x*spec.From.UnitBytes(0)+int(a.Order[channel]))
		}
		if spec.To == kernel.Packed4 {
			pixel[channel] |= a.Fill[channel]
		}
	}
	return pixel
}
