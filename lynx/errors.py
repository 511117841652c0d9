"""Expected failures. Each message is one sentence that names the cause and can be shown as it is."""


class LynxError(Exception):
    """Base of every expected failure."""


class UnreadableFile(LynxError):
    """The file is damaged, is not an ECG, or exceeds a limit."""


class CannotScore(LynxError):
    """The signal is too poor, too short or has too few leads. This is not a negative result."""


class InfeasibleProbe(LynxError):
    """The edit cannot be made on this exam, such as a rate that leaves no room for the waves."""
