package kernel

import "unsafe"

// channelFrameCount is the number of frames in a tile of the portable Split and Merge kernels.
const channelFrameCount = 8

func split[E any](dst, src unsafe.Pointer, count int, a *Args) {
	size := int(unsafe.Sizeof(*new(E)))
	rows, pitch := a.DstRows, len(a.DstRows)*size
	for {
		for channel, row := range rows {
			plane, from := at[[channelFrameCount]E](dst, row), unsafe.Add(src, channel*size)
			next := func() E { from = unsafe.Add(from, pitch); return *(*E)(from) }
			plane[0] = *(*E)(from)
			plane[1] = next()
			plane[2] = next()
			plane[3] = next()
			plane[4] = next()
			plane[5] = next()
			plane[6] = next()
			plane[7] = next()
		}
		if count--; count == 0 {
			return
		}
		dst, src = unsafe.Add(dst, a.Inner.Stride.Dst), unsafe.Add(src, a.Inner.Stride.Src)
	}
}

func merge[E any](dst, src unsafe.Pointer, count int, a *Args) {
	size := int(unsafe.Sizeof(*new(E)))
	rows, pitch := a.SrcRows, len(a.SrcRows)*size
	for {
		for channel, row := range rows {
			plane, to := at[[channelFrameCount]E](src, row), unsafe.Add(dst, channel*size)
			next := func() *E { to = unsafe.Add(to, pitch); return (*E)(to) }
			*(*E)(to) = plane[0]
			*next() = plane[1]
			*next() = plane[2]
			*next() = plane[3]
			*next() = plane[4]
			*next() = plane[5]
			*next() = plane[6]
			*next() = plane[7]
		}
		if count--; count == 0 {
			return
		}
		dst, src = unsafe.Add(dst, a.Inner.Stride.Dst), unsafe.Add(src, a.Inner.Stride.Src)
	}
}
