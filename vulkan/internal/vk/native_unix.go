//go:build (linux || darwin) && (amd64 || arm64) && !novulkan

package vk

import "github.com/ebitengine/purego"

func lookUpSymbol(library, symbol string) (uintptr, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	return purego.Dlsym(handle, symbol)
}
