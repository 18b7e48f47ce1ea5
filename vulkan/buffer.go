package vulkan

import (
	"fmt"
	"unsafe"

	"github.com/strided/strided/vulkan/internal/vk"
)

// A Buffer is memory on a device.
type Buffer struct {
	device         *Device
	handle, memory vk.Handle
	size           int
	mapped         []byte // for a buffer in host memory
}

// Scalar is the element types of uploads and downloads. Pass other pointer-free data as bytes.
type Scalar interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 |
		~float32 | ~float64 | ~complex64 | ~complex128
}

const stagingBytes = 16 << 20

// NewBuffer allocates size bytes of zeros.
func (d *Device) NewBuffer(size int) (b *Buffer, err error) {
	err = d.runLocked(func() error {
		if b, err = d.allocate(size, false); err != nil {
			return err
		}
		if err := d.submit(func() { d.api.CmdFillBuffer.Call(d.commandBuffer, b.handle, 0, b.getCapacity(), 0) }); err != nil {
			b.free()
			b = nil
			return err
		}
		return nil
	})
	return b, err
}

// getCapacity includes all of the aligned vector that contains the last byte.
func (b *Buffer) getCapacity() uint64 { return (uint64(max(b.size, 1)) + 15) &^ 15 }

func (d *Device) allocate(size int, onHost bool) (*Buffer, error) {
	if size < 0 {
		return nil, fmt.Errorf("%w: size = %d, expected at least 0 bytes", ErrInvalid, size)
	}
	b := &Buffer{device: d, size: size}
	if b.getCapacity() > d.maxAllocationBytes {
		return nil, fmt.Errorf("%w: %w: size = %d, expected at most maxMemoryAllocationSize = %d bytes", ErrOutOfMemory, ErrLimit, size, d.maxAllocationBytes)
	}
	// Exceeding this limit is undefined behavior, which not every driver reports.
	if limit := d.limits.MaxMemoryAllocationCount; uint64(len(d.buffers)) >= uint64(limit) {
		return nil, fmt.Errorf("%w: %w: the device has %d buffers, expected fewer than maxMemoryAllocationCount = %d", ErrOutOfMemory, ErrLimit, len(d.buffers), limit)
	}
	d.buffers[b] = true
	if err := b.bindMemory(onHost); err != nil {
		b.free()
		return nil, fmt.Errorf("%w, for a buffer of %d bytes", err, size)
	}
	return b, nil
}

func (b *Buffer) bindMemory(onHost bool) error {
	d := b.device
	if err := d.createObject(d.api.CreateBuffer, &vk.BufferCreateInfo{
		SType: vk.StructureTypeBufferCreateInfo, Size: b.getCapacity(),
		Usage: vk.BufferUsageStorageBufferBit | vk.BufferUsageTransferSrcBit | vk.BufferUsageTransferDstBit,
	}, &b.handle); err != nil {
		return err
	}
	var requirements vk.MemoryRequirements
	d.api.GetBufferMemoryRequirements.Call(d.device, b.handle, &requirements)
	const visible = vk.MemoryPropertyHostVisibleBit | vk.MemoryPropertyHostCoherentBit
	preferredFlags := []uint32{vk.MemoryPropertyDeviceLocalBit}
	if onHost {
		preferredFlags = []uint32{visible | vk.MemoryPropertyHostCachedBit, visible}
	}
	index, ok := d.findMemoryType(requirements, preferredFlags)
	if !ok {
		return fmt.Errorf("%w: no memory heap has %d bytes", ErrOutOfMemory, requirements.Size)
	}
	if err := d.createObject(d.api.AllocateMemory, &vk.MemoryAllocateInfo{
		SType: vk.StructureTypeMemoryAllocateInfo, AllocationSize: requirements.Size, MemoryTypeIndex: index,
	}, &b.memory); err != nil {
		return err
	}
	if err := d.api.BindBufferMemory.CallChecked(d.device, b.handle, b.memory, 0); err != nil || !onHost {
		return err
	}
	var start *byte
	if err := d.api.MapMemory.CallChecked(d.device, b.memory, 0, b.getCapacity(), 0, &start); err != nil {
		return err
	}
	b.mapped = unsafe.Slice(start, b.size)
	return nil
}

// findMemoryType returns the first memory type for the first of preferredFlags that any type has.
func (d *Device) findMemoryType(requirements vk.MemoryRequirements, preferredFlags []uint32) (uint32, bool) {
	for _, flags := range preferredFlags {
		for i, t := range d.memory.MemoryTypes[:d.memory.MemoryTypeCount] {
			if requirements.MemoryTypeBits>>i&1 != 0 && t.PropertyFlags&flags == flags && d.memory.MemoryHeaps[t.HeapIndex].Size >= requirements.Size {
				return uint32(i), true
			}
		}
	}
	return 0, false
}

// Size returns the buffer's length in bytes.
func (b *Buffer) Size() int {
	if b == nil {
		return 0
	}
	return b.size
}

// Close frees the buffer. Closing again, or after the device, does nothing.
func (b *Buffer) Close() error {
	if b != nil && b.device != nil {
		b.device.mu.Lock()
		defer b.device.mu.Unlock()
		b.free()
	}
	return nil
}

func (b *Buffer) free() {
	if d := b.device; d.buffers[b] {
		delete(d.buffers, b)
		d.api.DestroyBuffer.Call(d.device, b.handle, nil)
		d.api.FreeMemory.Call(d.device, b.memory, nil)
	}
}

// checkBuffer checks that b is an open buffer of d with at least size bytes.
func (d *Device) checkBuffer(name string, b *Buffer, size int) error {
	switch {
	case b == nil || b.device != d:
		return fmt.Errorf("%w: %s is nil or not a buffer of this device", ErrInvalid, name)
	case !d.buffers[b]:
		return fmt.Errorf("%w of %s", ErrClosed, name)
	case b.size < size:
		return fmt.Errorf("%w: %s has %d bytes, expected at least %d", ErrInvalid, name, b.size, size)
	}
	return nil
}

// Upload writes data to the buffer, from an offset that counts elements of T.
func (b *Buffer) Upload[T Scalar](offset int, data []T) error {
	return b.transfer(offset, data, (*Buffer).upload)
}

// Download fills data from the buffer, from an offset that counts elements of T.
func (b *Buffer) Download[T Scalar](offset int, data []T) error {
	return b.transfer(offset, data, (*Buffer).download)
}

func (b *Buffer) transfer[T Scalar](offset int, data []T, move func(*Buffer, int, []byte) error) error {
	if b == nil {
		return fmt.Errorf("%w: the buffer is nil", ErrInvalid)
	}
	return b.device.runLocked(func() error {
		if err := b.device.checkBuffer("the buffer", b, 0); err != nil {
			return err
		}
		size := int(unsafe.Sizeof(data[0]))
		if offset < 0 || offset > b.size/size-len(data) {
			return fmt.Errorf("%w: offset = %d and len(data) = %d, expected a range within the buffer's %d elements of %d bytes", ErrInvalid, offset, len(data), b.size/size, size)
		}
		return move(b, offset*size, viewAsBytes(data))
	})
}

func viewAsBytes[T Scalar](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(data[0])))
}

func (b *Buffer) upload(offset int, data []byte) error {
	return b.device.transferChunks(offset, data, func(staging *Buffer, offset int, chunk []byte) error {
		copy(staging.mapped, chunk)
		return b.device.copyBytes(b, offset, staging, 0, len(chunk))
	})
}

func (b *Buffer) download(offset int, data []byte) error {
	return b.device.transferChunks(offset, data, func(staging *Buffer, offset int, chunk []byte) error {
		if err := b.device.copyBytes(staging, 0, b, offset, len(chunk)); err != nil {
			return err
		}
		copy(chunk, staging.mapped)
		return nil
	})
}

func (d *Device) transferChunks(offset int, data []byte, move func(staging *Buffer, offset int, chunk []byte) error) (err error) {
	if d.staging == nil {
		d.staging, err = d.allocate(stagingBytes, true)
	}
	for start := 0; start < len(data) && err == nil; start += stagingBytes {
		err = move(d.staging, offset+start, data[start:min(len(data), start+stagingBytes)])
	}
	return err
}

func (d *Device) copyBytes(dst *Buffer, to int, src *Buffer, from, size int) error {
	return d.submit(func() {
		d.api.CmdCopyBuffer.Call(d.commandBuffer, src.handle, dst.handle, 1, &vk.BufferCopy{SrcOffset: uint64(from), DstOffset: uint64(to), Size: uint64(size)})
	})
}
