"""The manual's own code blocks, so that tests try what it tells people to type."""

import re
from pathlib import Path


def code_block(page, containing):
    text = (Path(__file__).parents[1] / "docs" / page).read_text()
    (block,) = (block for block in re.findall(r"(?ms)^```\w*\n(.*?)^```", text) if containing in block)
    return block
