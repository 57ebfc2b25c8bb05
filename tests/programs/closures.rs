// Closures of one function, which Rust's older mangling gives one name.
static mut SINK: u64 = 0;

#[inline(always)]
fn keep(value: u64) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), value) }
}

#[inline(never)]
fn repeat(count: u64, f: impl Fn(u64)) {
    for i in 0..count {
        f(i)
    }
}

fn main() {
    let count = std::env::args().count() as u64;
    repeat(count, |i| keep(i * 3));
    repeat(count, |i| keep(i ^ 77));
}
