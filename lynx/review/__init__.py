"""Reading sessions: blind and final reads, adjudication and their store."""
