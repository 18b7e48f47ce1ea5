// Checkpoint converts the weights of a transformer for a runtime with other conventions. It
// dequantizes block-scaled float8 to bfloat16, splits each fused QKV projection, and reorders the
// rows of Q and K from RoPE's interleaved pairs to its two halves.
//
//	cd examples && go run ./checkpoint -heads 32 -kv-heads 8 model.safetensors.index.json out.safetensors
//
// Unchanged arrays are streamed from the mapped input. Changed ones stay in memory until they are
// written, so convert a model that is larger than memory one shard at a time.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/strided/strided"
	"github.com/strided/strided/arrayfile"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

const (
	scaleSuffix = "_scale_inv" // "x.weight_scale_inv" has one factor for each block of "x.weight"
	fusedName   = "qkv_proj"
)

type config struct {
	headCount, kvHeadCount int
	blockLength            int // of each side of a quantization block
}

func main() {
	log.SetFlags(0)
	var c config
	flag.IntVar(&c.headCount, "heads", 32, "the number of query heads")
	flag.IntVar(&c.kvHeadCount, "kv-heads", 8, "the number of key and value heads")
	flag.IntVar(&c.blockLength, "block", 128, "the side length of a quantization block")
	flag.Parse()
	if flag.NArg() != 2 || min(c.headCount, c.kvHeadCount, c.blockLength) < 1 {
		log.Fatal("usage: checkpoint [-heads N] [-kv-heads N] [-block N] IN OUT.safetensors, with each N at least 1")
	}
	if err := c.convertCheckpoint(flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}

func (c config) convertCheckpoint(inputPath, outputPath string) error {
	input, err := arrayfile.Open(inputPath)
	if err != nil {
		return err
	}
	defer input.Close()

	var entries []arrayfile.Entry
	names := input.Names()
	for _, name := range names {
		if weightName, isScale := strings.CutSuffix(name, scaleSuffix); isScale && slices.Contains(names, weightName) {
			continue
		}
		converted, err := c.convertArray(input, name, slices.Contains(names, name+scaleSuffix))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		entries = append(entries, converted...)
	}
	return arrayfile.WriteFile(outputPath, entries, input.Metadata())
}

func (c config) convertArray(input *arrayfile.File, name string, isQuantized bool) ([]arrayfile.Entry, error) {
	weight, err := input.MapTensor(name)
	if err != nil {
		return nil, err
	}
	if isQuantized {
		scales, err := input.MapTensor(name + scaleSuffix)
		if err != nil {
			return nil, err
		}
		if weight, err = c.dequantize(weight, scales); err != nil {
			return nil, err
		}
	}
	if strings.Contains(name, fusedName) {
		return c.splitQKV(name, weight)
	}
	return []arrayfile.Entry{{Name: name, Tensor: weight}}, nil
}

func allocateTensor(dtype tensor.DType, shape []int) tensor.Tensor {
	l := layout.RowMajor(shape...)
	return tensor.Tensor{DType: dtype, Layout: l, Data: make([]byte, l.Count()*dtype.Size())}
}

// dequantize multiplies each block of a matrix by its scale, in the pass that converts it.
func (c config) dequantize(weight, scales tensor.Tensor) (tensor.Tensor, error) {
	shape := weight.Layout.Dimensions()
	blockCounts := slices.Clone(shape)
	for axis, length := range shape {
		blockCounts[axis] = (length + c.blockLength - 1) / c.blockLength
	}
	grid := layout.RowMajor(blockCounts...)
	factors := make([]float32, grid.Count())
	if err := tensor.Copy(tensor.FromSlice(factors, grid), scales); err != nil {
		return tensor.Tensor{}, fmt.Errorf("scales for blocks of %d: %w", c.blockLength, err)
	}
	// The new axes i and j have stride 0, so they repeat each factor over its block.
	// Subview trims the partial blocks at the edges.
	perElement := grid.Rearrange("row column -> (row i) (column j)", map[string]int{"i": c.blockLength, "j": c.blockLength}).
		Subview([]int{0, 0}, shape)
	result := allocateTensor(tensor.BFloat16, shape)
	return result, tensor.Copy(result, weight, strided.Scale(factors, perElement))
}

// splitQKV splits a fused weight or bias along its first axis.
func (c config) splitQKV(name string, fused tensor.Tensor) ([]arrayfile.Entry, error) {
	shape, totalHeadCount := fused.Layout.Dimensions(), c.headCount+2*c.kvHeadCount
	if len(shape) == 0 || shape[0]%(2*totalHeadCount) != 0 {
		return nil, fmt.Errorf("shape is %v, expected a first axis of %d heads of even length", shape, totalHeadCount)
	}
	headLength := shape[0] / totalHeadCount
	var parts []tensor.Tensor
	for _, headCount := range []int{c.headCount, c.kvHeadCount, c.kvHeadCount} {
		shape[0] = headCount * headLength
		parts = append(parts, allocateTensor(fused.DType, shape))
	}
	if err := tensor.Split(parts, fused, 0); err != nil {
		return nil, err
	}
	// The RoPE order is only a view: WriteFile reorders the rows as it streams them.
	reorderForRoPE := func(t tensor.Tensor) tensor.Tensor {
		return t.WithLayout(t.Layout.Rearrange("(head pair half) ... -> (head half pair) ...", map[string]int{"pair": headLength / 2, "half": 2}))
	}
	return []arrayfile.Entry{
		{Name: strings.Replace(name, fusedName, "q_proj", 1), Tensor: reorderForRoPE(parts[0])},
		{Name: strings.Replace(name, fusedName, "k_proj", 1), Tensor: reorderForRoPE(parts[1])},
		{Name: strings.Replace(name, fusedName, "v_proj", 1), Tensor: parts[2]},
	}, nil
}
