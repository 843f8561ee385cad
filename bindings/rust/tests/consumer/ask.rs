//! Fails unless the helper that cargo built beside this program is found unaided, and answers.

use hwpick::{Api, AskOptions, Context, DriverStatus};

fn main() -> hwpick::Result<()> {
    let context = Context::builder().environment(false).open()?;
    context.ask_drivers(AskOptions::new().apis(&[Api::Cuda]))?;
    let drivers = context.drivers()?;
    let cuda = drivers.iter().find(|each| each.api == Api::Cuda).unwrap();
    let answers = DriverStatus::Ok..=DriverStatus::NotInstalled;
    assert!(answers.contains(&cuda.status), "{cuda:?}");
    Ok(())
}
