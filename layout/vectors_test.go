package layout_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

// narrowInts converts numbers from a vector, and skips the case if one overflows int.
func narrowInts(t *testing.T, wide ...int64) []int {
	narrow := make([]int, len(wide))
	for k, n := range wide {
		if narrow[k] = int(n); int64(narrow[k]) != n {
			t.Skipf("%d overflows int", n)
		}
	}
	return narrow
}

type view struct {
	Offset  int64   `json:"offset"`
	Shape   []int64 `json:"shape"`
	Strides []int64 `json:"strides"`
}

func (v view) buildLayout(t *testing.T) layout.Layout {
	return layout.New(narrowInts(t, v.Offset)[0], narrowInts(t, v.Shape...), narrowInts(t, v.Strides...))
}

// isValid applies our rules, which allow more than Nupp's, in floating point so as not to overflow.
func (v view) isValid() bool {
	if len(v.Shape) != len(v.Strides) || v.Offset < 0 || slices.ContainsFunc(v.Shape, func(n int64) bool { return n < 0 }) {
		return false
	}
	count, lowest, highest := 1.0, float64(v.Offset), float64(v.Offset)
	for k, n := range v.Shape {
		extent := float64(n-1) * float64(v.Strides[k])
		count, lowest, highest = count*float64(n), lowest+min(extent, 0), highest+max(extent, 0)
	}
	return count == 0 || lowest >= 0 && max(count, highest+1) <= math.MaxInt
}

type properties struct {
	view
	Count           int64  `json:"count"`
	Extent          int64  `json:"extent"`
	Lowest          *int64 `json:"lowest"`
	Dense           *bool  `json:"dense"`
	RowMajor        *bool  `json:"row_major"`
	ColMajor        *bool  `json:"col_major"`
	Injective       *bool  `json:"injective"`
	InjectiveProved *bool  `json:"injective_proved"`
}

func (f properties) checkLayout(t *testing.T, l layout.Layout) {
	if !f.isValid() {
		require.ErrorIs(t, l.Err(), layout.ErrOverflow)
		return
	}
	require.NoError(t, l.Err())
	require.Equal(t, narrowInts(t, f.Shape...), l.Dimensions())
	assert.EqualValues(t, f.Count, l.Count())
	assert.EqualValues(t, f.Extent, l.Extent())
	strides, ok := l.Strides()
	require.True(t, ok)
	if f.Count > 0 {
		assert.EqualValues(t, f.Offset, l.Offset())
		for k, n := range f.Shape {
			if n > 1 {
				assert.EqualValues(t, f.Strides[k], strides[k])
			}
		}
	}
	if f.Lowest != nil {
		assert.EqualValues(t, *f.Lowest, l.Lowest())
		assert.EqualValues(t, *f.Lowest+f.Extent, l.Span())
	}
	for expected, actual := range map[*bool]bool{
		f.Dense: l.IsDense(), f.RowMajor: l.IsDense(), f.ColMajor: l.Transpose().IsDense(),
		f.Injective: l.IsInjective(), f.InjectiveProved: l.ProvedInjective(),
	} {
		if expected != nil {
			assert.Equal(t, *expected, actual)
		}
	}
}

func TestNuppVectors(t *testing.T) {
	type vector struct {
		view
		Op             string     `json:"op"`
		Layout         view       `json:"layout"`
		Origin         []int64    `json:"origin"`
		Order          []int      `json:"order"`
		RelativeOffset int64      `json:"relative_offset"`
		ExceedsSource  bool       `json:"exceeds_source"`
		Error          string     `json:"error"`
		Result         properties `json:"result"`
	}
	testutil.ReadJSONL(t, "nupp_layout", func(t *testing.T, v vector) {
		source, shape := v.Layout.buildLayout(t), narrowInts(t, v.Shape...)
		if !v.Layout.isValid() {
			t.Skip("the source overflows int")
		}
		var actual layout.Layout
		accepted := false // here, where Nupp rejects it
		switch v.Op {
		case "new":
			actual, accepted = v.buildLayout(t), v.isValid()
		case "subview":
			origin := narrowInts(t, v.Origin...)
			actual = source.Subview(origin, shape)
			accepted = len(origin) == source.Rank() && len(shape) == source.Rank()
			for k := 0; accepted && k < len(shape); k++ {
				accepted = origin[k] >= 0 && shape[k] >= 0 && origin[k]+shape[k] <= source.Dim(k)
			}
		case "transpose":
			for k := range v.Order {
				v.Order[k]--
			}
			actual, accepted = source.Transpose(v.Order...), len(v.Order) == 0
		case "broadcast":
			actual = source.Broadcast(shape...)
			added := len(shape) - source.Rank()
			accepted = added >= 0 && view{Shape: v.Shape, Strides: make([]int64, len(shape))}.isValid()
			for k := 0; accepted && k < source.Rank(); k++ {
				accepted = source.Dim(k) == 1 || source.Dim(k) == shape[added+k]
			}
		case "asStrided":
			actual = source.AsStrided(shape, narrowInts(t, v.Strides...), narrowInts(t, v.RelativeOffset)[0])
			v.Offset = v.Layout.Offset + v.RelativeOffset
			free := v.buildLayout(t)
			accepted = v.isValid() && (free.Count() == 0 || free.Lowest() >= source.Lowest() && free.Span() <= source.Span())
		default:
			t.Fatalf("unknown op %q", v.Op)
		}
		switch {
		case v.ExceedsSource:
			assert.Error(t, actual.Err())
		case v.Error != "":
			assert.Equal(t, accepted, actual.Err() == nil, "%v", actual)
		default:
			v.Result.checkLayout(t, actual)
			if strides, ok := actual.Strides(); ok {
				assert.Equal(t, narrowInts(t, v.Result.Strides...), strides, "Nupp also keeps the strides of axes of length 1")
			}
		}
	})
}

func TestStridedFactsVectors(t *testing.T) {
	testutil.ReadJSONL(t, "strided_facts", func(t *testing.T, f properties) { f.checkLayout(t, f.buildLayout(t)) })
}

type viewOp struct {
	Op    string `json:"op"`
	Order []int  `json:"order"`
	Shape []int  `json:"shape"`
	Axes  []int  `json:"axes"`
	Axis  int    `json:"axis"`
	Start int    `json:"start"`
	Len   int    `json:"len"`
	Step  int    `json:"step"`
	Index int    `json:"index"`
	Size  int    `json:"size"`
}

func (o viewOp) applyTo(t *testing.T, l layout.Layout) layout.Layout {
	switch o.Op {
	case "permute":
		return l.Transpose(o.Order...)
	case "slice":
		if o.Len == 0 {
			return l.Slice(o.Axis, 0, 0, 1)
		}
		last := o.Start + (o.Len-1)*o.Step
		if o.Step < 0 {
			return l.Slice(o.Axis, last, o.Start+1, -o.Step).Flip(o.Axis)
		}
		return l.Slice(o.Axis, o.Start, last+1, o.Step)
	case "flip":
		return l.Flip(o.Axis)
	case "squeeze":
		return l.Squeeze(o.Axis)
	case "unsqueeze":
		return l.Unsqueeze(o.Axis)
	case "select":
		return l.Select(o.Axis, o.Index)
	case "broadcast":
		return l.Broadcast(o.Shape...)
	case "reshape":
		return l.Reshape(o.Shape...)
	case "diagonal":
		return l.Diagonal(o.Axes[0], o.Axes[1])
	case "window":
		return l.Window(o.Axis, o.Size)
	}
	t.Fatalf("unknown op %q", o.Op)
	return l
}

func TestStridedViewsVectors(t *testing.T) {
	type vector struct {
		Base   []int      `json:"base"`
		Ops    []viewOp   `json:"ops"`
		Error  string     `json:"error"`
		Result properties `json:"result"`
	}
	testutil.ReadJSONL(t, "strided_views", func(t *testing.T, v vector) {
		var before layout.Layout
		l := layout.RowMajor(v.Base...)
		for _, op := range v.Ops {
			require.NoError(t, l.Err())
			before, l = l, op.applyTo(t, l)
		}
		switch {
		case v.Error == "":
			v.Result.checkLayout(t, l)
		case v.Error == "needs_copy" && l.Err() == nil:
			assert.True(t, l.IsBlocked())
			assert.Equal(t, testutil.ListOffsets(before), testutil.ListOffsets(l))
		case v.Error == "needs_copy":
			assert.ErrorIs(t, l.Err(), layout.ErrNeedsCopy)
		default:
			require.Error(t, l.Err())
			assert.NotErrorIs(t, l.Err(), layout.ErrNeedsCopy)
		}
	})
}

func TestOverlapVectors(t *testing.T) {
	type vector struct {
		A             view `json:"a"`
		B             view `json:"b"`
		BoundsOverlap bool `json:"bounds_overlap"`
		Overlap       bool `json:"overlap"`
	}
	testutil.ReadJSONL(t, "overlap", func(t *testing.T, v vector) {
		a, b := v.A.buildLayout(t), v.B.buildLayout(t)
		require.NoError(t, a.Err())
		require.NoError(t, b.Err())
		assert.Equal(t, v.Overlap, layout.Overlaps(a, b))
		assert.Equal(t, v.Overlap, layout.Overlaps(b, a))
		assert.Equal(t, v.BoundsOverlap, a.Lowest() < b.Span() && b.Lowest() < a.Span())
	})
}

type cutlassVector struct {
	Version        string  `json:"version"`
	Layout         string  `json:"layout"`
	Kind           string  `json:"kind"`
	Extent         []int   `json:"extent"`
	Interleave     int     `json:"interleave"`
	Block          []int   `json:"block"`
	StorageStride  []int   `json:"storage_stride"`
	Stride         []int64 `json:"stride"`
	PackedStride   []int64 `json:"packed_stride"`
	Capacity       int64   `json:"capacity"`
	CapacityCovers bool    `json:"capacity_covers"`
	Span           int     `json:"span"`
	Injective      bool    `json:"injective"`
	Offsets        []int   `json:"offsets"`
}

func (v cutlassVector) checkLayout(t *testing.T, l layout.Layout, trustCapacity bool) {
	require.NoError(t, l.Err())
	require.Equal(t, v.Offsets, testutil.ListOffsets(l))
	assert.Equal(t, v.Span, l.Span())
	assert.Equal(t, v.Injective, l.IsInjective())
	assert.GreaterOrEqual(t, l.Capacity(), l.Span())
	if trustCapacity && v.CapacityCovers {
		assert.EqualValues(t, v.Capacity, l.Capacity())
	}
	checkProperties(t, l)
}

func (v cutlassVector) buildMatrix(t *testing.T, pitch int) layout.Layout {
	rows, cols := v.Extent[0], v.Extent[1]
	name := v.Layout
	if strings.HasPrefix(name, "Contiguous") {
		name = v.Kind
	}
	switch name {
	case "RowMajor":
		return layout.Contiguous(layout.KindRowMajor, rows, cols, pitch)
	case "ColumnMajor":
		return layout.Contiguous(layout.KindColumnMajor, rows, cols, pitch)
	case "RowMajorInterleaved":
		return layout.RowMajorInterleaved(rows, cols, v.Interleave, pitch)
	case "ColumnMajorInterleaved":
		return layout.ColumnMajorInterleaved(rows, cols, v.Interleave, pitch)
	case "RowMajorBlockLinear":
		return layout.RowMajorBlockLinear(rows, cols, v.Block[0], v.Block[1], pitch)
	case "ColumnMajorBlockLinear":
		return layout.ColumnMajorBlockLinear(rows, cols, v.Block[0], v.Block[1], pitch)
	}
	t.Fatalf("unknown layout %q", name)
	return layout.Layout{}
}

func TestCutlassMatrixVectors(t *testing.T) {
	testutil.ReadJSONL(t, "cutlass_matrix", func(t *testing.T, v cutlassVector) {
		switch v.Version {
		case "1.1":
			v.checkLayout(t, v.buildMatrix(t, slices.Max(v.StorageStride)), false)
		case "2.0":
			l := layout.Identity(v.Extent, narrowInts(t, v.Stride...))
			v.checkLayout(t, l, true)
			assert.EqualValues(t, max(v.Capacity, int64(v.Span)), l.Capacity())
		default:
			v.checkLayout(t, v.buildMatrix(t, narrowInts(t, v.Stride...)[0]), true)
			packed := narrowInts(t, v.PackedStride...)[0]
			if v.Block != nil { // upstream counts elements where it means blocks
				along := map[string]int{"RowMajorBlockLinear": 1, "ColumnMajorBlockLinear": 0}[v.Layout]
				packed = (v.Extent[along] + v.Block[along] - 1) / v.Block[along] * v.Block[0] * v.Block[1]
			}
			assert.Equal(t, v.buildMatrix(t, packed).String(), v.buildMatrix(t, 0).String())
			if packed > 1 {
				assert.ErrorIs(t, v.buildMatrix(t, packed-1).Err(), layout.ErrShape)
			}
		}
	})
}

// buildTensor returns the layout with the strides s, as CUTLASS defines it, and our packed one.
func (v cutlassVector) buildTensor(t *testing.T, s []int) (declared, packed layout.Layout) {
	e := v.Extent
	var d layout.Dims
	if len(e) == 4 {
		d = layout.Dims{N: e[0], H: e[1], W: e[2], C: e[3]}
	}
	interleaved := func(n, h, w, group int) layout.Layout {
		axes := layout.New(0, e, []int{n, h, w, 1}).Axes()
		groups := (d.C + v.Interleave - 1) / v.Interleave
		axes[3].Modes = []layout.Mode{{Size: v.Interleave, Stride: 1}, {Size: groups, Stride: group}}
		axes[3].Padding = groups*v.Interleave - d.C
		return layout.FromAxes(0, axes...)
	}
	switch v.Layout {
	case "AffineRank2RowMajor":
		return layout.New(0, e, s), layout.RowMajor(e...)
	case "AffineRank2ColumnMajor":
		return layout.New(0, e, s), layout.ColumnMajor(e...)
	case "PitchLinear":
		return layout.Contiguous(layout.KindColumnMajor, e[0], e[1], s[0]), layout.ColumnMajor(e...)
	case "TensorNHWC":
		return layout.New(0, e, []int{s[2], s[1], s[0], 1}), layout.NHWC(d)
	case "TensorNCHW":
		return layout.New(0, e, []int{s[2], s[0], 1, s[1]}), layout.NCHW(d)
	case "TensorNDHWC":
		return layout.New(0, e, []int{s[3], s[2], s[1], s[0], 1}), layout.NDHWC(layout.VolumeDims{N: e[0], D: e[1], H: e[2], W: e[3], C: e[4]})
	case "TensorNCxHWx":
		return interleaved(s[2], s[0], v.Interleave, s[1]), layout.NCxHWx(d, v.Interleave)
	case "TensorCxRSKx":
		return interleaved(v.Interleave, s[1], s[0], s[2]), layout.CxRSKx(d, v.Interleave)
	}
	t.Fatalf("unknown layout %q", v.Layout)
	return declared, packed
}

func TestCutlassTensorVectors(t *testing.T) {
	testutil.ReadJSONL(t, "cutlass_tensor", func(t *testing.T, v cutlassVector) {
		hasRemainder := v.Interleave > 0 && v.Extent[3]%v.Interleave != 0
		declared, _ := v.buildTensor(t, narrowInts(t, v.Stride...))
		v.checkLayout(t, declared, !hasRemainder)

		strides := narrowInts(t, v.PackedStride...)
		if hasRemainder && v.Layout == "TensorNCxHWx" { // upstream's images overlap
			strides[2] = strides[1] * (v.Extent[3]/v.Interleave + 1)
		}
		expected, packed := v.buildTensor(t, strides)
		assert.Equal(t, testutil.ListOffsets(expected), testutil.ListOffsets(packed))
		assert.Equal(t, expected.Capacity(), packed.Capacity())
		assert.True(t, packed.ProvedInjective())
	})
}
