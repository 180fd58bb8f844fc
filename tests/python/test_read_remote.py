"""`stepwatch.read` over ssh, and the processes that it leaves. The host is an sshd on a pipe, with no port."""

import contextlib
import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import stepwatch
from made_runs import points_of, write
from save_folder import wait_until

READS = "import stepwatch; print(stepwatch.read('cluster:runs').names)"


@pytest.fixture
def host(two_runs, tmp_path, monkeypatch):
    """The folder of the set-up of `cluster`, whose home holds `runs`."""
    if not os.path.exists("/usr/sbin/sshd"):
        pytest.skip("needs openssh-server")
    with contextlib.suppress(OSError):
        os.mkdir("/run/sshd")
    setup = tmp_path / "ssh"
    setup.mkdir()
    for key in ("key", "host_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", setup / key], check=True)
    (setup / "known_hosts").write_text("cluster " + (setup / "host_key.pub").read_text())
    (setup / "ssh_config").write_text(
        f"ProxyCommand /usr/sbin/sshd -i -E {setup}/sshd.log -f {setup}/sshd_config\n"
        f"IdentityFile {setup}/key\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {setup}/known_hosts\nGlobalKnownHostsFile /dev/null\nKexAlgorithms curve25519-sha256\n"
    )
    (setup / "sshd_config").write_text(
        f"HostKey {setup}/host_key\nAuthorizedKeysFile {setup}/key.pub\nStrictModes no\nUsePAM no\n"
        f"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv HOME={setup}\n"
        f"Subsystem sftp /usr/lib/openssh/sftp-server -d {tmp_path}\n"
    )
    monkeypatch.setenv("STEPWATCH_SSH", f"exec ssh -F {setup}/ssh_config")
    monkeypatch.setenv("STEPWATCH_CACHE", str(setup / "cache"))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "never")
    return setup


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


def test_a_remote_folder_reads_as_a_local_one(host):
    options = {"where": "lr < 2e-3", "derive": {"ppl": "exp(train/loss)"}}
    assert points_of(stepwatch.read("cluster:runs", **options)) == points_of(stepwatch.read("runs", **options))


def test_a_workspace_connects_only_when_told_to(host):
    write(
        Path("w.stepwatch.json"), [{"format": "stepwatch.workspace", "version": 4, "roots": ["ssh://cluster/~/runs"]}]
    )
    with pytest.raises(OSError, match="pass connect=True"):
        stepwatch.read("w.stepwatch.json")
    assert stepwatch.read("w.stepwatch.json", connect=True).names == ["a", "b"]


def test_ssh_prompts_on_the_terminal(host):
    subprocess.run(["ssh-keygen", "-q", "-p", "-P", "", "-N", "open sesame", "-f", host / "key"], check=True)
    terminal, theirs = pty.openpty()
    shown = bytearray()

    def shows(text):
        if select.select([terminal], [], [], 0)[0]:
            shown.extend(os.read(terminal, 4096))
        return text in shown

    with subprocess.Popen(["setsid", "-cw", sys.executable, "-c", READS], stdin=theirs, stdout=theirs, stderr=theirs):
        try:
            wait_until(lambda: shows(b"passphrase"))
            os.write(terminal, b"open sesame\n")
            wait_until(lambda: shows(b"['a', 'b']"))
        finally:
            os.close(terminal)
            os.close(theirs)


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGTERM)],
    ids=["Ctrl-C or a kernel's interrupt", "only Python is interrupted", "Python is killed", "the job is ended"],
)
def test_no_process_stays_behind(tmp_path, monkeypatch, send, number):
    pids = tmp_path / "pids"
    # Like an ssh that is still connecting, it does not read its input. Like one in its own session, it misses Ctrl-C.
    monkeypatch.setenv("STEPWATCH_SSH", f"trap '' INT; echo $PPID $$ > {pids}; exec sleep 600 #")
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); " + READS
    with subprocess.Popen([sys.executable, "-c", program], start_new_session=True, stderr=subprocess.PIPE) as python:
        wait_until(lambda: pids.exists() and pids.read_text())
        send(python.pid, number)
        errors = python.communicate()[1]
    assert python.returncode == -number
    assert errors.endswith(b"KeyboardInterrupt\n") == (number == signal.SIGINT)
    wait_until(lambda: all(map(has_ended, pids.read_text().split())))
