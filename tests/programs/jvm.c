// Has the symbols of libjvm.so by which its work is told.
void collect(void) __asm__("_ZN15G1FullCollector7collectEv");
void mark(void) __asm__("_ZN25G1CMConcurrentMarkingTask4workEj");
void sweep(void) __asm__("_ZN14NMethodSweeper5sweepEv");
void evacuate(void) __asm__("_ZN16G1YoungCollector7collectEv");

void collect(void)
{
}

void mark(void)
{
}

void sweep(void)
{
}

void evacuate(void)
{
}
