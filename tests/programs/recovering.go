// A known chain through a panic: main > faulty > load, which faults, and then spin, which recovers.
// After that, two goroutines keep the scheduler busy.
package main

var total int

// Its first instruction faults, so the byte before that address is another function's.
//
//go:noinline
func load(from *int) int {
	return *from
}

//go:noinline
func spin() {
	for i := 0; i < 1000000; i++ {
		total += i
	}
	recover()
}

//go:noinline
func faulty() {
	defer spin()
	total += load(nil)
}

func main() {
	for i := 0; i < 50; i++ {
		faulty()
	}
	numbers := make(chan int)
	go func() {
		for range numbers {
		}
	}()
	for i := 0; i < 300000; i++ {
		numbers <- i
	}
}
