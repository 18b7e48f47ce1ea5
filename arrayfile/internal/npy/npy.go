// Package npy reads and writes the headers of NumPy's .npy files, in format
// versions 1.0 to 3.0. The array's bytes follow the header directly.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/strided/strided/arrayfile/internal/header"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

// Limits that ReadHeader enforces.
const (
	maxHeaderBytes  = 1 << 20
	maxBracketDepth = 64
)

// ErrPickled reports Python objects in place of an array.
var ErrPickled = errors.New("the data is pickled Python objects, which have no fixed size and are never loaded")

// Header describes the array in a file.
type Header struct {
	Descr         Descr
	Shape         []int
	IsColumnMajor bool // the first axis varies fastest
}

// ReadHeader reads the header of a file of fileBytes bytes, and returns it with
// the offset of the data. The data must fill the rest of the file exactly.
func ReadHeader(r io.Reader, fileBytes int64) (Header, int64, error) {
	text, version, offset, err := readHeaderText(r, fileBytes)
	if err != nil {
		return Header{}, 0, err
	}
	h, err := parseHeader(text)
	if errors.Is(err, ErrPickled) {
		return Header{}, 0, err
	} else if err != nil {
		return Header{}, 0, fmt.Errorf("invalid .npy header: %w", err)
	}
	h.Descr.text = strings.Clone(h.Descr.text) // so that it does not retain the whole header
	h.Descr.isUTF8 = version == 3 && strings.ContainsFunc(h.Descr.text, func(r rune) bool { return r >= utf8.RuneSelf })

	dataBytes, err := header.ComputeArrayBytes(h.Shape, h.Descr.dtype.Size())
	if err != nil {
		return Header{}, 0, err
	}
	return h, offset, header.CheckDataBytes(dataBytes, fileBytes-offset)
}

// readHeaderText returns the header's text, the major version, and the offset of its end.
func readHeaderText(r io.Reader, fileBytes int64) (text string, version byte, end int64, err error) {
	readBytes := func(n int64) ([]byte, error) {
		end += n
		if err := header.CheckEnd(end, fileBytes); err != nil {
			return nil, err
		}
		b := make([]byte, n)
		_, err := io.ReadFull(r, b)
		return b, err
	}
	b, err := readBytes(int64(len(Magic)) + 2)
	if err != nil {
		return "", 0, 0, err
	}
	if !strings.HasPrefix(string(b), Magic) {
		return "", 0, 0, fmt.Errorf("not a .npy file: it starts with %q", b)
	}
	version, minor := b[len(Magic)], b[len(Magic)+1]
	if version < 1 || version > 3 || minor != 0 {
		return "", 0, 0, fmt.Errorf(".npy version is %d.%d, expected 1.0, 2.0 or 3.0", version, minor)
	}
	if b, err = readBytes(int64(getLengthFieldBytes(version))); err != nil {
		return "", 0, 0, err
	}
	length := binary.LittleEndian.Uint32(append(b, 0, 0))
	if err := header.CheckLength(uint64(length), maxHeaderBytes); err != nil {
		return "", 0, 0, err
	}
	b, err = readBytes(int64(length))
	return string(b), version, end, err
}

// getLengthFieldBytes returns the size of the header length field.
func getLengthFieldBytes(version byte) int {
	if version == 1 {
		return 2
	}
	return 4
}

func parseHeader(text string) (h Header, err error) {
	dict, err := parseLiteral(text)
	if err != nil {
		return h, err
	}
	fields := map[string]literal{}
	for i := 0; dict.kind == kindDict && i < len(dict.items); i += 2 {
		fields[dict.items[i].unquote()] = dict.items[i+1]
	}
	descr, order, shape := fields["descr"], fields["fortran_order"], fields["shape"]
	if len(dict.items) != 6 || descr.text == "" || order.text == "" || shape.text == "" {
		return h, errors.New("expected the keys descr, fortran_order and shape, and no others")
	}
	if h.IsColumnMajor = order.text == "True"; !h.IsColumnMajor && order.text != "False" {
		return h, fmt.Errorf("fortran_order is %.40q, expected True or False", order.text)
	}
	if h.Shape, err = parseShape(shape); err != nil {
		return h, err
	}
	h.Descr, err = parseDescr(descr)
	return h, err
}

func parseShape(l literal) ([]int, error) {
	items := l.items
	if !l.isSequence() {
		items = []literal{l}
	}
	if err := header.CheckRank(len(items)); err != nil {
		return nil, err
	}
	shape := make([]int, len(items))
	for i, item := range items {
		var err error
		if shape[i], err = item.parseLength(); err != nil {
			return nil, err
		}
	}
	return shape, nil
}

// Encode returns the header in the lowest format version that can represent it,
// padded so that the data starts at a multiple of 64 bytes.
func (h Header) Encode() ([]byte, error) {
	lengths := make([]string, len(h.Shape))
	for i, n := range h.Shape {
		lengths[i] = strconv.Itoa(n)
	}
	shape := strings.Join(lengths, ", ")
	if len(lengths) == 1 {
		shape += ","
	}
	order := "False"
	if h.IsColumnMajor {
		order = "True"
	}
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }", h.Descr.text, order, shape)

	const alignment = 64
	version := byte(1)
	if h.Descr.isUTF8 {
		version = 3
	} else if len(text)+alignment > math.MaxUint16 {
		version = 2
	}
	start := len(Magic) + 2 + getLengthFieldBytes(version)
	text += strings.Repeat(" ", -(start+len(text)+1)&(alignment-1)) + "\n"
	b := binary.LittleEndian.AppendUint32(append([]byte(Magic), version, 0), uint32(len(text)))
	return append(b[:start], text...), header.CheckLength(uint64(len(text)), maxHeaderBytes)
}
