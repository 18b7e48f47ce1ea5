package convert

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/tensor"
)

// valueRange is the closed interval of float64 values that round to a value of a dtype.
type valueRange struct {
	lowest, highest float64

	// overflowCode is the magnitude bits that a float dtype gives a value outside the interval.
	overflowCode uint64
}

func nextBelow(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }

// newIntegerRange covers the integers from lowest to limit-1. Both arguments are
// even, so the tie below lowest rounds into the range and the tie below limit out of it.
func newIntegerRange(lowest, limit float64) valueRange {
	return valueRange{lowest: lowest - 0.5, highest: nextBelow(limit - 0.5)}
}

func newFloatRange(highest float64, overflowCode uint64) valueRange {
	return valueRange{-highest, highest, overflowCode}
}

// valueRanges has every dtype that a finite value can overflow. A float's
// interval ends half a unit in the last place above its largest value.
var valueRanges = map[tensor.DType]valueRange{
	tensor.Int8:       newIntegerRange(-1<<7, 1<<7),
	tensor.Int16:      newIntegerRange(-1<<15, 1<<15),
	tensor.Int24:      newIntegerRange(-1<<23, 1<<23),
	tensor.Int32:      newIntegerRange(-1<<31, 1<<31),
	tensor.Int64:      newIntegerRange(-1<<63, 1<<63),
	tensor.Uint8:      newIntegerRange(0, 1<<8),
	tensor.Uint16:     newIntegerRange(0, 1<<16),
	tensor.Uint32:     newIntegerRange(0, 1<<32),
	tensor.Uint64:     newIntegerRange(0, 1<<64),
	tensor.Float8E4M3: newFloatRange(464, 0x7e), // the tie rounds down to 448, which is even
	tensor.Float8E5M2: newFloatRange(nextBelow(61440), 0x7c),
	tensor.Float16:    newFloatRange(nextBelow(65520), 0x7c00),
	tensor.BFloat16:   newFloatRange(nextBelow(0x1.ffp127), 0x7f80),
	tensor.Float32:    newFloatRange(nextBelow(0x1.ffffffp127), 0x7f800000),
}

// countOverflows returns the number of finite elements of src that are outside
// the range of dtype to. dst is the little-endian result of their conversion.
func countOverflows(dst []byte, to tensor.DType, src []byte, from Encoding) (count int64, err error) {
	if to == tensor.Complex64 {
		to = tensor.Float32 // each component counts separately
		if from.DType == tensor.Complex128 {
			from.DType = tensor.Float64
		}
	}
	limits, isBounded := valueRanges[to]
	fromLimits, isSourceBounded := valueRanges[from.DType]
	switch {
	case !isBounded, from.DType == tensor.Bool, from.DType == tensor.Complex64,
		isSourceBounded && limits.lowest <= fromLimits.lowest && fromLimits.highest <= limits.highest,
		to.IsFloat() && !containsMagnitude(dst, to.Size(), limits.overflowCode):
		return 0, nil
	}
	// float64 rounds the largest 64-bit integers up, so between those two types the top bit decides.
	usesTopBit := to.IsInteger() && from.DType.IsInteger() && to.Size() == 8 && from.DType.Size() == 8
	wide := Encoding{DType: tensor.Float64}
	if usesTopBit {
		wide.DType = from.DType
	}

	batch := run.GetBuffer(batchBytes)
	defer batch.Put()
	for elements := range slices.Chunk(src, batchBytes/8*from.DType.Size()) {
		values := batch.Bytes[:len(elements)/from.DType.Size()*8]
		if err := convertElements(values, wide, elements, from); err != nil {
			return 0, err
		}
		for ; len(values) >= 8; values = values[8:] {
			code := binary.LittleEndian.Uint64(values)
			if usesTopBit {
				count += int64(code >> 63)
			} else if x := math.Float64frombits(code); (x < limits.lowest || x > limits.highest) && !math.IsInf(x, 0) {
				count++
			}
		}
	}
	return count, nil
}

// containsMagnitude reports whether the magnitude bits of any little-endian float
// in data are at least code. It tests 8 bytes at a time: adding the distance from
// code to the sign bit carries into the sign bit exactly for those floats.
func containsMagnitude(data []byte, elementBytes int, code uint64) bool {
	laneOnes := math.MaxUint64 / (uint64(1)<<(8*elementBytes) - 1)
	signBits := laneOnes << (8*elementBytes - 1)
	addend := signBits - code*laneOnes
	computeCarries := func(word []byte) uint64 { return binary.LittleEndian.Uint64(word)&^signBits + addend }

	var carries uint64
	for ; len(data) >= 32; data = data[32:] {
		carries |= computeCarries(data) | computeCarries(data[8:]) | computeCarries(data[16:]) | computeCarries(data[24:])
	}
	var tail [32]byte
	copy(tail[:], data)
	for word := range slices.Chunk(tail[:], 8) {
		carries |= computeCarries(word)
	}
	return carries&signBits != 0
}
