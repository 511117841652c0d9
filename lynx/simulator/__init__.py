"""Synthetic 12-lead ECGs whose beats and wave boundaries are known exactly."""

from lynx.simulator.simulation import Simulation, simulate
from lynx.simulator.teaching import TEACHING_POINTS, alert_cases, teaching_cases

__all__ = ["TEACHING_POINTS", "Simulation", "alert_cases", "simulate", "teaching_cases"]
