"""Everything that `import bnet` offers. Each name is imported on first use."""

from bnet.analysis.checking import Remark as Remark, check as check
from bnet.analysis.difference import Difference as Difference, compare as compare
from bnet.analysis.effects import (
    Comparison as Comparison,
    Effect as Effect,
    diff as diff,
    effect as effect,
)
from bnet.analysis.equivalence import Equivalence as Equivalence, equivalence as equivalence
from bnet.analysis.explanation import Explanation as Explanation, explain as explain
from bnet.analysis.information import Advice as Advice, observe_next as observe_next
from bnet.analysis.reorder import Reordered as Reordered, reorder as reorder
from bnet.analysis.sensitivity import Sensitivity as Sensitivity, sensitivity as sensitivity
from bnet.analysis.structure import (
    Separation as Separation,
    adjustment_set as adjustment_set,
    dsep as dsep,
    independences as independences,
    jtree as jtree,
    separated_from as separated_from,
    separator as separator,
)
from bnet.budget import Budget as Budget
from bnet.data.case import read_case as read_case
from bnet.data.cells import Reading as Reading
from bnet.data.sample import (
    Sample as Sample,
    sample as sample,
    sample_sequences as sample_sequences,
)
from bnet.data.scorer import Scorer as Scorer
from bnet.data.tracker import Track as Track, Tracker as Tracker, track as track
from bnet.data.writing import save_cases as save_cases
from bnet.drawing.export import save_picture as save_picture
from bnet.drawing.picture import Picture as Picture
from bnet.drawing.views import draw as draw
from bnet.errors import (
    BnetError as BnetError,
    ImpossibleError as ImpossibleError,
    InputError as InputError,
    LimitError as LimitError,
)
from bnet.expectations.running import Outcome as Outcome, run_expectations as run_expectations
from bnet.expectations.writing import junit as junit, update_expectations as update_expectations
from bnet.factors.mixture import Mixture as Mixture
from bnet.formats import (
    convert as convert,
    dumps as dumps,
    load as load,
    load_graph as load_graph,
    load_structure as load_structure,
    loads as loads,
    save as save,
)
from bnet.formats.inline import gate as gate
from bnet.graph.junction_tree import JunctionTree as JunctionTree
from bnet.inference.answers import (
    Answer as Answer,
    Marginals as Marginals,
    Mean as Mean,
    Probability as Probability,
    ProbabilityTable as ProbabilityTable,
    Row as Row,
    Value as Value,
)
from bnet.inference.approximate.estimate import estimate as estimate
from bnet.inference.approximate.loopy import loopy as loopy
from bnet.inference.decisions.solve import decide as decide
from bnet.inference.decisions.strategy import Policy as Policy, Strategy as Strategy
from bnet.inference.decisions.worth import worth as worth
from bnet.inference.exact import Engine as Engine
from bnet.inference.map import MostProbable as MostProbable, most_probable as most_probable
from bnet.inference.query import query as query, query_all as query_all
from bnet.inference.summary import (
    NetworkSummary as NetworkSummary,
    chain_rule as chain_rule,
    summarise as summarise,
)
from bnet.inference.textbook.hugin import Calibration as Calibration
from bnet.inference.textbook.method import (
    calibrate as calibrate,
    work as work,
)
from bnet.learning.em import Em as Em
from bnet.learning.learn import Learned as Learned, learn as learn
from bnet.learning.parameters import Prior as Prior
from bnet.learning.scores import Score as Score
from bnet.learning.structure import Search as Search
from bnet.learning.validation import Validation as Validation
from bnet.learning.variables import Columns as Columns
from bnet.model.annotations import Comment as Comment, Property as Property
from bnet.model.cpd import CPD as CPD, Tabular as Tabular
from bnet.model.decision import Decision as Decision, Utility as Utility
from bnet.model.dynamic import DynamicNetwork as DynamicNetwork, unroll as unroll
from bnet.model.gates import Deterministic as Deterministic, NoisyMax as NoisyMax
from bnet.model.gaussian import LinearGaussian as LinearGaussian
from bnet.model.network import Network as Network
from bnet.model.question import Finding as Finding, Question as Question
from bnet.model.variable import Variable as Variable
