//go:build linux

package main

import (
	"bufio"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/strided/strided/internal/benchmark"
)

// A server is a process of peers/images.cpp. It shares dst and src, so that all variants use the same pages.
type server struct {
	dst, src []byte
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	err      error // of the first request that failed
}

func startServer(peerDirectory string, bufferBytes int) (s *server, err error) {
	s = &server{process: exec.Command(filepath.Join(peerDirectory, "images"))}
	for _, buffer := range []*[]byte{&s.src, &s.dst} {
		descriptor, err := unix.MemfdCreate("images", unix.MFD_CLOEXEC)
		if err != nil {
			return nil, err
		}
		file := os.NewFile(uintptr(descriptor), "images")
		defer file.Close()
		if err := file.Truncate(int64(bufferBytes)); err != nil {
			return nil, err
		}
		if *buffer, err = unix.Mmap(descriptor, 0, bufferBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
			return nil, err
		}
		s.process.ExtraFiles = append(s.process.ExtraFiles, file)
	}
	if s.requests, err = s.process.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := s.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.replies, s.process.Stderr = bufio.NewReader(replies), os.Stderr
	return s, s.process.Start()
}

func (s *server) stop() {
	_ = s.requests.Close()
	_ = s.process.Wait() // a failure has already failed a request
}

func (s *server) sendRequest(words ...any) (reply string) {
	if s.err == nil {
		_, s.err = fmt.Fprintln(s.requests, words...)
	}
	if s.err == nil {
		if reply, s.err = s.replies.ReadString('\n'); s.err != nil {
			s.err = fmt.Errorf("the peers' reply to %v: %w", words, s.err)
		}
	}
	return strings.TrimSpace(reply)
}

func (s *server) listVariants(c conversion) []string {
	return strings.Fields(s.sendRequest("list", c.from, c.to))
}

// newBatch returns the batch of a variant. After a failure it returns a second, which ends the timer's loops.
func (s *server) newBatch(c conversion, variant string, size image.Point) benchmark.Batch {
	return func(callCount int) time.Duration {
		reply := s.sendRequest("run", c.from, c.to, variant, size.X, size.Y, callCount)
		var nanos int
		if s.err == nil {
			nanos, s.err = strconv.Atoi(reply)
		}
		if s.err != nil {
			return time.Second
		}
		return time.Duration(nanos)
	}
}
