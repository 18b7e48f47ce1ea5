package main

func Example() {
	main()
	// Output: [3 2] [2 2.5 1 1.5 1 1.5]
}
