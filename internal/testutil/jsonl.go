package testutil

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// ReadJSONL runs check as a subtest on every line of testdata/name.jsonl, decoded into a V.
func ReadJSONL[V any](t *testing.T, name string, check func(t *testing.T, v V)) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".jsonl"))
	require.NoError(t, err)
	require.NotEmpty(t, bytes.TrimSpace(text))
	for i, line := range bytes.Split(text, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		t.Run(fmt.Sprint("line", i+1), func(t *testing.T) {
			var v V
			require.NoError(t, json.Unmarshal(line, &v))
			check(t, v)
			if t.Failed() {
				t.Logf("case: %s", line)
			}
		})
	}
}
