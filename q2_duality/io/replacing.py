"""Writing over earlier results, so that a failure loses nothing and nothing else is replaced."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

# The names of a page's files, one to a line.
_LISTING = ".q2-duality-page"


def replace_file(path: str | os.PathLike, content: bytes) -> None:
    """The file has either its earlier content or all of the new, and keeps its permissions."""
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        with open(draft := Path(scratch, target.name), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextlib.contextmanager
def replacing_page(folder: str | os.PathLike) -> Iterator[Path]:
    """An empty folder to write a page in. Once it is whole, it replaces any page in `folder`."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    listed, earlier = _files_of_page(folder)
    _require_free(folder, {"index.html"} - earlier)  # before the work, as well as after it
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        yield (draft := Path(scratch))
        names = {path.name for path in draft.iterdir()}
        _require_free(folder, names - earlier)
        (draft / _LISTING).write_text("\n".join(sorted(names)), encoding="utf-8")
        for name in (_LISTING, *names):
            (draft / name).replace(folder / name)
    for name in listed - names:
        (folder / name).unlink()


def _files_of_page(folder: Path) -> tuple[set[str], set[str]]:
    """The files that an earlier page lists as its own, and those that a new one may replace.

    A page of release 0.2.0 lists none, but names those that it loads.
    """
    index, listing = folder / "index.html", folder / _LISTING
    page = index.read_text("utf-8", "replace") if index.is_file() else ""
    present = {path.name for path in folder.iterdir() if path.is_file()} - {index.name}
    listed = set(listing.read_text("utf-8").splitlines()) & present if listing.is_file() else set()
    loaded = {name for name in present if f'"{name}"' in page}
    if all(f'"{name}"' in page for name in ("data.js", "constants.js", "plotly.min.js")):
        return listed, listed | loaded | {index.name}
    return listed, listed


def _require_free(folder: Path, names: set[str]) -> None:
    if taken := sorted(name for name in names if os.path.lexists(folder / name)):
        raise FileExistsError(
            f"The folder {os.fspath(folder)!r} has {taken[0]!r}, which is not part of an earlier "
            "page. Choose another folder, or move that file."
        )
