// A known chain through C: main > outer > c_middle > goLeaf, and c_middle > c_leaf.
package main

/*
extern void goLeaf(void);

__attribute__((noinline)) static void c_leaf(void)
{
	for (volatile int i = 0; i < 50000; i++)
		continue;
}

__attribute__((noinline)) static int c_middle(void)
{
	c_leaf();
	goLeaf();
	return 1;
}
*/
import "C"

var total int

//export goLeaf
//go:noinline
func goLeaf() {
	for i := 0; i < 100000; i++ {
		total += i
	}
}

//go:noinline
func outer() {
	total += int(C.c_middle())
}

func main() {
	for i := 0; i < 1000; i++ {
		outer()
	}
}
