// A known chain: main > outer > middle (inlined) > Engine::leaf
use std::time::{Duration, Instant};

struct Engine<T>(T);

impl<T: Copy> Engine<T> {
    #[inline(never)]
    fn leaf(&self) {
        for _ in 0..20000 {
            unsafe { std::ptr::read_volatile(&self.0) };
        }
    }
}

#[inline(always)]
fn middle(engine: &Engine<u32>) {
    engine.leaf();
    unsafe { std::ptr::read_volatile(&engine.0) };
}

#[inline(never)]
fn outer(engine: &Engine<u32>) {
    middle(engine);
}

fn main() {
    let engine = Engine(std::env::args().count() as u32);
    let start = Instant::now();
    let mut rounds = 0;
    while rounds < 3000 || start.elapsed() < Duration::from_millis(30) {
        outer(&engine);
        rounds += 1;
    }
}
