exports_files([
    "LICENSE",
    "README.md",
    "scripts/lib/layers.py",
])
