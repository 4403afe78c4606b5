site_name: perturbmax
theme: {name: readthedocs, highlightjs: false}
hooks: [docs/hooks.py]
exclude_docs: hooks.py
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}
nav:
  - Start: index.md
  - Results: results.md
  - Choosing a method: choosing.md
  - Your own model, solver and experiment: your-own.md
  - Learning: learning.md
  - Segmentation and annotation: segmentation.md
  - Pipeline, sweeps and clusters: pipeline.md
  - Methods and corrections: methods.md
  - API and commands: reference.md
  - Limits and file formats: formats.md
  - Performance: performance.md
  - Architecture: architecture.md
