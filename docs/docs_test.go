// Package docs_test checks the Markdown files of the repository against its code.
package docs_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = ".."

// readPages returns the text of every Markdown file, by its path.
func readPages(t *testing.T) map[string]string {
	pages := map[string]string{}
	require.NoError(t, filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".md" {
			return err
		}
		text, err := os.ReadFile(name)
		pages[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		return err
	}))
	require.NotEmpty(t, pages)
	return pages
}

// A compiler type-checks blocks of Go against the packages that the go command builds.
type compiler struct {
	files       *token.FileSet
	importer    types.Importer
	pathsByName map[string]string // import path of each package that a block may use without importing it
}

// importablePath matches the standard library and this module.
var importablePath = regexp.MustCompile(`^[^.]+$|/strided\b`)

func newCompiler(t *testing.T) compiler {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Name}} {{.Export}}",
		".", "./layout/...", "./tile/...", "./pix", "./tensor", "./arrayfile", "./vulkan", "bufio", "image/jpeg", "image/png", "log", "math/rand/v2", "testing")
	list.Dir, list.Stderr = root, os.Stderr
	out, err := list.Output()
	require.NoError(t, err)

	c, exports := compiler{files: token.NewFileSet(), pathsByName: map[string]string{}}, map[string]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		exports[fields[0]] = fields[2]
		if importablePath.MatchString(fields[0]) && !strings.Contains(fields[0], "internal") {
			c.pathsByName[fields[1]] = fields[0]
		}
	}
	c.importer = importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	return c
}

var (
	wholeFile    = regexp.MustCompile(`(?m)^package \w+`)
	declarations = regexp.MustCompile(`(?m)^(func (\w|\(\w+ \*?\w+\) \w)|import [("])`)
	qualifier    = regexp.MustCompile(`(?:^|[^.\w])([a-z]\w*)\.[A-Z]`)
)

// checkBlock compiles a block that begins at a line of a page. A whole file must compile unchanged.
// A fragment gets a package clause and its imports, may leave variables unused,
// and unless it declares a function becomes the body of one, which may return an error.
func (c compiler) checkBlock(page string, line int, block string) error {
	source, fragment := fmt.Sprintf("\n//line %s:%d\n%s", page, line, block), !wholeFile.MatchString(block)
	if fragment {
		if !declarations.MatchString(block) {
			source = "func _() error {" + source + "\nreturn nil }"
		}
		for _, match := range qualifier.FindAllStringSubmatch(block, -1) {
			if spec := fmt.Sprintf("%q", c.pathsByName[match[1]]); spec != `""` && !strings.Contains(source, spec) {
				source = "import " + spec + "\n" + source
			}
		}
		source = "package fragment\n" + source
	}
	file, err := parser.ParseFile(c.files, "", source, 0)
	if err != nil {
		return err
	}
	var typeErrors []error
	config := types.Config{Importer: c.importer, Error: func(err error) {
		if !fragment || !strings.Contains(err.Error(), " and not used") {
			typeErrors = append(typeErrors, err)
		}
	}}
	_, _ = config.Check(file.Name.Name, c.files, []*ast.File{file}, nil) // reports through config.Error
	return errors.Join(typeErrors...)
}

var goBlock = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```")

func TestGoBlocksCompile(t *testing.T) {
	c := newCompiler(t)
	assert.NoError(t, c.checkBlock("good.md", 1, "l := layout.RowMajor(2, 3)\nfmt.Println(strided.ISA())"))
	assert.ErrorContains(t, c.checkBlock("bad.md", 7, "\nlayout.RowMajor(`2`)"), "bad.md:8")
	assert.ErrorContains(t, c.checkBlock("bad.md", 1, "package main\nfunc main() { unused := 1 }"), "unused")

	for name, text := range readPages(t) {
		for _, match := range goBlock.FindAllStringSubmatchIndex(text, -1) {
			assert.NoError(t, c.checkBlock(name, 1+strings.Count(text[:match[2]], "\n"), text[match[2]:match[3]]))
		}
	}
}

var (
	fencedCode  = regexp.MustCompile("(?s)```.*?```")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// listAnchors returns the anchors that GitHub generates for the headings of a page.
func listAnchors(text string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(text, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinkTargetsExist(t *testing.T) {
	pages := readPages(t)
	for name, text := range pages {
		prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(text, ""), "")
		for _, link := range localLink.FindAllStringSubmatch(prose, -1) {
			target, anchor := name, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, name)
			if page, isPage := pages[target]; isPage && anchor != "" {
				assert.Contains(t, listAnchors(page), anchor, "%s links to %s", name, target)
			}
		}
	}
}
