"""Running commands, as grain modules do."""

from __future__ import annotations

from functools import partial

from natron_loader import call

run = partial(call, "cmd.run")
run_all = partial(call, "cmd.run_all")
run_stdout = partial(call, "cmd.run_stdout")
retcode = partial(call, "cmd.retcode")
shell = partial(call, "cmd.shell")
_run_quiet = partial(run, python_shell=False, ignore_retcode=True)
_run_all_quiet = partial(run_all, python_shell=False, ignore_retcode=True)
_retcode_quiet = partial(retcode, python_shell=False, ignore_retcode=True)
