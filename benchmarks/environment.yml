# PyG with its compiled sampler, for benchmarks/scaling.py. From the repository's root:
#   conda env create -f benchmarks/environment.yml
#   conda run -n gnnlab-peers python -m benchmarks.scaling
name: gnnlab-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12  # the newest for which conda-forge builds pyg-lib
  - pytorch=*=cpu*
  - pytorch_geometric
  - pyg-lib
  - pytorch_sparse
  - networkx
  - pandas>=3
  - requests
  - platformdirs
  - pymetis
  - scikit-learn
  - scipy
  - tqdm
