package notation

import "github.com/strided/strided/layout"

var constructors = []function{
	{"RowMajor", "shape...", func(_ layout.Layout, a *boundArguments) layout.Layout { return layout.RowMajor(a.getInts(0)...) }},
	{"ColumnMajor", "shape...", func(_ layout.Layout, a *boundArguments) layout.Layout { return layout.ColumnMajor(a.getInts(0)...) }},
	{"Morton", "shape...", func(_ layout.Layout, a *boundArguments) layout.Layout { return layout.Morton(a.getInts(0)...) }},
	{"New", "offset,shape[],strides[]", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.New(a.getInt(0), a.getInts(1), a.getInts(2))
	}},
	{"Identity", "shape[],strides[]", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return newAtLowestOffset(a.getInts(0), a.getInts(1))
	}},
	{"Contiguous", "kind,rows,cols,pitch=0", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.Contiguous(a.decodeArgument(0, argument.decodeKind), a.getInt(1), a.getInt(2), a.getInt(3))
	}},
	{"RowMajorInterleaved", "rows,cols,interleave,pitch=0", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.RowMajorInterleaved(a.getInt(0), a.getInt(1), a.getInt(2), a.getInt(3))
	}},
	{"ColumnMajorInterleaved", "rows,cols,interleave,pitch=0", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.ColumnMajorInterleaved(a.getInt(0), a.getInt(1), a.getInt(2), a.getInt(3))
	}},
	{"RowMajorBlockLinear", "rows,cols,blockRows,blockCols,pitch=0", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.RowMajorBlockLinear(a.getInt(0), a.getInt(1), a.getInt(2), a.getInt(3), a.getInt(4))
	}},
	{"ColumnMajorBlockLinear", "rows,cols,blockRows,blockCols,pitch=0", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.ColumnMajorBlockLinear(a.getInt(0), a.getInt(1), a.getInt(2), a.getInt(3), a.getInt(4))
	}},
	{"NHWC", "n=1,h=,w=,c=", func(_ layout.Layout, a *boundArguments) layout.Layout { return layout.NHWC(a.getDims()) }},
	{"NCHW", "n=1,h=,w=,c=", func(_ layout.Layout, a *boundArguments) layout.Layout { return layout.NCHW(a.getDims()) }},
	{"NCxHWx", "n=1,h=,w=,c=,interleave=", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.NCxHWx(a.getDims(), a.getInt(4))
	}},
	{"CxRSKx", "n=1,h=,w=,c=,interleave=", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.CxRSKx(a.getDims(), a.getInt(4))
	}},
	{"NDHWC", "n=1,d=,h=,w=,c=", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.NDHWC(layout.VolumeDims{N: a.getInt(0), D: a.getInt(1), H: a.getInt(2), W: a.getInt(3), C: a.getInt(4)})
	}},
	{"FromModes", "offset,axes...", func(_ layout.Layout, a *boundArguments) layout.Layout {
		return layout.FromModes(a.getInt(0), a.decodeArgument(1, argument.decodeModes)...)
	}},
}

var views = []function{
	{"Transpose", "order...", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Transpose(a.getInts(0)...) }},
	{"Reshape", "shape...", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Reshape(a.getInts(0)...) }},
	{"Broadcast", "shape...", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Broadcast(a.getInts(0)...) }},
	{"Subview", "origin[],shape[]", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Subview(a.getInts(0), a.getInts(1)) }},
	{"Slice", "axis,start,stop,step=1", func(l layout.Layout, a *boundArguments) layout.Layout {
		return l.Slice(a.getInt(0), a.getInt(1), a.getInt(2), a.getInt(3))
	}},
	{"SliceClamped", "axis,start,stop,step=1", func(l layout.Layout, a *boundArguments) layout.Layout {
		return l.SliceClamped(a.getInt(0), a.getInt(1), a.getInt(2), a.getInt(3))
	}},
	{"Flip", "axis", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Flip(a.getInt(0)) }},
	{"Select", "axis,index", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Select(a.getInt(0), a.getInt(1)) }},
	{"Squeeze", "axis", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Squeeze(a.getInt(0)) }},
	{"Unsqueeze", "axis", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Unsqueeze(a.getInt(0)) }},
	{"Diagonal", "axis1,axis2", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Diagonal(a.getInt(0), a.getInt(1)) }},
	{"Window", "axis,size", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Window(a.getInt(0), a.getInt(1)) }},
	{"Bytes", "size", func(l layout.Layout, a *boundArguments) layout.Layout { return l.Bytes(a.getInt(0)) }},
	{"WithOffset", "offset", func(l layout.Layout, a *boundArguments) layout.Layout { return l.WithOffset(a.getInt(0)) }},
	{"AsStrided", "shape[],strides[],relativeOffset=0", func(l layout.Layout, a *boundArguments) layout.Layout {
		return l.AsStrided(a.getInts(0), a.getInts(1), a.getInt(2))
	}},
	{"Rearrange", "pattern,sizes{}", func(l layout.Layout, a *boundArguments) layout.Layout {
		return l.Rearrange(a.getString(0), a.decodeArgument(1, argument.decodeSizes))
	}},
}

// ListConstructors lists the constructors.
func ListConstructors() []string { return listNames(constructors) }

// newAtLowestOffset returns the strided layout whose lowest offset is 0.
func newAtLowestOffset(shape, strides []int) layout.Layout {
	offset := 0
	for axis := range min(len(shape), len(strides)) {
		offset -= min(0, max(shape[axis]-1, 0)*strides[axis]) // layout.New detects an overflow
	}
	return layout.New(offset, shape, strides)
}
