// A known chain in a goroutine: worker > outer > middle > leaf.
// Between rounds it collects garbage, which the runtime does on a stack of its own.
package main

import "runtime"

//go:noinline
func leaf(seed int) int {
	value := seed
	for i := 0; i < 20000; i++ {
		value = (value*31 + i) & 0xffff
	}
	return value
}

//go:noinline
func middle(seed int) int {
	return leaf(seed) + 1
}

//go:noinline
func outer(seed int) int {
	return middle(seed) + 1
}

func worker(done chan int) {
	sum := 0
	for seed := 0; seed < 5000; seed++ {
		sum += outer(seed)
		if seed%10 == 0 {
			runtime.GC()
		}
	}
	done <- sum
}

func main() {
	done := make(chan int)
	go worker(done)
	<-done
}
