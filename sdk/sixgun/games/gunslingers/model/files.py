"""The weights and tables in this folder, which `python -m train_champion gunslingers` writes."""

from pathlib import Path

from sixgun.analysis._files import reader

FOLDER = Path(__file__).parent
arrays = reader(FOLDER)
