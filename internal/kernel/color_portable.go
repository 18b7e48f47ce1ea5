package kernel

import (
	"encoding/binary"
	"unsafe"
)

// A sampleCursor addresses one channel of a row, whose samples are step bytes apart.
type sampleCursor struct {
	first unsafe.Pointer
	step  int
}

func (c sampleCursor) getSample(i int) *uint8 { return (*uint8)(unsafe.Add(c.first, i*c.step)) }

func (p *ColorPlane) getCursor(rowIndex, offset, step int) sampleCursor {
	return sampleCursor{unsafe.Add(p.Data, rowIndex*p.Stride+offset), step}
}

// getChannel returns a channel of a row in a format without chroma.
func getChannel(f PixelFormat, planes *[4]ColorPlane, channel, rowIndex, offset int) sampleCursor {
	if f == Planar {
		return planes[channel].getCursor(rowIndex, offset, 1)
	}
	return planes[0].getCursor(rowIndex, offset+channel, f.UnitBytes(0))
}

// RunPortable is the kernel of s in Go. It takes any UnitCount.
func (s ColorSpec) RunPortable(a *ColorArgs) {
	for rowIndex := range a.RowCount {
		switch {
		case s.From.HasChroma():
			s.convertChromaRow(a, rowIndex, 0, 0)
			if s.From.HasSecondRow() && a.DstSecondRow != 0 {
				s.convertChromaRow(a, rowIndex, a.DstSecondRow, a.SrcSecondRow)
			}
		case s.To == Packed4:
			s.packRow(a, rowIndex)
		default:
			s.copyRow(a, rowIndex)
		}
	}
}

func (s ColorSpec) copyRow(a *ColorArgs, rowIndex int) {
	dstCount, srcCount := s.CountPlanes()
	for channel := range max(dstCount, srcCount) {
		dst, src := getChannel(s.To, &a.Dst, channel, rowIndex, 0), getChannel(s.From, &a.Src, channel, rowIndex, 0)
		for i := range a.UnitCount {
			*dst.getSample(i) = *src.getSample(i)
		}
	}
}

func (s ColorSpec) packRow(a *ColorArgs, rowIndex int) {
	var src [4]sampleCursor
	for channel := range src {
		srcChannel := channel
		if s.From != Planar {
			srcChannel = int(a.Order[channel])
		}
		src[channel] = getChannel(s.From, &a.Src, srcChannel, rowIndex, 0)
	}
	dst := unsafe.Slice((*[4]byte)(a.Dst[0].getCursor(rowIndex, 0, 4).first), a.UnitCount)
	fill, offset := binary.LittleEndian.Uint32(a.Fill[:]), 0
	load := func(channel unsafe.Pointer) uint32 { return uint32(*(*uint8)(unsafe.Add(channel, offset))) }
	c0, c1, c2, c3, step := src[0].first, src[1].first, src[2].first, src[3].first, src[0].step
	for i := range dst {
		binary.LittleEndian.PutUint32(dst[i][:], load(c0)|load(c1)<<8|load(c2)<<16|load(c3)<<24|fill)
		offset += step
	}
}

// getChromaCursors returns the luma of a row, by pixel, and its two chroma channels, by unit.
func (s ColorSpec) getChromaCursors(a *ColorArgs, rowIndex, lumaOffset int) (y, first, second sampleCursor) {
	get := func(plane, offset, step int) sampleCursor { return a.Src[plane].getCursor(rowIndex, offset, step) }
	switch s.From {
	case YUVPacked:
		return get(0, 0, 2), get(0, int(a.Order[1]), 4), get(0, int(a.Order[3]), 4)
	case YUVSemiPlanar:
		return get(0, lumaOffset, 1), get(1, int(a.Order[0]), 2), get(1, int(a.Order[1]), 2)
	}
	return get(0, lumaOffset, 1), get(1, 0, 1), get(2, 0, 1)
}

// convertChromaRow evaluates both formulas of [ColorMatrix] in 16.16 fixed point. They differ only
// in which low bits of each product they drop.
func (s ColorSpec) convertChromaRow(a *ColorArgs, rowIndex, dstOffset, lumaOffset int) {
	m := &a.Matrix
	lumaScale, lumaBias, half, kept := int32(0x10101), int32(128*0x10101), int32(0), int32(-1)
	var weights [4]int32
	for i := range weights {
		weights[i] = m.getExactWeight(i)
	}
	if !s.From.IsExact() {
		const unit = 1 << (16 - VideoFractionBits)
		lumaScale, lumaBias, half, kept = int32(m.LumaScale[0])*unit/128, int32(m.LumaBias[0])*unit, unit/2, -unit
		for i := range weights {
			weights[i] = int32(m.Weights[i][0]) * unit / 128
		}
	}
	weigh := func(sample *uint8, weight int32) int32 { return ((int32(*sample)-128)*weight + half) & kept }

	luma, first, second := s.getChromaCursors(a, rowIndex, lumaOffset)
	var dst [3]sampleCursor
	for channel := range dst {
		dst[channel] = getChannel(s.To, &a.Dst, channel, rowIndex, dstOffset)
	}
	convertPixel := func(x int, term0, term1, term2 int32) {
		y := weigh(luma.getSample(x), lumaScale) + lumaBias
		c0, c1, c2 := saturateToByte((y+term0)>>16), saturateToByte((y+term1)>>16), saturateToByte((y+term2)>>16)
		if s.To == Packed4 {
			pixel := (*[4]byte)(unsafe.Add(dst[0].first, 4*x))
			binary.LittleEndian.PutUint32(pixel[:], uint32(c0)|uint32(c1)<<8|uint32(c2)<<16|0xff<<24)
		} else {
			*dst[0].getSample(x), *dst[1].getSample(x), *dst[2].getSample(x) = c0, c1, c2
		}
	}
	unitPixelCount := s.From.UnitPixelCount()
	for i := range a.UnitCount {
		c0, c1 := first.getSample(i), second.getSample(i)
		term0, term1, term2 := weigh(c0, weights[0]), weigh(c0, weights[1])+weigh(c1, weights[2]), weigh(c1, weights[3])
		for x := i * unitPixelCount; x < (i+1)*unitPixelCount; x++ {
			convertPixel(x, term0, term1, term2)
		}
	}
}
