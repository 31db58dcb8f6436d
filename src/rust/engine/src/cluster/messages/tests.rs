use super::Messages;
use crate::Progress;
use crate::cluster::similarity::Similarities;
use crate::fixtures::{as_slices, assert_all_close, draw_profiles};

type Matrix = Vec<Vec<f64>>;

/// Equations 1 to 3 of Frey and Dueck (2007), on every pair, with a damping of 0.9.
fn update_dense(s: &Matrix, r: &mut Matrix, a: &mut Matrix) {
    let list_others = |excluded: usize| (0..s.len()).filter(move |&index| index != excluded);
    let pairs = || (0..s.len()).flat_map(|i| (0..s.len()).map(move |k| (i, k)));
    for (i, k) in pairs() {
        let competitor = list_others(k).map(|j| a[i][j] + s[i][j]).fold(f64::MIN, f64::max);
        r[i][k] = 0.9 * r[i][k] + 0.1 * (s[i][k] - competitor);
    }
    for (i, k) in pairs() {
        let sum: f64 = list_others(k).filter(|&j| j != i).map(|j| r[j][k].max(0.0)).sum();
        a[i][k] = 0.9 * a[i][k] + 0.1 * if i == k { sum } else { (r[k][k] + sum).min(0.0) };
    }
}

#[test]
fn the_active_set_reproduces_dense_messages_at_every_iteration() {
    for (seed, gene_count, iteration_count, quantile) in
        [(1, 40, 120, 0.5), (2, 30, 120, 0.0), (3, 30, 120, 0.9), (4, 260, 3, 0.5)]
    {
        let profiles = draw_profiles(seed, gene_count, 4, 1.0);
        let profiles = as_slices(&profiles);
        let similarities =
            Similarities::new(&profiles, &profiles, false, Progress::default().handle()).unwrap();
        let preference = similarities.quantile(quantile);
        let mut s: Matrix =
            similarities.rows().map(|row| row.iter().map(|&x| x.into()).collect()).collect();
        for (k, row) in s.iter_mut().enumerate() {
            row[k] = preference - 1e-9 * k as f64 / gene_count as f64;
        }
        let [mut r, mut a] = [(); 2].map(|()| vec![vec![0.0; gene_count]; gene_count]);
        let mut messages = Messages::new(&similarities, preference);
        for _ in 0..iteration_count {
            messages.update();
            update_dense(&s, &mut r, &mut a);
            let expected: Vec<_> = (0..gene_count).map(|k| r[k][k] + a[k][k]).collect();
            assert_all_close(&Vec::from_iter(messages.exemplar_scores()), &expected, 1e-9);
        }
        let edge_count: usize = messages.rows.iter().map(|row| row.edges.len()).sum();
        assert!(edge_count < gene_count * (gene_count - 1), "no pair is implicit for seed {seed}");
    }
}
