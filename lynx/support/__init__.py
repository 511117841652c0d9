"""Plumbing that knows nothing of ECGs: files, caches, threads, workers and format versions."""
