// Writes the Go runtime's profiles of itself, to cpu.pb.gz and heap.pb.gz.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte

//go:noinline
func spin() (sum uint64) {
	for i := uint64(0); i < 200_000_000; i++ {
		sum = sum*31 + i
	}
	return sum
}

//go:noinline
func hoard() {
	for i := 0; i < 8; i++ {
		kept = append(kept, make([]byte, 8<<20))
	}
}

func main() {
	cpu, _ := os.Create("cpu.pb.gz")
	pprof.StartCPUProfile(cpu)
	spin()
	pprof.StopCPUProfile()
	hoard()
	runtime.GC()
	heap, _ := os.Create("heap.pb.gz")
	pprof.WriteHeapProfile(heap)
}
