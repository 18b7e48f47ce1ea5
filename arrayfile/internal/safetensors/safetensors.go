// Package safetensors reads and writes the headers of .safetensors files: a
// 64-bit length, then a JSON object with the offsets of each tensor in the data after it.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/strided/strided/arrayfile/internal/header"
)

const (
	maxHeaderBytes   = 100_000_000 // the format's own limit
	lengthFieldBytes = 8
	metadataKey      = "__metadata__"
)

// Header describes a file.
type Header struct {
	Metadata jsontext.Value // verbatim; nil if there is none
	Tensors  []Tensor       // in the order of the header
}

// Tensor describes one row-major, little-endian array.
type Tensor struct {
	Name      string
	Type      ElementType
	Shape     []int
	Offset    int64 // from the end of the header
	SizeBytes int64
}

// entry is a tensor as JSON.
type entry struct {
	Type    ElementType `json:"dtype"`
	Shape   shape       `json:"shape"`
	Offsets [2]int64    `json:"data_offsets"`
}

type shape []int

// UnmarshalJSON checks the rank before it allocates.
func (s *shape) UnmarshalJSON(b []byte) error {
	if err := header.CheckRank(bytes.Count(b, []byte(",")) + 1); err != nil {
		return err
	}
	return json.Unmarshal(b, (*[]int)(s))
}

// ReadHeader reads the header of a file of fileBytes bytes, and returns it with
// the offset of the data. The tensors must fill the rest of the file exactly.
func ReadHeader(r io.Reader, fileBytes int64) (Header, int64, error) {
	if err := header.CheckEnd(lengthFieldBytes, fileBytes); err != nil {
		return Header{}, 0, err
	}
	var length uint64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return Header{}, 0, err
	}
	dataOffset := lengthFieldBytes + int64(length)
	if err := cmp.Or(header.CheckLength(length, maxHeaderBytes), header.CheckEnd(dataOffset, fileBytes)); err != nil {
		return Header{}, 0, err
	}
	h, err := decodeHeader(jsontext.NewDecoder(io.LimitReader(r, int64(length))))
	if err != nil {
		return Header{}, 0, fmt.Errorf("invalid .safetensors header: %w", err)
	}
	return h, dataOffset, h.checkOffsets(fileBytes - dataOffset)
}

// decodeHeader iterates over the object's members, to keep their order. The
// decoder rejects duplicate names and invalid UTF-8.
func decodeHeader(d *jsontext.Decoder) (h Header, err error) {
	if token, err := d.ReadToken(); err != nil || token.Kind() != '{' {
		return h, errors.New("expected a JSON object")
	}
	for d.PeekKind() != '}' {
		token, err := d.ReadToken()
		if err != nil {
			return h, err
		}
		name := token.String()
		if name == metadataKey {
			if err := json.UnmarshalDecode(d, &h.Metadata); err != nil {
				return h, err
			}
			continue
		}
		t, err := decodeTensor(d, name)
		if err != nil {
			return h, fmt.Errorf("tensor %.200q: %w", name, err)
		}
		h.Tensors = append(h.Tensors, t)
	}
	if _, err := d.ReadToken(); err != nil {
		return h, err
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return h, errors.New("expected only whitespace after the JSON object")
	}
	return h, nil
}

func decodeTensor(d *jsontext.Decoder, name string) (Tensor, error) {
	e := entry{Offsets: [2]int64{-1, -1}}
	if err := json.UnmarshalDecode(d, &e); err != nil {
		return Tensor{}, err
	}
	begin, end := e.Offsets[0], e.Offsets[1]
	if e.Type == "" || e.Shape == nil || slices.ContainsFunc(e.Shape, func(n int) bool { return n < 0 }) || begin < 0 || end < begin {
		return Tensor{}, fmt.Errorf("dtype is %.20q, shape %v and data_offsets %v; expected a dtype, no negative length and 0 ≤ begin ≤ end", e.Type, e.Shape, e.Offsets)
	}
	t := Tensor{name, e.Type, e.Shape, begin, end - begin}
	if elementBytes := t.Type.DType().Size(); elementBytes > 0 {
		if sizeBytes, err := header.ComputeArrayBytes(t.Shape, elementBytes); err != nil || sizeBytes != t.SizeBytes {
			return t, fmt.Errorf("shape %v of %s does not match the %d bytes of its data_offsets", t.Shape, t.Type, t.SizeBytes)
		}
	}
	return t, nil
}

// sortTensors returns pointers to the tensors, stably sorted by compare.
func (h Header) sortTensors(compare func(a, b *Tensor) int) []*Tensor {
	sorted := make([]*Tensor, len(h.Tensors))
	for i := range sorted {
		sorted[i] = &h.Tensors[i]
	}
	slices.SortStableFunc(sorted, compare)
	return sorted
}

// checkOffsets requires, as the format does, that the tensors partition the data.
func (h Header) checkOffsets(dataBytes int64) error {
	var end int64
	for _, t := range h.sortTensors(func(a, b *Tensor) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.SizeBytes, b.SizeBytes))
	}) {
		if t.Offset != end {
			return fmt.Errorf("tensor %.200q starts at data offset %d, expected %d: tensors may not overlap or leave gaps", t.Name, t.Offset, end)
		}
		end += t.SizeBytes
	}
	return header.CheckDataBytes(end, dataBytes)
}

// AssignOffsets stores the tensors contiguously. The widest types come first, so
// that each tensor is aligned for readers that map the file.
func (h Header) AssignOffsets() {
	var end int64
	for _, t := range h.sortTensors(func(a, b *Tensor) int { return cmp.Compare(b.Type.DType().Size(), a.Type.DType().Size()) }) {
		t.Offset = end
		end += t.SizeBytes
	}
}

// Encode returns the header, padded so that the data starts at a multiple of 8
// bytes. The names must be unique: checking that again would double the memory.
func (h Header) Encode() ([]byte, error) {
	if slices.ContainsFunc(h.Tensors, func(t Tensor) bool { return t.Name == metadataKey }) {
		return nil, fmt.Errorf("the name %q is reserved in a .safetensors file", metadataKey)
	}
	buffer := bytes.NewBuffer(make([]byte, lengthFieldBytes))
	if err := json.MarshalWrite(buffer, orderedHeader(h), jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	buffer.Write(bytes.Repeat([]byte(" "), -buffer.Len()&7))
	length := uint64(buffer.Len() - lengthFieldBytes)
	binary.LittleEndian.PutUint64(buffer.Bytes(), length)
	return buffer.Bytes(), header.CheckLength(length, maxHeaderBytes)
}

// orderedHeader is a Header that marshals with its members in order.
type orderedHeader Header

func (o orderedHeader) MarshalJSONTo(e *jsontext.Encoder) error {
	writeMember := func(name string, value any) error {
		if err := e.WriteToken(jsontext.String(name)); err != nil {
			return err
		}
		return json.MarshalEncode(e, value)
	}
	if err := e.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	if o.Metadata != nil {
		if err := writeMember(metadataKey, o.Metadata); err != nil {
			return err
		}
	}
	for _, t := range o.Tensors {
		if err := writeMember(t.Name, entry{t.Type, t.Shape, [2]int64{t.Offset, t.Offset + t.SizeBytes}}); err != nil {
			return err
		}
	}
	return e.WriteToken(jsontext.EndObject)
}
