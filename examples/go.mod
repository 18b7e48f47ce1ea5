module github.com/strided/strided/examples

go 1.27

require (
	github.com/strided/strided v0.0.0
	github.com/stretchr/testify v1.12.1
	golang.org/x/image v0.49.0
	gonum.org/v1/gonum v0.18.0
)

require (
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/edsrzf/mmap-go v1.2.0 // indirect
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	github.com/pkg/xattr v0.4.12 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/strided/strided => ../
