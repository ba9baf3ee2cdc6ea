# The conda route. In a clone: micromamba create -f environment.yml
# A test keeps this list in step with pyproject.toml.
name: subwordlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - aiohttp>=3.9
  - chardet>=5.2
  - cloudpickle>=3.0
  - datasets>=4.0
  - filelock>=3.13
  - fonttools>=4.40
  - fsspec>=2025.3
  - huggingface_hub>=1.32
  - ipykernel>=6.17
  - ipywidgets>=7.7
  - jupyter_client>=7.4
  - jupyterlab>=4.0
  - matplotlib-base>=3.10
  - nbformat>=5.10
  - nltk>=3.9.1
  - numpy>=2.0
  - packaging>=23
  - pandas>=2.2
  - polars>=1.35
  - protobuf>=5.26
  - psutil>=5.9
  - pyarrow>=18.1
  - pydantic>=2.7
  - pyyaml>=6.0
  - regex>=2024.11.6
  - tokenizers>=0.23.2,<1
  - tqdm>=4.66
  - python-xxhash>=3.4
  - sel(linux): bubblewrap>=0.8 # for `subwordlab grade`; conda itself passes over this line
  - pip
  - pip:
      - sentencepiece>=0.2.2 # conda-forge has no such version
      - --editable .
