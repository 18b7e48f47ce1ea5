package npy

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/strided/strided/arrayfile/internal/header"
	"github.com/strided/strided/tensor"
)

// Descr is an array's element type, as a header describes it.
type Descr struct {
	dtype       tensor.DType
	isBigEndian bool
	text        string // verbatim, so that field names are kept
	isUTF8      bool   // text is UTF-8, not Latin-1
}

// DType returns the element's dtype, which is opaque for strings, dates and records.
func (d Descr) DType() tensor.DType { return d.dtype }

// IsBigEndian reports the byte order of a numeric element.
func (d Descr) IsBigEndian() bool { return d.isBigEndian }

// String returns the type string, or the list of fields as the header spells it.
func (d Descr) String() string { return strings.Trim(d.text, `'"`) }

// NewDescr returns the little-endian Descr of dtype, and false if NumPy has none.
// An opaque dtype becomes NumPy's void type.
func NewDescr(dtype tensor.DType) (Descr, bool) {
	byteOrder, code := "<", dtype.NumPyCode()
	if dtype.IsOpaque() {
		code = "V" + strconv.Itoa(dtype.Size())
	}
	if dtype.IsOpaque() || dtype.Size() == 1 {
		byteOrder = "|"
	}
	return Descr{dtype: dtype, text: "'" + byteOrder + code + "'"}, code != "" && dtype.Size() <= maxElementBytes
}

// maxElementBytes is NumPy's own limit.
const maxElementBytes = math.MaxInt32

var errElementTooLarge = fmt.Errorf("the element size exceeds %d bytes", maxElementBytes)

// parseDescr reads a type string, a list of fields, or a (type, shape) pair.
func parseDescr(l literal) (Descr, error) {
	switch {
	case l.kind == kindString:
		return parseTypeString(l)
	case l.kind == kindTuple && len(l.items) == 2:
		elementBytes, err := computeFieldBytes(l.items)
		return Descr{dtype: tensor.Opaque(elementBytes), text: l.text}, err
	case l.kind != kindList:
		return Descr{}, newUnknownTypeError(l)
	}
	elementBytes := 0
	for _, field := range l.items {
		if !field.isSequence() || len(field.items) < 2 || len(field.items) > 3 {
			return Descr{}, fmt.Errorf("field is %.40q, expected (name, type) or (name, type, shape)", field.text)
		}
		fieldBytes, err := computeFieldBytes(field.items[1:])
		if err != nil {
			return Descr{}, err
		}
		if fieldBytes > maxElementBytes-elementBytes {
			return Descr{}, errElementTooLarge
		}
		elementBytes += fieldBytes // padding is listed too, as unnamed fields
	}
	return Descr{dtype: tensor.Opaque(elementBytes), text: l.text}, nil
}

// computeFieldBytes returns the size of a type with an optional shape.
func computeFieldBytes(typeAndShape []literal) (int, error) {
	d, err := parseDescr(typeAndShape[0])
	if err != nil || len(typeAndShape) == 1 {
		return d.dtype.Size(), err
	}
	shape, err := parseShape(typeAndShape[1])
	if err != nil {
		return 0, err
	}
	fieldBytes, err := header.ComputeArrayBytes(shape, d.dtype.Size())
	if err != nil || fieldBytes > maxElementBytes {
		return 0, errElementTooLarge
	}
	return int(fieldBytes), nil
}

var (
	typeStringPattern = regexp.MustCompile(`^([biufcmMSaUV])([0-9]+)(\[[0-9]*[a-zA-Z]+\])?$`)

	// opaqueSizes lists, for each kind of fixed size, the sizes that tensor has no
	// dtype for: long double, and the float8 that ml_dtypes saves as "f1".
	opaqueSizes = map[string][]int{"b": nil, "i": nil, "u": nil, "f": {1, 12, 16}, "c": {24, 32}, "m": {8}, "M": {8}}

	hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1
)

func parseTypeString(l literal) (Descr, error) {
	name := l.unquote()
	d := Descr{text: l.text, isBigEndian: strings.HasPrefix(name, ">") || hostIsBigEndian && !strings.HasPrefix(name, "<")}
	code := strings.TrimLeft(name, "<>|=")
	if strings.HasPrefix(code, "O") || name == "object" {
		return Descr{}, ErrPickled
	}
	for dtype := tensor.Bool; dtype <= tensor.Complex128; dtype++ {
		// NumPy also reads "float32", which some other writers use.
		if dtype.NumPyCode() != "" && (code == dtype.NumPyCode() || name == dtype.String()) {
			d.dtype, d.isBigEndian = dtype, d.isBigEndian && dtype.Size() > 1
			return d, nil
		}
	}
	match := typeStringPattern.FindStringSubmatch(code)
	if match == nil {
		return Descr{}, newUnknownTypeError(l)
	}
	kind, timeUnit := match[1], match[3]
	characterBytes := 1
	if kind == "U" {
		characterBytes = 4
	}
	length, err := strconv.Atoi(match[2])
	if err != nil || length > maxElementBytes/characterBytes {
		return Descr{}, errElementTooLarge
	}
	if sizes, isFixed := opaqueSizes[kind]; isFixed && !slices.Contains(sizes, length) || timeUnit != "" && !strings.EqualFold(kind, "m") {
		return Descr{}, newUnknownTypeError(l)
	}
	d.dtype = tensor.Opaque(length * characterBytes)
	return d, nil
}

func newUnknownTypeError(l literal) error { return fmt.Errorf("unknown dtype %.40q", l.text) }
