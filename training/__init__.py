"""The scripts that make the weights and tables of sixgun.analysis. See docs/champion.md."""

import os

# Networks this small lose time to a second thread.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
