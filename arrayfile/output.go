package arrayfile

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/strided/strided/arrayfile/internal/atomicfile"
)

// An outputFile is the description of a file to write.
type outputFile struct {
	path           string
	format         *format // nil for a checkpoint's index, whose write is preset
	arrays         []outputArray
	metadata       jsontext.Value // an object, or nil
	archiveComment string
	sources        []*os.File // a new file is no more accessible than these

	workBytes int64 // that write counts as progress
	write     func(*output) error
}

// An outputArray is a row-major array to write.
type outputArray struct {
	name        string
	elementType elementType
	shape       []int
	sizeBytes   int64
	source      *storedArray // nil in WriteFile
	isVerbatim  bool         // source has the same format, and its bytes are unchanged

	// writeData writes the sizeBytes of data to dst, from offset 0.
	writeData func(out *output, dst io.WriterAt) error
}

// prepare validates the contents of file, and sets file.write.
func (file *outputFile) prepare() (err error) {
	if file.format != nil {
		file.write, err = file.format.prepareWriter(file)
	}
	return wrapPathError(file.path, err)
}

// An output is the temporary file that an outputFile is being written to.
type output struct {
	file     *atomicfile.File
	progress *progressWriter
	scratch  [scratchCount]*atomicfile.File
}

// Scratch files store one array at a time, for the steps that cannot seek.
const (
	scratchSource       = iota // a compressed source, decompressed
	scratchUncompressed        // an output member, before compression
	scratchCompressed          // an output member, until its size and checksum are known
	scratchCount
)

func (out *output) getScratch(index int) (file *atomicfile.File, err error) {
	if out.scratch[index] == nil {
		out.scratch[index], err = out.file.CreateScratch()
	}
	return out.scratch[index], err
}

func (out *output) discardScratch() {
	for _, file := range out.scratch {
		if file != nil {
			file.Discard()
		}
	}
}

// writeFiles writes and syncs all files before it renames the first, so that an
// error in writing leaves every path unchanged. It calls closeSources in between,
// because Windows cannot replace an open file.
func writeFiles(ctx context.Context, files []*outputFile, report func(doneBytes, totalBytes int64), closeSources func() error) error {
	progress := &progressWriter{ctx: ctx, report: report, buffer: make([]byte, copyBufferBytes)}
	outputs := make([]*output, len(files))
	for i, file := range files {
		temporary, err := atomicfile.Create(file.path, file.sources...)
		if err != nil {
			return wrapPathError(file.path, err)
		}
		defer temporary.Discard()
		outputs[i] = &output{file: temporary, progress: progress}
		progress.totalBytes += file.workBytes
	}
	for i, file := range files {
		err := file.write(outputs[i])
		outputs[i].discardScratch()
		if err == nil {
			err = outputs[i].file.Sync()
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%s: not written: %w", file.path, context.Cause(ctx))
		}
		if err != nil {
			return attributeError(file.path, err)
		}
	}
	if err := closeSources(); err != nil {
		return err
	}
	for i, file := range files {
		if err := outputs[i].file.Commit(); err != nil {
			return wrapPathError(file.path, err)
		}
	}
	return nil
}

// attributeError names outputPath in err, unless err concerns the source of an array.
func attributeError(outputPath string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok && pathError.Op != "read" {
		return wrapPathError(outputPath, pathError)
	}
	if _, ok := errors.AsType[*ArrayError](err); ok {
		return err
	}
	return wrapPathError(outputPath, err)
}
