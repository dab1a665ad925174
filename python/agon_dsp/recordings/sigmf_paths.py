# SPDX-License-Identifier: GPL-3.0-or-later
"""Which metadata file goes with which data file."""

from pathlib import Path

from .sigmf_metadata import DATA_SUFFIX, META_SUFFIX, JsonObject, load_document_at, text_field


def with_sigmf_suffix(path: Path, suffix: str) -> Path:
    """The file of a pair that ends in ``suffix``, given either file or their stem."""
    if path.suffix.lower() in (META_SUFFIX, DATA_SUFFIX):
        return path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix)
    return path.with_name(path.name + suffix)


def sidecar_names(data_path: Path) -> tuple[Path, Path]:
    """Where metadata for a file of another format may lie; the second serves when stems clash."""
    return data_path.with_suffix(META_SUFFIX), data_path.with_name(data_path.name + META_SUFFIX)


def find_sidecar(data_path: Path) -> Path | None:
    """The metadata file that names ``data_path`` as its dataset."""
    for candidate in sidecar_names(data_path):
        header = load_document_at(candidate)["global"] if candidate.is_file() else {}
        if data_path.name in (header.get("core:dataset"), header.get("agon:source_file")):
            return candidate
    return None


def annotated_source(meta_path: Path, document: JsonObject) -> Path | None:
    """The file that this metadata only annotates, since SigMF cannot describe its samples."""
    header = document["global"]
    name = text_field(header, "agon:source_file") if header.get("core:metadata_only") else None
    if name and Path(name).name == name and Path(name).suffix.lower() != META_SUFFIX:
        return meta_path.with_name(name)
    return None
