"""pybnesian's side of the benchmark of continuous variables. Prints the arcs. Argument: CASES."""

import json
import sys

import pandas as pd
import pybnesian

if __name__ == "__main__":
    cases = pd.read_csv(sys.argv[1], engine="pyarrow")
    kind = pybnesian.GaussianNetworkType()
    network = pybnesian.hc(cases, bn_type=kind, score="bic", operators=["arcs"])
    network.fit(cases)
    print(json.dumps(network.arcs()))
