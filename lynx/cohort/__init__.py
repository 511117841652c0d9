"""How a model does on labelled exams: scoring them, the figures, where it fails, and the site report."""
