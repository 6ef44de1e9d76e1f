site_name: proxbase
site_description: Building blocks for proximal, coordinate-descent and active-set solvers
use_directory_urls: false
strict: true

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

hooks: [tools/manual.py]
extra_css: [manual.css]

markdown_extensions:
  - md_in_html
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  omitted_files: warn
  anchors: warn

nav:
  - Getting started: index.md
  - Solvers: solvers.md
  - Examples: examples.md
  - Functions:
      - Catalogue: catalogue.md
      - Oracles and promises: oracles.md
      - Smooth losses: smooth.md
      - Spectral functions: spectral.md
      - Polyhedra and cones: cones.md
      - The calculus: calculus.md
      - Sparse iterates: iterates.md
      - A step per entry: steps.md
      - Complex arrays: complex.md
      - Images: images.md
      - The derivative of a prox: derivatives.md
      - Other packages: interop.md
      - scikit-learn estimators: estimators.md
      - Your own functions: own-functions.md
      - Reference: reference.md
  - Coming from:
      - ProximalBase.jl: from-julia.md
      - PyProximal: from-pyproximal.md
  - The project:
      - Installing: installing.md
      - C++: cpp.md
      - Performance: performance.md
      - Architecture: architecture.md
      - Developing: developing.md
