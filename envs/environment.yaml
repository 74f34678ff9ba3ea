# The jobs' libraries, for `snakemake --sdm conda`. Jobs take lexdiff itself from the checkout.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - filelock==4.7.0
      - gensim==4.4.0
      - Jinja2==3.1.6
      - matplotlib==3.11.2
      - nltk==3.10.4
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - PyYAML==6.0.5
      - regex==2026.12.32
      - requests==2.34.2
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - smart_open==7.7.1
      - torch==2.13.0
      - tqdm==4.70.2
      - transformers==5.27.1
