package main

import (
	"context"
	"errors"
	"strings"

	"github.com/strided/strided/arrayfile"
)

type permuteCmd struct {
	Common rewriteFlags `embed:""`

	Axes    *string  `xor:"order" placeholder:"2,0,1" help:"The new order of the axes, as in NumPy's transpose; negative axes count from the end. By default the axes are reversed."`
	Pattern *string  `xor:"order" placeholder:"'h w c -> c h w'" help:"The change in einops notation, which can also split, merge and repeat axes."`
	Sizes   []string `aliases:"size" sep:"none" placeholder:"heads=8" help:"Lengths of the axes that --pattern splits or adds."`
}

func (c *permuteCmd) Run(ctx context.Context, stderr errWriter) error {
	change, err := c.parseChange()
	if err != nil {
		return err
	}
	return c.Common.rewrite(ctx, stderr, func(rank int) arrayfile.Change {
		if c.Axes != nil || c.Pattern != nil {
			return change
		}
		reversed := make([]int, rank)
		for i := range reversed {
			reversed[i] = rank - 1 - i
		}
		return arrayfile.Change{Axes: reversed}
	})
}

func (c *permuteCmd) parseChange() (change arrayfile.Change, err error) {
	switch {
	case c.Pattern == nil && len(c.Sizes) > 0:
		return change, errors.New("--sizes needs --pattern")
	case c.Axes != nil:
		change.Axes, err = parseAxes(*c.Axes)
	case c.Pattern != nil:
		if change.Pattern = *c.Pattern; strings.TrimSpace(change.Pattern) == "" {
			return change, errors.New("--pattern is empty")
		}
		change.Sizes, err = parseSizes(strings.Join(c.Sizes, ","))
	case c.Common.DType != nil:
		err = errors.New("permute --dtype needs --axes or --pattern: to keep the axes use 'strided convert IN OUT --dtype T', and to transpose as well add --axes 1,0")
	}
	return change, err
}
