// Package pix converts between images, video frames and tensors.
//
// [ToTensor] and [FromTensor] convert between any [image.Image] and a model's input or output, and
// [Copy] between two images. Each makes one pass over memory. The frame types [BGRA], [BGRX], [RGB24],
// [BGR24], [NV12], [NV21], [I420] and [YUYV] are images over the memory of a camera, a decoder or a
// screen capture. [View] and [RGB] describe an image's own bytes to package strided, and [Orient]
// applies an EXIF orientation.
package pix

import "errors"

// Match these with [errors.Is]. Errors about shapes, slices and options are those of package strided.
var (
	// ErrFormat is an image of a type that the call does not accept.
	ErrFormat = errors.New("pix: unsupported image type")
	// ErrMalformed is a nil image, or one whose fields are inconsistent, such as a plane that is too short.
	ErrMalformed = errors.New("pix: malformed image")
	// ErrOrientation is an EXIF orientation outside 0 to 8.
	ErrOrientation = errors.New("pix: invalid orientation")
)
