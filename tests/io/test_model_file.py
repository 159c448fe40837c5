"""Models on disk: those of earlier formats, those saved today, and damaged ones."""

import hashlib
import inspect
import io
import itertools
import json
import pickle
import re
import shutil
import tracemalloc
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import qiime2
from qiime2.plugin import ValidationError
from support import ROOT, random_counts

import q2_duality as qd
from q2_duality.io import schema
from q2_duality.io.model_file import read_model, write_model
from q2_duality.io.schema_parts import Fields
from q2_duality.reports.plot import write_plot
from q2_duality.simulation import simulate_study

# Releases 0.1.0 and 0.2.0 saved these models of OLD, and placed NEW on them. The shared maps are
# of 20 hosts.
FORMAT_1, FORMAT_2 = (ROOT / "tests" / "data" / f"format-{version}" for version in (1, 2))
STUDY = simulate_study(hosts=12)
OLD, NEW = (study.frame.iloc[:, ::2] for study in (STUDY, simulate_study(3, 1, "N")))
SAVED = sorted(path.parent for path in (ROOT / "tests" / "data").glob("format-*/*/model.json"))


def assert_same_model(actual, expected):
    for name in ("samples", "axes", "loadings"):
        if (frame := getattr(expected, name)) is not None:
            pd.testing.assert_frame_equal(getattr(actual, name), frame, check_exact=True)
    for name in ("kind", "settings", "statistics", "notes"):
        assert getattr(actual, name) == getattr(expected, name)


def as_format_1_has_it(content, arrays):
    """Each object in its JSON has one key, which says what it stands for."""
    if isinstance(content, list):
        return [as_format_1_has_it(item, arrays) for item in content]
    if not isinstance(content, dict):
        return content
    ((tag, body),) = content.items()
    if tag == "frame":
        columns = {name: arrays[key["array"]] for name, key in body[2]}
        return pd.DataFrame(columns, pd.Index(body[1], name=body[0]))
    return body if tag in ("array", "tuple") else dict(as_format_1_has_it(body, arrays))


def as_format_2_has_it(content, arrays):
    """A table is a list of its columns, and its ids are kept apart."""

    def frame(part, ids, heading):
        columns = {name: arrays[key] for name, key in content[part]}
        return pd.DataFrame(columns, pd.Index(content["ids"][ids], name=heading, dtype=object))

    return content | {
        "samples": frame("samples", "samples", "sample-id"),
        "axes": frame("axes", "fitted axes", "axis"),
        "loadings": content["loadings"] and frame("loadings", "features", "feature-id"),
    }


def checksum(manifest, arrays):
    text = json.dumps(manifest["model"], sort_keys=True)
    return hashlib.sha256(text.encode() + arrays).hexdigest()


def holds(actual, expected):
    """Whether `actual` has all that `expected` has; later releases may add to a mapping."""
    if isinstance(expected, dict):
        return all(name in actual and holds(actual[name], item) for name, item in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return actual == expected


@pytest.mark.parametrize("release", [FORMAT_1, FORMAT_2], ids=lambda path: path.name)
def test_every_kind_has_a_model_of_each_earlier_format(release):
    assert {read_model(path).kind for path in SAVED if path.parent == release} == set(schema.KINDS)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_an_earlier_model_opens_whole_and_plots(path, tmp_path):
    model = qiime2.Artifact.import_data("DualityModel", str(path)).view(qd.Ordination)
    content = json.loads((path / "model.json").read_text())["model"]
    as_saved = as_format_1_has_it if path.parent == FORMAT_1 else as_format_2_has_it
    saved = as_saved(content, np.load(path / "arrays.npz"))
    for part in ("samples", "axes", "loadings"):
        if saved[part] is not None:
            pd.testing.assert_frame_equal(getattr(model, part), saved[part], check_exact=True)
    for part in ("settings", "statistics", "notes"):
        assert holds(getattr(model, part), saved[part])
    write_plot(str(tmp_path), model, None if model.record.is_shared_map else STUDY.metadata)
    assert f"{model.samples.iloc[-1, 0]:.6g}" in (tmp_path / "data.js").read_text()
    qd.save(model, tmp_path / "again")
    assert_same_model(qd.load(tmp_path / "again"), model)


@pytest.mark.filterwarnings("ignore:With fewer than 700 reads")
@pytest.mark.parametrize("release", [FORMAT_1, FORMAT_2], ids=lambda path: path.name)
def test_an_earlier_model_places_samples_as_it_did(release):
    placements = pd.read_csv(release / "placements.tsv", sep="\t", index_col="sample-id")
    inputs = {
        "ridge": {"table": NEW},
        "loadings": {"table": NEW, "route": "loadings"},
        "matrix": {"distance_matrix": qd.average_distance(pd.concat([OLD, NEW]), "braycurtis")},
        "tables": {"table": NEW, "reference_table": OLD},
    }
    for (name, given), expected in placements.groupby(["model", "given"]):
        tree = STUDY.phylogeny if (name, given) == ("rarefied", "tables") else None
        placement = read_model(release / name).project(**inputs[given], phylogeny=tree)
        expected = expected.iloc[:, 2:].dropna(axis=1, how="all")
        if name.startswith("shared"):  # whose points are not samples
            expected = expected.drop(columns=["nearest_reference", "nearest_distance"])
        actual = placement.query("sample_role == 'new'")[expected.columns]
        pd.testing.assert_frame_equal(actual, expected, rtol=1e-7, atol=1e-10)


def test_save_and_load_keep_a_model_and_open_its_artifact(study, tmp_path):
    model = qd.ordinate(study.table, "jaccard", sampling_depth=500, iterations=3)
    qd.save(model, tmp_path / "model")
    artifact = qiime2.Artifact.import_data("DualityModel", model).save(str(tmp_path / "model.qza"))
    new = simulate_study(3, 1, "N").table
    for path in (tmp_path / "model", artifact):
        assert_same_model(qd.load(path), model)
        pd.testing.assert_frame_equal(qd.load(path).project(new), model.project(new))


@pytest.mark.parametrize("fit", [qd.ca, lambda table: qd.ordinate(table, "braycurtis")])
def test_a_fresh_model_can_pass_between_processes(study, fit):
    model, new = fit(study.table), simulate_study(3, 1, "N").table
    copy = pickle.loads(pickle.dumps(model))
    pd.testing.assert_frame_equal(copy.project(new), model.project(new))


def test_another_file_is_not_a_model(study, tmp_path):
    table = qiime2.Artifact.import_data("FeatureTable[Frequency]", study.table)
    for path in (table.save(str(tmp_path / "table.qza")), ROOT / "setup.py"):
        with pytest.raises(ValueError, match="holds no whole model"):
            qd.load(path)
    with pytest.raises(TypeError, match="must be an Ordination"):
        qd.save(tmp_path / "model", study.table)


def test_the_schema_leaves_no_field_out():
    def records(part):
        if isinstance(part, Fields):
            yield part
        inner = part.parts.values() if isinstance(part, Fields) else vars(part).values()
        for each in inner:
            if hasattr(each, "write") and not isinstance(each, type):
                yield from records(each)

    for part in records(schema.MODEL):
        assert set(part.parts) == set(inspect.signature(part.build).parameters)


@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
def test_a_mutated_or_truncated_model_is_refused(tmp_path, name):
    shutil.copytree(FORMAT_1 / "rarefied", tmp_path, dirs_exist_ok=True)
    whole, rng = (tmp_path / name).read_bytes(), np.random.default_rng(0)
    for position in rng.integers(30, len(whole), 100):
        mutated = bytearray(whole)
        mutated[position] ^= 1 << rng.integers(5)
        for content in (mutated, whole[:position]):
            (tmp_path / name).write_bytes(content)
            with pytest.raises(ValueError, match="damaged"):
                read_model(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model["settings"].clear(), "bad settings"),
        (lambda model: model["settings"].update(metric="canberra"), "bad settings"),
        (lambda model: model["settings"].update(landmarks="many"), "not of the type int"),
        (lambda model: model["ids"]["samples"].pop(), "23 samples|for 22"),
        (lambda model: model.update(preparation=None), "bad preparation"),
        (lambda model: model["preparation"]["transform"].update(name="log"), "`transform` is"),
        (lambda model: model.pop("folds"), "folds"),
    ],
)
def test_a_model_whose_parts_do_not_fit_is_refused(tmp_path, change, message):
    write_model(read_model(FORMAT_1 / "rarefied"), tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    change(manifest["model"])
    manifest["sha256"] = checksum(manifest, (tmp_path / "arrays.npz").read_bytes())
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(ValidationError, match=f"damaged.*({message})"):
        qiime2.Artifact.import_data("DualityModel", str(tmp_path))


def test_any_flipped_bit_in_a_file_is_harmless_or_clearly_refused(tmp_path):
    qd.save(model := read_model(FORMAT_2 / "pcoa"), tmp_path / "model")
    whole = (tmp_path / "model").read_bytes()
    for position, bit in itertools.product([*range(40), *range(-140, 0)], (1, 8, 64)):
        mutated = bytearray(whole)
        mutated[position] ^= bit
        (tmp_path / "model").write_bytes(mutated)
        try:
            assert qd.load(tmp_path / "model").samples.equals(model.samples)
        except ValueError as error:
            assert re.search("[Cc]opy (or fit )?it again", str(error))


@pytest.mark.parametrize("inner", [False, True])
def test_a_padded_file_is_refused_without_being_unpacked(tmp_path, inner):
    def zipped(parts):
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in parts.items():
                archive.writestr(name, content)
        return packed.getvalue()

    manifest, arrays = json.loads((FORMAT_2 / "pcoa/model.json").read_text()), bytes(20 * 10**6)
    if inner:
        arrays = zipped({"array_0.npy": arrays})
    manifest["sha256"] = checksum(manifest, arrays)
    parts = {"model.json": json.dumps(manifest), "arrays.npz": arrays}
    (tmp_path / "model").write_bytes(zipped(parts))
    tracemalloc.start()
    with pytest.raises(ValueError, match="larger than their file" if inner else "unpack to 20 MB"):
        qd.load(tmp_path / "model")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


def test_a_model_that_compresses_very_well_still_opens(tmp_path):
    record = read_model(FORMAT_2 / "pcoa").record
    qd.save(qd.Ordination(replace(record, notes=("a" * 2**24,))), tmp_path / "model")
    assert len(qd.load(tmp_path / "model").notes[0]) == 2**24


def test_a_newer_model_asks_for_an_update(tmp_path):
    shutil.copytree(FORMAT_1 / "pca", tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 4}))
    with pytest.raises(ValueError, match=r"version 4.*Update"):
        read_model(tmp_path)


def test_a_model_grows_with_the_samples_and_not_with_their_pairs(tmp_path):
    sizes = []
    for samples in (100, 400):
        write_model(qd.ordinate(random_counts(0, samples, 30), "braycurtis"), tmp_path)
        sizes.append((tmp_path / "arrays.npz").stat().st_size)
    assert (sizes[1] - sizes[0]) / 300 < 8 * 30  # less than a row of counts for each
