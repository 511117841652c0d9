"""Tests of why the model calls what it calls."""
