package arrayfile

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/strided/strided/arrayfile/internal/header"
)

const (
	indexSuffix   = ".safetensors.index.json"
	maxIndexBytes = 100_000_000
)

// checkpointIndex is the JSON file that assigns each array of a sharded checkpoint to a shard.
type checkpointIndex struct {
	Metadata     map[string]jsontext.Value `json:"metadata"`
	WeightMap    map[string]string         `json:"weight_map"`
	OtherMembers jsontext.Value            `json:",embed"`

	file       *os.File
	shardNames []string // relative to the index, in the order of File.containers
}

// findIndex returns the index that path names: a .json file, or the only index in a directory.
func findIndex(path string) (indexPath string, ok bool) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, getExtension(path) == ".json"
	}
	entries, _ := os.ReadDir(path)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		return !strings.HasSuffix(e.Name(), indexSuffix) || strings.HasPrefix(e.Name(), "._") // macOS adds those
	})
	if len(entries) != 1 {
		return "", false
	}
	return filepath.Join(path, entries[0].Name()), true
}

func openCheckpoint(indexPath string, limits archiveLimits) (*File, error) {
	file, fileBytes, err := openRegularFile(indexPath)
	if err != nil {
		return nil, wrapPathError(indexPath, err)
	}
	f := &File{path: indexPath, index: &checkpointIndex{file: file}, byName: map[string]*storedArray{}}
	if err = wrapPathError(indexPath, f.index.decode(fileBytes)); err == nil {
		err = f.openShards(limits)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

func (index *checkpointIndex) decode(fileBytes int64) error {
	if err := header.CheckLength(uint64(fileBytes), maxIndexBytes); err != nil {
		return err
	}
	text := make([]byte, fileBytes)
	if _, err := io.ReadFull(index.file, text); err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), index); err != nil {
		return fmt.Errorf("invalid checkpoint index: %w", err)
	}
	if index.WeightMap == nil {
		return errors.New(`not a checkpoint index: expected the key "weight_map"`)
	}
	shardNames := map[string]bool{}
	for name, shardName := range index.WeightMap {
		// Rewrite creates each shard under this name, so it must not leave the directory.
		if !filepath.IsLocal(shardName) {
			return fmt.Errorf("the shard of %.200q is %.200q, expected a relative path within the index's directory", name, shardName)
		}
		shardNames[path.Clean(shardName)] = true
	}
	index.shardNames = slices.Sorted(maps.Keys(shardNames))
	return nil
}

func (f *File) openShards(limits archiveLimits) error {
	indexed := make(map[string]*storedArray, len(f.index.WeightMap))
	for _, shardName := range f.index.shardNames {
		c, err := openContainer(filepath.Join(filepath.Dir(f.path), shardName), limits)
		if err != nil {
			return err
		}
		f.addContainer(c)
		for i := range c.arrays {
			if a := &c.arrays[i]; !a.isAttachment && path.Clean(f.index.WeightMap[a.name]) == shardName {
				indexed[a.name] = a
			}
		}
	}
	for name, shardName := range f.index.WeightMap {
		if indexed[name] == nil {
			return fmt.Errorf("%s: weight_map assigns %.200q to shard %.200q, which has no such array", f.path, name, shardName)
		}
	}
	maps.Copy(f.byName, indexed) // for a name in several shards, the index decides
	return nil
}

// encode returns the index of the rewritten shards: without the omitted arrays,
// and with their total size.
func (index *checkpointIndex) encode(shards []*outputFile, changes map[string]Change) ([]byte, error) {
	var totalBytes int64
	for _, shard := range shards {
		for _, a := range shard.arrays {
			totalBytes += a.sizeBytes
		}
	}
	updated := checkpointIndex{Metadata: map[string]jsontext.Value{}, WeightMap: maps.Clone(index.WeightMap), OtherMembers: index.OtherMembers}
	maps.Copy(updated.Metadata, index.Metadata)
	updated.Metadata["total_size"] = fmt.Append(nil, totalBytes)
	maps.DeleteFunc(updated.WeightMap, func(name, _ string) bool { return changes[name].Omit })
	text, err := json.Marshal(updated, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}
