"""The script that each job runs. It uses the lexdiff that it is part of, installed or not."""

import os
import sys
from importlib import import_module
from pathlib import Path

# The package's parent may be a site-packages, which must not shadow a conda job's libraries.
sys.path.insert(0, str(Path(__file__).parents[2]))
import_module("lexdiff")
del sys.path[0]
sys.path.append(os.getcwd())  # for the modules that the user's Python encoder imports
import_module("lexdiff.pipeline.runner").main()
