"""The docstring reader: examples, and seeded random input."""

import random
import unittest

from jaigent._typed.docstring import parse

STYLES = {
    "google": "Args:\n  text (str): What to say:\n    loudly.\n  args: How often.\n\nReturns:\n  text: Not this.",
    "flat google": "Args:\ntext: What to say:\n  loudly.\nargs: How often.\nRaises:\ntext: Not this.",
    "numpy": (
        "Parameters\n----------\ntext : str\n    What to say:\n    loudly.\nargs : int, optional\n    How often.\n\n"
        "Notes\n-----\ntext\n    Not this."
    ),
    "sphinx": ":param str text: What to say:\n    loudly.\n:type text: str\n:param args: How often.\n:returns: No.",
}


class Docstrings(unittest.TestCase):
    def test_styles(self):
        for style, section in STYLES.items():
            for margin in ("", "    ", "\t"):
                with self.subTest(style, margin=margin):
                    text = f"Repeat it.\n\nNote: twice.\n\n{section}\n".replace("\n", "\n" + margin)
                    notes = {"text": "What to say: loudly.", "args": "How often."}
                    self.assertEqual(parse(text), ("Repeat it.\n\nNote: twice.", notes))

    def test_a_section_on_the_first_line(self):
        self.assertEqual(
            parse("Args:\n        a: First.\n        b: Second.\n    "), ("", {"a": "First.", "b": "Second."})
        )

    def test_any_mixture_keeps_the_summary(self):
        rng = random.Random(1)
        pieces = [*"\n".join(STYLES.values()).splitlines(), "", ":", "::", "---", ": :", "(", ":param:", "\r"]
        for _ in range(3000):
            body = "\n".join(" " * rng.randrange(6) + rng.choice(pieces) for _ in range(rng.randrange(10)))
            self.assertTrue(parse("Summary.\n\n" + body)[0].startswith("Summary."), body)
