# Each target uses the active QIIME 2 environment if there is one, and otherwise builds `debian`.
# ENV=debian or ENV=current picks one of the two that the project is tested on.

ifndef ENV
ENV := $(shell command -v qiime >/dev/null && python -c 'import qiime2, q2_types' 2>/dev/null \
  && echo active || echo debian)
endif

STATE := $(CURDIR)/.env/$(ENV)
ifeq ($(ENV),active)
PYTHON := python
else
PYTHON := $(STATE)/bin/python
export PATH := $(STATE)/bin:$(PATH)
export TMPDIR := $(STATE)/tmp
endif
export XDG_CONFIG_HOME := $(STATE)/config
# Without cached bytecode, every `qiime` command compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo environment lint test test-slow test-all tobacco bench calibrate clean

demo: $(STATE)/run.ready
	rm -rf demo
	$(PYTHON) -m q2_duality.plugin.demo demo
	cd demo && qiime duality analyze --i-table table.qza --i-phylogeny phylogeny.qza \
	  --i-taxonomy taxonomy.qza --m-metadata-file metadata.tsv --output-dir results --verbose
	cd demo && qiime tools export --input-path results/visualization.qzv --output-path report
	@echo "The results are in demo/results. Open demo/report/index.html in a browser."

environment: $(STATE)/test.ready

lint: $(STATE)/test.ready
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	lint-imports

# The two workers fill two cores. Tests of threads ask for their own.
WORKERS ?= 2
test: CHOSEN = -m 'not slow'
test: lint
test-slow: CHOSEN = -m slow
test test-slow test-all: $(STATE)/test.ready
	qiime dev refresh-cache
	OMP_NUM_THREADS=1 $(PYTHON) -m pytest -n $(WORKERS) --dist loadgroup $(CHOSEN)

# PACKAGE is the authors' R package, as downloaded. The slow tests then repeat the paper's tables.
PACKAGE ?= ordinationDuality_0.0.0.9000.tar.gz
tobacco: $(STATE)/test.ready
	$(PYTHON) scripts/tobacco.py '$(PACKAGE)' data/tobacco

# Run it on an otherwise idle machine. BENCHMARKS picks some of the scripts in benchmarks/.
BENCHMARKS ?= decomposition commands distances shares classical placement reports inference \
  papers rarefied regression matrix_text scale growth
# These measure how often answers are right, which does not depend on the machine.
calibrate: BENCHMARKS = calibration taxa chance recognition landmarks privacy
bench calibrate: $(STATE)/test.ready
	qiime dev refresh-cache
	for name in $(BENCHMARKS); do $(PYTHON) -u benchmarks/$$name.py || failed=1; done; test -z "$$failed"

clean:
	rm -rf .env demo build dist

# An active environment may be a different one each time, so it is never marked as ready.
$(STATE)/%.ready: setup.py scripts/environment.sh
	mkdir -p $(STATE)/tmp $(STATE)/config
ifeq ($(ENV),active)
	$(PYTHON) -m pip install -q -e '.$(if $(filter test,$*),[test])'
else
	scripts/environment.sh $(ENV) $(STATE) $(filter test,$*)
	touch $@
endif
