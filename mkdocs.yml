# The manual, which Zensical builds.
site_name: proxbase
site_description: Building blocks for proximal, coordinate-descent and active-set solvers
use_directory_urls: false

theme:
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

extra_css: [manual.css]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [tools/reference.py]
            docstring_style: null
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

markdown_extensions:
  - admonition
  - formulas
  - links
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.snippets: { check_paths: true }
  - pymdownx.superfences
  - tables
  - toc: { permalink: true, toc_depth: 3 }

nav:
  - Getting started: index.md
  - Installing: installing.md
  - Fit a model:
      - solvers.md
      - smooth.md
      - penalties.md
      - images.md
      - complex.md
      - estimators.md
      - examples.md
  - Write your own solver:
      - oracles.md
      - coordinate-descent.md
      - iterates.md
      - steps.md
      - derivatives.md
      - interop.md
  - Compose functions:
      - calculus.md
      - constraints.md
      - cones.md
      - parts.md
      - spectral.md
  - Extend:
      - own-functions.md
      - cpp-functions.md
  - Embed in C++:
      - cpp.md
  - Reference:
      - catalogue.md
      - reference.md
      - promises.md
      - methods.md
      - matrices.md
      - from-julia.md
      - from-pyproximal.md
      - performance.md
      - performance-linalg.md
  - The project:
      - architecture.md
      - developing.md
