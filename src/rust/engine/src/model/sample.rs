//! The attributes of a sample.

/// A sampling time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimePoint {
    /// The row of the weather at that time. It may be outside the weather's range.
    pub weather_index: i64,
    /// In `0..1440`.
    pub minute_of_day: usize,
}

#[derive(Clone, Debug, Default, PartialEq, PartialOrd)]
pub struct Sample {
    pub time_point: TimePoint,
    pub age: f64,
    /// The dummy coding of the genotype: one value for each level but the first.
    pub genotype_indicators: Vec<f64>,
    /// The index, from 0, of the sampling day and site. Errors may be correlated within it.
    pub day_index: usize,
    /// In days since 1970, with the time of day as the fraction. `None` without a calendar.
    pub date: Option<f64>,
    /// The proportion, from 0 to 1, by which seasonal curves shrink to their mean at that date.
    pub season_discount: f64,
    /// One value for each site of the training. All are 0 at another site.
    pub site_indicators: Vec<f64>,
    /// Further columns to adjust for, in which 0 is the average.
    pub covariates: Vec<f64>,
}

impl Sample {
    /// The index of its site, from 1, or 0 if it has no site of the training.
    pub(crate) fn site_index(&self) -> usize {
        find_level(&self.site_indicators)
    }

    /// The index of its genotype, in which 0 is the reference.
    pub(crate) fn genotype_index(&self) -> usize {
        find_level(&self.genotype_indicators)
    }
}

fn find_level(indicators: &[f64]) -> usize {
    indicators.iter().position(|&value| value == 1.0).map_or(0, |index| index + 1)
}
