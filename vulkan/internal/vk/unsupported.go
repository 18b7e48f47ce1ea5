//go:build !((linux || darwin || windows) && (amd64 || arm64)) || novulkan

package vk

import "errors"

func lookUpSymbol(string, string) (uintptr, error) {
	return 0, errors.New("this build cannot load it: that needs Linux, macOS or Windows on amd64 or arm64, without the novulkan tag")
}

// Without a loader these two are never reached.

func call(uintptr, []uintptr) uintptr { return 0 }

// NewCallback returns a null pointer.
func NewCallback(any) uintptr { return 0 }
