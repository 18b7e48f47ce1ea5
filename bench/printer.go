package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/strided/strided/internal/benchmark"
)

// A printer writes the tables of one subcommand.
type printer struct {
	Markdown bool   `help:"Print Markdown tables, as docs/performance.md has them."`
	Page     string `type:"existingfile" placeholder:"FILE.md" help:"Also write the Markdown tables into this page, between the lines <!-- begin SUBCOMMAND --> and <!-- end SUBCOMMAND -->."`

	out     io.Writer
	section string // the subcommand's name
}

// printTables prints tables as they are.
func (p *printer) printTables(tables ...*benchmark.Table) error {
	return p.printForms(joinTables(tables, (*benchmark.Table).String), joinTables(tables, (*benchmark.Table).FormatMarkdown))
}

// printRatios prints every case as text, and only the summaries as Markdown.
func (p *printer) printRatios(tables ...*benchmark.RatioTable) error {
	return p.printForms(joinTables(tables, (*benchmark.RatioTable).String), joinTables(tables, func(t *benchmark.RatioTable) string {
		summary := t.TabulateSummary()
		summary.Title = t.Title
		return summary.FormatMarkdown()
	}))
}

func joinTables[T any](tables []T, format func(T) string) string {
	var texts []string
	for _, table := range tables {
		texts = append(texts, format(table))
	}
	return strings.Join(texts, "\n")
}

func (p *printer) printForms(text, markdown string) error {
	if p.Markdown {
		text = markdown
	}
	if _, err := io.WriteString(p.out, text); err != nil || p.Page == "" {
		return err
	}
	page, err := os.ReadFile(p.Page)
	if err != nil {
		return err
	}
	begin, end := fmt.Sprintf("<!-- begin %s -->", p.section), fmt.Sprintf("<!-- end %s -->", p.section)
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("--page %s: expected the line %s, and later %s", p.Page, begin, end)
	}
	return os.WriteFile(p.Page, []byte(before+begin+"\n"+markdown+"\n"+end+after), 0o666)
}
