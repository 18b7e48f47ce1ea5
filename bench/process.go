package main

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/strided/strided"
)

// confineProcess executes this program again on threadCount CPUs, and with strided limited to AVX2 if limitToAVX2 is set,
// unless both already hold. Child processes inherit the limits. It also disables transparent huge pages, which some
// peers would otherwise get for their own buffers.
func confineProcess(threadCount int, limitToAVX2 bool) error {
	if threadCount < 1 || threadCount > runtime.NumCPU() {
		return fmt.Errorf("--threads = %d, expected 1 to %d on this machine", threadCount, runtime.NumCPU())
	}
	if err := unix.Prctl(unix.PR_SET_THP_DISABLE, 1, 0, 0, 0); err != nil {
		return err
	}
	if limitToAVX2 && strided.ISA() != "avx2" {
		if strided.ISA() != "avx512" || os.Getenv("STRIDED_ISA") == "avx2" {
			return fmt.Errorf("--avx2: this build on this CPU runs %s", strided.ISA())
		}
		if err := os.Setenv("STRIDED_ISA", "avx2"); err != nil {
			return err
		}
	} else if threadCount == runtime.NumCPU() {
		return nil
	}
	runtime.LockOSThread()
	var cpus unix.CPUSet
	if err := unix.SchedGetaffinity(0, &cpus); err != nil {
		return err
	}
	for cpu := 0; cpus.Count() > threadCount; cpu++ {
		cpus.Clear(cpu)
	}
	if err := unix.SchedSetaffinity(0, &cpus); err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	return unix.Exec(executable, os.Args, os.Environ())
}

// An arena is a source and a destination that several processes map, so that all are timed on the same physical pages.
type arena struct {
	file     *os.File
	dst, src []byte
}

func newArena(sizeBytes int) (arena, error) {
	fd, err := unix.MemfdCreate("arena", unix.MFD_CLOEXEC)
	if err != nil {
		return arena{}, err
	}
	file := os.NewFile(uintptr(fd), "arena")
	const alignment = 2 << 20
	if err := file.Truncate(2 * int64(sizeBytes/alignment+1) * alignment); err != nil {
		return arena{}, err
	}
	return openArena(file)
}

func openArena(file *os.File) (arena, error) {
	info, err := file.Stat()
	if err != nil {
		return arena{}, err
	}
	mapping, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
	return arena{file: file, src: mapping[:len(mapping)/2], dst: mapping[len(mapping)/2:]}, err
}
