package vulkan_test

import (
	"fmt"
	"log"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/vulkan"
)

func checkError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// These examples state no output, because a machine may have no device.

func ExampleDevices() {
	devices, err := vulkan.Devices()
	checkError(err)
	for index, device := range devices {
		fmt.Println(index, device)
	}
}

func ExampleDevice_Copy() {
	device, err := vulkan.Open(vulkan.Options{})
	checkError(err)
	defer device.Close() // and with it the buffers

	data := []float32{0, 1, 2, 3, 4, 5}
	src, err := device.NewBuffer(4 * len(data))
	checkError(err)
	dst, err := device.NewBuffer(4 * len(data))
	checkError(err)
	checkError(src.Upload(0, data))
	checkError(device.Copy(dst, layout.ColumnMajor(2, 3), src, layout.RowMajor(2, 3), 4))
	checkError(dst.Download(0, data))
	fmt.Println(data) // [0 3 1 4 2 5]
}

func ExamplePlan_Time() {
	device, err := vulkan.Open(vulkan.Options{})
	checkError(err)
	defer device.Close()

	image := layout.Dims{N: 1, H: 224, W: 224, C: 3}
	plan, err := device.NewPlan(layout.NCHW(image), layout.NHWC(image), 1)
	checkError(err)
	pixels, err := device.NewBuffer(224 * 224 * 3)
	checkError(err)
	planes, err := device.NewBuffer(pixels.Size())
	checkError(err)
	checkError(plan.Run(planes, pixels))
	mean, err := plan.Time(planes, pixels, 10)
	checkError(err)
	fmt.Println(mean)
}

func ExampleDevice_Validate() {
	device, err := vulkan.Open(vulkan.Options{})
	checkError(err)
	defer device.Close()

	plan, err := device.Model().Plan(layout.ColumnMajor(100, 70), layout.RowMajor(100, 70), 2)
	checkError(err)
	report, err := device.Validate(plan)
	checkError(err)
	fmt.Println(report.Accesses, "accesses matched the model")
}
