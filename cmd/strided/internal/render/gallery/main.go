// Gallery writes gallery.md and its pictures into the given directory. It generates each picture by
// running the command that the page shows above it.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gallery DOCS_DIRECTORY")
	}
	if err := writeGallery(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeGallery(docsDirectory string) error {
	if err := os.MkdirAll(filepath.Join(docsDirectory, "gallery"), 0o777); err != nil {
		return err
	}
	var page strings.Builder
	page.WriteString(introduction)
	for _, e := range galleryEntries {
		if e.section != "" {
			fmt.Fprintf(&page, "\n## %s\n", e.section)
		}
		svg := "gallery/" + e.file + ".svg"
		show := exec.Command("go", append([]string{"run", "github.com/strided/strided/cmd/strided", "show", "-o", filepath.Join(docsDirectory, svg)}, e.args...)...)
		if output, err := show.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", e.file, err, output)
		}
		fmt.Fprintf(&page, "\n%s\n\n```sh\nstrided show %s\n```\n\n![%s](%s)\n", e.caption, quoteArguments(e.args), strings.ReplaceAll(e.file, "-", " "), svg)
	}
	return os.WriteFile(filepath.Join(docsDirectory, "gallery.md"), []byte(page.String()), 0o666)
}

func quoteArguments(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if words[i] = arg; strings.Contains(arg, "(") {
			words[i] = "'" + arg + "'"
		}
	}
	return strings.Join(words, " ")
}
