"""Training and measuring the two detectors behind the alerts."""
