channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - pydicom=3.0.2
  - pyyaml=6.0.3
  - pillow=12.3.0
  - filelock=4.2.0
  - openpyxl=3.1.5
  - requests=2.34.2
  - huggingface_hub=1.32.0
  - numba=0.68.0
  - matplotlib-base=3.11.2
  - jinja2=3.1.6
