package vk

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/internal/testutil"
)

func TestMissingLoaderIsAnError(t *testing.T) {
	_, err := LoadFrom("no-such-vulkan-library", "nor-this-one")
	assert.Error(t, err)
}

func TestLoadFromTriesEachLibrary(t *testing.T) {
	_, err := Load()
	testutil.RequireOrSkip(t, err)
	loader, err := LoadFrom(append([]string{"no-such-vulkan-library"}, listLibraryNames(runtime.GOOS)...)...)
	assert.NoError(t, err)
	assert.NotZero(t, loader.Command(0, "CreateInstance").Address)
}

func TestMacOSSearchesTheSDKAndHomebrew(t *testing.T) {
	assert.Subset(t, listLibraryNames("darwin"), []string{"/usr/local/lib/libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib"})
}
