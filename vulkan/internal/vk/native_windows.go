//go:build (amd64 || arm64) && !novulkan

package vk

import "golang.org/x/sys/windows"

func lookUpSymbol(library, symbol string) (uintptr, error) {
	handle, err := windows.LoadLibraryEx(library, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if err != nil {
		return 0, &windows.DLLError{Err: err, ObjName: library, Msg: library + ": " + err.Error()}
	}
	return windows.GetProcAddress(handle, symbol)
}
