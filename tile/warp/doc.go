// Package warp models memory accesses on a GPU, without a GPU: which lane accesses which address,
// what that costs in memory sectors and shared-memory wavefronts, and which tiling is best.
//
// A [Device] describes the hardware, and [Device.Cost] returns the cost of one access of a warp.
//
// For your own kernel, describe each pass over a tile as a [Use]. [Device.GlobalCost] and
// [Device.SharedCost] sum its cost, and [Device.Arrange] finds the swizzle and padding that minimize
// it. [Device.LoadCost] does the same for the loaders of package tile.
//
// For a copy between two layouts, [Device.Plan] selects a [Schedule], [Device.PlanWith] takes the
// caller's, and [Plan.Emulate] runs either lane by lane. Package vulkan runs these plans on a real
// device, and validates the model against it.
package warp
