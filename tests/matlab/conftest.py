import importlib

import pandas as pd

# Importing mat-io sets this option, which would change pandas 2 for every other test.
with pd.option_context("future.infer_string", True):
    importlib.import_module("matio")
