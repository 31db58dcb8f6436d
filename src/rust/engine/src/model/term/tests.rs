use super::{Term, TermLayout};

#[test]
fn the_released_coefficients_keep_their_indices() {
    use Term::*;
    let mut columns = TermLayout::new(3).columns().to_vec();
    columns.sort_by_key(|column| column.coefficient_index);
    let released: Vec<_> = columns[..11].iter().map(|c| (c.term, c.component)).collect();
    let expected = [
        (Intercept, 0),
        (Age, 0),
        (Genotype, 0),
        (Clock, 0),
        (Clock, 1),
        (AgeClock, 0),
        (AgeClock, 1),
        (Weather, 0),
        (AgeWeather, 0),
        (Genotype, 1),
        (Genotype, 2),
    ];
    assert_eq!(released, expected);
}

#[test]
fn a_design_without_genotypes_reserves_the_genotype_coefficient() {
    let layout = TermLayout::new(0);
    let coefficients = layout.to_model_order(&vec![1.0; layout.columns().len()]);
    assert_eq!(coefficients[..9], [1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
}

/// The regression drops trailing columns, and the search builds exactly these two.
#[test]
fn the_table_starts_with_the_intercept_and_ends_with_the_weather_terms() {
    let (covariates, weather_terms) = Term::ALL.split_at(Term::ALL.len() - 2);
    assert_eq!(weather_terms, [Term::Weather, Term::AgeWeather]);
    assert_eq!(covariates[0], Term::Intercept);
    assert!(!covariates.iter().any(|term| term.is_weather()));
}
