from setuptools import find_packages, setup

setup(
    name="q2-duality",
    version="0.3.0",
    description="Taxon loadings, biplots and placement of new samples for any distance.",
    license="BSD-3-Clause",
    python_requires=">=3.10",  # a plugin runs on the Python of its QIIME 2 release
    packages=find_packages(include=["q2_duality", "q2_duality.*"]),
    package_data={"q2_duality": ["py.typed", "citations.bib", "reports/assets/*"]},
    # qiime2 and q2-types come with a QIIME 2 distribution; the Python API needs neither.
    install_requires=[
        "biom-format",
        "h5py",
        "jinja2",
        "matplotlib",
        "numba>=0.56,<0.69",  # core/support/lanes.py generates code through its internals
        "numpy",
        "orjson",
        "pandas",
        "plotly",
        "psutil",
        "scikit-bio",
        "scipy",
        "threadpoolctl",
        "tqdm",
    ],
    extras_require={
        "test": [
            "hypothesis",
            "import-linter",
            "mypy",
            "playwright",
            "pytest",
            "pytest-xdist",
            "ruff",
        ]
    },
    entry_points={"qiime2.plugins": ["q2-duality=q2_duality.plugin_setup:plugin"]},
    zip_safe=False,
)
