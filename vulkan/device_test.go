package vulkan

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan/internal/vk"
)

// openDevice returns a device on which any message from the validation layer fails the test.
func openDevice(t *testing.T) *Device {
	t.Helper()
	d, err := Open(Options{Layer: func(message string) { t.Error(message) }})
	testutil.RequireOrSkip(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d
}

func newRandomBuffer(t *testing.T, d *Device, size int) (*Buffer, []byte) {
	t.Helper()
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(len(d.buffers))}).Read(data)
	b, err := d.NewBuffer(size)
	require.NoError(t, err)
	require.NoError(t, b.Upload(0, data))
	return b, data
}

func requireContents(t *testing.T, b *Buffer, expected []byte) {
	t.Helper()
	actual := make([]byte, b.Size())
	require.NoError(t, b.Download(0, actual))
	require.True(t, bytes.Equal(expected, actual))
}

func requireCorrectCopy(t *testing.T, d *Device, to, from layout.Layout, size int) (dst, src *Buffer) {
	t.Helper()
	dst, expected := newRandomBuffer(t, d, to.Span()*size)
	src, data := newRandomBuffer(t, d, from.Span()*size)
	require.NoError(t, d.Copy(dst, to, src, from, size))
	require.NoError(t, strided.Copy(expected, to.Bytes(size), data, from.Bytes(size)))
	requireContents(t, dst, expected)
	return dst, src
}

var rows, columns = layout.RowMajor(40, 50), layout.ColumnMajor(40, 50)

func TestUseAfterClose(t *testing.T) {
	d := openDevice(t)
	p, err := d.NewPlan(rows, rows, 1)
	require.NoError(t, err)
	b, data := newRandomBuffer(t, d, 2000)
	closed, _ := newRandomBuffer(t, d, 2000)
	require.NoError(t, errors.Join(closed.Close(), closed.Close()))
	assert.ErrorIs(t, closed.Upload(0, data), ErrClosed)
	assert.ErrorIs(t, p.Run(b, closed), ErrClosed)
	require.NoError(t, errors.Join(p.Close(), p.Close()))
	assert.ErrorIs(t, p.Run(b, b), ErrClosed)

	require.NoError(t, d.Close())
	assert.ErrorIs(t, b.Download(0, data), ErrClosed)
	assert.ErrorIs(t, d.Copy(b, rows, b, rows, 1), ErrClosed)
	_, err = d.NewBuffer(1)
	assert.ErrorIs(t, err, ErrClosed)
	_, err = d.NewPlan(rows, rows, 1)
	assert.ErrorIs(t, err, ErrClosed)
	assert.NoError(t, b.Close())
}

// injectResult makes a command return a result in place of its work, until restore is called.
func injectResult(c *vk.Command, result vk.Result) (restore func()) {
	original := *c
	c.Address = vk.NewCallback(func() uintptr { return uintptr(uint32(result)) })
	return func() { *c = original }
}

func TestExhaustedMemory(t *testing.T) {
	d := openDevice(t)
	dst, _ := newRandomBuffer(t, d, 2000)
	for _, c := range []*vk.Command{&d.api.CreateBuffer, &d.api.AllocateMemory, &d.api.BindBufferMemory, &d.api.QueueSubmit} {
		restore := injectResult(c, vk.ErrorOutOfDeviceMemory)
		_, err := d.NewBuffer(100)
		assert.ErrorIs(t, err, ErrOutOfMemory, c.Name)
		restore()
	}
	for _, c := range []*vk.Command{&d.api.CreateDescriptorPool, &d.api.CreateShaderModule, &d.api.CreateComputePipelines, &d.api.AllocateDescriptorSets} {
		restore := injectResult(c, vk.ErrorOutOfHostMemory)
		assert.ErrorIs(t, d.Copy(dst, rows, dst, rows, 1), ErrOutOfMemory, c.Name)
		restore()
	}
	assert.Len(t, d.buffers, 2) // dst and the staging buffer
	assert.Empty(t, d.programs)
	requireCorrectCopy(t, d, rows, rows, 1)
}

func TestLostDevice(t *testing.T) {
	d := openDevice(t)
	b, data := newRandomBuffer(t, d, 100)
	restore := injectResult(&d.api.QueueSubmit, vk.ErrorDeviceLost)
	assert.ErrorIs(t, b.Download(0, data), ErrDeviceLost)
	restore()
	_, err := d.NewBuffer(1)
	assert.ErrorIs(t, err, ErrDeviceLost)
}

// The other tests pass if the layer reports nothing, so this one checks that it is active.
func TestLayerReportsALeak(t *testing.T) {
	var messages []string
	d, err := Open(Options{Layer: func(message string) { messages = append(messages, message) }})
	testutil.RequireOrSkip(t, err)
	b, err := d.NewBuffer(1)
	require.NoError(t, err)
	delete(d.buffers, b)
	require.NoError(t, d.Close())
	require.NotEmpty(t, messages)
	assert.Contains(t, messages[0], "has not been destroyed")
}

func TestNilAndZeroValuesDoNotPanic(t *testing.T) {
	getError := func(_ any, err error) error { return err }
	for _, d := range []*Device{nil, {}} {
		for _, err := range []error{
			d.Copy(nil, rows, nil, rows, 1), getError(d.NewBuffer(1)), getError(d.NewPlan(rows, rows, 1)),
			getError(d.Compile(nil)), getError(d.Validate(nil)), getError(d.TimeAccesses()),
		} {
			assert.True(t, errors.Is(err, ErrInvalid) || errors.Is(err, ErrClosed), err)
		}
		assert.Zero(t, d.Info())
		assert.Zero(t, d.Model())
		assert.NoError(t, d.Close())
	}
	for _, p := range []*Plan{nil, {}} {
		assert.ErrorIs(t, p.Run(nil, nil), ErrInvalid)
		assert.ErrorIs(t, getError(p.Time(nil, nil, 1)), ErrInvalid)
		assert.Contains(t, p.String(), "invalid plan")
		assert.NoError(t, p.Close())
	}
	for _, b := range []*Buffer{nil, {}} {
		assert.ErrorIs(t, b.Upload(0, []byte{1}), ErrInvalid)
		assert.ErrorIs(t, b.Download(0, []byte{1}), ErrInvalid)
		assert.Zero(t, b.Size())
		assert.NoError(t, b.Close())
	}
	assert.Contains(t, (*Mismatch)(nil).Error(), "differ")
	assert.NotPanics(t, func() { (*Report)(nil).Add(Report{}) })
}

func TestPlansThatThePlannerDidNotMakeAreRejected(t *testing.T) {
	d := openDevice(t)
	modified, err := d.Model().Plan(rows, columns, 4)
	require.NoError(t, err)
	modified.Kernels[0].Loops[0].N *= 1000
	for _, model := range []*warp.Plan{{}, {Device: d.model, Kernels: []*warp.Kernel{nil}}, {Device: d.model, Kernels: []*warp.Kernel{{}}}, modified} {
		_, err := d.Compile(model)
		assert.ErrorIs(t, err, warp.ErrInvalid)
		_, err = d.Validate(model)
		assert.ErrorIs(t, err, warp.ErrInvalid)
	}
}
