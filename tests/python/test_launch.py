"""`stepwatch run`: the folder, the hand-over to Python, endings, printed metrics and the start-up hook."""

import json
import os
import shutil
import signal
import subprocess
import sys
import venv

import pytest
import stepwatch
from launching import kept_output
from save_folder import SaveFolder, wait_until

LOGS = """
    import wandb
    wandb.init(project="p")
    for step in range(3):
        wandb.log({"loss": 3 - step, "debug": 1})
"""
LOSS = {0: 3, 1: 2, 2: 1}
PRINTS_THEN_WAITS = """
    import sys
    for step in range(1, 4):
        print(f"step {step} | printed_loss {1 / step:.3f}")
    sys.stdin.readline()
"""


def test_a_wandb_script_is_one_run_in_the_folder_that_is_printed(project):
    _, errors = project.run(LOGS, "--exclude", "debug", "--save-interval", "2")
    (folder,) = project.folders()
    assert errors == f"stepwatch: recording in {folder}\n"
    assert folder.parent == project.path / "runs" and folder.name.startswith("train-")
    assert project.curves() == {"loss": LOSS}
    assert SaveFolder(folder).saved_steps() == [0, 2]
    assert SaveFolder(folder).launches() == 1


def test_a_name_is_the_runs_and_its_folder_is_not_reused(project):
    for _ in range(2):
        project.run("import wandb; wandb.init(name='own').log({'loss': 1})", "--dir", "out", "--name", "a/b")
    assert project.folders() == [project.path / "out/a_b", project.path / "out/a_b-2"]
    assert SaveFolder(project.path / "out/a_b").events("description")[-1]["name"] == "a/b"


def test_printed_metrics_are_live_until_a_logger_takes_them_back(project):
    project.write("train.py", PRINTS_THEN_WAITS + LOGS + "    print('step 9 | printed_loss 0.1')\n")
    process = project.start("--name", "a", "--save-interval", "1")
    folder = SaveFolder(project.path / "runs/a")
    wait_until(lambda: folder.saved_steps() == [1, 2, 3])
    process.communicate("\n")
    assert project.folders() == [folder.path]
    assert set(project.curves()) == {"loss", "debug"}
    assert (folder.launches(), folder.saved_steps()) == (1, [0, 1, 2])
    assert len({event["started"] for event in folder.events("provenance")}) == 1
    assert folder.events("provenance")[0]["command"] == [sys.executable, "train.py"]
    assert kept_output(folder.path)[0].count("printed_loss") == 4


def test_a_run_with_a_folder_of_its_own_gets_the_output_and_the_status(project):
    script = "print('before'); import stepwatch; stepwatch.init('own').log({'a': 1, 'b': 2}); raise SystemExit(3)"
    _, errors = project.run(script, "--capture", "a", status=3)
    assert project.folders() == [project.path / "own"] and not list((project.path / "runs").iterdir())
    assert f"the run goes on in {project.path / 'own'}" in errors
    assert kept_output(project.path / "own") == ["before\n"]
    assert project.curves() == {"a": {0: 1}}
    assert project.runs()[0]["state"] == "crashed"


def test_a_resumed_id_goes_on_in_its_folder_with_a_second_stretch_of_output(project):
    for word in ("first", "second"):
        project.run(f"print('{word}'); import wandb; wandb.init(project='p', id='x', resume='allow').log({{'a': 1}})")
    (folder,) = project.folders()
    assert project.curves() == {"a": {0: 1, 1: 1}}
    assert kept_output(folder) == ["first\n", "second\n"]


@pytest.mark.parametrize(
    ("last_lines", "status", "how", "reason"),
    [
        ("raise SystemExit(1)", 1, "crashed", "exit status 1"),
        ("wandb.finish(); raise SystemExit(2)", 2, "crashed", "exit status 2"),
        ("1 / 0", 1, "crashed", "ZeroDivisionError: division by zero"),
        ("wandb.finish(); 1 / 0", 1, "crashed", "ZeroDivisionError: division by zero"),
        ("import os; os._exit(0)", 0, "finished", ""),
        ("import os; os.kill(os.getpid(), 15)", -signal.SIGTERM, "stopped", "signal 15 (Terminated)"),
        ("import os; os.kill(os.getpid(), 9)", -signal.SIGKILL, "crashed", "signal 9 (Killed)"),
        ("raise KeyboardInterrupt", -signal.SIGINT, "stopped", "interrupted"),
    ],
)
def test_the_state_and_the_status_are_the_commands(project, last_lines, status, how, reason):
    project.run(f"{LOGS}    {last_lines}\n", status=status)
    ended = SaveFolder(project.folders()[0]).events("ended")[-1]
    assert (ended["how"], ended["reason"]) == (how, reason)
    assert [run["state"] for run in project.runs()] == [how]


def test_the_earlier_runs_of_a_sweep_keep_their_states_and_their_output(project):
    script = """
        import time, wandb
        for trial in range(2):
            wandb.init(name=f"trial{trial}").log({"loss": trial})
            time.sleep(0.1)
            print("in", trial)
            wandb.finish()
        raise SystemExit(1)
    """
    project.run(script, "--name", "a", status=1)
    first, second = project.folders()
    assert second.parent == first.parent
    assert [SaveFolder(folder).events("ended")[-1]["how"] for folder in (first, second)] == ["finished", "crashed"]
    assert (kept_output(first), kept_output(second)) == (["in 0\n"], ["in 1\n"])


def test_the_status_of_a_command_is_not_given_to_another_trainer_in_its_folder(project):
    folder = SaveFolder(project.path / "own")
    with stepwatch.init(folder.path, rank=0) as run:
        run.log({"a": 1})
        wait_until(folder.steps)
        project.write("train.py", "import stepwatch; stepwatch.init('own').log({'b': 1}); print(); input(); exit(1)")
        process = project.start()
        wait_until(SaveFolder(folder.path / "concurrent-2").steps)
    process.communicate("\n")
    assert folder.ending() == ("finished", "")


@pytest.mark.parametrize("folder", ["runs/a", "own"])
def test_the_code_is_recorded_as_it_was_at_the_start(project, folder):
    git = ["git", "-C", project.path, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "first"], check=True)
    project.write("model.py", "width = 8\n")
    project.write("train.py", f"input(); import stepwatch; stepwatch.init('{folder}').log({{'a': 1}})")
    process = project.start("--name", "a")
    wait_until(lambda: any("patch" in event for event in SaveFolder(project.path / "runs/a").events("provenance")))
    project.write("model.py", "width = 9\n")
    process.communicate("\n")
    (patch,) = (event["patch"] for event in SaveFolder(project.path / folder).events("provenance") if "patch" in event)
    assert "+width = 8" in (project.path / folder / ".stepwatch" / patch).read_text()


def test_provenance_can_be_turned_off(project):
    project.run(LOGS, "--no-provenance")
    assert not SaveFolder(project.folders()[0]).events("provenance")


PRINTED = {
    "pytorch's examples": """
        for epoch in (1, 2):
            for batch in range(0, 900, 100):
                print(f"Train Epoch: {epoch} [{batch}/900 ({batch // 9}%)]\\tLoss: {2 / (epoch + batch / 900):.6f}")
            print(f"\\nTest set: Average loss: {1 / epoch:.4f}, Accuracy: {90 + epoch}/100 ({90 + epoch}%)\\n")
    """,
    "Keras": """
        for epoch in range(1, 5):
            print(f"Epoch {epoch}/4\\n10/10 - 1s - loss: {1 / epoch:.4f} - accuracy: {epoch / 5:.4f}")
    """,
    "tqdm": """
        for n in range(1, 9):
            print(f"\\r {n * 10}%|##   | {n}/10 [00:0{n}<00:01,  1.00it/s, loss={1 / n:.3f}]", end="")
        print()
    """,
    "a resume": """
        for step in [*range(1, 9), *range(5, 12)]:
            print(f"step {step} | loss {1 / step:.3f}")
    """,
}


@pytest.mark.parametrize("pause", [0, 0.04], ids=["at once", "slowly"])
@pytest.mark.parametrize("script", PRINTED.values(), ids=PRINTED)
def test_printed_metrics_give_the_curves_that_the_viewer_reads_in_the_log(project, script, pause):
    slow = f"import builtins, time; print = lambda *a, **k: (builtins.print(*a, **k), time.sleep({pause}))"
    output, _ = project.run(f"\n        {slow}{script}", "--name", "a")
    recorded = project.curves()
    # Beside the recorded run, the log would be joined with it.
    shutil.rmtree(project.folders()[0])
    project.write("z/train.log", output)
    read = project.curves()
    assert recorded == read and max(map(len, read.values())) >= 4


def test_filters_and_save_intervals_hold_for_printed_metrics(project):
    project.run(PRINTED["Keras"], "--name", "a", "--exclude", "acc*", "--save-interval", "2")
    folder = SaveFolder(project.path / "runs/a")
    assert "loss" in project.curves() and "accuracy" not in project.curves()
    assert folder.saved_steps() == [2, 4] and "accuracy" not in folder.read("metrics.json")


def test_printed_folds_keep_their_points(project):
    project.run("for fold in (1, 2):\n  for e in range(1, 5): print(f'Fold {fold} epoch {e} loss {fold / e:.2f}')")
    curves = project.curves()
    assert (curves["fold-1/loss"][4], curves["fold-2/loss"][4]) == (0.25, 0.5)


def test_json_lines_are_read_as_record_reads_them(project):
    project.run("""print('{"step": 7, "train": {"loss": 2.5}}')""")
    assert project.curves() == {"train/loss": {7: 2.5}}


@pytest.mark.parametrize(
    ("line", "added"),
    [
        ({"step": 2, "test_acc": 0.9}, {"test_acc": {2: 0.9}}),
        ({"step": "upload", "file": "model.pt"}, {}),
        ({"stepwatch": "log", "step": 2, "metrics": {"test_acc": 0.9}}, {"test_acc": {2: 0.9}}),
    ],
    ids=["a result", "no metrics", "a control line"],
)
def test_a_json_line_keeps_the_curves_that_were_printed_before(project, line, added):
    _, errors = project.run(f"for n in range(3): print(f'step {{n}} | loss {{3 - n}}.0')\nprint({json.dumps(line)!r})")
    assert project.curves() == {"loss": LOSS, **added}
    assert "warning" not in errors


def test_a_guest_that_fails_leaves_the_ending_of_a_trainer_that_started_after_it(project):
    joins = "import wandb; input(); wandb.init(id='x').log({'acc': 1}); print(flush=True); input(); exit(1)"
    guest = project.start("--name", "guest", command=[sys.executable, "-c", joins])
    wait_until(project.folders)
    project.write("train.py", "import wandb; wandb.init(id='x').log({'loss': 1}); input()")
    trainer = project.start("--name", "a")
    folder = SaveFolder(project.path / "runs/a")
    wait_until(folder.steps)
    print(file=guest.stdin, flush=True)
    wait_until(lambda: list(folder.path.glob(".stepwatch/guest-*")))
    trainer.communicate("\n")
    guest.communicate("\n")
    assert guest.returncode == 1
    assert [run["state"] for run in project.runs()] == ["finished"]


def test_a_nested_run_records_its_own_command(project):
    project.run("print()", "--name", "outer", command=project.words("--name", "inner"))
    inner, _ = project.runs()
    assert inner["provenance"]["command"] == [sys.executable, "train.py"]


def test_diff_leads_from_the_run_that_is_named_first(project):
    for name in ("good", "bad"):
        project.run(f"print('{name}')\n", "--name", name)
    for first, second in (("good", "bad"), ("bad", "good")):
        words = [project.words()[0], "diff", f"runs/{first}", f"runs/{second}"]
        output = subprocess.run(words, cwd=project.path, capture_output=True, text=True, check=True).stdout
        assert f"-print('{first}')\n+print('{second}')" in output


@pytest.mark.parametrize(("word", "hint"), [("train.py", "put python before"), ("SEED=1", "set a variable before")])
def test_a_command_that_only_a_shell_would_take_gets_a_hint(project, word, hint):
    assert hint in project.run("", command=[word], status=127)[1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_once_whether_it_is_for_the_job_or_for_stepwatch(project, number):
    script = f"""
        import signal
        signal.pthread_sigmask(signal.SIG_BLOCK, [{number}, signal.SIGUSR1])
        print("ready")
        while (got := signal.sigwait([{number}, signal.SIGUSR1])) != signal.SIGUSR1:
            open("got", "w").close()
            print("got")
        print("pending" if signal.sigpending() else "done")
    """
    project.write("train.py", script)
    options = {"cwd": project.path, "env": project.environment, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(project.words(), start_new_session=True, **options) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.stdout.readline() == "got\n"
        (project.path / "got").unlink()
        # Two signals that are pending at once count as one, so a second must not come before the first is taken.
        process.send_signal(signal.SIGSTOP)
        os.killpg(process.pid, number)
        wait_until((project.path / "got").exists)
        process.send_signal(signal.SIGCONT)
        assert process.stdout.readline() == "got\n"
        process.send_signal(signal.SIGUSR1)
        assert process.stdout.read() == "done\n"


@pytest.mark.parametrize("logs", [False, True], ids=["printed", "rank 0 logs"])
def test_the_tasks_of_a_slurm_step_share_one_run(project, logs):
    script = """
        import os
        rank = int(os.environ["SLURM_PROCID"])
        for step in range(3):
            print(f"step {step} | loss {3 - step + 10 * rank}.0")
        os.read(0, 1)
    """
    project.write("train.py", script + "    if rank == 0: import wandb; wandb.init().log({'a': 1})\n" * logs)
    job = {"SLURM_JOB_ID": "41", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "2"}
    for process in [project.start(SLURM_PROCID=rank, **job) for rank in "10"][::-1]:
        process.communicate()
        assert process.returncode == 0
    assert project.folders() == [project.path / "runs/train-41"]
    assert project.curves() == ({"a": {0: 1}} if logs else {"loss": LOSS})
    assert len(kept_output(project.folders()[0])) == 2
    project.start(SLURM_PROCID="0", **job | {"SLURM_STEP_ID": "1"}).communicate()
    assert len(project.folders()) == 2


@pytest.mark.parametrize("logs", [False, True], ids=["printed", "logged"])
def test_a_requeued_slurm_job_goes_on_in_its_folder(project, logs):
    script = f"""
        import os, sys, wandb
        first = 3 * int(os.environ.get("SLURM_RESTART_COUNT", 0))
        run = {logs} and wandb.init()
        for step in range(first, first + 3):
            run.log({{"loss": 1.5}}, step=step) if run else print(f"step {{step}} | loss 1.5")
        sys.exit(0 if first else 143)
    """
    job = {"SLURM_JOB_ID": "41", "SLURM_PROCID": "0"}
    project.run(script, status=143, **job)
    project.run(script, command=[sys.executable, "train.py", "--resume"], SLURM_RESTART_COUNT="1", **job)
    assert project.folders() == [project.path / "runs/train-41"]
    assert project.curves() == {"loss": dict.fromkeys(range(6), 1.5)}
    assert [run["state"] for run in project.runs()] == ["finished"]
    # After another requeue, the script has gone on to its next training.
    project.run(script, command=[sys.executable, "train.py", "--next"], SLURM_RESTART_COUNT="2", **job)
    assert len(project.folders()) == 2


def test_a_bare_virtual_environment_and_its_sitecustomize_work(project):
    venv.create(project.path / "env")
    project.write("mine/sitecustomize.py", "import builtins; builtins.marker = 'ran'; mine = True")
    script = "import sitecustomize, sys; print(marker, sitecustomize.mine, 'stepwatch' in sys.modules)\n"
    script += "import subprocess; subprocess.run([sys.executable, '-c', 'import wandb; wandb.init().log({\"a\": 1})'])"
    output, _ = project.run(script, command=["env/bin/python", "train.py"], PYTHONPATH=str(project.path / "mine"))
    assert output == "ran True False\n"
    assert project.curves() == {"a": {0: 1}}


def test_a_python_that_skips_the_hook_is_told_to_keep_wandb_offline(project):
    script = "import json, os; print(json.dumps([os.environ['WANDB_MODE'], os.environ['WANDB_ERROR_REPORTING']]))"
    output, _ = project.run(script, command=[sys.executable, "-I", "train.py"], WANDB_MODE="online")
    assert json.loads(output) == ["dryrun", "false"]


def test_an_old_python_gets_one_warning_when_it_imports_a_logger(project):
    project.write("wandb.py", "")
    script = "import sys; sys.version_info = (3, 8); import site; site.main(); import wandb; print(wandb.__name__)"
    output, errors = project.run(script, command=[sys.executable, "-S", "train.py"])
    assert output == "wandb\n" and errors.count("needs Python 3.10") == 1


def test_a_folder_that_cannot_be_made_does_not_stop_the_command(project):
    project.write("runs", "a file")
    output, errors = project.run(LOGS + "    print('trained')\n")
    assert output == "trained\n" and "warning" in errors


def test_a_missing_command_is_a_crashed_run(project):
    project.run("", command=["no-such-program"], status=127)
    assert [run["state"] for run in project.runs()] == ["crashed"]
