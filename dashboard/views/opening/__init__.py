"""Opening exams: picker.py chooses them, and reading.py reads the one that is shown."""
