package audit_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/arch/arm64/arm64asm"
)

var scalableRegister = regexp.MustCompile(`\b[zp]\d+\b`)

// disassemble accepts only ARMv8.0, the baseline of arm64.
func disassemble(word uint32) (string, error) {
	decoded, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, word))
	text := arm64asm.GNUSyntax(decoded)
	if err == nil && scalableRegister.MatchString(text) {
		err = fmt.Errorf("%s needs SVE", text)
	}
	return text, err
}

func findMismatchedWordComments(f function) (violations []string) {
	for _, i := range f.body {
		if i.opcode != "WORD" {
			continue
		}
		word, _ := strconv.ParseUint(strings.TrimPrefix(i.operands, "$"), 0, 32) // 0 is no instruction
		text, err := disassemble(uint32(word))
		if err != nil || strings.ReplaceAll(text, " ", "") != strings.ReplaceAll(i.comment, " ", "") {
			violations = append(violations, fmt.Sprintf("%v is %q, expected %q", i, text, i.comment))
		}
	}
	return violations
}

// R18 is the platform's, R27 the assembler's, R28 the goroutine's, and R29 and R30 contain the frame and the return address.
var (
	findReservedOperands = forbidPattern("", `\b(R18\w*|R2[789]|R30|g|LR)\b`)
	reservedWordOperand  = regexp.MustCompile(`\b[xw](18|2[789]|30)\b`)
)

func findReservedRegisters(f function) []string {
	violations := findReservedOperands(f)
	for _, i := range f.body {
		if i.opcode == "WORD" && reservedWordOperand.MatchString(i.comment) {
			violations = append(violations, i.comment)
		}
	}
	return violations
}

func TestARM64AssemblyFollowsRules(t *testing.T) {
	const kernel = "TEXT ·aNEON(SB), $0\n"
	checkRules(t, "copy_arm64.s", []rule{
		{"each WORD matches its comment", findMismatchedWordComments, []string{
			kernel + "WORD $0xac000660 // stnp q0, q2, [x19]", kernel + "WORD $0xac000660", kernel + "WORD $0 // nop",
		}},
		{"reserved registers are not used", findReservedRegisters, []string{
			kernel + "MOVD R1, R18_PLATFORM", kernel + "ADD $1, g", kernel + "MOVD (R27), R0", kernel + "WORD $0xac0007a0 // stnp q0, q1, [x29]",
		}},
		{"no optional ARMv8.0 extension", forbidPattern("", `^(AES|SHA|CRC32|VPMULL)`), []string{kernel + "CRC32B R1, R2"}},
	})
}

func TestARM64NeedsNoLaterExtension(t *testing.T) {
	for name, word := range map[string]uint32{"bfcvtn": 0x0ea16800, "eor3": 0xce020c20, "ldadd": 0xf8210040, "SVE's zip1": 0x05226020} {
		_, err := disassemble(word)
		require.Error(t, err, "the disassembler accepts %s, which is not in ARMv8.0", name)
	}

	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	assembler := exec.Command("go", "tool", "asm", "-S", "-p", "strided", "-o", filepath.Join(t.TempDir(), "out.o"),
		"-I", filepath.Join(strings.TrimSpace(string(goroot)), "pkg", "include"), rootDirectory+"copy_arm64.s")
	assembler.Env = append(os.Environ(), "GOARCH=arm64")
	listing, err := assembler.CombinedOutput()
	require.NoError(t, err, "%.1000s", listing)

	words, inCode := map[uint32]bool{}, false
	dump := regexp.MustCompile(`^\t0x[0-9a-f]+((?: [0-9a-f]{2}){4,16})  `)
	for line := range strings.Lines(string(listing)) {
		if !strings.HasPrefix(line, "\t") {
			inCode = strings.Contains(line, " STEXT")
		} else if match := dump.FindStringSubmatch(line); inCode && match != nil {
			code, err := hex.DecodeString(strings.ReplaceAll(match[1], " ", ""))
			require.NoError(t, err)
			for ; len(code) > 0; code = code[4:] {
				words[binary.LittleEndian.Uint32(code)] = true
			}
		}
	}
	delete(words, 0) // padding
	require.NotEmpty(t, words)
	for word := range words {
		_, err := disassemble(word)
		assert.NoError(t, err, "%#08x", word)
	}
}
