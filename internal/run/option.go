package run

import (
	"fmt"
	"math/bits"
)

// An Option is the representation of strided.Option. The zero Option changes nothing.
type Option optionFields

type optionFields = struct {
	kind        OptionKind
	workerLimit int
	formula     *Formula
}

// An OptionKind is a bit, so that a call can state the set of options that it accepts.
type OptionKind uint8

// The kinds of option.
const (
	OptionWorkers OptionKind = 1 << iota
	OptionZeroPad
	OptionAffine
	OptionNormalize
	OptionScale
	OptionTruncate

	// OptionConversion is the set of options that apply only to conversions.
	OptionConversion = OptionAffine | OptionNormalize | OptionScale | OptionTruncate
)

// String returns the name of the option's constructor.
func (k OptionKind) String() string {
	return [...]string{"Workers", "ZeroPad", "Affine", "Normalize", "Scale", "Truncate"}[bits.TrailingZeros8(uint8(k))]
}

// NewWorkersOption returns strided.Workers.
func NewWorkersOption(workerLimit int) Option {
	return Option{kind: OptionWorkers, workerLimit: workerLimit}
}

// NewZeroPadOption returns strided.ZeroPad.
func NewZeroPadOption() Option { return Option{kind: OptionZeroPad} }

// NewTruncateOption returns strided.Truncate.
func NewTruncateOption() Option { return Option{kind: OptionTruncate} }

// NewFormulaOption returns strided.Affine, strided.Normalize or strided.Scale.
func NewFormulaOption(formula *Formula) Option { return Option{kind: formula.Option, formula: formula} }

// Options are the parsed options of a call.
type Options struct {
	WorkerLimit int // 0 means GOMAXPROCS
	ZeroPad     bool
	Truncate    bool
	// Formula is a value, so that the option's own can stay on the caller's stack.
	Formula Formula
}

// Parse applies opts, a []strided.Option, in order. An option outside allowed is an error.
func (o *Options) Parse[O ~optionFields](opts []O, allowed OptionKind) error {
	for i := range opts {
		switch option := optionFields(opts[i]); {
		case option.kind&^allowed != 0:
			return fmt.Errorf("strided: %w: %v does not apply to this call", ErrOption, option.kind)
		case option.kind == OptionWorkers && option.workerLimit < 1:
			return fmt.Errorf("strided: %w: Workers(%d): n must be at least 1", ErrOption, option.workerLimit)
		case option.kind == OptionWorkers:
			o.WorkerLimit = option.workerLimit
		case option.kind == OptionZeroPad:
			o.ZeroPad = true
		case option.kind == OptionTruncate:
			o.Truncate = true
		case option.formula != nil && o.Formula.Kind != 0 && option.kind != o.Formula.Option:
			return fmt.Errorf("strided: %w: a call takes %v or %v, not both", ErrOption, o.Formula.Option, option.kind)
		case option.formula != nil:
			o.Formula = *option.formula
		}
	}
	return nil
}

// ParseWorkerLimit returns the WorkerLimit of opts, and whether they are valid and set nothing else.
func ParseWorkerLimit[O ~optionFields](opts []O) (workerLimit int, hasOnlyWorkers bool) {
	for i := range opts {
		option := optionFields(opts[i])
		if workerLimit = option.workerLimit; workerLimit < 1 { // as in every other kind
			return 0, false
		}
	}
	return workerLimit, true
}
