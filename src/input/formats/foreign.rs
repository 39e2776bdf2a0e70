//! Recognises the formats that users have their maps in but that are not supported. The refusal
//! names the format and says how to convert it.

const TIFF: &str = "it is a TIFF; convert it to an ESRI ASCII grid, as gdal_translate -of AAIGrid \
                    does, or save it as PNG or .npy";
const PICTURE: &str = "it is a JPEG or a GIF; save the original as PNG";
pub const NPY_SIGNATURE: &[u8] = b"\x93NUMPY";
const GZIP: &str = "it is compressed with gzip; unpack it first";
const NETCDF: &str = "it is a netCDF file; save the one array as CSV or .npy";
const WORKBOOK: &str = "it is a workbook or an archive; save the one table as CSV or .npy";

pub const PICKLE: &str = "it holds pickled Python objects; save an array of numbers, as \
                          numpy.save(NAME, cells.astype(\"u1\")) does";

/// The first bytes of each format, and its refusal. TIFF and BigTIFF have two byte orders, and
/// pickles several protocols.
const SIGNATURES: [(&[u8], &str); 16] = [
    (b"II*\0", TIFF),
    (b"MM\0*", TIFF),
    (b"II+\0", TIFF),
    (b"MM\0+", TIFF),
    (b"\xff\xd8\xff", PICTURE),
    (b"GIF87a", PICTURE),
    (b"GIF89a", PICTURE),
    (b"PK\x03\x04", WORKBOOK),
    (b"\xd0\xcf\x11\xe0", WORKBOOK),
    (b"\x1f\x8b", GZIP),
    (b"\x80\x02", PICKLE),
    (b"\x80\x03", PICKLE),
    (b"\x80\x04", PICKLE),
    (b"\x80\x05", PICKLE),
    (b"CDF\x01", NETCDF),
    (b"CDF\x02", NETCDF),
];

/// The refusal for a file with this `beginning`, if it has one of these formats.
pub fn refusal(beginning: &[u8]) -> Option<&'static str> {
    let mut formats = SIGNATURES.into_iter();
    formats.find(|(signature, _)| beginning.starts_with(signature)).map(|(_, refusal)| refusal)
}

/// How the texts of other graph formats begin, in lower case, and the formats' names.
const GRAPH_FORMATS: [(&str, &str); 13] = [
    ("<?xml", "GraphML or GEXF"),
    ("<graphml", "GraphML"),
    ("<gexf", "GEXF"),
    ("graph [", "GML"),
    ("creator \"", "GML"),
    ("*vertices", "Pajek's format"),
    ("*network", "Pajek's format"),
    ("%%matrixmarket", "Matrix Market's format"),
    ("{", "JSON"),
    ("[[", "JSON"),
    ("graph {", "DOT"),
    ("strict graph", "DOT"),
    ("digraph", "DOT"),
];

/// Like [`refusal`], for a file that should be a list of edges.
pub fn graph_refusal(beginning: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(&beginning[..beginning.len().min(64)]).to_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let format = match refusal(beginning) {
        Some(GZIP) => return Some(GZIP.to_owned()),
        Some(WORKBOOK) => "a workbook or an archive",
        Some(_) => "a binary format",
        None if beginning.starts_with(NPY_SIGNATURE) => "NumPy's format",
        None => GRAPH_FORMATS.into_iter().find(|(start, _)| text.starts_with(start))?.1,
    };
    Some(format!(
        "it is in {format}; save it as text with two nodes on each line, as \
         networkx.write_edgelist(graph, NAME, data=False) does"
    ))
}
