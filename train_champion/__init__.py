"""Trains `champion`: writes the weights and tables in each game's model. See docs/champion.md.

Seed 1 made the shipped files. Rounding differs between processors, so another machine gets a bot of
about the same strength, but not the same weights. A change to a game's features needs new weights.
No bundled bot takes part in training, so that each stays a fair yardstick.
"""

import os

# Networks this small lose time to a second thread.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
