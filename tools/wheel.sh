#!/bin/sh
# Builds the sdist and, from it, a manylinux wheel in dist/. Then runs the demo on that wheel, in a
# new environment outside the checkout.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python -m build --outdir "$scratch"
auditwheel repair --wheel-dir "$scratch/dist" "$scratch"/*.whl
mv "$scratch"/*.tar.gz "$scratch/dist"
cp -R "$scratch/dist" .

cp examples/lasso.py "$scratch"
cd "$scratch"
python -m venv clean
clean/bin/pip install --quiet dist/*.whl scikit-learn
clean/bin/python -I lasso.py
