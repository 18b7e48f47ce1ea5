// Strided lists, converts and permutes array files, draws layouts, and explains
// and times copies. Run "strided --help" for the subcommands.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"
)

// commands has one field for each subcommand. A subcommand's Run method may
// take an io.Writer (standard output), an errWriter and a context.Context.
type commands struct {
	List    listCmd    `cmd:"" help:"Print the names, dtypes, shapes and sizes of the arrays in a file."`
	Convert convertCmd `cmd:"" help:"Rewrite an array file in another format or dtype, keeping its axes."`
	Permute permuteCmd `cmd:"" help:"Rewrite an array file with its axes reordered."`
	Info    infoCmd    `cmd:"" help:"Print the CPU, the instruction set in use, and the Vulkan devices."`
	Show    showCmd    `cmd:"" help:"Draw a layout, in the terminal or as SVG."`
	Bench   benchCmd   `cmd:"" help:"Time copies on this machine."`
	Explain explainCmd `cmd:"" help:"Print the CPU plan and the GPU model's tiling and costs for a copy."`
	Analyze analyzeCmd `cmd:"" help:"Count a GPU tile's sectors and bank conflicts, and suggest a better layout."`
	GPU     gpuCmd     `cmd:"" name:"gpu" help:"Check the GPU model against a Vulkan device, or time the device."`
}

// errWriter is standard error, as a type of its own for kong to bind.
type errWriter io.Writer

// Exit statuses.
const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

// run executes one command line and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	printedHelp := false
	parser := kong.Must(&commands{},
		kong.Name("strided"),
		kong.Description("Move data between memory layouts."),
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { printedHelp = true }),
		kong.WithHyphenPrefixedParameters(true), // --axes -1,0,1
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.BindTo(stdout, (*io.Writer)(nil)),
		kong.BindTo(stderr, (*errWriter)(nil)),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if printedHelp {
		return 0
	}
	if err == nil {
		err = checkRepeatedFlags(command)
	}
	if err != nil {
		printError(stderr, fmt.Errorf("%w (%s)", err, getUsageHint(args, err)))
		return exitUsage
	}
	if err := command.Run(); err != nil {
		printError(stderr, err)
		return exitFailure
	}
	return 0
}

// checkRepeatedFlags rejects a second value for a single-valued flag, which kong
// would use in place of the first.
func checkRepeatedFlags(command *kong.Context) error {
	isSet := map[*kong.Flag]bool{}
	for _, element := range command.Path {
		flag := element.Flag
		if flag == nil || flag.IsCumulative() || flag.IsBool() {
			continue
		}
		if isSet[flag] {
			return fmt.Errorf("--%s is given more than once, but takes one value for the whole command", flag.Name)
		}
		isSet[flag] = true
	}
	return nil
}

var (
	surplusArgumentError = regexp.MustCompile(`unexpected argument|unknown flag -\d`)
	listFlag             = regexp.MustCompile(`^(--(?:axes|pattern|sizes?|shape|tensors))(=?)`)
)

// getUsageHint names the missing quotes if the shell seems to have split the value of a flag.
func getUsageHint(args []string, err error) string {
	for i, arg := range args {
		match := listFlag.FindStringSubmatch(arg)
		if match == nil || !surplusArgumentError.MatchString(err.Error()) {
			continue
		}
		next := i + 2 - len(match[2])
		if next < len(args) && !strings.HasPrefix(args[next], "--") {
			return fmt.Sprintf("%s takes one argument: put quotes around a value with spaces or wildcards, as in %[1]s '%s'", match[1],
				cmp.Or(map[string]string{"--axes": "2 0 1", "--pattern": "h w c -> c h w", "--tensors": "*.weight"}[match[1]], "..."))
		}
	}
	return "see strided --help"
}

// printError prints err on one line, even if a name in it has a line break.
func printError(w io.Writer, err error) {
	line := strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(err.Error())
	_, _ = fmt.Fprintln(w, "strided:", strings.TrimPrefix(line, "strided: "))
}
