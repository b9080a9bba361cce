"""Bundled gene identifiers, gene sets and interactions, and the simulated examples built on them."""

from pathlib import Path

DATA = Path(__file__).parent / "data"  # written by scripts/build_knowledge.py
