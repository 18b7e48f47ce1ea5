package kernel

import (
	"fmt"
	"unsafe"
)

// A PixelFormat is an arrangement of samples that a color kernel reads or writes. A kernel
// knows no channel names: the caller orders the planes, [ColorArgs.Order] and the matrix.
type PixelFormat uint8

// The formats. Those from YCbCr444 on are sources only, with luma in plane 0.
const (
	Planar  PixelFormat = iota // a plane for each channel
	Packed3                    // three channels in each pixel of plane 0
	Packed4                    // four

	Float32Planes  // three planes, each converted by its [ColorOperands]
	Float16Planes  // likewise
	QuotientPlanes // Float32Planes with a division; a destination only

	Float32Packed // each of the three above, with the channels of a pixel adjacent in plane 0
	Float16Packed
	QuotientPacked

	YCbCr444 // chroma in planes 1 and 2, converted exactly as by package image/color
	YCbCr422 // likewise, with one chroma sample for two pixels of a row

	YUVPlanar     // as YCbCr422, converted by a video matrix
	YUVSemiPlanar // both chroma samples of two pixels are adjacent in plane 1
	YUVPacked     // plane 0 has luma in its even bytes and chroma in its odd bytes

	PixelFormatCount = iota
)

var pixelFormats = [PixelFormatCount]struct {
	name           string
	unitPixelCount int
	unitBytes      [4]int
}{
	Planar:         {"Planar", 1, [4]int{1, 1, 1, 1}},
	Packed3:        {"Packed3", 1, [4]int{3}},
	Packed4:        {"Packed4", 1, [4]int{4}},
	Float32Planes:  {"Float32Planes", 1, [4]int{4, 4, 4}},
	Float16Planes:  {"Float16Planes", 1, [4]int{2, 2, 2}},
	QuotientPlanes: {"QuotientPlanes", 1, [4]int{4, 4, 4}},
	Float32Packed:  {"Float32Packed", 1, [4]int{12}},
	Float16Packed:  {"Float16Packed", 1, [4]int{6}},
	QuotientPacked: {"QuotientPacked", 1, [4]int{12}},
	YCbCr444:       {"YCbCr444", 1, [4]int{1, 1, 1}},
	YCbCr422:       {"YCbCr422", 2, [4]int{2, 1, 1}},
	YUVPlanar:      {"YUVPlanar", 2, [4]int{2, 1, 1}},
	YUVSemiPlanar:  {"YUVSemiPlanar", 2, [4]int{2, 2}},
	YUVPacked:      {"YUVPacked", 2, [4]int{4}},
}

func (f PixelFormat) String() string { return pixelFormats[f].name }

// IsFloat reports whether f stores floats. The other formats store bytes.
func (f PixelFormat) IsFloat() bool { return Float32Planes <= f && f <= QuotientPacked }

// IsPackedFloat reports whether f stores floats in one plane.
func (f PixelFormat) IsPackedFloat() bool { return Float32Packed <= f && f <= QuotientPacked }

// ToPackedFloat returns the format that has the values of f, which is three planes of floats, in one plane.
func (f PixelFormat) ToPackedFloat() PixelFormat { return f - Float32Planes + Float32Packed }

// ToPlanarFloat is the inverse of ToPackedFloat. It returns any other format unchanged.
func (f PixelFormat) ToPlanarFloat() PixelFormat {
	if f.IsPackedFloat() {
		return f - Float32Packed + Float32Planes
	}
	return f
}

// IsPlanar reports whether f has a plane for each of red, green and blue.
func (f PixelFormat) IsPlanar() bool { return f == Planar || f.IsFloat() && !f.IsPackedFloat() }

// HasChroma reports whether f stores luma and chroma.
func (f PixelFormat) HasChroma() bool { return f >= YCbCr444 }

// IsExact reports whether f converts by [ColorMatrix.ConvertExact] and not [ColorMatrix.ConvertVideo].
func (f PixelFormat) IsExact() bool { return f == YCbCr444 || f == YCbCr422 }

// HasSecondRow reports whether a kernel that reads f can convert two rows with the same chroma.
func (f PixelFormat) HasSecondRow() bool { return YCbCr422 <= f && f <= YUVSemiPlanar }

// UnitPixelCount returns the number of pixels in a unit: those of a row that share their chroma.
func (f PixelFormat) UnitPixelCount() int { return pixelFormats[f].unitPixelCount }

// UnitBytes returns the size of a unit in a plane, which is 0 if f has no such plane.
func (f PixelFormat) UnitBytes(planeIndex int) int { return pixelFormats[f].unitBytes[planeIndex] }

// A ColorSpec identifies a color kernel.
type ColorSpec struct {
	From, To PixelFormat
	// NonTemporal selects non-temporal stores, and a fence after them. Each row of the destination
	// must start and end at a cache line boundary.
	NonTemporal bool
}

// ListColorSpecs returns the conversions that have a kernel. Every format of bytes converts to Planar,
// and Planar to both packed formats, so any other conversion of bytes is two of these.
func ListColorSpecs() (specs []ColorSpec) {
	for from := range PixelFormat(PixelFormatCount) {
		destinations := []PixelFormat{Planar, Packed4, Float32Planes, Float16Planes, QuotientPlanes, Float32Packed, Float16Packed, QuotientPacked}
		switch {
		case from.ToPlanarFloat() == QuotientPlanes:
			continue
		case from.IsPlanar():
			destinations = []PixelFormat{Packed3, Packed4}
		case from.IsPackedFloat():
			destinations = []PixelFormat{Packed4}
		}
		for _, to := range destinations {
			specs = append(specs, ColorSpec{From: from, To: to})
			// The kernels that write several planes are slower with non-temporal stores.
			if to == Packed4 && from != Planar {
				specs = append(specs, ColorSpec{from, to, true})
			}
		}
	}
	return specs
}

// IsPortable reports whether [ColorSpec.RunPortable] accepts s. The kernels for floats only fuse two
// passes, which gains nothing without vectors.
func (s ColorSpec) IsPortable() bool { return !s.From.IsFloat() && !s.To.IsFloat() }

func (s ColorSpec) String() string {
	name := fmt.Sprintf("color%vTo%v", s.From, s.To)
	if s.NonTemporal {
		name += "NonTemporal"
	}
	return name
}

// CountPlanes returns the number of planes that the kernel writes, and that it reads.
func (s ColorSpec) CountPlanes() (dstCount, srcCount int) {
	count := func(f, other PixelFormat) (n int) {
		for n < 4 && f.UnitBytes(n) > 0 {
			n++
		}
		if other != Packed4 {
			return min(n, 3)
		}
		return n
	}
	return count(s.To, s.From), count(s.From, s.To)
}

// A ColorPlane is the address of a plane's first unit, and the bytes from one row to the next.
type ColorPlane struct {
	Data   unsafe.Pointer
	Stride int
}

// ColorArgs is the aux of a color kernel, which reads no other argument. Source and destination are
// disjoint.
type ColorArgs struct {
	// A kernel from Packed4 to floats ANDs every pixel into one of the pixels here, which tells the
	// caller whether all were opaque.
	CommonBits [CacheLineBytes]byte

	Dst, Src            [4]ColorPlane
	UnitCount, RowCount int // units of the source's format; neither is 0

	// Unless both of these are 0, each row is followed by another with the same chroma. They are its
	// offsets in bytes, in the destination's planes and in the luma plane.
	DstSecondRow, SrcSecondRow int

	// Order permutes the source's bytes: byte i of each group is taken from byte Order[i]. A group
	// is a pixel between two packed formats, of bytes or floats, and four bytes of the interleaved
	// plane of YUVSemiPlanar and YUVPacked. Other conversions ignore it.
	Order [4]byte
	// Fill is ORed into each Packed4 pixel that comes from a Planar or packed format. Byte 3 of a
	// pixel that comes from another is 255.
	Fill [4]byte

	Matrix   ColorMatrix
	Operands ColorOperandTable
}

// A ColorOperandTable has a row for each field of [ColorOperands]. Column i belongs to channel i%3 of
// the floats, so that a vector of packed floats can load its operands from one of the first three.
type ColorOperandTable struct {
	Scale, Bias, High, Low [CacheLineBytes/4 + 2]float32
}

// SetChannel sets the operands of a channel.
func (t *ColorOperandTable) SetChannel(channel int, o ColorOperands) {
	for i := channel; i < len(t.Scale); i += 3 {
		t.Scale[i], t.Bias[i], t.High[i], t.Low[i] = o.Scale, o.Bias, o.High, o.Low
	}
}

// GetChannel returns the operands of a channel.
func (t *ColorOperandTable) GetChannel(channel int) ColorOperands {
	return ColorOperands{t.Scale[channel], t.Bias[channel], t.High[channel], t.Low[channel]}
}

// ColorOperands are the float32 arithmetic between an 8-bit sample x and a value v of a plane. Each
// operation is rounded, and fma(a, b, c) is a·b + c as one operation:
//
//	from floats         x = v·Scale + Bias, rounded to even and saturated, or 0 for a NaN
//	to Float32Planes    v = x·Scale + Bias
//	to Float16Planes    v = fma(x, Scale, Bias)
//	to QuotientPlanes   d = fma(x, Scale, x) + Bias, and v = fma(d, High, d·Low)
//
// The last form can reproduce two divisions: 1 + Scale is 256/255 with 32 bits if Scale is 1/255,
// and High + Low is a reciprocal with 48 bits.
type ColorOperands struct{ Scale, Bias, High, Low float32 }

// A ColorKernel is an implementation of a ColorSpec.
type ColorKernel struct {
	ColorSpec
	MinUnitCount int
	Func         Func
}

// VectorColors lists the assembly color kernels of an instruction set, the widest first. The root
// package sets it in builds that have assembly. It is an interface so that the linker drops the
// kernels from a program that never calls the method.
var VectorColors interface {
	ListColorKernels(isa string) []ColorKernel
}
