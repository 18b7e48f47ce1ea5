//go:build unix

package main

import (
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// saveSparse writes a square array that takes no disk space.
func saveSparse(t *testing.T, length int) string {
	t.Helper()
	header := makeByteArray(t, "", length, length)
	path := saveFile(t, header)
	require.NoError(t, os.Truncate(path, int64(len(header)+length*length)))
	return path
}

func TestPermuteInterrupted(t *testing.T) {
	in, out := saveSparse(t, 1<<15), saveFile(t, "original")
	for _, interrupt := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		received := make(chan os.Signal, 1)
		signal.Notify(received, interrupt) // so that a signal before the command installs its handler does not end the test
		finished, stopped := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(stopped)
			for {
				select {
				case <-finished:
					return
				case <-time.After(5 * time.Millisecond):
					assert.NoError(t, syscall.Kill(os.Getpid(), interrupt))
					<-received
				}
			}
		}()

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, stderr, status := execute(t, "permute", in, out)
		runtime.ReadMemStats(&after)
		close(finished)
		<-stopped
		signal.Stop(received)

		assert.Equal(t, exitFailure, status)
		assert.Contains(t, stderr, out+": not written")
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256<<20))
		requireOnlyFile(t, out, "original")
	}
}

// RLIMIT_FSIZE simulates a full disk.
func TestPermuteOnFullDisk(t *testing.T) {
	original := makeByteArray(t, strings.Repeat("abcd", 1<<20), 1<<20, 4)
	path := saveFile(t, original)
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 3 << 20, Max: limit.Max}))
	_, stderr, status := execute(t, "permute", path, path)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	assert.Equal(t, exitFailure, status)
	assert.Equal(t, "strided: "+path+": file too large\n", stderr)
	requireOnlyFile(t, path, original)
}
