"""The test of the audit itself: networks whose true reason is known, because we planted it."""
