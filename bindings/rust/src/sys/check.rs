//! Writes what Rust believes of the C interface as static assertions, for the C compiler to judge.

use std::io::Write;
use std::os::raw::c_void;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU16, AtomicUsize};

/// A type that can spell itself in C. An enum there is compatible with `unsigned`.
pub trait CType {
    fn in_c() -> String;
}

macro_rules! spell {
    ($($type:ty = $name:literal),*) => {$(
        impl CType for $type {
            fn in_c() -> String {
                $name.into()
            }
        }
    )*};
}
spell!(
    () = "void",
    c_void = "void",
    bool = "bool",
    f64 = "double",
    usize = "size_t"
);
spell!(AtomicU16 = "uint16_t", AtomicUsize = "size_t");
spell!(i8 = "char", i32 = "int", i64 = "int64_t");
spell!(
    u8 = "BYTE",
    u16 = "uint16_t",
    u32 = "unsigned",
    u64 = "uint64_t"
);

impl<T: CType> CType for *const T {
    fn in_c() -> String {
        // Where `char` is unsigned, Rust has one type for it and for `uint8_t`.
        format!("{} const *", T::in_c().replace("BYTE", "char"))
    }
}

impl<T: CType> CType for *mut T {
    fn in_c() -> String {
        format!("{} *", T::in_c())
    }
}

impl<T: CType, const N: usize> CType for [T; N] {
    fn in_c() -> String {
        format!("{}[{N}]", T::in_c().replace("BYTE", "uint8_t"))
    }
}

macro_rules! spell_functions {
    ($(($($argument:ident)*))*) => {$(
        impl<R: CType, $($argument: CType),*> CType
            for Option<unsafe extern "C" fn($($argument),*) -> R>
        {
            fn in_c() -> String {
                let arguments: &[String] = &[$($argument::in_c()),*];
                let list = if arguments.is_empty() { "void".into() } else { arguments.join(", ") };
                format!("{} (*)({list})", R::in_c())
            }
        }
    )*};
}
spell_functions!(()(A)(A B)(A B C)(A B C D)(A B C D E)(A B C D E G));

pub struct Enum {
    pub name: &'static str,
    pub values: &'static [(&'static str, u32)],
    pub skipped: &'static [&'static str],
}

pub fn field_claims<T: CType>(owner: &str, field: &str, offset: usize) -> [String; 3] {
    let field = field.trim_start_matches("r#");
    let place = format!("(({owner} *)0)->{field}");
    [
        format!("offsetof({owner}, {field}) == {offset}"),
        format!("sizeof {place} == {}", std::mem::size_of::<T>()),
        format!("HAS_TYPE({place}, {})", T::in_c()),
    ]
}

macro_rules! describe_structs {
    ($($opaque:ident)*; $($name:ident { $($field:ident: $type:ty,)* })*) => {
        $crate::sys::check::describe_structs!(spell $($opaque)* $($name)*);

        pub fn struct_claims() -> Vec<String> {
            let mut claims = Vec::new();
            $(
                let owner = concat!("struct ", stringify!($name));
                claims.push(format!("sizeof({owner}) == {}", std::mem::size_of::<$name>()));
                let value = std::mem::MaybeUninit::<$name>::uninit();
                $(
                    // SAFETY: it takes an address inside `value`, and reads nothing.
                    let field = unsafe { std::ptr::addr_of!((*value.as_ptr()).$field) };
                    let offset = field as usize - value.as_ptr() as usize;
                    let name = stringify!($field);
                    claims.extend($crate::sys::check::field_claims::<$type>(owner, name, offset));
                )*
            )*
            claims
        }
    };
    (spell $($name:ident)*) => {$(
        impl $crate::sys::check::CType for $name {
            fn in_c() -> String {
                concat!("struct ", stringify!($name)).into()
            }
        }
    )*};
}
pub(crate) use describe_structs;

/// The compiler's complaints about `source`, if it has any.
fn compile(source: &str) -> Result<(), String> {
    let mut compiler = Command::new("cc")
        .args(["-std=c11", "-fsyntax-only", "-Werror=switch", "-xc", "-"])
        .arg(concat!("-I", env!("CARGO_MANIFEST_DIR"), "/c/include"))
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("cc runs");
    let start = "#include <hwpick.h>\n\
                 #define HAS_TYPE(x, ...) __builtin_types_compatible_p(__typeof__(x), __VA_ARGS__)";
    writeln!(compiler.stdin.take().unwrap(), "{start}\n{source}").unwrap();
    let output = compiler.wait_with_output().unwrap();
    match output.status.success() {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

fn judge(claims: impl IntoIterator<Item = String>) -> Result<(), String> {
    let assertion = |claim| format!("_Static_assert({claim}, \"{claim}\");\n");
    compile(&claims.into_iter().map(assertion).collect::<String>())
}

fn require(verdict: Result<(), String>) {
    verdict.unwrap_or_else(|complaints| panic!("{complaints}"));
}

#[test]
fn every_field_has_the_offset_size_and_type_of_the_headers() {
    require(judge(super::struct_claims()));
}

#[test]
fn every_function_has_the_prototype_of_the_headers() {
    let claim = |(name, prototype)| format!("HAS_TYPE(&{name}, {prototype})");
    require(judge(super::functions().into_iter().map(claim)));
}

#[test]
fn every_constant_has_the_value_of_the_headers() {
    let enums = crate::enums::ENUMS.iter().flat_map(|each| each.values);
    let constants = enums.map(|&(name, value)| (name, value.into()));
    let constants = constants.chain(super::CONSTANTS.iter().copied());
    require(judge(constants.map(|(name, is)| format!("{name} == {is}"))));
}

#[test]
fn no_enum_lacks_a_value_of_the_headers() {
    let switch = |each: &Enum| {
        let mut names: Vec<_> = each.values.iter().map(|value| value.0).collect();
        names.extend(each.skipped);
        let (name, cases) = (each.name, names.join(": case "));
        format!("void all_{name}({name} value) {{ switch (value) {{ case {cases}:; }} }}\n")
    };
    let source: String = crate::enums::ENUMS.iter().map(switch).collect();
    require(compile(&source));
}

#[test]
fn the_crate_has_the_version_of_the_headers() {
    let line = format!("HWPICK_VERSION \"{}\"", env!("CARGO_PKG_VERSION"));
    assert!(include_str!("../../c/include/hwpick/common.h").contains(&line));
}

#[test]
fn a_wrong_offset_or_type_is_noticed() {
    let owner = "struct hwpick_timing";
    require(judge(field_claims::<f64>(owner, "time_ns", 256)));
    assert!(judge(field_claims::<f64>(owner, "time_ns", 264)).is_err());
    assert!(judge(field_claims::<u64>(owner, "time_ns", 256)).is_err());
}
