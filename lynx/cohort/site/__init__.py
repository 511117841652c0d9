"""The site report: can this model be trusted on these exams, and where does it fail?"""
