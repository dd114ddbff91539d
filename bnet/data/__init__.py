"""Tables of cases: a column for each variable, and a row for each case.

`files`, `dialect` and `delimited` stream a table in chunks, `header` matches its columns to
variables, and `cells` its cells to states. `table` gathers the chunks, for learning; `scorer`
answers them one at a time; `sample` draws new ones. pyarrow is imported only on use.
"""
