package benchmark

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const caseHeader = "name\tgroup\telem_bytes\tshape\tperm\n"

func TestReadCasesAcceptsSpreadsheetOutput(t *testing.T) {
	const clean = caseHeader + "a\tg\t4\t2,3\t1,0"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":           clean,
		"UTF-16":          utf16,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(caseHeader+"\n# note\na \tg\t 4\t(2, 3)\t[1, 0,]\n", "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"commas":          "Perm,Shape,Notes,Elem Bytes,GROUP,Name\n,,,,,\n\"1,0\", \"2,3\",slow,4.0,g,a\n,,,,,\n",
		"semicolons":      "sep=;\nMy cases;;\n\n#;name;group;dtype;shape;axes;\n1;a;g;float32;2 x 3;-1 0;\n",
		"size and a type": "name\tgroup\telem_bytes\tdtype\tshape\tperm\na\tg\t4\tint32\t2×3\t1,0\t\t",
	} {
		actual, err := ReadCases(strings.NewReader(text))
		require.NoError(t, err, name)
		assert.Equal(t, []Case{{Name: "a", Group: "g", ElementBytes: 4, Shape: []int{2, 3}, Order: []int{1, 0}}}, actual, name)
	}
}

func TestReadCasesGeneratesMissingNames(t *testing.T) {
	cases, err := ReadCases(strings.NewReader("shape,perm,dtype\n2x3x4,2 0 1,uint8"))
	require.NoError(t, err)
	assert.Equal(t, "e1_2x3x4_2.0.1", cases[0].Name)
}

func TestReadCasesNamesRowAndColumn(t *testing.T) {
	for text, expected := range map[string]string{
		"":                  "no header",
		"a\tg\t4\t2,3\t1,0": "no header",
		"shape,perm,dtype,note\n2,0,int8,\"a\n3,0,int8,b": "line 2",
		caseHeader:                                                  "no cases",
		"\nshape\tperm\n2\t0":                                       "row 2: the header has no column elem_bytes",
		"shape,perm,dtype,Shape":                                    "columns 1 and 4 both give the shape",
		"shape,perm,dtype\n2,3,1,0,int8":                            "row 2, column 4: the header has only 3 columns",
		"shape,perm,dtype,elem_bytes\n2,0,int8,2":                   "row 2, column 4 (elem_bytes)",
		caseHeader + "\n\na\tg\t4\t2,3":                             "row 4, column 5 (perm): the cell is empty",
		caseHeader + "a\tg\t5\t2,3\t1,0":                            "row 2, column 3 (elem_bytes): element size is 5",
		caseHeader + "a\tg\t4.5\t2,3\t1,0":                          "element size is 4.5",
		caseHeader + "a\tg\t4\t2,y\t1,0":                            `row 2, column 4 (shape): "2,y"`,
		caseHeader + "a\tg\t4\t2,,3\t1,0":                           `column 4 (shape): "2,,3"`,
		caseHeader + "a\tg\t4\t1,024,8\t2,1,0":                      "thousands separator",
		caseHeader + "a\tg\t4\t1,920x8\t2,1,0":                      "thousands separator",
		caseHeader + "a\tg\t4\t2,0\t1,0":                            "extent of 0",
		caseHeader + "a\tg\t4\t2,3\t1,1":                            `column 5 (perm): "1,1" is not a permutation`,
		caseHeader + "a\tg\t4\t128128\t1,0":                         "axes of shape [128128]",
		strings.Repeat("x", maxCaseFileBytes+1):                     "exceeds the limit",
		caseHeader + "a\tg\t4\t2000000000,2000000000,9\t1,0,2":      "too large",
		caseHeader + "a\tg\t4\t" + strings.Repeat("1,", 65) + "\t0": "more than 64 values",
	} {
		_, err := ReadCases(strings.NewReader(text))
		assert.ErrorContains(t, err, expected)
	}
}
