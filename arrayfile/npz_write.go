package arrayfile

import (
	"archive/zip"
	"bufio"
	"cmp"
	"compress/flate"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strings"
	"unicode/utf8"
)

func prepareNPZWriter(file *outputFile) (func(*output) error, error) {
	for i := range file.arrays {
		a := &file.arrays[i]
		if a.isVerbatim {
			file.workBytes += int64(a.source.member.CompressedSize64)
			continue
		}
		const maxNameBytes = math.MaxUint16 - len(".npy")
		if a.getMember() == nil && (len(a.name) > maxNameBytes || !utf8.ValidString(a.name) || strings.Contains(a.name, "\x00")) {
			return nil, fmt.Errorf("the name is %.200q, expected at most %d bytes of UTF-8 without NUL", a.name, maxNameBytes)
		}
		header, err := encodeNPYHeader(a)
		if err != nil {
			return nil, fmt.Errorf("array %.200q: %w", a.name, err)
		}
		file.workBytes += int64(len(header)) + a.sizeBytes // the pass that computes the checksum
	}
	return func(out *output) error { return writeNPZ(out, file) }, nil
}

// getMember returns the archive member that a comes from, or nil.
func (a *outputArray) getMember() *zip.File {
	if a.source == nil {
		return nil
	}
	return a.source.member
}

// npzWriter writes each member's sizes and checksum in its local header, as
// np.savez does: streaming readers cannot find them in a data descriptor.
type npzWriter struct {
	out              *output
	sink             *archiveSink
	archive          *zip.Writer
	compressor       *flate.Writer
	compressorOutput *bufio.Writer
}

// archiveSink is the destination of a zip.Writer. It can skip data that is already in the file.
type archiveSink struct {
	file       io.WriterAt
	offset     int64
	isSkipping bool
}

func (s *archiveSink) Write(p []byte) (n int, err error) {
	if n = len(p); !s.isSkipping {
		n, err = s.file.WriteAt(p, s.offset)
	}
	s.offset += int64(n)
	return n, err
}

func writeNPZ(out *output, file *outputFile) error {
	sink := &archiveSink{file: out.file}
	w := &npzWriter{out: out, sink: sink, archive: zip.NewWriter(sink)}
	for i := range file.arrays {
		writeMember := w.writeArray
		if file.arrays[i].isVerbatim {
			writeMember = w.copyMember
		}
		if err := writeMember(&file.arrays[i]); err != nil {
			return err
		}
	}
	if err := w.archive.SetComment(file.archiveComment); err != nil {
		return err
	}
	return w.archive.Close()
}

// newMemberHeader returns the header of a's source member, or a new one without a timestamp.
func newMemberHeader(a *outputArray) *zip.FileHeader {
	member := a.getMember()
	if member == nil {
		const version20, creatorUnix, january1980 = 20, 3 << 8, 1<<5 | 1
		return &zip.FileHeader{
			Name: a.name + ".npy", Method: zip.Store, Flags: zipFlagUTF8, ModifiedDate: january1980, //nolint:staticcheck // CreateRaw ignores Modified
			ReaderVersion: version20, CreatorVersion: creatorUnix | version20, ExternalAttrs: 0o600 << 16,
		}
	}
	h := member.FileHeader
	h.Extra = removeZip64Field(h.Extra)
	if h.Flags&zipFlagEncrypted == 0 { // the password check of an encrypted member depends on this flag
		h.Flags &^= zipFlagDataDescriptor
	}
	return &h
}

// removeZip64Field drops the extra field with a member's old sizes and offset.
// zip.Writer adds a new one where needed.
func removeZip64Field(extra []byte) (kept []byte) {
	const zip64FieldID, fieldHeaderBytes = 1, 4
	for len(extra) >= fieldHeaderBytes {
		fieldBytes := fieldHeaderBytes + int(binary.LittleEndian.Uint16(extra[2:]))
		if fieldBytes > len(extra) {
			break
		}
		if binary.LittleEndian.Uint16(extra) != zip64FieldID {
			kept = append(kept, extra[:fieldBytes]...)
		}
		extra = extra[fieldBytes:]
	}
	return kept
}

// copyMember copies a member without decompressing it.
func (w *npzWriter) copyMember(a *outputArray) error {
	h := newMemberHeader(a)
	compressedBytes := int64(h.CompressedSize64)
	if isDirectory(h.Name) { // zip.Writer takes no data for one, not even an empty deflate stream
		h.Method, h.CompressedSize64, h.Flags = zip.Store, 0, h.Flags&zipFlagUTF8
	}
	dst, err := w.archive.CreateRaw(h)
	if err != nil {
		return err
	}
	if isDirectory(h.Name) {
		dst = io.Discard
	}
	src, err := a.source.member.OpenRaw()
	if err == nil {
		err = w.out.progress.copyBytes(dst, src, compressedBytes)
	}
	return a.source.wrapError(err)
}

func (w *npzWriter) writeArray(a *outputArray) error {
	header, err := encodeNPYHeader(a)
	if err != nil {
		return err
	}
	h := newMemberHeader(a)
	h.UncompressedSize64 = uint64(len(header)) + uint64(a.sizeBytes)
	if h.Method == zip.Deflate {
		return w.writeDeflated(h, header, a)
	}
	return w.writeStored(h, header, a)
}

// writeStored writes the data at its final offset first, since the local header
// before it needs the checksum, and reordering writes in any order.
func (w *npzWriter) writeStored(h *zip.FileHeader, header []byte, a *outputArray) error {
	const localHeaderBytes, zip64FieldBytes = 30, 20
	if err := w.archive.Flush(); err != nil {
		return err
	}
	h.CompressedSize64 = h.UncompressedSize64
	dataOffset := w.sink.offset + int64(localHeaderBytes+len(h.Name)+len(h.Extra))
	if h.CompressedSize64 > math.MaxUint32 {
		dataOffset += zip64FieldBytes
	}
	if err := writeNPY(w.out, io.NewOffsetWriter(w.out.file, dataOffset), header, a); err != nil {
		return err
	}
	if err := w.computeChecksum(h, io.Discard, w.out.file, dataOffset); err != nil {
		return err
	}
	dst, err := w.archive.CreateRaw(h)
	if err != nil {
		return err
	}
	if err := w.archive.Flush(); err != nil {
		return err
	}
	if w.sink.offset != dataOffset {
		return fmt.Errorf("internal error: the local header of %.200q ends at offset %d, expected %d", h.Name, w.sink.offset, dataOffset)
	}
	return w.skipData(dst, int64(h.CompressedSize64))
}

// skipData advances the archive over a member's data without writing it.
func (w *npzWriter) skipData(member io.Writer, sizeBytes int64) error {
	w.sink.isSkipping = true
	defer func() { w.sink.isSkipping = false }()
	for filler := w.out.progress.buffer; sizeBytes > 0; sizeBytes -= int64(len(filler)) {
		if _, err := member.Write(filler[:min(sizeBytes, int64(len(filler)))]); err != nil {
			return err
		}
	}
	return w.archive.Flush()
}

// computeChecksum sets h.CRC32 from the member's uncompressed data in src, which it also copies to dst.
func (w *npzWriter) computeChecksum(h *zip.FileHeader, dst io.Writer, src io.ReaderAt, offset int64) error {
	checksum, sizeBytes := crc32.NewIEEE(), int64(h.UncompressedSize64)
	err := w.out.progress.copyBytes(io.MultiWriter(checksum, dst), io.NewSectionReader(src, offset, sizeBytes), sizeBytes)
	h.CRC32 = checksum.Sum32()
	return err
}

func (w *npzWriter) writeDeflated(h *zip.FileHeader, header []byte, a *outputArray) error {
	uncompressed, err := w.out.getScratch(scratchUncompressed)
	if err != nil {
		return err
	}
	compressed, err := w.out.getScratch(scratchCompressed)
	if err != nil {
		return err
	}
	if err := writeNPY(w.out, uncompressed, header, a); err != nil {
		return err
	}
	if w.compressor == nil {
		w.compressor, _ = flate.NewWriter(nil, flate.DefaultCompression) // fails only for an invalid level
		w.compressorOutput = bufio.NewWriterSize(nil, copyBufferBytes)
	}
	sink := &archiveSink{file: compressed}
	w.compressorOutput.Reset(sink)
	w.compressor.Reset(w.compressorOutput)
	if err := cmp.Or(w.computeChecksum(h, w.compressor, uncompressed, 0), w.compressor.Close(), w.compressorOutput.Flush()); err != nil {
		return err
	}
	h.CompressedSize64 = uint64(sink.offset)
	dst, err := w.archive.CreateRaw(h)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(dst, io.NewSectionReader(compressed, 0, sink.offset), w.out.progress.buffer)
	return err
}
