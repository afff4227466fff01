"""The schema. Every row about a patient refers to `patients` with ON DELETE CASCADE, which is how one is forgotten."""

import importlib
import pkgutil

for _found in pkgutil.iter_modules(__path__):  # tables refer to each other by name, so all must be known together
    importlib.import_module(f"{__name__}.{_found.name}")
