//! What each scanner's TIFF says in its own way: its resolution, and which pages are levels.

use milscope_core::geometry::Vec2;
use milscope_core::pyramid::Level;
use milscope_formats::Error::ForeignSlide;
use roxmltree::{Document, Node};

use super::page::Page;
use crate::{Error, Result};

pub(super) enum Dialect {
    /// With the side of a pixel.
    Aperio(Option<f64>),
    /// With the size of a pixel, and each level's downsample.
    Philips(Option<Vec2>, Vec<f64>),
    /// With each picture in the file.
    Ome(Vec<Series>),
    Plain,
}

pub(super) struct Series {
    is_label: bool,
    size: [Option<u32>; 2],
    pixel_size: Option<Vec2>,
}

impl Dialect {
    /// That of a file with these pages, of which there is at least one.
    pub fn of(pages: &[Page]) -> Result<Self> {
        let Page { description, software, .. } = &pages[0];
        let xml = || Document::parse(description).map_err(Error::tiff);
        if description.contains("<OME") && description.contains("openmicroscopy.org") {
            Ok(Self::Ome(ome(&xml()?)))
        } else if let Some(format) = pages.iter().find_map(|page| page.foreign_format) {
            Err(ForeignSlide(format).into())
        } else if description.starts_with("Aperio") {
            let mut facts = description.split('|').filter_map(|fact| fact.split_once('='));
            let stated = facts.rfind(|(name, _)| name.trim() == "MPP");
            // A scanner that is set to German writes a decimal comma.
            Ok(Self::Aperio(stated.and_then(|(_, value)| positive(&value.replace(',', ".")))))
        } else if software.starts_with("Philips") && description.contains("DPUfsImport") {
            philips(&xml()?).ok_or_else(|| Error::tiff("its levels are not described"))
        } else {
            Ok(Self::Plain)
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Aperio(_) => "Aperio SVS",
            Self::Philips(..) => "Philips TIFF",
            Self::Ome(_) => "OME-TIFF",
            Self::Plain => "TIFF",
        }
    }

    /// Whether the scanner covers the whole slide. Aperio's do, yet some leave out tiles of coarser levels.
    pub fn scans_all(&self) -> bool {
        matches!(self, Self::Aperio(_))
    }

    /// Whether a page is a photograph of the label or of the whole glass.
    pub fn is_label(&self, page: &Page) -> bool {
        match self {
            Self::Ome(all) => {
                all.iter().any(|series| series.is_label && series.size == page.size.map(Some))
            }
            // Aperio and Philips say so at the start of a line.
            _ => page
                .description
                .lines()
                .take(2)
                .filter_map(|line| line.split(' ').next())
                .any(names_label),
        }
    }

    /// Whether a tiled page beside the largest may be a level. Those of an OME-TIFF are other pictures.
    pub fn is_level(&self, page: &Page) -> bool {
        match self {
            Self::Aperio(_) => true,
            Self::Ome(_) => false,
            Self::Philips(..) | Self::Plain => page.is_reduced,
        }
    }

    /// The size of a pixel of the largest page.
    pub fn pixel_size(&self, full: &Page) -> Result<Option<Vec2>> {
        Ok(match self {
            Self::Aperio(side) => side.map(Vec2::splat),
            Self::Philips(size, _) => *size,
            Self::Plain => full.pixel_size,
            Self::Ome(all) => {
                let own = all.iter().find(|series| series.size == full.size.map(Some));
                let own = own.and_then(|series| series.pixel_size);
                let is_alike = |other: &&Series| {
                    let ratio = other.pixel_size.zip(own).map(|(other, own)| other.x / own.x);
                    !other.is_label && ratio.is_some_and(|ratio| (ratio - 1.0).abs() < 0.05)
                };
                if all.iter().filter(is_alike).count() > 1 {
                    return Err(Error::Unsupported("several scans".to_owned()));
                }
                own
            }
        })
    }

    /// A page as the level with this `index`, if it has the proportions of a slide of size `full`.
    pub fn level(&self, index: usize, full: [u32; 2], page: &Page) -> Option<Level> {
        let Self::Philips(_, downsamples) = self else {
            let level = Level::of(full, page.size);
            let misfit = Vec2::from(full.map(f64::from)) / level.downsample - level.size();
            return (misfit.length() <= 2.0 + level.size().length() / 500.0).then_some(level);
        };
        // Philips pads each level to whole tiles.
        let downsample = *downsamples.get(index)?;
        let [width, height] = [0, 1]
            .map(|axis| ((f64::from(full[axis]) / downsample) as u32).clamp(1, page.size[axis]));
        Some(Level { width, height, downsample })
    }
}

fn ome(xml: &Document) -> Vec<Series> {
    let series = |pixels: Node| {
        let microns = |axis| {
            let unit = match pixels.attribute(&*format!("PhysicalSize{axis}Unit")) {
                None | Some("µm" | "μm" | "um") => 1.0,
                Some("nm") => 1e-3,
                Some("mm") => 1e3,
                Some("cm") => 1e4,
                Some("m") => 1e6,
                Some(_) => return None,
            };
            Some(unit * positive(pixels.attribute(&*format!("PhysicalSize{axis}"))?)?)
        };
        // Bio-Formats' names, such as `label image` or `a.vsi - overview`. The file's own may be any.
        let name = pixels.parent().and_then(|image| image.attribute("Name")).unwrap_or_default();
        let last =
            name.trim_end_matches(" image").rsplit([' ', '_', '[', '#']).next().unwrap_or_default();
        Series {
            is_label: names_label(last.trim_end_matches(']')),
            size: ["SizeX", "SizeY"].map(|name| pixels.attribute(name)?.parse().ok()),
            pixel_size: microns('X').zip(microns('Y')).map(|(x, y)| Vec2::new(x, y)),
        }
    };
    xml.descendants().filter(|node| node.has_tag_name("Pixels")).map(series).collect()
}

fn philips(xml: &Document) -> Option<Dialect> {
    fn field<'a>(object: Node<'a, '_>, name: &str) -> Option<&'a str> {
        object.children().find(|field| field.attribute("Name") == Some(name))?.text()
    }

    // In millimetres, between rows and then between columns, each in quotes.
    let spacing = |object| {
        let mut numbers = field(object, "DICOM_PIXEL_SPACING")?.split('"').filter_map(positive);
        let (down, across) = (numbers.next()?, numbers.next()?);
        Some(Vec2::new(across, down) * 1000.0)
    };
    let slide = xml.descendants().find(|&node| field(node, "PIM_DP_IMAGE_TYPE") == Some("WSI"))?;
    let is_level = |node: &Node| node.attribute("ObjectType") == Some("PixelDataRepresentation");
    let levels: Vec<_> =
        slide.descendants().filter(is_level).map(spacing).collect::<Option<_>>()?;
    let finest = levels.first()?.x;
    let downsamples = levels.iter().map(|level| (level.x / finest).round().max(1.0));
    Some(Dialect::Philips(spacing(slide), downsamples.collect()))
}

fn names_label(word: &str) -> bool {
    ["label", "macro", "overview", "thumbnail"].iter().any(|own| own.eq_ignore_ascii_case(word))
}

fn positive(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite() && *value > 0.0)
}
