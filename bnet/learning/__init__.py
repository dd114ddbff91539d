"""Networks from cases: their CPTs, and their structure too."""
