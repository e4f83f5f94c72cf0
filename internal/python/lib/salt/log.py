"""Sends Python's logging to Natron's log."""

import logging

from natron_wire import natron


class _Forward(logging.Handler):
    def handle(self, record: logging.LogRecord) -> bool:  # without the handler's lock: Natron has its own
        try:
            natron.ask("log", name=record.name, level=record.levelno, message=self.format(record))
        except Exception:
            self.handleError(record)
        return True


for _level in ("trace", "garbage", "profile"):
    setattr(logging.Logger, _level, logging.Logger.debug)
logging.root.addHandler(_Forward())
logging.root.setLevel(logging.DEBUG)
