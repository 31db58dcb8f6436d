use super::Similarities;
use crate::Progress;
use crate::fixtures::{as_slices, assert_close, draw_profiles};

#[test]
fn entries_are_dot_products_across_block_and_panel_boundaries() {
    let (rows, columns) = (draw_profiles(1, 101, 5, 1.0), draw_profiles(2, 70, 5, 1.0));
    for is_absolute in [false, true] {
        let progress = Progress::default();
        let matrix = Similarities::new(
            &as_slices(&rows),
            &as_slices(&columns),
            is_absolute,
            progress.handle(),
        )
        .unwrap();
        for (i, x) in rows.iter().enumerate() {
            for (j, y) in columns.iter().enumerate() {
                let dot: f64 = x.iter().zip(y).map(|(x, y)| x * y).sum();
                assert_close(
                    matrix.row(i)[j].into(),
                    if is_absolute { dot.abs() } else { dot },
                    1e-6,
                );
            }
        }
    }
}

#[test]
fn quantiles_are_type_7_of_the_off_diagonal_entries() {
    for gene_count in [2, 3, 12] {
        let profiles = draw_profiles(1, gene_count, 3, 1.0);
        let profiles = as_slices(&profiles);
        let matrix =
            Similarities::new(&profiles, &profiles, false, Progress::default().handle()).unwrap();
        let off_diagonal =
            matrix.rows().enumerate().flat_map(|(i, row)| row[..i].iter().chain(&row[i + 1..]));
        let mut sorted: Vec<_> = off_diagonal.map(|&value| f64::from(value)).collect();
        sorted.sort_by(f64::total_cmp);
        for probability in [0.0, 0.13, 0.3, 0.5, 0.77, 1.0] {
            let rank = probability * (sorted.len() - 1) as f64;
            let (lower, upper) = (sorted[rank as usize], sorted[rank.ceil() as usize]);
            assert_close(
                matrix.quantile(probability),
                lower + rank.fract() * (upper - lower),
                1e-12,
            );
        }
    }
}
