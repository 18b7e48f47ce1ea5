package arrayfile

import (
	"context"
	"io"
	"sync"
)

const copyBufferBytes = 256 << 10

// progressWriter counts the bytes written to it and reports them. Its Write fails
// once ctx is done, which cancels the copy in progress.
type progressWriter struct {
	ctx        context.Context
	report     func(doneBytes, totalBytes int64) // may be nil
	totalBytes int64
	buffer     []byte // for sequential copies

	mutex     sync.Mutex
	doneBytes int64
}

func (p *progressWriter) Write(data []byte) (int, error) {
	if p.report != nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.doneBytes += int64(len(data))
		p.report(p.doneBytes, p.totalBytes)
	}
	return len(data), p.ctx.Err()
}

// copyBytes copies and counts all of src, which must have sizeBytes.
func (p *progressWriter) copyBytes(dst io.Writer, src io.Reader, sizeBytes int64) error {
	n, err := io.CopyBuffer(io.MultiWriter(p, dst), src, p.buffer)
	if err == nil && n != sizeBytes {
		return io.ErrUnexpectedEOF
	}
	return err
}

// countingWriterAt counts the bytes written to dst as progress.
type countingWriterAt struct {
	dst      io.WriterAt
	progress *progressWriter
}

func (w countingWriterAt) WriteAt(data []byte, offset int64) (int, error) {
	if _, err := w.progress.Write(data); err != nil {
		return 0, err
	}
	return w.dst.WriteAt(data, offset)
}
