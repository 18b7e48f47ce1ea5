package warp

import "math/bits"

func isPowerOfTwo(a int) bool { return a > 0 && a&(a-1) == 0 }

func floorLog2(a int) int { return bits.Len(uint(a)) - 1 }

// getAlignment returns the largest power of two that divides a, up to limit, itself a power of two.
func getAlignment(a, limit int) int { return (a | limit) & -(a | limit) }
