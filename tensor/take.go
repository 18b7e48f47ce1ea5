package tensor

import (
	"fmt"
	"math"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/run"
)

// Take selects slices of src along an axis, as NumPy's take and ONNX's Gather do. The shape of dst is
// that of src with the axis replaced by the shape of indices.
//
// indices may have any rank and any integer DType. A negative index counts from the end, and one
// that is out of range is a [strided.ErrBounds].
func Take(dst, src, indices Tensor, axis int, opts ...strided.Option) error {
	return (&selection{axis: axis}).execute(&dst, &src, &indices, opts)
}

// Put is the inverse of [Take]: it stores the slices of src at the given indices of an axis of dst,
// and writes nothing else. Of equal indices, the last in row-major order wins.
func Put(dst, src, indices Tensor, axis int, opts ...strided.Option) error {
	return (&selection{axis: axis, isPut: true}).execute(&dst, &src, &indices, opts)
}

// A selection copies between a table, whose axis the indices select from, and a list, which has the
// axes of the indices instead.
type selection struct {
	axis, indexRank int
	isPut           bool // the table is the destination
}

// swapIfPut maps (dst, src) to (list, table), and the reverse.
func (s *selection) swapIfPut[T any](a, b T) (T, T) {
	if s.isPut {
		return b, a
	}
	return a, b
}

func (s *selection) execute(dst, src, indices *Tensor, opts []strided.Option) error {
	list, table := s.swapIfPut(dst, src)
	if s.tryDense(list, table, indices, opts) {
		return nil
	}
	var r run.Request
	if err := s.validate(&r, dst, src, indices, opts); err != nil {
		return err
	}
	if !list.hasBytes() { // the indices are only checked
		dropBroadcast(indices)
	} else if s.isPut {
		s.dropOverwrittenSlices(&r, src, indices)
	}
	zeroPad := r.ZeroPad
	r.ZeroPad = false
	var err error
	if (indices.DType.Size() < 4 || indices.DType == Int32) && table.Layout.Dim(s.axis) <= math.MaxInt32 {
		err = s.executeWithIndices[int32](&r, dst, src, indices)
	} else {
		err = s.executeWithIndices[int64](&r, dst, src, indices)
	}
	if err == nil && zeroPad && dst.hasBytes() {
		zeroBlockPadding(&r, dst)
	}
	return err
}

func (s *selection) validate(r *run.Request, dst, src, indices *Tensor, opts []strided.Option) (err error) {
	switch err := parseArguments(r, dst, src, opts); {
	case err != nil:
		return err
	case !indices.isValid():
		return indices.newValidationError("indices")
	case !indices.DType.IsInteger():
		return fmt.Errorf("tensor: %w: indices.DType = %v, expected an integer type", ErrDType, indices.DType)
	}
	list, table := s.swapIfPut(dst, src)
	listName, tableName := s.swapIfPut("dst", "src")
	if s.axis, err = resolveAxis(s.axis, tableName, table); err != nil {
		return err
	}
	s.indexRank = indices.Layout.Rank()
	var expectedBuffer, actualBuffer [run.StackRank]int
	expected := expectedBuffer[:0]
	for axis := range table.Layout.Rank() {
		if axis == s.axis {
			expected = run.AppendShape(expected, &indices.Layout)
		} else {
			expected = append(expected, table.Layout.Dim(axis))
		}
	}
	if !slices.Equal(run.AppendShape(actualBuffer[:0], &list.Layout), expected) {
		return fmt.Errorf("tensor: %w: %s has shape %v, expected %v for indices of shape %v on axis %d of %s, which has shape %v", strided.ErrShape,
			listName, list.Layout.Dimensions(), slices.Clone(expected), indices.Layout.Dimensions(), s.axis, tableName, table.Layout.Dimensions())
	}
	if err := r.Formula.Validate(&src.Layout); err != nil {
		return err
	}
	return validateDestination(r, dst)
}

// dropOverwrittenSlices restricts a Put to the last position of each broadcast axis of indices.
func (s *selection) dropOverwrittenSlices(r *run.Request, src, indices *Tensor) {
	if indices.Layout.ProvedInjective() {
		return
	}
	dropBroadcast(indices)
	var originBuffer, shapeBuffer [run.StackRank]int
	shape := run.AppendShape(shapeBuffer[:0], &src.Layout)
	origin := appendZeros(originBuffer[:0], len(shape))
	for axis := s.axis; axis < s.axis+s.indexRank; axis++ {
		length := indices.Layout.Dim(axis - s.axis)
		origin[axis], shape[axis] = shape[axis]-length, length
	}
	src.Layout, r.Formula = src.Layout.Subview(origin, shape), r.Formula.Subview(origin, shape)
}

// maxTileIndexCount bounds the scratch for indices that outnumber their memory, as broadcast ones do.
const maxTileIndexCount = 1 << 16

func (s *selection) executeWithIndices[I run.Index](r *run.Request, dst, src, indexTensor *Tensor) error {
	if indexTensor.Layout.Count() > max(indexTensor.Layout.Extent(), maxTileIndexCount) {
		return s.executeInTiles[I](r, dst, src, indexTensor)
	}
	list, table := s.swapIfPut(dst, src)
	indices, indexBuffer, err := loadIndices[I](r, indexTensor, dst, nil, s.axis, table.Layout.Dim(s.axis))
	if err == nil && list.hasBytes() {
		protectOperands(r, dst)
		s.moveSlices(r, dst, src, indices)
	}
	indexBuffer.Put()
	return err
}

// executeInTiles checks all indices, and then runs one tile of them after another, in row-major order.
func (s *selection) executeInTiles[I run.Index](r *run.Request, dst, src, indices *Tensor) error {
	list, table := s.swapIfPut(dst, src)
	if err := checkRepeatedIndices[I](r, *indices, dst, s.axis, table.Layout.Dim(s.axis)); err != nil || !list.hasBytes() {
		return err
	}
	protectOperands(r, dst)
	var buffers [2]*run.Buffer
	for i, input := range [...]*Tensor{src, indices} {
		if mayAlias(dst, input) {
			buffers[i] = moveToScratch(r, input)
		}
	}
	listOrigin, listShape, t := make([]int, list.Layout.Rank()), list.Layout.Dimensions(), newIndexTiling(indices)
	origin, shape := listOrigin[s.axis:][:s.indexRank], listShape[s.axis:][:s.indexRank]
	var err error
	for tileIndex := 0; tileIndex < t.tileCount && err == nil; tileIndex++ {
		t.getTile(origin, shape, tileIndex)
		request := run.Request{Options: r.Options}
		if s.isPut {
			request.Formula = r.Formula.Subview(listOrigin, listShape)
		}
		tileDst, tileSrc := s.swapIfPut(list.WithLayout(list.Layout.Subview(listOrigin, listShape)), *table)
		err = s.executeWithIndices[I](&request, &tileDst, &tileSrc, new(indices.WithLayout(indices.Layout.Subview(origin, shape))))
	}
	buffers[0].Put()
	buffers[1].Put()
	return err
}

// A slice of minSeparateSliceLength elements amortizes a request of its own. From minParallelSliceBytes
// it benefits from one: the request can tune its schedule, and Put can use several workers.
const minSeparateSliceLength, minParallelSliceBytes = 256, 1 << 20

// maxExpandedCount bounds the scratch for a source whose elements outnumber both its memory and the destination.
const maxExpandedCount = 1 << 20

// moveSlices selects between one indirect loop, which needs strided layouts and a uniform formula,
// and a request for each slice. It may replace src by a copy.
func (s *selection) moveSlices[I run.Index](r *run.Request, dst, src *Tensor, indices []I) {
	list, table := s.swapIfPut(dst, src)
	sliceLength := list.Layout.Count() / len(indices)
	isShort := sliceLength < minSeparateSliceLength && len(indices) > 1
	var shape [run.StackRank]int
	var buffer *run.Buffer
	switch needsConversion := !r.Formula.IsUniform() || src.Layout.IsBlocked(); {
	case needsConversion && isShort && src.Layout.Count()/minSeparateSliceLength < len(indices) &&
		src.Layout.Count() <= max(src.Layout.Extent(), dst.Layout.Count(), maxExpandedCount):
		var converted Tensor
		converted, buffer = newScratch(dst, run.AppendShape(shape[:0], &src.Layout))
		copyTensor(r, &converted, src)
		*src, r.Formula = converted, run.Formula{}
	case mayAlias(dst, src):
		if s.isPut || list.Layout.Count() >= table.Layout.Count() {
			buffer = moveToScratch(r, src)
		}
	}
	switch isDirect := r.Formula.IsUniform() && !src.Layout.IsBlocked(); {
	case !s.isPut && (isDirect && isShort && dst.Layout.IsBlocked() || buffer == nil && mayAlias(dst, src)):
		taken, takenBuffer := newScratch(dst, run.AppendShape(shape[:0], &dst.Layout))
		s.moveSlices(r, &taken, src, indices)
		copyTensor(new(newCopyRequest(r)), dst, &taken)
		takenBuffer.Put()
	case isDirect && !dst.Layout.IsBlocked() && min(sliceLength, intmath.Abs(getStride(&table.Layout, s.axis))) < minParallelSliceBytes/dst.DType.Size():
		s.moveIndirectly(r, dst, src, indices)
	default:
		s.moveSeparately(r, dst, src, indices)
	}
	buffer.Put()
}

// moveIndirectly runs the indirect loop over each run of indices that has one stride in the list.
func (s *selection) moveIndirectly[I run.Index](r *run.Request, dst, src *Tensor, indices []I) {
	list, table := s.swapIfPut(dst, src)
	var loopBuffer [run.StackRank]nest.Loop
	loops := loopBuffer[:0]
	for axis := table.Layout.Rank() - 1; axis >= 0; axis-- {
		if listAxis := axis; axis != s.axis {
			if axis > s.axis {
				listAxis += s.indexRank - 1
			}
			dstStride, srcStride := s.swapIfPut(getStride(&list.Layout, listAxis), getStride(&table.Layout, axis))
			loops = append(loops, nest.Loop{N: table.Layout.Dim(axis), Dst: dstStride, Src: srcStride})
		}
	}
	slice := nest.Normalize(nest.Nest{Dst: dst.Layout.Offset(), Src: src.Layout.Offset(), Loops: loops})

	runLength, listStride, outerEnd := 1, 0, s.axis+s.indexRank
	for ; outerEnd > s.axis; outerEnd-- {
		length, stride := list.Layout.Dim(outerEnd-1), getStride(&list.Layout, outerEnd-1)
		if runLength == 1 {
			listStride = stride
		} else if length > 1 && stride != listStride*runLength {
			break
		}
		runLength *= length
	}
	bindTensors(r, dst, src)
	setTotalBytes(r, list)
	loop := run.IndirectLoop{ListStride: listStride, TableStride: getStride(&table.Layout, s.axis), TableLength: table.Layout.Dim(s.axis), IsScatter: s.isPut}
	for first := 0; first < len(indices); first += runLength {
		n := slice
		listOffset, _ := s.swapIfPut(&n.Dst, &n.Src)
		for axis, rest := outerEnd-1, first; axis >= s.axis; axis-- {
			if axis == outerEnd-1 {
				rest /= runLength
			}
			*listOffset += rest % list.Layout.Dim(axis) * getStride(&list.Layout, axis)
			rest /= list.Layout.Dim(axis)
		}
		r.ExecuteIndexed(&n, &loop, indices[first:first+runLength])
	}
}

// moveSeparately runs a request for each index. Both slices have the rank of src, as a formula requires.
func (s *selection) moveSeparately[I run.Index](r *run.Request, dst, src *Tensor, indices []I) {
	list, _ := s.swapIfPut(dst, src)
	var originBuffer, shapeBuffer, coordinateBuffer [run.StackRank]int
	shape, coordinate := run.AppendShape(shapeBuffer[:0], &src.Layout), appendZeros(coordinateBuffer[:0], s.indexRank)
	origin, formula := appendZeros(originBuffer[:0], len(shape)), r.Formula
	bindTensors(r, dst, src)
	setTotalBytes(r, list)
	for position := range indices {
		for axis, rest := s.indexRank-1, position; axis >= 0; axis-- {
			length := list.Layout.Dim(s.axis + axis)
			coordinate[axis], rest = rest%length, rest/length
		}
		dstCoordinate, srcCoordinate := s.swapIfPut(coordinate, []int{int(indices[position])})
		dstSlice := dst.Layout
		for _, index := range dstCoordinate {
			dstSlice = dstSlice.Select(s.axis, index)
		}
		for i, index := range srcCoordinate {
			origin[s.axis+i], shape[s.axis+i], dstSlice = index, 1, dstSlice.Unsqueeze(s.axis)
		}
		if !formula.IsUniform() {
			r.Formula = formula.Subview(origin, shape)
		}
		r.Execute(&dstSlice, new(src.Layout.Subview(origin, shape)))
	}
}
