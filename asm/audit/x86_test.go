package audit_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The extensions that a kernel may use, by the end of its name. The root package must detect the same ones.
var (
	baselineAMD64 = []string{"CMOV", "MMX+", "SSE", "SSE2"}
	avx2          = slices.Concat(baselineAMD64, []string{"AVX", "AVX2", "F16C", "FMA3"})
	avx512        = slices.Concat(avx2, []string{"AVX512F", "AVX512BW", "AVX512VL", "AVX512DQ"})
	extensions    = map[string][]string{"AVX2": avx2, "AVX512": avx512, "VBMI": slices.Concat(avx512, []string{"AVX512VBMI"})}
)

func findUnsupportedExtensions(f function) []string {
	for suffix, allowed := range extensions {
		if strings.HasSuffix(f.name, suffix) {
			return slices.DeleteFunc(slices.Clone(f.requires), func(e string) bool { return slices.Contains(allowed, e) })
		}
	}
	return []string{"its name has no instruction set suffix"}
}

var wideRegister = regexp.MustCompile(`\b[YZ]\d+\b`)

func findMissingVZEROUPPER(f function) (violations []string) {
	wide := slices.ContainsFunc(f.body, func(i instruction) bool { return wideRegister.MatchString(i.operands) })
	for n, i := range f.body {
		if wide && i.opcode == "RET" && (n == 0 || f.body[n-1].opcode != "VZEROUPPER") {
			violations = append(violations, "RET without VZEROUPPER")
		}
	}
	return violations
}

func TestAMD64AssemblyFollowsRules(t *testing.T) {
	const kernel = "TEXT ·aAVX2(SB), $0\n"
	checkRules(t, "copy_amd64.s", []rule{
		{"only the extensions that select it", findUnsupportedExtensions, []string{
			"// Requires: AVX, AVX512F\n" + kernel, "// Requires: AVX512VBMI\nTEXT ·aAVX512(SB), $0", "TEXT ·a(SB), $0",
		}},
		// Avo does not list AVX-512 for an AVX instruction to which it has given one of these registers.
		{"no AVX-512 register in AVX2", forbidPattern("AVX2", `\b([XY](1[6-9]|[23]\d)|Z\d+|K[0-7])\b`), []string{
			kernel + "VPOR Y1, Y16, Y2", kernel + "VMOVQ X31, (AX)", kernel + "KMOVQ AX, K1",
		}},
		{"only VEX and EVEX encodings", forbidPattern("", `^[^V].*\b[XM]\d+\b`), []string{kernel + "MOVQ AX, X0", kernel + "PXOR X1, X1"}},
		{"no raw bytes, which the rules cannot decode", forbidPattern("", `^(BYTE|WORD|LONG|QUAD) `), []string{kernel + "BYTE $0x90"}},
		{"VZEROUPPER before each return", findMissingVZEROUPPER, []string{
			kernel + "VPOR Y1, Y1, Y1\nRET", kernel + "VPOR Y1, Y1, Y1\nVZEROUPPER\nend:\nRET",
		}},
		// Profilers follow BP, and the linker uses R15 in plugins.
		{"BP and R15 are not used", forbidPattern("", `\b(BPB?|R15B?)\b`), []string{kernel + "MOVQ AX, BP", kernel + "MOVB (AX)(R15*1), CL"}},
	})
}

func TestAllowedExtensionsAreDetected(t *testing.T) {
	source := readRootFile(t, "isa_amd64.go")
	for _, extension := range extensions["VBMI"][len(baselineAMD64):] {
		assert.Regexp(t, `cpuid\.`+extension+`\b`, source)
	}
}
