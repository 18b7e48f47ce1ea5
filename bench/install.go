package main

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"
)

var (
	//go:embed peers/install.sh
	installScript []byte
	//go:embed peers/native.cpp
	adapterSource []byte
	//go:embed peers/serve.py
	serverScript string
)

// peerInstallation is the directory that contains the peers.
type peerInstallation struct {
	Directory string `name:"dir" type:"path" env:"STRIDED_PEERS" default:"${peers}" help:"The directory in which the peers are installed."`
}

// getAdapterPath returns a path that depends on the adapter's source, so that several checkouts can use one installation.
func (p *peerInstallation) getAdapterPath() string {
	digest := sha256.Sum256(slices.Concat(installScript, adapterSource))
	return filepath.Join(p.Directory, fmt.Sprintf("adapter-%x", digest[:6]), "adapter.so")
}

// Run installs the peers and builds the adapter, unless they exist.
func (p *peerInstallation) Run() error {
	if _, err := os.Stat(p.getAdapterPath()); err == nil {
		return nil
	}
	buildDirectory := filepath.Dir(p.getAdapterPath())
	if err := os.MkdirAll(buildDirectory, 0o755); err != nil {
		return err
	}
	for name, text := range map[string][]byte{"install.sh": installScript, "native.cpp": adapterSource} {
		if err := os.WriteFile(filepath.Join(buildDirectory, name), text, 0o644); err != nil {
			return err
		}
	}
	fmt.Fprintln(os.Stderr, "installing the peers in", p.Directory)
	cmd := exec.Command("sh", filepath.Join(buildDirectory, "install.sh"), buildDirectory)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.Directory, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("installing the peers: %w", err)
	}
	return nil
}

// An environment is a Python installation, and the implementations that serve.py can run in it.
type environment struct {
	directory, kind string
	implementations []string
}

var environments = []environment{
	{"main", "native", []string{memcpyName, "numpy", "pytorch", "onednn", "opencv", "openblas", "libyuv"}},
	{"jax", "jax", []string{"jax"}},
}

// avx2Variables limit each peer's run-time dispatch to AVX2. Debian 12's libyuv has no AVX-512 code.
var avx2Variables = []string{
	"OPENCV_CPU_DISABLE=AVX512F,AVX512-SKX,AVX512-ICL",
	"OPENBLAS_CORETYPE=Haswell",
	"ONEDNN_MAX_CPU_ISA=AVX2",
	"ATEN_CPU_CAPABILITY=avx2",
	"NPY_DISABLE_CPU_FEATURES=X86_V4 AVX512_ICL AVX512_SPR",
	"XLA_FLAGS=--xla_cpu_max_isa=AVX2",
}

// openMPSpinTime is how long idle OpenMP threads occupy their CPUs. The next sample starts after it.
const openMPSpinTime = time.Millisecond

func (p *peerInstallation) newServerCommand(e environment, threadCount int, limitToAVX2 bool) *exec.Cmd {
	python := filepath.Join(p.Directory, e.directory, "bin", "python")
	cmd := exec.Command(python, "-P", "-c", serverScript, e.kind, strconv.Itoa(threadCount), p.getAdapterPath())
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") }),
		"OMP_NUM_THREADS="+strconv.Itoa(threadCount),
		"JAX_PLATFORMS=cpu",
		"KMP_BLOCKTIME="+strconv.FormatInt(openMPSpinTime.Milliseconds(), 10),
		// A peer that allocates its result gets pages that are already mapped.
		"GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.arena_max=1:glibc.malloc.trim_threshold=1099511627776",
	)
	if limitToAVX2 && cpuid.CPU.Has(cpuid.AVX512F) {
		cmd.Env = append(cmd.Env, avx2Variables...)
	}
	return cmd
}
