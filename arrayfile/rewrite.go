package arrayfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/strided/strided/arrayfile/internal/convert"
	"github.com/strided/strided/arrayfile/internal/reorder"
)

// rewriteLimits bounds the memory that the members of a .npz file take.
var rewriteLimits = archiveLimits{maxMemberCount: 150_000, maxDirectoryBytes: 16 << 20}

// RewriteOptions configures [Rewrite]. The zero value copies every array.
type RewriteOptions struct {
	// SelectChanges returns the change for each array, by name. It is called once,
	// before anything is written. Arrays without a change are copied.
	SelectChanges func(input *File) (map[string]Change, error)

	// Progress is called as data is copied, by one goroutine at a time.
	Progress func(doneBytes, totalBytes int64)
}

// A Report lists the information that [Rewrite] could not keep.
type Report struct {
	// OverflowCounts has, by array name, the number of finite values that overflowed
	// to infinity or saturated. Arrays with none are absent.
	OverflowCounts map[string]int64

	// Dropped describes what the input contains besides arrays and the output's format
	// cannot store, such as metadata in a .npz file.
	Dropped []string
}

// Rewrite copies the arrays of inputPath to outputPath, with changes, in bounded
// memory. The two may be the same file. After an error, or once ctx is done,
// outputPath is unchanged. A new file is no more accessible than the input.
//
// The extension of outputPath gives the format; if it names none, or is also that of
// inputPath, the format is kept. The array of a .npy file is named after the file.
//
// For a sharded checkpoint, outputPath is a directory that receives every shard and
// the index, unless its extension names a format: then the shards are merged. No
// shard is replaced until all are written.
func Rewrite(ctx context.Context, inputPath, outputPath string, options RewriteOptions) (Report, error) {
	switch {
	case ctx == nil:
		return Report{}, errors.New("ctx is nil, expected a context such as context.Background()")
	case outputPath == "": // for a checkpoint, it would mean the working directory
		return Report{}, errors.New("the output path is empty")
	}
	input, err := openFile(inputPath, rewriteLimits)
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = input.Close() }()
	r := &rewriter{input: input, copier: reorder.NewCopier(computeBufferBytes(len(input.byName))), report: Report{OverflowCounts: map[string]int64{}}}
	if options.SelectChanges != nil {
		if r.changes, err = options.SelectChanges(input); err != nil {
			return Report{}, err
		}
	}
	for name := range r.changes {
		if _, err := input.findArray(name); err != nil {
			return Report{}, err
		}
	}

	isSharded := input.IsSharded() && findFormat(outputPath) == nil
	plan := r.planSingleFile
	if isSharded {
		plan = r.planShards
	}
	files, err := plan(outputPath)
	if err != nil {
		return Report{}, err
	}
	r.changes = nil // frees memory for the headers; each array's writeData has its own change
	for _, file := range files {
		if err := file.prepare(); err != nil {
			return Report{}, err
		}
	}
	if isSharded {
		created, err := createParents(files, inputPath, outputPath)
		defer removeEmptyDirectories(created)
		if err != nil {
			return Report{}, err
		}
	}
	if err := writeFiles(ctx, files, options.Progress, input.Close); err != nil {
		return Report{}, err
	}
	return r.report, nil
}

// computeBufferBytes divides 256 MiB between the chunk buffers, the descriptions of
// the arrays, the scratch of strided.Write and the garbage collector's headroom.
func computeBufferBytes(arrayCount int) int {
	const minBytes, maxBytes, bytesPerArray = 16 << 20, 128 << 20, 1 << 10
	return maxBytes - min(arrayCount, (maxBytes-minBytes)/bytesPerArray)*bytesPerArray
}

// rewriter is the state of one call of Rewrite.
type rewriter struct {
	input   *File
	changes map[string]Change
	copier  *reorder.Copier
	report  Report
}

func (r *rewriter) planSingleFile(path string) ([]*outputFile, error) {
	to := findFormat(path)
	if to == nil || getExtension(path) == getExtension(r.input.path) {
		to = r.input.containers[0].format
	}
	file, err := r.planFile(path, to, r.input.containers)
	return []*outputFile{file}, err
}

// planShards returns a file for each shard, and last the index.
func (r *rewriter) planShards(directory string) ([]*outputFile, error) {
	if filepath.Clean(directory) == filepath.Clean(r.input.path) {
		directory = filepath.Dir(directory)
	}
	if info, err := os.Stat(directory); err == nil && !info.IsDir() || err != nil && getExtension(directory) == ".json" {
		return nil, fmt.Errorf("%s: not a directory: for a sharded checkpoint, expected a directory, or a file with one of the extensions %s",
			directory, strings.Join(Extensions(), ", "))
	}
	var files []*outputFile
	for i, shard := range r.input.containers {
		file, err := r.planFile(filepath.Join(directory, r.input.index.shardNames[i]), shard.format, []*container{shard})
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	index, err := r.input.index.encode(files, r.changes)
	return append(files, &outputFile{
		path:    filepath.Join(directory, filepath.Base(r.input.path)),
		sources: []*os.File{r.input.index.file},
		write: func(out *output) error {
			_, err := out.file.Write(index)
			return err
		},
	}), wrapPathError(r.input.path, err)
}

// planFile describes a file with the arrays of sources.
func (r *rewriter) planFile(path string, to *format, sources []*container) (*outputFile, error) {
	file := &outputFile{path: path, format: to}
	keepsContainer := len(sources) == 1 && sources[0].format == to
	for _, source := range sources {
		file.sources = append(file.sources, source.file)
		file.arrays = slices.Grow(file.arrays, len(source.arrays))
		for i := range source.arrays {
			a := &source.arrays[i]
			if !keepsContainer && r.input.byName[a.name] != a { // an attachment, or hidden by an array of the same name
				if a.isAttachment && a.member.UncompressedSize64 > 0 {
					r.report.Dropped = append(r.report.Dropped, fmt.Sprintf("the member %.200q", a.name))
				}
			} else if err := r.addArray(file, a); err != nil {
				return nil, a.wrapError(err)
			}
		}
	}
	if keepsContainer {
		file.metadata, file.archiveComment = sources[0].metadata, sources[0].archiveComment
		return file, nil
	}

	metadata, hasConflict := r.input.mergeMetadata()
	if !to.hasMetadata && len(metadata) > 0 {
		r.report.Dropped, metadata = append(r.report.Dropped, "the metadata"), nil
	} else if hasConflict {
		r.report.Dropped = append(r.report.Dropped, "metadata values that differ from those of an earlier shard")
	}
	if slices.ContainsFunc(sources, func(c *container) bool { return c.archiveComment != "" }) {
		r.report.Dropped = append(r.report.Dropped, "the archive comment")
	}
	return file, file.setMetadata(metadata)
}

// addArray adds to file what the change of source makes of it.
func (r *rewriter) addArray(file *outputFile, source *storedArray) error {
	var change Change
	if !source.isAttachment {
		change = r.changes[source.name]
	}
	switch {
	case change.Omit:
		return nil
	case change.keepsData() && source.container.format == file.format && (source.member != nil || !source.isColumnMajor):
		file.arrays = append(file.arrays, planVerbatimCopy(source))
		if source.member == nil {
			file.workBytes += source.sizeBytes
		}
		return nil
	}

	view, err := change.getView(source)
	if err != nil {
		return err
	}
	from := convert.Encoding{DType: source.elementType.DType(), BigEndian: source.elementType.IsBigEndian()}
	a, conversion, err := planConversion(from, source.elementType, view.Dimensions(), change.DType, file.format)
	if err != nil {
		return err
	}
	a.name, a.source = source.name, source
	if source.container.format == &npyFormat {
		a.name = strings.TrimSuffix(filepath.Base(source.container.path), filepath.Ext(source.container.path))
	}
	a.writeData = func(out *output, dst io.WriterAt) error {
		return source.wrapError(r.copyArray(out, dst, source, change, conversion))
	}
	file.arrays = append(file.arrays, a)
	file.workBytes += a.sizeBytes
	if source.member != nil {
		file.workBytes += source.sizeBytes // see openSeekable
	}
	return nil
}

func planVerbatimCopy(source *storedArray) outputArray {
	return outputArray{
		name: source.name, elementType: source.elementType, shape: source.shape, sizeBytes: source.sizeBytes, source: source, isVerbatim: true,
		writeData: func(out *output, dst io.WriterAt) error {
			return source.wrapError(source.readData(func(data io.Reader) error {
				return out.progress.copyBytes(io.NewOffsetWriter(dst, 0), data, source.sizeBytes)
			}))
		},
	}
}

// copyArray computes the view again, because a file may have too many arrays to keep theirs.
func (r *rewriter) copyArray(out *output, dst io.WriterAt, source *storedArray, change Change, conversion convert.Conversion) error {
	view, err := change.getView(source)
	if err != nil {
		return err
	}
	src, err := openSeekable(out, source)
	if err != nil {
		return err
	}
	conversion.OverflowCount = new(atomic.Int64)
	err = r.copier.Copy(countingWriterAt{dst, out.progress}, src, view, conversion)
	if count := conversion.OverflowCount.Load(); count > 0 {
		r.report.OverflowCounts[source.name] += count
	}
	return err
}

// openSeekable gives random access to an array's data. An archive member is read
// once first, to verify its checksum and, if needed, to decompress it to a scratch file.
func openSeekable(out *output, source *storedArray) (io.ReaderAt, error) {
	offset, isStored, err := source.locateData()
	if err != nil {
		return nil, err
	}
	src, decompressed := io.NewSectionReader(source.container.reader, offset, source.sizeBytes), io.Discard
	if !isStored {
		scratch, err := out.getScratch(scratchSource)
		if err != nil {
			return nil, err
		}
		src, decompressed = io.NewSectionReader(scratch, 0, source.sizeBytes), io.NewOffsetWriter(scratch, 0)
	}
	if source.member == nil {
		return src, nil
	}
	return src, source.readData(func(data io.Reader) error { return out.progress.copyBytes(decompressed, data, source.sizeBytes) })
}
