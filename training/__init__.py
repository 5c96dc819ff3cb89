"""The scripts that make the weights and tables of sixgun.analysis. See docs/champion.md."""
