"""The errors that all three packages raise."""


class CalculatorError(ValueError):
    """The base of every error raised on purpose."""


class InputError(CalculatorError):
    """An argument is malformed or outside its domain."""


class HypothesisError(InputError):
    """A theorem was used outside its hypotheses."""


class LimitError(CalculatorError):
    """The request is past a stated limit of size, time, memory or accuracy."""


class NoFormulaError(CalculatorError):
    """No formula is known for this design."""


class UndecidedError(CalculatorError):
    """What is known about a number does not answer the question."""
