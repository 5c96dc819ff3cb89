"""Trains `champion`: writes the weights and tables in each game's model. See docs/champion.md."""

import os

# Networks this small lose time to a second thread.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
