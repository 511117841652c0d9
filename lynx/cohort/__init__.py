"""One model's scores on a labelled data set: made by `scoring`, kept by `results`, judged by `summary`."""
