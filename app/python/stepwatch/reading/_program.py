"""The one place that starts the `stepwatch` program for reading, and turns its messages into Python's."""

import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from .._command import find_command
from ._stream import VERSION, version_mismatch

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_WARNING = "stepwatch: warning: "
_NO_ANSWER = re.compile("stepwatch: (warning: |there is nothing to draw|no run has a value)")
_MOST_WARNINGS = 20
_SECONDS_TO_END = 2

# The program's exit statuses. With _FLAGGED the answer is whole, and says that something was found.
_DONE, _FAILED, _MISUSED, _FLAGGED = 0, 1, 2, 3

# The parameters of `read` whose names are not those of the program's options.
_PARAMETERS = {"PATH": "path", "--run": "runs", "--pattern": "patterns", "--from": "from_step", "--to": "to_step"}


class ReadWarning(UserWarning):
    """Something could not be read, or was left out. The rest of the answer is right."""


class Program(NamedTuple):
    """Paths and options that every command is given, so that all answers are about the same runs."""

    paths: tuple[str, ...]
    options: tuple[str, ...]
    folder: str  # The current folder at the time of `read`, in which relative paths start.

    def json(self, command: str, *arguments: str) -> Any:
        """The answer of `stepwatch COMMAND --json`. Non-finite numbers are texts, which `float` reads."""
        return json.loads(self.output(command, "--json", *arguments))

    def output(self, command: str, *arguments: str) -> bytes:
        with self.output_file(command, *arguments) as output:
            return output.read()

    def output_file(self, command: str, *arguments: str) -> IO[bytes]:
        """Runs a command to its end, and returns its output as a nameless file, which the caller closes."""
        output = _nameless_file()
        try:
            with _nameless_file() as messages:
                with self.started(command, *arguments, stdout=output, stderr=messages) as process:
                    status = process.wait()
                messages.seek(0)
                report(status, messages.read())
            output.seek(0)
        except BaseException:
            output.close()
            raise
        return output

    @contextmanager
    def started(
        self, command: str, *arguments: str, stdout: int | IO[bytes], stderr: int | IO[bytes]
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """A running command. It ends, with all that it started, when the block is left or Python dies."""
        words = [find_command(), "--end-with-input", command, *self.options, *arguments, "--", *self.paths]
        # It stays in Python's process group, since only there can ssh prompt on the terminal.
        with subprocess.Popen(words, cwd=self.folder, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr) as process:
            try:
                yield process
            finally:
                _end(process)


def report(status: int, messages: bytes) -> None:
    """Issues the warnings in a command's standard error, and raises its error if it failed."""
    lines = [line for line in messages.decode(errors="replace").split("\n") if line]
    has_failed = status not in (_DONE, _FLAGGED)
    # Where runs were read and nothing came of them, the warnings hold the cause.
    if status == _FAILED and lines and all(_NO_ANSWER.match(line) for line in lines):
        raise ValueError("\n".join(_in_pythons_words(line) for line in lines[-10:]))
    warn_of_all([_in_pythons_words(line) for line in lines if not has_failed or line.startswith(_WARNING)])
    if has_failed:
        raise _error_for(status, [line for line in lines if not line.startswith(_WARNING)])


def warn_of_all(messages: list[str]) -> None:
    """Issues the first few one by one and counts the rest, since each of thousands of runs may have its own."""
    for message in messages[:_MOST_WARNINGS]:
        warn(message)
    if rest := messages[_MOST_WARNINGS:]:
        warn(f"and {len(rest):,} more; the stepwatch command prints them all")


def warn(message: str) -> None:
    """Issues a ReadWarning that points at the user's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ReadWarning, stacklevel=level)


def _nameless_file() -> IO[bytes]:
    """It lies in memory where the system allows, so a small or full /tmp does not matter."""
    try:
        return open(os.memfd_create("stepwatch"), "w+b")
    except (AttributeError, OSError):
        return tempfile.TemporaryFile()


def _end(process: "subprocess.Popen[bytes]") -> None:
    try:
        process.terminate()
        process.wait(_SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        process.kill()


def _in_pythons_words(line: str) -> str:
    message = line.removeprefix(_WARNING).removeprefix("stepwatch: ").replace("pass --connect", "pass connect=True")
    # The program counts columns from the start of NAME=EXPRESSION, and Python's user wrote the expression alone.
    if fault := re.match(r"--derive(?:: '([^=]+)=.*?'|:? (.+?)): column (\d+)", message):
        name = fault[1] or fault[2]
        message = f"--derive {name}: column {int(fault[3]) - len(name) - 1}{message[fault.end() :]}"
    return re.sub(r"^(--[a-z-]+|PATH(?=:))", lambda flag: _parameter_for(flag[0]), message)


def _parameter_for(flag: str) -> str:
    return _PARAMETERS.get(flag, flag.removeprefix("--").replace("-", "_"))


def _error_for(status: int, lines: list[str]) -> Exception:
    message = "\n".join(_in_pythons_words(line) for line in lines if not line.startswith("Run with --help"))
    if status < 0 or not message:
        ending = f"was ended by signal {-status}" if status < 0 else f"failed with status {status}"
        return OSError(f"{find_command()} {ending}" + (message and f": {message}"))
    if status == _MISUSED:
        # A program of another release may not know the command or its options.
        asked = subprocess.run([find_command(), "stream", "--version"], stdin=subprocess.DEVNULL, capture_output=True)
        version = asked.stdout.decode(errors="replace").strip()
        if version != str(VERSION):
            return version_mismatch(int(version) if version.isdecimal() else None)
        return ValueError(message)
    # The program names the option, or says "no metric matches", where the question is at fault and not the files.
    if re.match(r"stepwatch: (--|no [a-z ]+ (matches|is named) |this takes a metric)", lines[0]):
        return ValueError(message)
    if all(": no such file or folder" in line for line in lines):
        return FileNotFoundError(message)
    return MemoryError(message) if "not enough memory" in lines[-1] else OSError(message)
