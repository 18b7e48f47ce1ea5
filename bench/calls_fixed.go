package main

import (
	"encoding/binary"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

// listFixedCalls returns everyday calls whose loops are hard to beat.
func listFixedCalls() (cases []callCase) {
	add := func(group, name string, bind func(*callMemory) boundCall) {
		cases = append(cases, callCase{group, name, bind})
	}
	addCopy := func(group, name string, b elementBinder, to, from viewBuilder) {
		add(group, name, func(m *callMemory) boundCall { return b.bindCopy(m, to, from) })
	}
	buildRowMajor := func(shape ...int) viewBuilder { return func() layout.Layout { return layout.RowMajor(shape...) } }
	buildStrided := func(shape, strides []int) viewBuilder {
		return func() layout.Layout { return layout.New(0, shape, strides) }
	}
	bytes, floats := binderOf[byte]{}, binderOf[float32]{}

	add("overlap", "shift of a KV cache, (32,1024,128) uint16", func(m *callMemory) boundCall {
		return binderOf[uint16]{}.bindShift(m, [3]int{32, 1024, 128}, 16)
	})
	add("overlap", "vertical flip, 1080×1920 RGBA", func(m *callMemory) boundCall { return bytes.bindFlip(m, [3]int{1, 1080, 1920 * 4}) })
	add("overlap", "vertical flip, 480×640 bytes", func(m *callMemory) boundCall { return bytes.bindFlip(m, [3]int{1, 480, 640}) })
	add("overlap", "byte swap, 1 Mi uint32", func(m *callMemory) boundCall {
		c := bytes.bindFlip(m, [3]int{1 << 20, 4, 1})
		data := c.output()
		c.loop = func() {
			for word := data; len(word) >= 4; word = word[4:] {
				binary.BigEndian.PutUint32(word, binary.LittleEndian.Uint32(word))
			}
		}
		return c
	})

	channel := func() layout.Layout { return layout.RowMajor(1024, 1024, 4).Select(2, 0) }
	addCopy("stepped", "one byte channel from ColumnMajor(1024,1024)", bytes, channel, func() layout.Layout { return layout.ColumnMajor(1024, 1024) })
	addCopy("stepped", "one byte channel from a broadcast", bytes, channel, func() layout.Layout { return layout.RowMajor(1024).Broadcast(1024, 1024) })
	addCopy("stepped", "uint64 312873:2 from dense", binderOf[uint64]{}, buildStrided([]int{312873}, []int{2}), buildRowMajor(312873))
	addCopy("stepped", "*int (256,128,9):(3456,27,3) from (1,256,0)", binderOf[*int]{},
		buildStrided([]int{256, 128, 9}, []int{3456, 27, 3}), buildStrided([]int{256, 128, 9}, []int{1, 256, 0}))

	add("planes", "Interleave of 100,000 planes of 10 bytes", func(m *callMemory) boundCall { return bytes.bindPlanes(m, 100_000, 10, false) })
	add("planes", "Deinterleave to 100,000 planes of 10 bytes", func(m *callMemory) boundCall { return bytes.bindPlanes(m, 100_000, 10, true) })

	morton := func() layout.Layout { return layout.Morton(255, 255) }
	addCopy("blocked", "float32 to Morton(255,255)", floats, morton, buildRowMajor(255, 255))
	addCopy("blocked", "bytes to Morton(255,255)", bytes, morton, buildRowMajor(255, 255))
	addCopy("blocked", "*int 500×500, blocks of 7 from blocks of 8", binderOf[*int]{},
		func() layout.Layout { return layout.RowMajorBlockLinear(500, 500, 7, 7, 0) },
		func() layout.Layout { return layout.RowMajorBlockLinear(500, 500, 8, 8, 0) })

	add("small", "Rearrange of (4,8,32) float32", bindRearrange)
	add("small", "GEMM panel, 30×64 float32 in rows of 8", bindPanel)
	add("small", "8×8 float64 view of a matrix", bindSmallView)
	add("small", "Convert of 64 uint8 to float32", bindSmallConvert)
	return cases
}

func bindRearrange(memory *callMemory) boundCall {
	dst, src := allocateOperands[float32, float32](memory, 1024, 1024)
	sizes := map[string]int{"h": 4}
	buildView := func() layout.Layout { return layout.RowMajor(4, 8, 32).Rearrange("b s (h d) -> b h s d", sizes) }
	return boundCall{
		call: func() error { return strided.CopyToDense(dst, src, buildView()) },
		loop: newCopyLoop(dst, getRowMajor(buildView()), src, buildView()), output: viewBytes(dst),
	}
}

func bindPanel(memory *callMemory) boundCall {
	const rows, cols, pitch, interleave = 30, 64, 200, 8
	dst, src := allocateOperands[float32, float32](memory, 32*cols, pitch*pitch)
	return boundCall{
		call: func() error {
			from := layout.RowMajor(pitch, pitch).Subview([]int{3, 5}, []int{rows, cols})
			return strided.Copy(dst, layout.RowMajorInterleaved(rows, cols, interleave, 0), src, from, strided.ZeroPad())
		},
		loop: func() {
			for first := 0; first < rows; first += interleave {
				for col := range cols {
					packed := dst[first*cols+col*interleave:][:interleave]
					for i := range packed {
						if packed[i] = 0; first+i < rows {
							packed[i] = src[(3+first+i)*pitch+5+col]
						}
					}
				}
			}
		},
		output: viewBytes(dst),
	}
}

func bindSmallView(memory *callMemory) boundCall {
	const side, pitch = 8, 100
	dst, src := allocateOperands[float64, float64](memory, side*side, pitch*pitch)
	return boundCall{
		call: func() error {
			return strided.Copy(dst, layout.RowMajor(side, side), src, layout.New(0, []int{side, side}, []int{pitch, 1}).Transpose())
		},
		loop: func() {
			for i := range side {
				for j := range side {
					dst[i*side+j] = src[j*pitch+i]
				}
			}
		},
		output: viewBytes(dst),
	}
}

func bindSmallConvert(memory *callMemory) boundCall {
	dst, src := allocateOperands[float32, uint8](memory, 64, 64)
	return boundCall{
		call: func() error {
			l := layout.RowMajor(len(src))
			return strided.Convert(dst, l, src, l)
		},
		loop: func() {
			for i, x := range src {
				dst[i] = float32(x)
			}
		},
		output: viewBytes(dst),
	}
}
