// Package arrayfile reads, maps and writes .npy, .npz and .safetensors files, and
// reads sharded checkpoints.
//
// [Open] gives access to a file's arrays as tensors. [WriteFile] writes tensors,
// and [Rewrite] copies a file with other axes, dtypes or another format. Both are
// atomic and use bounded memory, however large the arrays are.
//
// Nothing is ever unpickled, and every size in a header is checked against the
// size of the file before memory is allocated for it.
package arrayfile
