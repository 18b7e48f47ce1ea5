package arrayfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/strided/strided/arrayfile/internal/npy"
)

var npzFormat = format{
	extension: ".npz",
	matchesMagic: func(head []byte) bool { // a local header, or the end record of an empty archive
		return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
	},
	readHeaders:       readNPZHeaders,
	selectElementType: selectNPYElementType,
	prepareWriter:     prepareNPZWriter,
}

// Bits of zip.FileHeader.Flags.
const (
	zipFlagEncrypted      = 1 << 0
	zipFlagDataDescriptor = 1 << 3
	zipFlagUTF8           = 1 << 11
)

// archiveLimits bounds the central directory of an archive, which archive/zip keeps in memory.
type archiveLimits struct {
	maxMemberCount    int
	maxDirectoryBytes int64
}

var noArchiveLimits = archiveLimits{math.MaxInt, math.MaxInt64}

// limitedReaderAt fails once more than remainingBytes were requested.
type limitedReaderAt struct {
	src            io.ReaderAt
	remainingBytes int64
	isLimited      bool
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.isLimited {
		if r.remainingBytes -= int64(len(p)); r.remainingBytes < 0 {
			return 0, errors.New("read limit exceeded")
		}
	}
	return r.src.ReadAt(p, offset)
}

func readArchiveDirectory(c *container) (*zip.Reader, error) {
	src := &limitedReaderAt{c.reader, c.limits.maxDirectoryBytes, true}
	archive, err := zip.NewReader(src, c.reader.Size())
	src.isLimited = false
	switch {
	case src.remainingBytes < 0 || err == nil && len(archive.File) > c.limits.maxMemberCount:
		return nil, fmt.Errorf("the archive has too many members to rewrite: the limit is %d members, and %d MiB for their directory",
			c.limits.maxMemberCount, c.limits.maxDirectoryBytes>>20)
	case err != nil:
		return nil, fmt.Errorf("truncated or damaged .npz: %w", err)
	}
	return archive, nil
}

func readNPZHeaders(c *container) error {
	archive, err := readArchiveDirectory(c)
	if err != nil {
		return err
	}
	c.archiveComment, c.arrays = archive.Comment, make([]storedArray, len(archive.File))
	unsuffixedNames := map[string]bool{}
	for i, member := range archive.File {
		if err := checkMemberSizes(member, c.reader.Size()); err != nil {
			return fmt.Errorf("member %.200q: %w", member.Name, err)
		}
		a := &c.arrays[i]
		*a = storedArray{container: c, name: member.Name, member: member}
		if a.err = a.readMemberHeader(); !a.isAttachment && !strings.HasSuffix(a.name, ".npy") {
			unsuffixedNames[a.name] = true
		}
	}
	hasArray := false
	for i := range c.arrays {
		// As in NumPy, "a" means the member "a" if there is one, and otherwise "a.npy".
		if a := &c.arrays[i]; !a.isAttachment {
			if name := strings.TrimSuffix(a.name, ".npy"); !unsuffixedNames[name] {
				a.name = name
			}
			hasArray = true
		}
	}
	switch {
	case hasArray || len(archive.File) == 0:
		return nil
	case slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, ".pkl") }):
		return npy.ErrPickled // as torch.save writes
	}
	return errors.New("the archive has no member in .npy format")
}

// checkMemberSizes rejects sizes that the archive cannot contain, before any is allocated.
func checkMemberSizes(member *zip.File, archiveBytes int64) error {
	const maxDeflateRatio = 1032
	compressedBytes, uncompressedBytes := member.CompressedSize64, member.UncompressedSize64
	if compressedBytes > uint64(archiveBytes) || uncompressedBytes > math.MaxInt64 ||
		member.Method == zip.Store && member.Flags&zipFlagEncrypted == 0 && uncompressedBytes != compressedBytes ||
		member.Method == zip.Deflate && uncompressedBytes/maxDeflateRatio > compressedBytes ||
		isDirectory(member.Name) && uncompressedBytes > 0 {
		return fmt.Errorf("invalid sizes: %d bytes compressed to %d, in an archive of %d", uncompressedBytes, compressedBytes, archiveBytes)
	}
	return nil
}

func isDirectory(memberName string) bool { return strings.HasSuffix(memberName, "/") }

// readMemberHeader decides by the magic bytes, as NumPy does, whether a.member is an
// array. One that cannot be read counts as an array, so that it is never skipped silently.
func (a *storedArray) readMemberHeader() error {
	if a.member.UncompressedSize64 < uint64(len(npy.Magic)) {
		a.isAttachment = true
		return nil
	}
	if a.member.Flags&zipFlagEncrypted != 0 {
		return errors.New("the member is encrypted")
	}
	data, err := a.member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return fmt.Errorf("the compression method is %d, expected stored (0) or deflate (8)", a.member.Method)
	} else if err != nil {
		return err
	}
	defer func() { _ = data.Close() }()
	magic := make([]byte, len(npy.Magic))
	if _, err := io.ReadFull(data, magic); err != nil {
		return err
	}
	if a.isAttachment = string(magic) != npy.Magic; a.isAttachment {
		return nil
	}
	return a.readNPYHeader(io.MultiReader(bytes.NewReader(magic), data), int64(a.member.UncompressedSize64))
}
