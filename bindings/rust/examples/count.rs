//! Counts a byte's occurrences in whichever way is fastest here for the text's length. The first run
//! calibrates for at most 50 ms and saves a profile; later runs load that.

use hwpick::{Context, Operation, Variant, Workload};
use std::time::Duration;

/// A variant may rely on what it `needs`, and on nothing else.
type Count = unsafe fn(&[u8], u8) -> usize;

fn by_bytes(text: &[u8], wanted: u8) -> usize {
    text.iter().filter(|&&byte| byte == wanted).count()
}

/// A block's count fits in a byte, so the compiler can keep it in narrow vector lanes.
#[inline(always)]
fn by_blocks(text: &[u8], wanted: u8) -> usize {
    let count = |block: &[u8]| block.iter().map(|&b| u8::from(b == wanted)).sum::<u8>();
    text.chunks(128).map(count).map(usize::from).sum()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn by_blocks_avx2(text: &[u8], wanted: u8) -> usize {
    by_blocks(text, wanted)
}

fn main() -> hwpick::Result<()> {
    let count = Operation::<Count>::builder("count")
        .dims("bytes")
        .variant("bytes", by_bytes)
        .variant(Variant::new("blocks").when("bytes >= 32"), by_blocks);
    #[cfg(target_arch = "x86_64")]
    let count = count.variant(
        Variant::new("avx2").needs("cpu.avx2").when("bytes >= 128"),
        by_blocks_avx2,
    );
    let count = count.build(&Context::new("count")?)?;

    // Each timed call gets other text, or the branch predictor would learn where the lines end.
    let noise = |i: u32| (i.wrapping_mul(i).wrapping_mul(0x9e37_79b1) >> 27) as u8;
    let pool: Vec<u8> = (0..1 << 18).map(noise).collect();
    let text = b"one\ntwo\nsix\nten\n".repeat(1024);
    let calibrated = count.calibrate_if_needed(
        Workload::new([0..=text.len()]),
        Duration::from_millis(50),
        |variant, trial| {
            let start = trial.input as usize % (pool.len() - text.len());
            // SAFETY: a calibration runs only the variants whose needs hold.
            unsafe { variant(&pool[start..][..trial.sizes[0]], b'\n') }
        },
    );
    if let Err(error) = calibrated {
        eprintln!("routing by rules: {error}");
    }

    for bytes in [4, 64, 1024, text.len()] {
        // SAFETY: only a variant whose needs hold is selected.
        let lines = unsafe { count.select(bytes)(&text[..bytes], b'\n') };
        let why = count.explain(bytes)?;
        let (name, source) = (why.name(), why.source);
        println!("{bytes:5} bytes, {lines:4} lines: {name} ({source})");
    }
    Ok(())
}
