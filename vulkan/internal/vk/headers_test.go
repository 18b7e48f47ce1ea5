package vk

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
)

// TestAgainstHeaders has a C compiler confirm every constant, structure size, field offset and
// field size against Khronos's header.
func TestAgainstHeaders(t *testing.T) {
	const include = "#include <stddef.h>\n#include <vulkan/vulkan_core.h>\n"
	cc := func(program string, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "cc", append(args, "-x", "c", "-")...)
		cmd.Stdin = strings.NewReader(include + program)
		return cmd.CombinedOutput()
	}
	header, err := cc("", "-E", "-dD")
	if err != nil {
		testutil.RequireOrSkip(t, fmt.Errorf("a C compiler with vulkan_core.h: %w: %s", err, header))
	}
	// The Go names differ from C's only in prefix, case and underscores.
	normalize := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	constants, fields := map[string]string{}, map[string]string{}
	for _, name := range regexp.MustCompile(`\w+`).FindAllString(string(header), -1) {
		if strings.HasPrefix(name, "VK_") {
			constants[normalize(name[3:])] = name
		} else if name[0] >= 'a' && !strings.Contains(name, "_") {
			fields[normalize(name)] = name
		}
	}

	var program strings.Builder
	assert := func(expression string, value any) {
		fmt.Fprintf(&program, "_Static_assert(%s == %v, %q);\n", expression, value, expression)
	}
	sizes := types.SizesFor("gc", "amd64")
	scope := checkDeclarations(t, "constants.go", "structs.go")
	for _, name := range scope.Names() {
		object := scope.Lookup(name)
		if constant, ok := object.(*types.Const); ok {
			assert(constants[normalize(name)], constant.Val())
		} else if structure, ok := object.Type().Underlying().(*types.Struct); ok {
			assert("sizeof(Vk"+name+")", sizes.Sizeof(structure))
			var before []*types.Var
			for field := range structure.Fields() {
				if before = append(before, field); field.Name() != "_" {
					member := fields[normalize(field.Name())]
					assert("offsetof(Vk"+name+", "+member+")", sizes.Offsetsof(before)[len(before)-1])
					assert("sizeof(((Vk"+name+"*)0)->"+member+")", sizes.Sizeof(field.Type()))
				}
			}
		}
	}
	require.Contains(t, program.String(), "offsetof(VkPhysicalDeviceLimits, timestampPeriod)")
	out, err := cc(program.String(), "-fsyntax-only")
	require.NoError(t, err, "%s", out)
}

func checkDeclarations(t *testing.T, names ...string) *types.Scope {
	set := token.NewFileSet()
	var files []*ast.File
	parse := func(name string, text any) {
		file, err := parser.ParseFile(set, name, text, 0)
		require.NoError(t, err)
		files = append(files, file)
	}
	parse("scalars.go", "package vk; type Handle uintptr; type Result int32")
	for _, name := range names {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		parse(name, text)
	}
	pkg, err := (&types.Config{Importer: importer.Default()}).Check("vk", set, files, nil)
	require.NoError(t, err)
	return pkg.Scope()
}
