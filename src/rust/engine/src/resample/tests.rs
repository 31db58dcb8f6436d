use super::Resampling;
use crate::fixtures::assert_close;

const BOOTSTRAP: Resampling =
    Resampling { group_count: 20, draw_count: 20, with_replacement: true, seed: 7 };

#[test]
fn the_bootstrap_omits_a_group_with_the_binomial_probability() {
    let replicates: Vec<_> = (0..2000).map(|i| BOOTSTRAP.draw_group_counts(i)).collect();
    assert!(replicates.iter().all(|counts| counts.iter().sum::<u32>() == 20));
    for group in 0..20 {
        let omitted_count = replicates.iter().filter(|counts| counts[group] == 0).count();
        assert_close(omitted_count as f64 / 2000.0, 0.95_f64.powi(20), 0.04);
    }
}

#[test]
fn a_subsample_draws_distinct_groups() {
    let subsample = Resampling { draw_count: 12, with_replacement: false, ..BOOTSTRAP };
    for replicate in 0..100 {
        let counts = subsample.draw_group_counts(replicate);
        assert_eq!(counts.iter().filter(|&&count| count == 1).count(), 12);
        assert_eq!(counts.iter().sum::<u32>(), 12);
    }
}

#[test]
fn each_seed_and_replicate_has_its_own_stream() {
    let draw = |seed, replicate| Resampling { seed, ..BOOTSTRAP }.draw_group_counts(replicate);
    assert_eq!(draw(1, 2), draw(1, 2));
    for other in [draw(2, 1), draw(1, 3), draw(2, 2), draw(0, 3)] {
        assert_ne!(draw(1, 2), other);
    }
}
