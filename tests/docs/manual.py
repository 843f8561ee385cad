"""The manual's pages, taken apart."""

import collections
import dataclasses
import re

from cli.conftest import SOURCE

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```\n", re.S | re.M)


@dataclasses.dataclass
class Block:
    name: str  # Its heading's anchor, then -2, -3 and so on.
    language: str
    text: str

    def commands(self):
        """Each command of a shell block, with the output that is shown for it."""
        text = self.text.replace("\\\n", "")
        if self.language == "console":
            return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M)
        return [(line, None) for line in text.splitlines() if line and self.language == "sh"]


class Page:
    def __init__(self, path):
        self.path = path
        self.name = path.stem.lower()
        self.text = path.read_text()
        self.prose = FENCE.sub("", self.text)
        self.anchors = []
        self.blocks = []
        seen = collections.Counter()
        for match in re.finditer(rf"{FENCE.pattern}|^#+ ([^\n]*)", self.text, FENCE.flags):
            language, text, heading = match.groups()
            if heading:
                self.anchors.append(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"))
                continue
            anchor = self.anchors[-1]
            seen[anchor] += 1
            name = anchor if seen[anchor] == 1 else f"{anchor}-{seen[anchor]}"
            self.blocks.append(Block(name, language, text))

    def commands(self):
        return [command for block in self.blocks for command, _ in block.commands()]

    def code(self):
        """Every span of code in the prose, and every command."""
        spans = re.findall(r"`([^`]+)`", self.prose)
        return [" ".join(text.split()) for text in spans + self.commands()]

    def links(self):
        return re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`]+`", "", self.prose))


PAGES = [Page(path) for path in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]]
