//! Zip archives, which both `.npz` and PyTorch's files are.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use milscope_core::file::FileRef;
use milscope_core::naming::is_picture;
use zip::{CompressionMethod, ZipArchive};

use crate::decoded::decoded;
use crate::{Bytes, Error, Result};

pub(crate) const MAGIC: &[u8] = b"PK\x03\x04";

/// The most by which deflate can shrink anything.
pub(crate) const DEFLATE_RATIO: u64 = 1032;

/// The files in an archive by path, none of them read yet.
pub fn members(bytes: &Bytes) -> Result<BTreeMap<String, Bytes>> {
    let damaged = Error::damaged("checkpoint or archive");
    let mut archive =
        ZipArchive::new(bytes.reader()).map_err(|_| damaged("its index is unreadable"))?;
    let mut members = BTreeMap::new();
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).map_err(|_| damaged("a part is unreadable"))?;
        let start = member.data_start().ok_or_else(|| damaged("a part is missing"))?;
        let stored = bytes.slice(start, member.compressed_size())?;
        let (size, checksum) = (member.size(), member.crc32());
        let content = match member.compression() {
            _ if member.encrypted() => return Err(Error::Packing),
            CompressionMethod::STORE => stored,
            CompressionMethod::DEFLATE if size / DEFLATE_RATIO > stored.size() => {
                return Err(damaged("a part declares an impossible size"));
            }
            CompressionMethod::DEFLATE => decoded(size, move || Verified {
                decoder: CrcReader::new(DeflateDecoder::new(stored.reader())),
                checksum,
            }),
            _ => return Err(Error::Packing),
        };
        members.insert(String::from_utf8_lossy(member.name_raw()).into_owned(), content);
    }
    Ok(members)
}

/// Whether most of an archive's files are named as pictures.
pub(crate) fn holds_patches(members: &BTreeMap<String, Bytes>) -> bool {
    let files = members.keys().filter(|path| !path.ends_with('/'));
    let files = files.map(|path| FileRef::new(0, path));
    let (pictures, others): (Vec<_>, Vec<_>) = files.partition(is_picture);
    pictures.len() > others.len()
}

/// A decoder that fails at its end if the checksum is wrong.
struct Verified<R> {
    decoder: CrcReader<R>,
    checksum: u32,
}

impl<R: Read> Read for Verified<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.decoder.read(buffer)? {
            0 if !buffer.is_empty() && self.decoder.crc().sum() != self.checksum => {
                Err(io::Error::new(io::ErrorKind::InvalidData, "its checksum is wrong"))
            }
            count => Ok(count),
        }
    }
}
