// A known chain: main > outer > middle (inlined) > leaf
package main

var total int

//go:noinline
func leaf() {
	for i := 0; i < 20000; i++ {
		total += i
	}
}

func middle() {
	leaf()
	total++
}

//go:noinline
func outer() {
	middle()
}

func main() {
	for i := 0; i < 5000; i++ {
		outer()
	}
}
