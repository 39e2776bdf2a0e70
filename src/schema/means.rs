//! The datasets of a sweep's means, which its file `RUNS.csv.h5` and the Python package both have.

use ndarray::{Array1, ArrayD, ArrayView, ArrayViewD, s};

use super::{Dimension, MEASURE_STEP, field_dimensions};
use crate::measure::MeanTable;

pub const POINT: &str = "point";
pub const GROUPS: &str = "groups";
pub const SPECTRUM_RUNS: &str = "spectrum_runs";

/// The values of a dataset.
pub enum Values {
    Counts(ArrayD<u64>),
    Whole(ArrayD<i64>),
    Reals(ArrayD<f64>),
    Texts(Vec<String>),
}

pub struct MeansDataset {
    pub name: String,
    /// The names of its axes. A dataset that labels an axis has that one alone.
    pub axes: Vec<&'static str>,
    /// Its last axes, whose labels are not among the datasets.
    pub dimensions: Vec<Dimension>,
    pub values: Values,
}

/// The name of the dataset with the standard errors of the means in the dataset `name`.
pub fn error_name(name: &str) -> String {
    format!("{name}_error")
}

/// The name of the dataset that has each point's value of a varied `key`.
pub fn varied_name(key: &str) -> String {
    format!("vary_{key}").replace(|letter: char| letter == '/' || letter.is_whitespace(), "_")
}

/// All the datasets of a `table`. `varied` has each varied key, with its value at each point.
pub fn datasets(
    table: &MeanTable,
    species: &[String],
    varied: &[(String, Vec<&str>)],
) -> Vec<MeansDataset> {
    let plain = |name: &str, axes: &[&'static str], values| MeansDataset {
        name: name.to_owned(),
        axes: axes.to_vec(),
        dimensions: Vec::new(),
        values,
    };
    let counts = |list: &[u64]| Values::Counts(ArrayView::from(list).to_owned().into_dyn());
    let points = Array1::from_iter(0..table.runs.len() as i64).into_dyn();
    let mut all = vec![
        plain(POINT, &[POINT], Values::Whole(points)),
        plain(MEASURE_STEP, &[MEASURE_STEP], counts(&table.steps)),
        plain("going", &[POINT, MEASURE_STEP], Values::Whole(table.going.clone().into_dyn())),
        plain("runs", &[POINT], counts(&table.runs)),
        plain(GROUPS, &[POINT], counts(&table.groups)),
    ];
    for (key, texts) in varied {
        let values =
            match texts.iter().map(|text| text.parse().ok()).collect::<Option<Array1<f64>>>() {
                Some(numbers) => Values::Reals(numbers.into_dyn()),
                None => Values::Texts(texts.iter().map(|&text| text.to_owned()).collect()),
            };
        all.push(plain(&varied_name(key), &[POINT], values));
    }
    let mut add = |name: &str,
                   first: &[&'static str],
                   dimensions: Vec<Dimension>,
                   both: [ArrayViewD<f64>; 2]| {
        let names = dimensions.iter().map(|dimension| dimension.name);
        let axes = Vec::from_iter(first.iter().copied().chain(names));
        for (name, values) in [name.to_owned(), error_name(name)].into_iter().zip(both) {
            let lengths = dimensions.iter().map(|dimension| dimension.length);
            let shape =
                Vec::from_iter(values.shape()[..first.len()].iter().copied().chain(lengths));
            let values = Values::Reals(values.to_shape(shape).expect("the axes fit").into_owned());
            all.push(MeansDataset {
                name,
                axes: axes.clone(),
                dimensions: dimensions.clone(),
                values,
            });
        }
    };
    for (field, columns) in table.layout.fields() {
        let both = [&table.means, &table.errors]
            .map(|all| all.slice(s![.., .., columns.clone()]).into_dyn());
        add(
            field.name,
            &[POINT, MEASURE_STEP],
            field_dimensions(field, &table.layout, species),
            both,
        );
    }
    if let Some(spectrum) = super::spectrum(table.layout, species) {
        let both = table.spectra.each_ref().map(|all| all.view().into_dyn());
        add(&spectrum.name, &[POINT], spectrum.dimensions, both);
        all.push(plain(SPECTRUM_RUNS, &[POINT], counts(&table.spectrum_runs)));
    }
    all
}
