//! Medians, minima and maxima. Ties go to the first item.

/// The median, or `None` if `values` is empty. It reorders `values`.
pub fn compute_median(values: &mut [f64]) -> Option<f64> {
    let count = values.len();
    let middle = count.checked_sub(1)? / 2;
    let (_, &mut lower, above) = values.select_nth_unstable_by(middle, f64::total_cmp);
    let upper = above.iter().copied().fold(f64::INFINITY, f64::min);
    Some(if count % 2 == 1 { lower } else { lower.midpoint(upper) })
}

/// Up to `max_count` of `items`, evenly spaced.
pub fn select_evenly<T>(items: &[T], max_count: usize) -> impl Iterator<Item = &T> {
    let count = max_count.min(items.len());
    (0..count).map(move |index| &items[index * items.len() / count])
}

/// The item of lowest `cost`, which is evaluated once for each item. Panics if there is no item.
pub fn min_by_cost<T>(items: impl IntoIterator<Item = T>, mut cost: impl FnMut(&T) -> f64) -> T {
    let scored = items.into_iter().map(|item| (cost(&item), item));
    scored.min_by(|a, b| a.0.total_cmp(&b.0)).expect("`items` is not empty").1
}

/// The index of the lowest value. Panics if there is no value.
pub fn argmin(values: impl IntoIterator<Item = f64>) -> usize {
    min_by_cost(values.into_iter().enumerate(), |&(_, value)| value).0
}

/// The index of the highest value. Panics if there is no value.
pub fn argmax<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> usize {
    let keep_larger = |a: (usize, T), b: (usize, T)| if b.1 > a.1 { b } else { a };
    values.into_iter().enumerate().reduce(keep_larger).expect("`values` is not empty").0
}

#[cfg(test)]
mod tests;
