package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
)

// The implementations that are not other libraries.
const (
	stridedName = "strided"
	memcpyName  = "memcpy"
	goLoopName  = "goloop"
)

// isPeer reports whether the implementation competes with strided: it is neither the baseline, nor strided on any instruction set.
func isPeer(implementation string) bool {
	return implementation != memcpyName && !strings.HasPrefix(implementation, stridedName)
}

// The sizes at which the store mode of a copy affects the next read of its destination.
const (
	minThenReadBytes = 256 << 10
	maxThenReadBytes = 16 << 20
)

type compareCmd struct {
	Cases        caseSelection    `embed:""`
	Installation peerInstallation `embed:""`
	Threads      int              `short:"t" default:"1" help:"The number of CPUs that each implementation may use."`
	Peers        *regexp.Regexp   `short:"p" default:"." placeholder:"REGEXP" help:"Keep the matching ones of memcpy, goloop, numpy, pytorch, onednn, opencv, openblas, libyuv and jax. With goloop or none, nothing is installed."`
	AVX2         bool             `name:"avx2" xor:"isa" help:"Limit strided and the peers to AVX2."`
	Also         []string         `enum:"generic,avx2,avx512,neon" xor:"isa" placeholder:"ISA" help:"Also time strided on these instruction sets."`
	ThenRead     bool             `help:"Follow each copy with one sequential read of its destination. Keeps the cases of 256 KiB to 16 MiB."`
	Runs         int              `short:"n" default:"1" placeholder:"N" help:"Measure all cases N times, with new plans, and keep the run with the median ratio for each case."`
	Against      string           `type:"existingfile" placeholder:"FILE" help:"Take the times of the peers that are not measured now from this saved comparison. For tuning only."`
	Quick        bool             `short:"q" help:"Take fewer and shorter samples."`
	Verbose      bool             `short:"v" help:"Log each plan, and each variant of each peer."`
	Output       string           `short:"o" type:"path" placeholder:"FILE" help:"Save the comparison as tab-separated values."`
}

func (cmd *compareCmd) Run(p *printer) error {
	if cmd.Runs < 1 {
		return fmt.Errorf("--runs = %d, expected at least 1", cmd.Runs)
	}
	if err := confineProcess(cmd.Threads, cmd.AVX2); err != nil {
		return err
	}
	cases, description, err := cmd.selectCases()
	if err != nil {
		return err
	}
	var earlier comparison
	if cmd.Against != "" {
		if earlier, err = loadComparison(cmd.Against); err != nil {
			return err
		}
	}
	current := comparison{machine: benchmark.DescribeMachine(), description: description}
	if current.results, err = cmd.measureCases(cases); err != nil {
		return err
	}
	current.mergeBaseline(earlier)
	if cmd.Output != "" {
		err = current.save(cmd.Output)
	}
	return errors.Join(p.printRatios(current.listRatioTables()...), err)
}

// selectCases returns the cases, and a description of them and of the conditions.
func (cmd *compareCmd) selectCases() ([]benchmark.Case, string, error) {
	cases, description, err := cmd.Cases.selectCases()
	if err != nil {
		return nil, "", err
	}
	if cmd.ThenRead {
		cases = slices.DeleteFunc(cases, func(c benchmark.Case) bool { return c.Bytes() < minThenReadBytes || c.Bytes() > maxThenReadBytes })
		if len(cases) == 0 {
			return nil, "", errors.New("--then-read: no selected case has 256 KiB to 16 MiB")
		}
		description += ", then one read"
	}
	if cmd.Threads > 1 {
		description += fmt.Sprintf(", %d threads", cmd.Threads)
	}
	if cmd.AVX2 {
		description += ", all limited to " + strings.ToUpper(strided.ISA())
	}
	if cmd.Runs > 1 {
		description += fmt.Sprint(", median of ", cmd.Runs)
	}
	return cases, description, nil
}

func (cmd *compareCmd) measureCases(cases []benchmark.Case) ([]caseResult, error) {
	maxBytes := slices.MaxFunc(cases, func(a, b benchmark.Case) int { return cmp.Compare(a.Bytes(), b.Bytes()) }).Bytes()
	memory, err := newArena(maxBytes)
	if err != nil {
		return nil, err
	}
	benchmark.FillRandom(memory.src)
	m := measurer{
		memory: memory, expected: make([]byte, maxBytes), config: benchmark.Full,
		includesGoLoop: cmd.Peers.MatchString(goLoopName), thenRead: cmd.ThenRead, verbose: cmd.Verbose,
	}
	if cmd.Quick {
		m.config = benchmark.Quick
	}
	m.servers, err = cmd.startServers(memory)
	for _, s := range m.servers {
		defer s.stop()
	}
	if err != nil {
		return nil, err
	}

	// The runs of one case are far apart in time, so that one period of load on the host affects only one of them.
	screenings, runs := make([]screening, len(cases)), make([][]caseResult, len(cases))
	for range cmd.Runs {
		for i, c := range cases {
			nanos, err := m.measureCase(c, &screenings[i])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.Name, err)
			}
			runs[i] = append(runs[i], caseResult{c.Name, c.Group, c.Bytes(), nanos})
		}
	}
	results := make([]caseResult, len(cases))
	for i := range runs {
		results[i] = selectMedianRun(runs[i])
	}
	return results, nil
}

// selectMedianRun returns the run with the median ratio to the fastest peer, or to memcpy if no peer was measured.
// Of an even number, it returns the lower of the middle two.
func selectMedianRun(runs []caseResult) caseResult {
	computeRatio := func(r caseResult) float64 { return r.computeSpeedup(cmp.Or(r.findFastestPeer(), memcpyName)) }
	slices.SortFunc(runs, func(a, b caseResult) int { return cmp.Compare(computeRatio(a), computeRatio(b)) })
	return runs[(len(runs)-1)/2]
}

func (cmd *compareCmd) startServers(memory arena) (servers []*server, err error) {
	addServer := func(child *exec.Cmd, implementations ...string) error {
		s, err := startServer(child, memory, implementations)
		if err == nil {
			servers = append(servers, s)
		}
		return err
	}
	for _, e := range environments {
		if !slices.ContainsFunc(e.implementations, cmd.Peers.MatchString) {
			continue
		}
		if err := cmd.Installation.Run(); err != nil {
			return servers, err
		}
		selected := slices.DeleteFunc(slices.Clone(e.implementations), func(name string) bool { return name != memcpyName && !cmd.Peers.MatchString(name) })
		if err := addServer(cmd.Installation.newServerCommand(e, cmd.Threads, cmd.AVX2), selected...); err != nil {
			return servers, err
		}
	}
	for _, isa := range cmd.Also {
		child := exec.Command("/proc/self/exe", "serve", isa)
		child.Env = append(os.Environ(), "STRIDED_ISA="+isa)
		if err := addServer(child, stridedName+"-"+isa); err != nil {
			return servers, err
		}
	}
	return servers, nil
}
