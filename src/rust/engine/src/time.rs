//! Minutes of the day.

use std::f64::consts::TAU;
use std::sync::LazyLock;

pub const MINUTES_PER_DAY: usize = 1440;
/// The mean Gregorian year.
pub const DAYS_PER_YEAR: f64 = 365.2425;

/// The cosine and sine of the angle of each minute of the day.
pub static COS_SIN_TABLE: LazyLock<[[f64; 2]; MINUTES_PER_DAY]> = LazyLock::new(|| {
    std::array::from_fn(|minute| {
        let angle = TAU / MINUTES_PER_DAY as f64 * minute as f64;
        [angle.cos(), angle.sin()]
    })
});

/// Reduces `minutes`, which may be negative, to the range `0..1440`.
pub fn to_minute_of_day(minutes: i64) -> usize {
    minutes.rem_euclid(MINUTES_PER_DAY as i64) as usize
}

/// Rounds half up. Periods and phases are evaluated in whole minutes.
pub fn round_to_minute(minutes: f64) -> i64 {
    (minutes + 0.5).floor() as i64
}
