"""What QIIME 2 hands to an action, and what the action prints."""

import contextlib
import io

import pytest
import qiime2

from q2_duality.core.data.metadata import tidy_metadata
from q2_duality.plugin.actions.calls import in_python, say


@pytest.mark.parametrize(
    ("cells", "scheme", "groups"),
    [
        (["1", "2", "3", ""], "", ["1", "2", "3"]),
        (["1", "2", "3", "not applicable"], "", ["1", "2", "3"]),
        (["1", "2", "3", "not applicable"], "INSDC:missing", ["1", "2", "3"]),
        (["1", "2", "3", "NA"], "INSDC:missing", ["1", "2", "3"]),
        (["low", "not applicable", "NA"], "no-missing", ["low", "not applicable", "NA"]),
        ([*map(str, range(12)), "NA"], "no-missing", [*map(str, range(12)), "NA"]),
    ],
)
def test_what_the_metadata_declares_wins(tmp_path, cells, scheme, groups):
    rows = "".join(f"s{i}\t{cell}\n" for i, cell in enumerate(cells * 2))
    (tmp_path / "m").write_text(f"id\tg\n#q2:types\tcategorical\n#q2:missing\t{scheme}\n{rows}")
    metadata = qiime2.Metadata.load(str(tmp_path / "m"))
    given = in_python({"metadata": metadata, "subject": metadata.get_column("g")})
    for frame in (given["metadata"], given["subject"].to_frame()):
        assert tidy_metadata(frame)[0]["g"].dropna().tolist() == groups * 2


def test_a_sign_that_the_output_lacks_does_not_stop_an_action():
    output = io.TextIOWrapper(io.BytesIO(), "latin-1", write_through=True)
    with contextlib.redirect_stdout(output):
        say("R² = 0.3", "q ≤ 0.05")
    assert output.buffer.getvalue().decode("latin-1") == "R² = 0.3\nq \\u2264 0.05\n"
