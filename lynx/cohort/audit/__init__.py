"""The audits, run over a labelled data set."""
