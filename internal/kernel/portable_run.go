package kernel

import "unsafe"

func copyIndexed[E any](dst, src, _ unsafe.Pointer, a *Args) {
	length := a.Size / sizeOf[E]()
	for _, step := range a.Steps {
		copy(unsafe.Slice(at[E](dst, step.Dst), length), unsafe.Slice(at[E](src, step.Src), length))
	}
}

func copyStrided[E any](dst, src unsafe.Pointer, count int, a *Args) {
	length, stride := a.Size/sizeOf[E](), a.Inner.Stride
	for i := range count {
		copy(unsafe.Slice(at[E](dst, i*stride.Dst), length), unsafe.Slice(at[E](src, i*stride.Src), length))
	}
}

func moveIndexed[E any](dst, src, _ unsafe.Pointer, a *Args) {
	for s := a.Steps; len(s) >= 4; s = s[4:] {
		*at[E](dst, s[0].Dst) = *at[E](src, s[0].Src)
		*at[E](dst, s[1].Dst) = *at[E](src, s[1].Src)
		*at[E](dst, s[2].Dst) = *at[E](src, s[2].Src)
		*at[E](dst, s[3].Dst) = *at[E](src, s[3].Src)
	}
}

func moveStrided[E any](dst, src unsafe.Pointer, count int, a *Args) {
	dstPitch, srcPitch, stride := a.Pitch.Dst, a.Pitch.Src, a.Inner.Stride
	for {
		to, from := unsafe.Add(dst, 2*dstPitch), unsafe.Add(src, 2*srcPitch)
		*(*E)(dst) = *(*E)(src)
		*(*E)(unsafe.Add(dst, dstPitch)) = *(*E)(unsafe.Add(src, srcPitch))
		*(*E)(to) = *(*E)(from)
		*(*E)(unsafe.Add(to, dstPitch)) = *(*E)(unsafe.Add(from, srcPitch))
		if count--; count == 0 {
			return
		}
		dst, src = unsafe.Add(dst, stride.Dst), unsafe.Add(src, stride.Src)
	}
}

// moveElementsIndexed moves each run one element at a time.
func moveElementsIndexed[E any](dst, src, _ unsafe.Pointer, a *Args) {
	size, runBytes := int(unsafe.Sizeof(*new(E))), a.Size
	for _, step := range a.Steps {
		to, from := unsafe.Pointer(at[E](dst, step.Dst)), unsafe.Pointer(at[E](src, step.Src))
		for offset := 0; offset < runBytes; offset += size {
			*(*E)(unsafe.Add(to, offset)) = *(*E)(unsafe.Add(from, offset))
		}
	}
}

func moveElementsStrided[E any](dst, src unsafe.Pointer, count int, a *Args) {
	size, runBytes, stride := int(unsafe.Sizeof(*new(E))), a.Size, a.Inner.Stride
	for ; ; count, dst, src = count-1, unsafe.Add(dst, stride.Dst), unsafe.Add(src, stride.Src) {
		for offset := 0; offset < runBytes; offset += size {
			*(*E)(unsafe.Add(dst, offset)) = *(*E)(unsafe.Add(src, offset))
		}
		if count == 1 {
			return
		}
	}
}

// moveEnds moves each run as a Head and a Tail, which may overlap.
func moveEnds[Head, Tail any](dst, src unsafe.Pointer, count int, a *Args) {
	tailOffset, stride := a.Size-int(unsafe.Sizeof(*new(Tail))), a.Inner.Stride
	for {
		*(*Head)(dst) = *(*Head)(src)
		*(*Tail)(unsafe.Add(dst, tailOffset)) = *(*Tail)(unsafe.Add(src, tailOffset))
		if count--; count == 0 {
			return
		}
		dst, src = unsafe.Add(dst, stride.Dst), unsafe.Add(src, stride.Src)
	}
}

func moveEndsIndexed[Head, Tail any](dst, src, _ unsafe.Pointer, a *Args) {
	tailOffset := a.Size - int(unsafe.Sizeof(*new(Tail)))
	for _, step := range a.Steps {
		*at[Head](dst, step.Dst) = *at[Head](src, step.Src)
		*at[Tail](dst, step.Dst+tailOffset) = *at[Tail](src, step.Src+tailOffset)
	}
}
