"""Graph stores, training and evaluation."""
