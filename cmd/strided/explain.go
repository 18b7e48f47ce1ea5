package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/strided/strided"
	"github.com/strided/strided/cmd/strided/internal/notation"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile/warp"
)

type explainCmd struct {
	From       string   `arg:"" help:"The source's layout."`
	To         string   `arg:"" help:"The destination's layout, of the same shape."`
	Elem       int      `default:"4" placeholder:"BYTES" help:"The size of an element, 1 to 16 (4)."`
	Candidates int      `default:"1" placeholder:"N" help:"List the model's N best schedules (1)."`
	Schedule   []string `sep:"none" placeholder:"TEXT" help:"Also explain this GPU schedule, such as 'tile 32x32, threads 8x32, padding of 1 after every 32'. May be repeated."`
	modelFlags
}

func (*explainCmd) Help() string { return notation.Help }

func (c *explainCmd) Run(out io.Writer) error {
	from, err := notation.ParseLayout(c.From)
	if err != nil {
		return fmt.Errorf("<from>: %w", err)
	}
	to, err := notation.ParseLayout(c.To)
	if err != nil {
		return fmt.Errorf("<to>: %w", err)
	}
	gpuText, err := c.explainGPU(to, from)
	if err != nil {
		return err
	}
	cpuPlan, err := strided.NewPlan[byte](to.Bytes(c.Elem), from.Bytes(c.Elem))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%d-byte elements from %v to %v\n\nCPU\n%v\n\nGPU model\n%s", c.Elem, from, to, cpuPlan, gpuText)
	return err
}

func (c *explainCmd) explainGPU(to, from layout.Layout) (string, error) {
	device, err := c.getDevice()
	if err != nil {
		return "", err
	}
	schedules, err := parseSchedules(c.Schedule)
	if err != nil {
		return "", err
	}
	if c.Candidates < 1 {
		return "", fmt.Errorf("--candidates = %d, expected at least 1", c.Candidates)
	}
	plans, err := device.Rank(to, from, c.Elem, c.Candidates)
	if errors.Is(err, warp.ErrLimit) { // a copy that exceeds the GPU model still has a CPU plan
		return fmt.Sprintln(err), nil
	} else if err != nil {
		return "", err
	}
	text := fmt.Sprintln(plans[0])
	if len(plans) > 1 {
		table := benchmark.Table{Header: []string{"rank", "cycles", "schedule of kernel 0"}}
		for i, p := range plans {
			table.AddRow(i+1, benchmark.FormatFloat(p.Cycles(), 0), p.Kernels[0].Schedule)
		}
		text += "\n" + table.String()
	}
	for i, s := range schedules {
		p, err := device.PlanWith(to, from, c.Elem, s)
		if err == nil {
			err = p.Runnable()
		}
		if err != nil {
			return "", fmt.Errorf("--schedule %q: %w", c.Schedule[i], err)
		}
		text += fmt.Sprintf("\nGPU model with --schedule %d: %.2f × the cycles of the model's choice\n%v\n", i+1, max(p.Cycles(), 1)/max(plans[0].Cycles(), 1), p)
	}
	return text, nil
}
