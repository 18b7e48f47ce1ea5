package main

import (
	"bufio"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/strided/strided/arrayfile"
)

type listCmd struct {
	File string `arg:"" help:"A .npy, .npz or .safetensors file, or the index.json of a sharded checkpoint."`
	JSON bool   `name:"json" help:"Print a JSON array with an object for each array."`
}

// listRow describes one array. If its header is unusable, only Name and Error are set.
type listRow struct {
	Name        string `json:"name"`
	DType       string `json:"dtype,omitzero"`
	Shape       []int  `json:"shape,omitzero"`
	SizeBytes   *int64 `json:"size_bytes,omitzero"`
	BigEndian   bool   `json:"big_endian,omitzero"`
	ColumnMajor bool   `json:"column_major,omitzero"`
	Shard       string `json:"shard,omitzero"`
	Error       string `json:"error,omitzero"`
}

func (c *listCmd) Run(stdout io.Writer) error {
	file, err := arrayfile.Open(c.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	out, printRows := bufio.NewWriter(stdout), printListTable
	if c.JSON {
		printRows = printListJSON
	}
	return cmp.Or(printRows(out, listRows(file)), out.Flush())
}

// listRows yields the rows one at a time, because a file may have millions of arrays.
func listRows(file *arrayfile.File) iter.Seq[listRow] {
	return func(yield func(listRow) bool) {
		for _, name := range file.Names() {
			info, err := file.Info(name)
			row := listRow{Name: name, DType: info.TypeName, Shape: info.Shape, SizeBytes: new(info.SizeBytes), BigEndian: info.BigEndian, ColumnMajor: info.ColumnMajor}
			if err != nil {
				row = listRow{Name: name, Error: errors.Unwrap(err).Error()}
			} else if file.IsSharded() {
				row.Shard = filepath.Base(info.Path)
			}
			if !yield(row) {
				return
			}
		}
	}
}

func printListJSON(out io.Writer, rows iter.Seq[listRow]) error {
	// Old zip tools and version 1.0 of .npy write names that are not UTF-8.
	encoder := jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err := encoder.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for row := range rows {
		if err := json.MarshalEncode(encoder, row); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndArray)
}

func printListTable(out io.Writer, rows iter.Seq[listRow]) error {
	const rowsPerSection = 10_000 // tabwriter buffers all the rows that it aligns
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NAME\tDTYPE\tSHAPE\tBYTES")
	rowCount, totalBytes := 0, uint64(0)
	for row := range rows {
		if rowCount++; rowCount%rowsPerSection == 0 {
			_ = table.Flush() // out keeps its first error
		}
		if row.Error != "" {
			_, _ = fmt.Fprintf(table, "%s\t-\t-\t- (%s)\n", quoteUnprintable(row.Name), row.Error)
			continue
		}
		shape := strings.ReplaceAll(fmt.Sprint(row.Shape), " ", ", ")
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%d\n", quoteUnprintable(row.Name), quoteUnprintable(row.DType), shape, *row.SizeBytes)
		totalBytes += uint64(*row.SizeBytes)
	}
	_, _ = fmt.Fprintf(table, "%s, %s\n", english.Plural(rowCount, "array", ""), humanize.IBytes(totalBytes))
	return table.Flush()
}

// quoteUnprintable quotes text from a file if it is empty or could control the terminal.
func quoteUnprintable(text string) string {
	if quoted := strconv.Quote(text); text == "" || quoted[1:len(quoted)-1] != text {
		return quoted
	}
	return text
}
