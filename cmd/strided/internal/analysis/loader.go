package analysis

import (
	"fmt"
	"slices"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
)

// A LoaderConfig has the arguments of a [tile.Stage] and of its [tile.Load].
type LoaderConfig struct {
	Dimensions                     tile.Dimensions
	Loader                         tile.Loader
	Order                          tile.Order // not used by the strided loader
	Kind                           layout.Kind
	LineSize, PlaneCount, PlaneDim int
}

func (c LoaderConfig) newLoad() (tile.Load, error) {
	stage, err := tile.ContiguousStage(c.Dimensions, c.Order, c.Kind, c.LineSize)
	if c.Loader == tile.Strided {
		stage, err = tile.StridedStage(c.Dimensions, c.Kind, c.LineSize)
	}
	if err != nil {
		return tile.Load{}, err
	}
	return stage.Load(c.Loader, c.PlaneCount, c.PlaneDim)
}

func (c LoaderConfig) getName() string {
	if c.Loader == tile.Strided {
		return "strided loader"
	}
	return fmt.Sprintf("%v loader, %v tile order", c.Loader, c.Order)
}

// A LoaderCost is the cost of filling a stage with one loader and tile order, and of reading it.
type LoaderCost struct {
	Name   string `json:"name"`
	Global Stats  `json:"global"`
	Shared Stats  `json:"shared"`
}

// AddLoader adds the sections for a loader that fills its stage from a matrix, and for further uses of
// that stage. It also compares the other loaders and tile orders that accept the same arguments.
func (r *Report) AddLoader(config LoaderConfig, matrix layout.Layout, uses []Use) error {
	global, stage, stageUses, err := r.describeLoader(config, matrix, uses)
	if err != nil {
		return err
	}
	r.Global = global
	if err := r.AddShared(stage, stageUses); err != nil {
		return err
	}
	for _, other := range listAlternatives(config) {
		global, stage, stageUses, err := r.describeLoader(other, matrix, uses)
		if err != nil {
			continue
		}
		if shared, err := r.newSection("", stageUses, listWith(r.newSharedTile(stage))); err == nil {
			r.Loaders = append(r.Loaders, LoaderCost{other.getName(), global.Stats, shared.Stats})
			r.Global.suggest(Suggestion{Loader: other.getName()}, global)
		}
	}
	return nil
}

// listAlternatives returns config, and then its variants with another loader or tile order.
func listAlternatives(config LoaderConfig) []LoaderConfig {
	cyclic := tile.Cyclic
	if _, err := (LoaderConfig{config.Dimensions, cyclic, tile.RowMajor, config.Kind, config.LineSize, config.PlaneCount, config.PlaneDim}).newLoad(); err != nil {
		cyclic = tile.CheckedCyclic
	}
	all := []LoaderConfig{config}
	for _, loader := range []tile.Loader{cyclic, tile.Tilewise, tile.Strided} {
		for _, order := range []tile.Order{tile.RowMajor, tile.ColumnMajor, tile.Ordered(config.PlaneCount)} {
			config.Loader, config.Order = loader, order
			if !slices.ContainsFunc(all, func(c LoaderConfig) bool { return c.getName() == config.getName() }) {
				all = append(all, config)
			}
		}
	}
	return all
}

// describeLoader returns a loader's global section, its stage, and all uses of that stage.
func (r *Report) describeLoader(config LoaderConfig, matrix layout.Layout, uses []Use) (global *Section, stage cute.Swizzled, stageUses []Use, err error) {
	load, err := config.newLoad()
	if err != nil {
		return nil, stage, nil, err
	}
	shared, store, err := warp.DescribeLoad(load, r.ElementBytes)
	if err != nil {
		return nil, stage, nil, err
	}
	global, err = r.newSection(matrix.String(), []Use{{warp.Use{Op: warp.GlobalLoad}, config.getName()}}, func(warp.Use) ([]warp.Access, error) {
		accesses, err := warp.ListLoadAccesses(load, matrix, r.ElementBytes)
		return slices.DeleteFunc(accesses, func(a warp.Access) bool { return a.Op != warp.GlobalLoad }), err
	})
	return global, cute.Swizzled{Layout: shared.Layout}, append([]Use{{store, config.getName()}}, uses...), err
}
