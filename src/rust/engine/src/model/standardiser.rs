//! The z-score transform of an input variable.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standardiser {
    pub mean: f64,
    pub sd: f64,
}

impl Standardiser {
    pub fn standardise(self, value: f64) -> f64 {
        (value - self.mean) / self.sd
    }
}
