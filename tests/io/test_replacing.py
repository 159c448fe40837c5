"""Writing over an earlier result loses nothing, and replaces nothing else."""

import resource
import zlib

import pytest
import qiime2

import q2_duality as qd


@pytest.fixture(scope="module")
def model(study):
    return qd.ordinate(study.table, "braycurtis", subject=study.metadata["host"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.filterwarnings("ignore:The shared map keeps")
@pytest.mark.parametrize("write", [qd.save, qd.share, qd.report])
def test_a_full_disk_leaves_the_earlier_result(model, tmp_path, write):
    path = tmp_path if write is qd.report else tmp_path / "model"
    write(model, path)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises((OSError, zlib.error)):  # the second as matplotlib closes its PDF
            write(model, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.filterwarnings("ignore:The shared map keeps")
def test_a_file_is_replaced_only_by_one_of_its_kind(model, tmp_path):
    qd.save(model, tmp_path / "whole")
    qd.share(model, tmp_path / "map")
    qiime2.Artifact.import_data("DualityModel", model).save(str(tmp_path / "model.qza"))
    (tmp_path / "notes").write_text("mine")
    before = contents(tmp_path)
    for write, own in ((qd.save, "whole"), (qd.share, "map")):
        for name in before.keys() - {own}:
            with pytest.raises(FileExistsError, match=f"{name}' holds .* may not replace"):
                write(model, tmp_path / name)
    assert contents(tmp_path) == before
    qd.share(model, tmp_path / "map")
    assert (tmp_path / "map").read_bytes() != before["map"]


def test_a_replaced_file_keeps_its_permissions_and_its_links(study, model, tmp_path):
    qd.save(qd.pcoa(study.distance_matrix), path := tmp_path / "model")
    path.chmod(0o600)
    (tmp_path / "link").symlink_to(path)
    qd.save(model, tmp_path / "link")
    assert qd.load(path).kind == "ordinate" and path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["index.html", "data.js"])
def test_a_page_does_not_replace_someone_elses_file(model, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match=name):
        qd.report(model, tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_page_replaces_all_of_an_earlier_one_and_nothing_else(study, model, tmp_path):
    tested = qd.constrain(study.table, study.distance_matrix, study.metadata, "visit", None, 9)
    qd.report(tested, tmp_path / "used")
    (tmp_path / "used/notes.txt").write_text("mine")
    used, fresh = (contents(qd.report(model, tmp_path / name).parent) for name in ("used", "new"))
    assert used.keys() == fresh.keys() | {"notes.txt"} and used["data.js"] == fresh["data.js"]
