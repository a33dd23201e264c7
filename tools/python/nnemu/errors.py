"""The exceptions that this package raises. A failed expectation is a result, and raises nothing."""


class Error(Exception):
    """nnemu could not be found, or it ended without a result."""


class InputError(Error, ValueError):
    """A scenario, a model or an option is invalid. The message names the cause and a remedy."""
