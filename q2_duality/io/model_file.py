"""The model on disk: `model.json` for ids and settings, `arrays.npz` for the numbers.

An artifact holds the two in its folder, and a file of `save` or `share` holds them in a zip.
"""

import contextlib
import hashlib
import io
import json
import os
import re
import struct
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.data.taxonomy import Taxonomy
from ..core.model.ordination import Ordination
from ..core.model.shared_map import shared_map
from .migrations import MIGRATIONS
from .replacing import replace_file
from .schema import FORMAT_VERSION, MODEL, check_whole_model
from .schema_parts import Store

_FILES = ("model.json", "arrays.npz")
# At the top of our own zip, or where a .qza keeps its data.
_MANIFEST = re.compile(r"([^/]+/data/)?model\.json")
# zipfile takes damage to its headers for a password, a method that it lacks, or a place to seek.
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError),
    *(OSError, EOFError, struct.error, zipfile.BadZipFile, zlib.error),
)
# Real models unpack to under ten times their size. Small ones are not worth refusing.
_MOST_GROWTH, _ALWAYS_ALLOWED = 100, 2**24


def save(model: Ordination, path: str | os.PathLike) -> None:
    """Write the whole model to one file, which is as private as the table. See also `share`.

    It replaces only a file of the same kind, and leaves that as it was if the writing fails.
    """
    is_shared_map = _checked(model).record.is_shared_map
    _require_replaceable(Path(path), is_shared_map=is_shared_map)
    parts = _encoded(model)
    packed = _zipped(parts, zipfile.ZIP_DEFLATED)
    if sum(map(len, parts)) > _most_unpacked(len(packed)):  # as with a table of empty features
        packed = _zipped(parts, zipfile.ZIP_STORED)
    replace_file(path, packed)


def share(
    model: Ordination, path: str | os.PathLike, taxonomy: pd.Series | pd.DataFrame | None = None
) -> None:
    """Write a map on which someone else can place their samples.

    It holds only what placing and drawing need, under noise that hides each subject's influence.
    The noise is new each time, so share one file: several maps of a study could be averaged. Fit
    the model with `subject` if anyone gave more than one sample. A study is refused if it is too
    small for a map that is both safe and useful. The file may replace only another shared map.

    Parameters
    ----------
    taxonomy : Series or DataFrame, optional
        Lineages by feature id, for the map to name its features by.
    """
    lineages, preparation = None, _checked(model).record.feature_preparation
    _require_replaceable(Path(path), is_shared_map=True)
    if taxonomy is not None and preparation is not None:
        lineages = Taxonomy(preparation.features, taxonomy).written
    save(Ordination(shared_map(model.record, lineages, np.random.default_rng())), path)


def load(path: str | os.PathLike) -> Ordination:
    """Open a file of `save` or `share`, or a model's .qza.

    A file that would unpack to more than 100 times its size, and more than 16 MB, is refused.
    """
    with open(path, "rb") as file:
        limit = _most_unpacked(os.fstat(file.fileno()).st_size)
        try:
            with zipfile.ZipFile(file) as archive:
                (folder,) = (m[1] or "" for m in map(_MANIFEST.fullmatch, archive.namelist()) if m)
                parts = [archive.getinfo(folder + name) for name in _FILES]
                if (size := sum(part.file_size for part in parts)) <= limit:
                    manifest, arrays = (_unpacked(archive, part) for part in parts)
        except _DAMAGE:
            raise ValueError(
                f"{os.fspath(path)!r} holds no whole model. Give a file that `save` or `share` "
                "wrote, or the .qza of a model; if it is one, copy it again."
            ) from None
    if size > limit:
        raise ValueError(
            f"{os.fspath(path)!r} would unpack to {size / 1e6:,.0f} MB, over {_MOST_GROWTH} times "
            "its size, so it is taken to be damaged. Copy it again. If it is a .qza that you "
            "trust, `qiime2.Artifact.load(path).view(q2_duality.Ordination)` opens it."
        )
    return _decoded(manifest, arrays)


def _most_unpacked(size: int) -> int:
    return max(_MOST_GROWTH * size, _ALWAYS_ALLOWED)


def _unpacked(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """No more than it declares. zipfile sets no such limit on its other methods of compression."""
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("an unknown compression")
    with archive.open(part) as file:
        return file.read(part.file_size)


def _zipped(parts: tuple[bytes, bytes], compression: int) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in zip(_FILES, parts):
            archive.writestr(zipfile.ZipInfo(name), content, compression)  # with no date
    return packed.getvalue()


def _require_replaceable(path: Path, *, is_shared_map: bool) -> None:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    kinds = {False: "a whole model", True: "a shared map"}
    found = "something that `save` or `share` did not write, or that is damaged"
    with contextlib.suppress(*_DAMAGE):
        if path.is_file():
            with zipfile.ZipFile(path) as archive:
                archive.getinfo(_FILES[0])  # which an artifact has further down
            found = kinds[load(path).record.is_shared_map]
    if found != kinds[is_shared_map]:
        raise FileExistsError(
            f"{os.fspath(path)!r} holds {found}, which {kinds[is_shared_map]} may not replace. "
            "Choose another path, or delete that file."
        )


def write_model(model: Ordination, folder: Path) -> None:
    for name, content in zip(_FILES, _encoded(model)):
        (folder / name).write_bytes(content)


def read_model(folder: Path) -> Ordination:
    """Raises ValueError if the model is damaged, or newer than this release."""
    return _decoded(*((folder / name).read_bytes() for name in _FILES))


def _checked(model: Ordination) -> Ordination:
    if not isinstance(model, Ordination):
        raise TypeError(f"The model is a {type(model).__name__}, but must be an Ordination.")
    return model


def _encoded(model: Ordination) -> tuple[bytes, bytes]:
    store, arrays = Store(), io.BytesIO()
    content = MODEL.write(_checked(model).record, store) | {"ids": store.ids}
    np.savez(arrays, **store.arrays)
    digest = _digest(content, arrays.getvalue())
    manifest = {"format_version": FORMAT_VERSION, "sha256": digest, "model": content}
    return json.dumps(manifest, allow_nan=False).encode(), arrays.getvalue()


def _decoded(manifest_text: bytes, arrays: bytes) -> Ordination:
    try:
        manifest = json.loads(manifest_text)
        if (version := manifest["format_version"]) <= FORMAT_VERSION:
            if _digest(content := manifest["model"], arrays) != manifest["sha256"]:
                raise ValueError("its checksum does not match")
            for older in range(version, FORMAT_VERSION):
                content = MIGRATIONS[older](content)
            store = Store(_arrays(arrays), content["ids"])
            record = MODEL.read(content, store)
            check_whole_model(record, store)
            return Ordination(record)
    except _DAMAGE as error:
        raise ValueError(f"The model is damaged ({error}). Copy or fit it again.") from None
    raise ValueError(
        f"The model has format version {version}, and this release of q2-duality reads up to "
        f"version {FORMAT_VERSION}. Update q2-duality."
    )


def _arrays(npz: bytes) -> dict[str, np.ndarray]:
    """As `np.load`, but nothing is set aside for more numbers than the file has."""
    with zipfile.ZipFile(io.BytesIO(npz)) as archive:
        if sum(part.file_size for part in archive.infolist()) > len(npz):
            raise ValueError("its arrays are larger than their file")
        return {
            part.filename.removesuffix(".npy"): _array(_unpacked(archive, part))
            for part in archive.infolist()
        }


def _array(npy: bytes) -> np.ndarray:
    np.lib.format.read_magic(file := io.BytesIO(npy))
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
    values = np.frombuffer(npy, dtype, offset=file.tell()).copy()  # which refuses a pickle
    return values.reshape(shape, order="F" if by_column else "C")


def _digest(content: Any, arrays: bytes) -> str:
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    digest.update(arrays)
    return digest.hexdigest()
