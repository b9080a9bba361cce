"""With this folder on PYTHONPATH, every Markerlab process knows the method `toy`."""

from pathlib import Path

import analysis
from analysis import registry

analysis.__path__.append(str(Path(__file__).parent))
registry.MODELS = (*registry.MODELS, "toy")
