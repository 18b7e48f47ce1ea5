package benchmark

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxCaseFileBytes bounds a table of cases.
const maxCaseFileBytes = 4 << 20

type caseField int

const (
	nameField caseField = iota
	groupField
	elementField
	shapeField
	orderField
)

// fieldsByHeading has the headings in lower case, and with only their letters.
var fieldsByHeading = map[string]caseField{
	"name": nameField, "group": groupField, "shape": shapeField, "perm": orderField, "axes": orderField,
	"elembytes": elementField, "elementbytes": elementField, "dtype": elementField,
}

// ReadCaseFile is [ReadCases] for the file at path.
func ReadCaseFile(path string) ([]Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cases, err := ReadCases(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return cases, nil
}

// ReadCases reads a table of permutations, separated by tabs, commas or semicolons. Its header names the columns
// shape, perm (or axes) and elem_bytes (or dtype), and optionally name and group, in any order and letter case.
// Other columns, rows above the header, empty rows and rows that start with # are ignored.
func ReadCases(r io.Reader) ([]Case, error) {
	decoder := textunicode.BOMOverride(textunicode.UTF8.NewDecoder())
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, decoder), maxCaseFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxCaseFileBytes {
		return nil, fmt.Errorf("the table exceeds the limit of %d bytes", maxCaseFileBytes)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	for _, delimiter := range "\t,;" {
		reader := caseReader{Reader: csv.NewReader(strings.NewReader(text))}
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
		if reader.findHeader() {
			return reader.readRows()
		}
	}
	return nil, errors.New("no header: expected a row that names the columns shape, perm and elem_bytes, separated by tabs, commas or semicolons")
}

type caseReader struct {
	*csv.Reader
	header  []string
	columns map[caseField][]int // the indices of the columns that have the field's heading
}

// findHeader consumes the rows up to the first one that has the heading shape and at least one other column.
func (r *caseReader) findHeader() bool {
	for {
		var err error
		if r.header, err = r.Read(); err != nil {
			return false
		}
		r.columns = map[caseField][]int{}
		for index, heading := range r.header {
			if field, known := fieldsByHeading[normalizeHeading(heading)]; known {
				r.columns[field] = append(r.columns[field], index)
			}
		}
		if r.columns[shapeField] != nil && len(r.columns) > 1 {
			return true
		}
	}
}

func normalizeHeading(heading string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(heading, func(c rune) bool { return !unicode.IsLetter(c) }), ""))
}

func (r *caseReader) checkHeader() error {
	rowNumber, _ := r.FieldPos(0)
	for field, heading := range []string{nameField: "name", groupField: "group", elementField: "elem_bytes", shapeField: "shape", orderField: "perm"} {
		switch indices := r.columns[caseField(field)]; {
		case len(indices) == 0 && caseField(field) >= elementField:
			return fmt.Errorf("row %d: the header has no column %s", rowNumber, heading)
		case len(indices) > 1 && caseField(field) != elementField: // elem_bytes and dtype may both be present; parseRow compares them
			return fmt.Errorf("row %d: columns %d and %d both give the %s", rowNumber, indices[0]+1, indices[1]+1, heading)
		}
	}
	return nil
}

func (r *caseReader) readRows() ([]Case, error) {
	if err := r.checkHeader(); err != nil {
		return nil, err
	}
	r.LazyQuotes = false // an unclosed quote would otherwise consume the following rows
	var cases []Case
	for {
		row, err := r.Read()
		switch {
		case errors.Is(err, io.EOF) && cases == nil:
			return nil, errors.New("the table has a header and no cases")
		case errors.Is(err, io.EOF):
			return cases, nil
		case err != nil:
			return nil, err
		}
		if content := strings.TrimSpace(strings.Join(row, "")); content == "" || content[0] == '#' {
			continue
		}
		c, err := r.parseRow(row)
		if err != nil {
			rowNumber, _ := r.FieldPos(0)
			return nil, fmt.Errorf("row %d, %w", rowNumber, err)
		}
		cases = append(cases, c)
	}
}

func (r *caseReader) parseRow(row []string) (Case, error) {
	if len(row) > len(r.header) && strings.TrimSpace(strings.Join(row[len(r.header):], "")) != "" {
		return Case{}, fmt.Errorf("column %d: the header has only %d columns; quote each cell that contains %q", len(r.header)+1, len(r.header), r.Comma)
	}
	var c Case
	parsers := []func(cell string) error{
		nameField:  func(cell string) error { c.Name = cell; return nil },
		groupField: func(cell string) error { c.Group = cell; return nil },
		elementField: func(cell string) error {
			size, err := ParseElementBytes(cell)
			if err == nil && c.ElementBytes != 0 && size != c.ElementBytes {
				return fmt.Errorf("%q has %d bytes, but an earlier column gives %d", cell, size, c.ElementBytes)
			}
			c.ElementBytes = size
			return err
		},
		shapeField: func(cell string) (err error) { c.Shape, err = ParseShape(cell, c.ElementBytes); return err },
		orderField: func(cell string) (err error) { c.Order, err = ParseOrder(cell, c.Shape); return err },
	}
	for field, parse := range parsers {
		for _, index := range r.columns[caseField(field)] {
			cell := ""
			if index < len(row) {
				cell = strings.Join(strings.Fields(row[index]), " ")
			}
			err := parse(cell)
			if err != nil && cell == "" {
				err = errors.New("the cell is empty")
			}
			if err != nil {
				return Case{}, fmt.Errorf("column %d (%s): %w", index+1, strings.TrimSpace(r.header[index]), err)
			}
		}
	}
	c.Name = cmp.Or(c.Name, c.DescribePermutation())
	return c, nil
}
