# Replace REPOSITORY_URL with the address that you would give to `git clone`, such as https://...
channels:
  - https://packages.qiime2.org/qiime2/2025.7/amplicon/released
  - conda-forge
  - bioconda
dependencies:
  - qiime2-amplicon
  - numba >=0.56,<0.69  # from conda, as pip has none that suits an Intel Mac
  - pip
  - pip:
      - q2-duality@git+REPOSITORY_URL
