use super::{GeneError, Observations, StandardisedGene};
use crate::fixtures::{AGE_STANDARDISER, TestStudy, assert_all_close, assert_close};
use crate::regression::design::Design;

#[test]
fn missing_values_and_weights_exclude_their_samples() {
    let design = Design::new(&TestStudy::new(1).samples[..6], AGE_STANDARDISER);
    let values = &[1.0, f64::NAN, 4.0, 100.0, 100.0, 10.0];
    let weights = Some(&[6.0, 1.0, 4.0, 0.0, f64::NAN, 2.0][..]);
    let gene = StandardisedGene::new(&design, Observations { values, weights }).unwrap();
    assert_eq!((gene.sample_count, gene.median, gene.non_median_count), (3, 4.0, 2));
    assert_all_close(&gene.weights, &[1.5, 0.0, 1.0, 0.0, 0.0, 0.5], 1e-15);
    assert_close(gene.mean, 3.5, 1e-14);
    // 6 * 2.5^2 + 4 * 0.5^2 + 2 * 6.5^2.
    assert_close(gene.compute_rss(&gene.values), 123.0, 1e-12);
    assert_close(gene.sd(), (123.0_f64 / 4.0 / 2.0).sqrt(), 1e-14);
}

#[test]
fn equal_weights_of_any_size_count_as_unweighted() {
    for weight in [1e-300, 0.1, 1e300] {
        let gene = StandardisedGene::from_values(vec![1.0, 2.0, 4.0], vec![weight; 3]).unwrap();
        assert!(!gene.is_weighted(), "{weight}");
    }
}

#[test]
fn invalid_genes_name_their_error() {
    let get_error = |values: [f64; 2], weight| {
        StandardisedGene::from_values(values.into(), vec![weight; 2]).err()
    };
    assert_eq!(get_error([1.0, 2.0], 0.0), Some(GeneError::NoSamples));
    assert_eq!(get_error([1e200, -1e200], 1.0), Some(GeneError::Overflow));
    assert_eq!(get_error([3.0, 3.0], 1.0), None);
}
