//! The hot path: the inline picks of hwpick/pick.h, over its private layout.

use crate::sys::{self, hwpick_op, hwpick_private_op as Front, hwpick_private_row as Row};
use std::sync::atomic::Ordering::Acquire;

/// The size of a call: a `usize`, an array of them, or `()` where there are no dimensions.
/// Dimensions left out count as 0, and extra ones are ignored.
pub trait Sizes: sealed::Sizes {}

mod sealed {
    pub trait Sizes {
        type Dims: AsRef<[u64]>;
        fn dims(self) -> Self::Dims;
    }
}

impl Sizes for () {}
impl sealed::Sizes for () {
    type Dims = [u64; 0];
    #[inline(always)]
    fn dims(self) -> Self::Dims {
        []
    }
}

impl Sizes for usize {}
impl sealed::Sizes for usize {
    type Dims = [u64; 1];
    #[inline(always)]
    fn dims(self) -> Self::Dims {
        [self as u64]
    }
}

impl<const N: usize> Sizes for [usize; N] {}
impl<const N: usize> sealed::Sizes for [usize; N] {
    type Dims = [u64; N];
    #[inline(always)]
    fn dims(self) -> Self::Dims {
        let mut dims = [0; N];
        for (dim, size) in dims.iter_mut().zip(&self) {
            *dim = *size as u64;
        }
        dims
    }
}

/// Gives the variant's index to `then`. The rare call to the library does so out of line, so that
/// the caller has fewer registers to save.
///
/// # Safety
/// `op` is a live operation.
#[inline(always)]
pub(crate) unsafe fn pick<S: Sizes, T>(
    op: *const hwpick_op,
    sizes: S,
    then: impl FnOnce(usize) -> T,
) -> T {
    let dims = sizes.dims();
    let dims = dims.as_ref();
    if dims.len() > 2 {
        // SAFETY: the caller's promise.
        return then(unsafe { sys::hwpick_pick_n(op, dims.as_ptr(), dims.len()) } as usize);
    }
    // SAFETY: an operation starts with one, which the library changes only by atomic stores.
    let front = unsafe { &*op.cast::<Front>() };
    let x = dims.first().copied().unwrap_or(0);
    let stamp = front.stamp.load(Acquire);
    let slots = match dims {
        // SAFETY: it is a live operation's.
        &[_, y] => &unsafe { row_of(front, y as usize) }.slots,
        _ => &front.line,
    };
    let variant = search(slots, x as usize) ^ stamp;
    if variant <= 255 {
        return then(variant);
    }
    // SAFETY: the caller's promise.
    unsafe {
        match dims {
            &[_, y] => ask_library2(op, x, y, then),
            _ => ask_library1(op, x, then),
        }
    }
}

/// A tag, or 256. As in C, loading it ahead of the branch saves a jump.
#[inline(always)]
fn search(slots: &[sys::hwpick_private_slot; 8], x: usize) -> usize {
    for slot in slots {
        let (below, tag) = (slot.below.load(Acquire), slot.tag.load(Acquire));
        if x < below {
            return tag;
        }
    }
    256
}

/// # Safety
/// `front` is a live operation's.
#[inline(always)]
unsafe fn row_of(front: &Front, y: usize) -> &Row {
    let offset = front.row_offset[y.min(63)].load(Acquire);
    // SAFETY: each offset leads to a row, and the last row serves every `y`.
    unsafe {
        let mut row = front
            .rows
            .as_ptr()
            .cast::<u8>()
            .add(offset.into())
            .cast::<Row>();
        while y > (*row).last_y.load(Acquire) {
            row = row.add(1);
        }
        &*row
    }
}

/// # Safety
/// `op` is a live operation.
#[cold]
#[inline(never)]
unsafe fn ask_library1<T>(op: *const hwpick_op, x: u64, then: impl FnOnce(usize) -> T) -> T {
    // SAFETY: the caller's promise.
    then(unsafe { sys::hwpick_private_pick1(op, x) } as usize)
}

/// # Safety
/// `op` is a live operation.
#[cold]
#[inline(never)]
unsafe fn ask_library2<T>(
    op: *const hwpick_op,
    x: u64,
    y: u64,
    then: impl FnOnce(usize) -> T,
) -> T {
    // SAFETY: the caller's promise.
    then(unsafe { sys::hwpick_private_pick2(op, x, y) } as usize)
}

#[cfg(test)]
mod tests {
    use crate::{sys, Context, CoreOrder, Operation, Variant};

    fn operation(dims: &str, rules: impl IntoIterator<Item = String>) -> Operation {
        let context = Context::builder().environment(false).open().unwrap();
        let mut builder = Operation::builder("op").dims(dims);
        builder = builder.variant("first", ());
        for (index, rule) in rules.into_iter().enumerate() {
            builder = builder.variant(Variant::new(index.to_string()).when(rule), ());
        }
        builder.build(&context).unwrap()
    }

    /// Compares every form of pick on both sides of every threshold, and counts the variants met.
    fn variants_agreed_on(op: &Operation) -> usize {
        let in_c = |x: usize, y: usize, z: usize| {
            let dims = [x as u64, y as u64, z as u64];
            // SAFETY: the operation is live, and there are three sizes.
            unsafe { sys::hwpick_pick_n(op.handle.raw, dims.as_ptr(), 3) as usize }
        };
        let sizes = || (0..330).chain([usize::MAX / 2, usize::MAX - 1, usize::MAX]);
        let mut met = [false; 256];
        assert_eq!(op.pick(()), in_c(0, 0, 0));
        for x in sizes() {
            assert_eq!(
                (op.pick(x), op.pick([x])),
                (in_c(x, 0, 0), in_c(x, 0, 0)),
                "{x}"
            );
            for y in sizes() {
                assert_eq!(op.pick([x, y]), in_c(x, y, 0), "{x}, {y}");
                assert_eq!(op.pick([x, y, x]), in_c(x, y, x), "{x}, {y}, {x}");
                met[op.pick([x, y])] = true;
            }
        }
        met.iter().filter(|&&met| met).count()
    }

    #[test]
    fn it_agrees_with_the_library_in_short_and_overlong_rows() {
        for count in [0, 1, 7, 8, 255] {
            let op = operation("x", (1..=count).map(|i| format!("x >= {i}")));
            assert_eq!(variants_agreed_on(&op), count + 1);
        }
    }

    #[test]
    fn it_agrees_with_the_library_in_indexed_walked_and_omitted_rows() {
        for (count, step) in [(3, 20), (3, 21), (4, 16), (10, 30), (40, 8)] {
            let rule = |i| format!("x >= {} && y >= {}", 3 * i, step * i);
            let op = operation("x, y", (1..=count).map(rule));
            assert_eq!(variants_agreed_on(&op), count + 1);
        }
    }

    #[test]
    fn it_agrees_with_the_library_in_three_dimensions_and_after_changes() {
        let op = operation("x, y, z", ["x >= 9", "y >= 70", "z >= 5"].map(String::from));
        assert_eq!(variants_agreed_on(&op), 3);
        op.disable("0").unwrap();
        assert_eq!(variants_agreed_on(&op), 2);
        op.force("2").unwrap();
        assert_eq!(variants_agreed_on(&op), 1);
    }

    #[test]
    fn it_agrees_with_the_library_on_either_kind_of_core() {
        let op = operation("x", ["core.in_order && x >= 9".into()]);
        for (order, variants) in [(CoreOrder::InOrder, 2), (CoreOrder::OutOfOrder, 1)] {
            op.context().set_core_order(Some(order)).unwrap();
            assert_eq!(variants_agreed_on(&op), variants);
        }
    }
}
