"""The textbook's exact methods, each a short generator that yields its working as data.

>>> import bnet
>>> answer, steps = bnet.work(bnet.load("asia"), "C | v,f,d", "ve", order=["R", "T", "A", "B"])
>>> [step.result.head for step in steps if type(step).__name__ == "Eliminated"]
[('A',), ('A', 'C'), ('B', 'C'), ('C',)]
"""
