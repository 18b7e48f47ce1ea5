// Package vulkan copies between any two layouts on a GPU, with no cgo.
//
// [Open] finds a device through the system's Vulkan loader, on Linux, Windows or macOS (amd64 or
// arm64). The device needs Vulkan 1.2 with 8- and 16-bit storage. [Device.Copy] and [Device.NewPlan]
// take their schedules from package warp, and [Device.Validate] checks that the device accesses
// exactly the addresses that the model predicts. [Device.TimeAccesses] times any access pattern.
//
// On Linux, importing this package makes a program link dynamically to the C library, even with
// CGO_ENABLED=0. The build tag novulkan keeps it static; Open then returns [ErrNoLoader].
package vulkan
