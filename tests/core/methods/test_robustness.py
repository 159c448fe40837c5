"""Every action gives a sound result. Only degenerate input may get a plain refusal instead."""

import signal
import subprocess
import sys
import traceback
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import data, load_table, random_counts

import q2_duality as qd
from q2_duality.core.axes.gower import CORRECTIONS
from q2_duality.core.data.table import as_table
from q2_duality.core.duality.solutions import METHODS
from q2_duality.core.preparation.transforms import TRANSFORMS
from q2_duality.core.support.resources import use_threads
from q2_duality.io.model_file import read_model, write_model
from q2_duality.reports.compare import write_comparison
from q2_duality.reports.diagnose import write_diagnosis
from q2_duality.reports.plot import write_plot

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning:(?!q2_duality)"),
    pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning"),
]

STUDIES = [
    *("88-soils", "bumpus", "dune", "ecam", "enterotype", "global-gut", "global-patterns"),
    *("hmp-v35", "moving-pictures", "throat", "tobacco", "varespec", "simulated"),
]


def actions(table, ids, D, folder, landmarks=4, **options):
    """Each action, as a function of nothing."""
    metadata = pd.DataFrame({"group": np.resize(["a", "b"], len(ids))}, index=ids)
    transform = options.get("transform", "hellinger")
    loadings = {name: value for name, value in options.items() if name != "correction"}

    def page(write, *arguments):
        with use_threads(None):
            write(str(folder), *arguments)

    return [
        lambda: qd.decompose(table, D, **options),
        lambda: qd.ordinate(table, "euclidean", **options),
        lambda: qd.ordinate(table, "braycurtis", landmarks=landmarks, **loadings),
        lambda: qd.explain(table, qd.pcoa(D), **loadings),
        lambda: qd.pcoa(D, correction=options.get("correction", "none")),
        lambda: qd.pca(table, transform),
        lambda: qd.ca(table),
        lambda: qd.dca(table),
        lambda: qd.nmds(D, restarts=1),
        lambda: qd.constrain(table, D, metadata, "group", permutations=9, **options),
        lambda: qd.bootstrap(table, D, replicates=20),
        lambda: page(write_diagnosis, qd.pcoa(D).to_skbio(), D, 0),
        lambda: page(write_comparison, table, D, None, 3, transform, None, None, "none", 0),
    ]


def assert_sound(result, table, folder, turn):
    """A page takes as long as ten fits, so each kind of model has one every third `turn`."""
    if isinstance(result, pd.DataFrame):
        assert np.isfinite(result).all(axis=None)
    if not isinstance(result, qd.Ordination):
        return
    write_model(result, folder)  # refuses NaN in the statistics, as reading does in the arrays
    model = read_model(folder)
    assert np.isfinite(model.axes[: model.samples.shape[1]]).all(axis=None)
    if turn % 3 == 0:
        write_plot(str(folder), model, None, None, table, None, None)
    if model.table_reference is not None:
        copies = as_table(table).take(slice(2))
        placed = model.project(
            type(copies)(copies.values, "copy " + copies.samples, copies.features)
        )
        assert np.isfinite(placed[-2:].select_dtypes("number")).all(axis=None)


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.slow
def test_whole_studies(study, tmp_path):
    if study == "bumpus":
        frame = pd.read_csv(data(study, "bumpus.tsv"), sep="\t", index_col=0)
        table = as_table(frame.loc[:, "TL":])
    else:
        table = as_table(load_table(study))
    table = table.take(slice(None, None, len(table.samples) // 100 + 1))  # keeps this quick
    D = qd.average_distance(table, "braycurtis")
    each = actions(table, table.samples, D, tmp_path, landmarks=60)
    for turn, action in enumerate(each, STUDIES.index(study)):
        assert_sound(action(), table, tmp_path, turn)


@pytest.mark.parametrize(
    ("transform", "method", "correction"), list(zip(TRANSFORMS, cycle(METHODS), cycle(CORRECTIONS)))
)
def test_plain_input_is_never_refused(tmp_path, transform, method, correction):
    table = random_counts(0, 12, 9)
    D = qd.average_distance(table, "braycurtis")
    options = {"method": method, "transform": transform, "correction": correction}
    each = actions(table, table.index, D, tmp_path, landmarks=len(table), **options)
    for turn, action in enumerate(each, list(TRANSFORMS).index(transform)):
        assert_sound(action(), table, tmp_path, turn)


DEGENERATE = {
    "few samples or features": lambda frame: frame,
    "one feature": lambda frame: frame.iloc[:, :1] + 1,
    "rank one": lambda frame: frame * 0 + np.outer(np.arange(len(frame)) + 1, frame.iloc[0]),
    "two kinds of sample": lambda frame: frame * 0 + np.resize(frame[:2], frame.shape),
    "nothing shared": lambda frame: pd.DataFrame(np.eye(len(frame)), frame.index),
    "one odd sample": lambda frame: (
        frame * 0 + 1 + np.eye(*frame.shape) * np.eye(frame.shape[1])[0]
    ),
    "empty features": lambda frame: frame.assign(x=0, y=0),
}


@settings(max_examples=40)
@given(
    st.builds(random_counts, st.integers(0, 99), st.sampled_from([3, 4, 7, 16]), st.integers(2, 9)),
    st.sampled_from(list(DEGENERATE)),
    st.sampled_from([1, 1, 1e-30, 1e30]),
    st.sampled_from(["euclidean", "braycurtis"]),
    st.fixed_dictionaries(
        {
            "method": st.sampled_from(METHODS),
            "transform": st.sampled_from(list(TRANSFORMS)),
            "correction": st.sampled_from(CORRECTIONS),
        }
    ),
)
@pytest.mark.slow
def test_degenerate_input(tmp_path_factory, frame, kind, scale, metric, options):
    table, folder = DEGENERATE[kind](frame) * scale, tmp_path_factory.mktemp("out")
    D = qd.average_distance(table, metric)
    for turn, action in enumerate(actions(table, table.index, D, folder, **options), frame.size):
        try:
            result = action()
        except ValueError as error:
            raised = traceback.extract_tb(error.__traceback__)[-1]
            assert "q2_duality" in raised.filename and raised.line.startswith("raise"), error
        else:
            assert_sound(result, table, folder, turn)


def test_ctrl_c_stops_threaded_work():
    # The job would take hours, so only the interrupt can end it. benchmarks/growth.py times that.
    code = (
        "import signal, q2_duality as qd, q2_duality.simulation as s;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"  # background jobs ignore it
        "qd.average_distance(s.simulate_study().table, 'jaccard', None, None, 900, 10**8)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as process:
        try:
            assert b"Averaging" in process.stderr.read(20)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=120)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("seed", range(5))
def test_strong_treatments_are_not_taken_for_replicates(seed):
    rng = np.random.default_rng(seed)
    weights = np.exp(rng.normal(0, 2, (6, 200)).repeat(6, axis=0) + rng.normal(0, 0.5, (36, 200)))
    table = pd.DataFrame(rng.multinomial(5000, weights / weights.sum(axis=1, keepdims=True)))
    assert qd.ordinate(table, "braycurtis").record.folds.near_duplicates == 0
