{% set setup = load_setup_py_data() %}

package:
  name: q2-duality
  version: {{ setup.get("version") }}

source:
  git_url: ..

build:
  noarch: python
  script: {{ PYTHON }} -m pip install . --no-deps --no-build-isolation

requirements:
  host:
    - python >=3.10
    - pip
    - setuptools >=64
  # As in setup.py, QIIME 2 is not among these: each release has its own channel and package names.
  run:
    - python >=3.10
    - biom-format
    - h5py
    - jinja2
    - matplotlib-base
    - numba >=0.56,<0.69
    - numpy
    - orjson
    - pandas
    - plotly
    - psutil
    - scikit-bio
    - scipy
    - threadpoolctl
    - tqdm

test:
  imports:
    - q2_duality
  commands:
    - >-
      python -c "import q2_duality as qd; from q2_duality.simulation import simulate_study;
      qd.report(qd.ordinate(simulate_study().table, 'braycurtis'), 'page')"

about:
  license: BSD-3-Clause
  license_file: LICENSE
  summary: {{ setup.get("description") }}
