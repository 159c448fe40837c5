import os
import sysconfig

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")

# Commands such as `qiime` are this environment's, whether or not it is activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "tab" in item.fixturenames:  # it drives a browser
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def study():
    from q2_duality.simulation import simulate_study

    return simulate_study()


@pytest.fixture(scope="session")
def duality():
    """The plugin's actions, through the Artifact API."""
    from qiime2.sdk import PluginManager

    return PluginManager().plugins["duality"].actions
