"""The exceptions that modules raise to fail with a plain message."""

from __future__ import annotations


class SaltException(Exception):
    """The base of the others."""

    def __init__(self, message: object = "", info: object = None) -> None:
        super().__init__(f"{message}. Additional info follows:\n\n{info}" if info else message)
        self.message = self.strerror = self.error = str(message)
        self.info = info


class CommandExecutionError(SaltException):
    pass


class CommandNotFoundError(SaltException):
    pass


class SaltInvocationError(SaltException, TypeError):
    pass


class ArgumentValueError(CommandExecutionError):
    pass


class SaltRenderError(SaltException):
    pass


class SaltConfigurationError(SaltException):
    pass


class SaltClientError(SaltException):
    pass


class SaltRunnerError(SaltException):
    pass


class SaltMasterError(SaltException):
    pass


class SaltCacheError(SaltException):
    pass


class MinionError(SaltException):
    pass


class CheckError(SaltException):
    pass


class FileLockError(SaltException):
    pass


class NotImplemented(SaltException):
    pass


class TimedProcTimeoutError(SaltException):
    pass


class SaltReqTimeoutError(SaltException):
    pass
