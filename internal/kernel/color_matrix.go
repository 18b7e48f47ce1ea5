package kernel

import "math"

// A Coefficient is a 16-bit factor, stored twice so that a kernel can broadcast it as one word.
type Coefficient [2]int16

func newCoefficient(x int) Coefficient { return Coefficient{int16(x), int16(x)} }

// A ColorMatrix converts luma y and the chroma samples a and b to three channels. The four weights
// are those of a in channel 0, of a and b in channel 1, and of b in channel 2. So (a, b) = (Cr, Cb)
// gives red, green and blue, and [ColorMatrix.Reverse] with (Cb, Cr) gives blue, green and red.
type ColorMatrix struct {
	LumaScale, LumaBias Coefficient // ConvertVideo only
	Weights             [4]Coefficient
	WholeWeights        [4]Coefficient // ConvertExact only: a weight is 65536·WholeWeights + Weights
}

// VideoFractionBits is the precision of the sums in [ColorMatrix.ConvertVideo].
const VideoFractionBits = 6

// GetJFIFWeights returns the chroma weights of package image/color, in units of 1/65536.
func GetJFIFWeights() [4]int32 { return [...]int32{91881, -46802, -22554, 116130} }

// NewJFIFMatrix returns the matrix with which ConvertExact gives the values of package image/color.
func NewJFIFMatrix() (m ColorMatrix) {
	for i, weight := range GetJFIFWeights() {
		m.Weights[i], m.WholeWeights[i] = newCoefficient(int(weight)), newCoefficient(int(weight+1<<15)>>16)
	}
	return m
}

// NewVideoMatrix returns the matrix for ConvertVideo in which luma has the given fractions of red
// and blue. In limited range, luma spans 16 to 235 and chroma 16 to 240.
func NewVideoMatrix(red, blue float64, fullRange bool) (m ColorMatrix) {
	black, lumaScale, chromaScale := 16.0, 255.0/219, 255.0/224
	if fullRange {
		black, lumaScale, chromaScale = 0, 1, 1
	}
	const one = 1 << VideoFractionBits
	round := func(x float64) Coefficient { return newCoefficient(int(math.Round(x))) }
	// scaleSample multiplies by 256/32768 of its factor.
	m.LumaScale, m.LumaBias = round(lumaScale*one*128), round((128-black)*lumaScale*one+one/2)
	green := 1 - red - blue
	for i, weight := range [...]float64{1 - red, -(1 - red) * red / green, -(1 - blue) * blue / green, 1 - blue} {
		m.Weights[i] = round(2 * weight * chromaScale * one * 128)
	}
	return m
}

// Reverse returns the matrix that gives the channels in reverse order if a and b are swapped.
func (m *ColorMatrix) Reverse() ColorMatrix {
	reverse := func(w *[4]Coefficient) [4]Coefficient { return [4]Coefficient{w[3], w[2], w[1], w[0]} }
	return ColorMatrix{m.LumaScale, m.LumaBias, reverse(&m.Weights), reverse(&m.WholeWeights)}
}

// ConvertExact defines the conversion of the YCbCr formats.
func (m *ColorMatrix) ConvertExact(y, a, b uint8) (channels [3]uint8) {
	weigh := func(i int, sample uint8) int32 { return m.getExactWeight(i) * (int32(sample) - 128) }
	for i, term := range [...]int32{weigh(0, a), weigh(1, a) + weigh(2, b), weigh(3, b)} {
		channels[i] = saturateToByte((int32(y)*0x10101 + term) >> 16)
	}
	return channels
}

func (m *ColorMatrix) getExactWeight(i int) int32 {
	return int32(m.WholeWeights[i][0])<<16 + int32(m.Weights[i][0])
}

// ConvertVideo defines the conversion of the YUV formats. Each channel is within 0.55 of the real
// formula: the final rounding, three roundings to 1/64, and those of the coefficients.
func (m *ColorMatrix) ConvertVideo(y, a, b uint8) (channels [3]uint8) {
	weigh := func(i int, sample uint8) int32 { return scaleSample(sample, int32(m.Weights[i][0])) }
	luma := scaleSample(y, int32(m.LumaScale[0])) + int32(m.LumaBias[0])
	for i, term := range [...]int32{weigh(0, a), weigh(1, a) + weigh(2, b), weigh(3, b)} {
		channels[i] = saturateToByte((luma + term) >> VideoFractionBits)
	}
	return channels
}

// scaleSample is the rounded Q15 product of factor and (sample − 128)·256.
func scaleSample(sample uint8, factor int32) int32 { return ((int32(sample)-128)*factor + 64) >> 7 }

func saturateToByte(x int32) uint8 {
	if uint32(x) > 255 {
		x = ^(x >> 31)
	}
	return uint8(x)
}
