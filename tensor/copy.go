package tensor

import (
	"math/bits"
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/run"
)

// Copy sets each element of dst to that of src at the same coordinate. The shapes must be equal.
func Copy(dst, src Tensor, opts ...strided.Option) error {
	if workerLimit, ok := run.ParseWorkerLimit(opts); ok && tryCopy(&dst, &src, workerLimit) {
		return nil
	}
	var r run.Request
	if err := parseArguments(&r, &dst, &src, opts); err != nil {
		return err
	}
	if bindTensors(&r, &dst, &src); r.ZeroPad {
		r.Dst.Length = getCapacity(&dst)
	}
	if err := r.Validate(&dst.Layout, &src.Layout); err != nil {
		return err
	}
	r.Execute(&dst.Layout, &src.Layout)
	return nil
}

// tryCopy takes the shortcuts of strided.Copy and strided.Convert, for the types that those have.
// They check the layouts, and decline what is invalid.
func tryCopy(dst, src *Tensor, workerLimit int) bool {
	if !dst.DType.isNamed() || !src.DType.isNamed() {
		return false
	}
	getArray := func(t *Tensor) (array run.Array, isNumber bool) {
		size := dtypes[t.DType].size
		return run.Array{Data: unsafe.Pointer(unsafe.SliceData(t.Data)), Length: len(t.Data) >> bits.Len(uint(size-1)), ElementBytes: size},
			t.BigEndian == hostIsBigEndian && size != 3 && !t.DType.IsComplex()
	}
	dstArray, dstIsNumber := getArray(dst)
	srcArray, srcIsNumber := getArray(src)
	if dst.DType == src.DType && dst.BigEndian == src.BigEndian {
		return run.TryCopy(dstArray, &dst.Layout, srcArray, &src.Layout, nil, workerLimit)
	}
	return dstIsNumber && srcIsNumber && run.TryConvert(dstArray, &dst.Layout, kernelTypes[dst.DType], srcArray, &src.Layout, kernelTypes[src.DType], workerLimit)
}
