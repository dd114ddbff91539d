"""Build the parsers for a wheel, so that an install which cannot write is no slower."""

import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildParsers(BuildHookInterface):
    def initialize(self, version, build_data):
        sys.path.insert(0, self.root)
        from bnet.source import GRAMMARS, grammar

        for name, starts in GRAMMARS.items():
            for start in starts:
                grammar(name, start)
