//! A selection of samples and genes in a matrix of read counts.

pub struct CountTable<'a> {
    /// The column-major matrix of all samples x all genes.
    pub counts: &'a [f64],
    /// The number of rows of `counts`.
    pub row_count: usize,
    /// The rows of the selected samples.
    pub samples: Vec<usize>,
    /// The columns of the selected genes.
    pub genes: Vec<usize>,
}

impl<'a> CountTable<'a> {
    /// The column `gene` of `counts`, with the unselected samples too.
    pub fn get_column(&self, gene: usize) -> &'a [f64] {
        &self.counts[gene * self.row_count..][..self.row_count]
    }
}
