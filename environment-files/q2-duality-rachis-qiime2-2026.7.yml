# Replace REPOSITORY_URL with the address that you would give to `git clone`, such as https://...
channels:
  - https://packages.qiime2.org/qiime2/2026.7/qiime2/released
  - conda-forge
  - bioconda
dependencies:
  - rachis-qiime2
  - numba >=0.56,<0.69  # from conda, as pip has none that suits an Intel Mac
  - pip
  - pip:
      - q2-duality@git+REPOSITORY_URL
