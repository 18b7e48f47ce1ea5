package testutil

import (
	"runtime/debug"
	"slices"
	"testing"
)

// SkipIfRaceDetector skips a test of allocations: under the race detector, a sync.Pool drops items at random.
func SkipIfRaceDetector(t testing.TB) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector changes allocations")
	}
}
