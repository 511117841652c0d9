"""Turning-point visibility graphs of beats."""
