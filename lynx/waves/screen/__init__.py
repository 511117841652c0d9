"""The screen for what the labels do not describe. It sees the recording alone, never the audited model."""
