// Package strided moves data between memory layouts, at close to the speed of a contiguous copy.
//
// A [layout.Layout] maps coordinates to offsets, and any two layouts of one shape define a copy.
// Transposing, cropping, flipping, broadcasting, packing into blocks and splitting channels are all
// one [Copy]. [Transpose], [Permute] and [CopyToDense] are its short forms, [Convert] also changes the
// element type, and a [Plan] validates and plans a copy once for many runs.
//
// # Contracts
//
//   - A copy sets dst[to.At(c)] = src[from.At(c)] for every coordinate c, bit for bit.
//   - It writes no other byte of dst, so goroutines may fill interleaved views of one slice, and it
//     reads nothing outside src.
//   - If dst and src overlap, the result is as if src had been read first.
//   - Every check comes before the first write. Invalid input is an error, never a panic.
//   - Any element type works. One that contains pointers is moved by typed Go code.
//
// # Instruction sets
//
// The kernels are selected when the program starts; see [ISA]. The build tag purego omits all
// assembly.
package strided

//go:generate go run gen_avo.go
