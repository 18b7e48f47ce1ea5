package testutil

import (
	"os"
	"testing"
)

// IsVulkanRequired reports whether the variable STRIDED_REQUIRE_VULKAN is 1, as it is in CI.
func IsVulkanRequired() bool { return os.Getenv("STRIDED_REQUIRE_VULKAN") == "1" }

// RequireOrSkip skips the test if err is not nil, or fails it if [IsVulkanRequired] is also true.
func RequireOrSkip(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case IsVulkanRequired():
		t.Fatalf("STRIDED_REQUIRE_VULKAN=1, but: %v", err)
	default:
		t.Skipf("needs Vulkan: %v", err)
	}
}
