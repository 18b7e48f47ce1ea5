package neon

import (
	"fmt"

	"github.com/strided/strided/asm/ir"
)

// addressRegister is for an address that no addressing mode can express.
const addressRegister = 26

// getRegisterNumber returns the number of a general register.
func getRegisterNumber(s ir.Scalar) int {
	const firstReserved, reservedCount = 16, 3
	return int(s-1) + int(s-1)/firstReserved*reservedCount
}

func formatGPR(s ir.Scalar) string { return fmt.Sprint("R", getRegisterNumber(s)) }

func formatIndex(m ir.Mem) string {
	if m.Shift == 0 {
		return formatGPR(m.Index)
	}
	return fmt.Sprintf("%s<<%d", formatGPR(m.Index), m.Shift)
}

// emitBaseAddress returns the number of a register that contains m without its displacement.
func (e *emitter) emitBaseAddress(m ir.Mem) int {
	if m.Index == 0 {
		return getRegisterNumber(m.Base)
	}
	if m.Disp = 0; m != e.cachedAddress {
		e.emitLine("ADD %s, %s, R%d", formatIndex(m), formatGPR(m.Base), addressRegister)
		e.cachedAddress = m
	}
	return addressRegister
}

// emitFullAddress returns the number of a register that contains m.
func (e *emitter) emitFullAddress(m ir.Mem) int {
	r := e.emitBaseAddress(m)
	if m.Disp == 0 {
		return r
	}
	e.emitLine("ADD $%d, R%d, R%d", m.Disp, r, addressRegister)
	e.cachedAddress = ir.Mem{}
	return addressRegister
}

func (e *emitter) formatDisplaced(m ir.Mem) string {
	return fmt.Sprintf("%d(R%d)", m.Disp, e.emitBaseAddress(m))
}

// formatScalarAddress uses the register offset, which only scalar loads and stores have in Go's assembler.
func (e *emitter) formatScalarAddress(m ir.Mem) string {
	if m.Index != 0 && m.Disp == 0 && m.Shift == 0 {
		return fmt.Sprintf("(%s)(%s)", formatGPR(m.Base), formatGPR(m.Index))
	}
	return e.formatDisplaced(m)
}
