"""Everything that `import bnet` offers. Each name is imported on first use."""

from bnet.analysis.checking import Remark, check
from bnet.analysis.difference import Difference, compare
from bnet.analysis.effects import Comparison, Effect, diff, effect
from bnet.analysis.explanation import Explanation, explain
from bnet.analysis.information import Advice, observe_next
from bnet.analysis.reorder import Reordered, reorder
from bnet.analysis.sensitivity import Sensitivity, sensitivity
from bnet.analysis.structure import (
    Separation,
    dsep,
    independences,
    jtree,
    separated_from,
    separator,
)
from bnet.budget import Budget
from bnet.data.cells import Reading
from bnet.data.sample import Sample, sample
from bnet.data.scorer import Scorer
from bnet.data.writing import save_cases
from bnet.drawing.export import save_picture
from bnet.drawing.picture import Picture
from bnet.drawing.views import draw
from bnet.errors import BnetError, ImpossibleError, InputError, LimitError
from bnet.expectations.running import Outcome, run_expectations
from bnet.expectations.writing import junit, update_expectations
from bnet.formats import convert, dumps, load, load_structure, loads, save
from bnet.graph.junction_tree import JunctionTree
from bnet.inference.answers import Answer, Marginals, Probability, ProbabilityTable, Row
from bnet.inference.approximate.estimate import estimate
from bnet.inference.approximate.loopy import loopy
from bnet.inference.exact import Engine
from bnet.inference.map import MostProbable, most_probable
from bnet.inference.query import query, query_all
from bnet.inference.summary import NetworkSummary, chain_rule, summarise
from bnet.inference.textbook.method import Calibration, calibrate, work
from bnet.learning.em import Em
from bnet.learning.learn import Columns, Learned, learn
from bnet.learning.parameters import Prior
from bnet.learning.scores import Score
from bnet.learning.structure import Search
from bnet.model.annotations import Comment, Property
from bnet.model.cpd import CPD, Deterministic, NoisyMax, Tabular
from bnet.model.network import Network
from bnet.model.question import Finding, Question
from bnet.model.variable import Variable

__all__ = [
    "CPD",
    "Advice",
    "Answer",
    "BnetError",
    "Budget",
    "Calibration",
    "Columns",
    "Comment",
    "Comparison",
    "Deterministic",
    "Difference",
    "Effect",
    "Em",
    "Engine",
    "Explanation",
    "Finding",
    "ImpossibleError",
    "InputError",
    "JunctionTree",
    "Learned",
    "LimitError",
    "Marginals",
    "MostProbable",
    "Network",
    "NetworkSummary",
    "NoisyMax",
    "Outcome",
    "Picture",
    "Prior",
    "Probability",
    "ProbabilityTable",
    "Property",
    "Question",
    "Reading",
    "Remark",
    "Reordered",
    "Row",
    "Sample",
    "Score",
    "Scorer",
    "Search",
    "Sensitivity",
    "Separation",
    "Tabular",
    "Variable",
    "calibrate",
    "chain_rule",
    "check",
    "compare",
    "convert",
    "diff",
    "draw",
    "dsep",
    "dumps",
    "effect",
    "estimate",
    "explain",
    "independences",
    "jtree",
    "junit",
    "learn",
    "load",
    "load_structure",
    "loads",
    "loopy",
    "most_probable",
    "observe_next",
    "query",
    "query_all",
    "reorder",
    "run_expectations",
    "sample",
    "save",
    "save_cases",
    "save_picture",
    "sensitivity",
    "separated_from",
    "separator",
    "summarise",
    "update_expectations",
    "work",
]
