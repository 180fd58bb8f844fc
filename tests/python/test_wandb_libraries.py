"""`import wandb` as libraries do it, in a process that has imported the stand-in."""

import subprocess
import sys
import textwrap

import pytest
from save_folder import SaveFolder
from stepwatch import _wandb_finder


@pytest.fixture
def python(folder, tmp_path):
    """Runs a script, and returns its standard error."""

    def run(script):
        command = [sys.executable, "-c", textwrap.dedent(script)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stderr

    return run


def test_libraries_find_the_stand_in(python):
    assert not python("""
        import stepwatch.wandb as mine
        import importlib.metadata, importlib.util, pickle
        assert importlib.util.find_spec("wandb")
        import wandb, wandb.env, wandb.util
        from wandb.sdk.lib import RunDisabled
        from wandb.sdk.lib.config_util import ConfigError
        from wandb.sdk.lib.runid import generate_id
        from wandb.wandb_run import Run
        assert wandb is mine and importlib.util.find_spec("wandb")
        assert importlib.metadata.version("wandb") == wandb.__version__
        assert pickle.loads(pickle.dumps(wandb)) is wandb
        wandb.require("service")
        wandb.env.set_project("p")
        run = wandb.init()
        run._label(code="trainer")
        assert isinstance(run, (Run, RunDisabled)) and isinstance(run, wandb.sdk.wandb_run.Run) and run.project == "p"
        assert not isinstance(run, RunDisabled) and run.summary._as_dict() == run.config._as_dict() == {}
        assert wandb.data_types.Table is wandb.Table and len(generate_id()) == len(wandb.util.generate_id()) == 8
        assert issubclass(ConfigError, wandb.Error) and issubclass(wandb.errors.CommError, wandb.errors.Error)
    """)


def test_the_finder_alone_imports_nothing_until_it_is_asked(python, tmp_path):
    (tmp_path / "wandb").mkdir()
    assert not python(f"""
        import importlib.util, sys
        finder = {{}}
        exec(open({_wandb_finder.__file__!r}).read(), finder)
        assert finder["install"]() and importlib.util.find_spec("wandb") and "stepwatch" not in sys.modules
        from wandb.sdk.wandb_run import Run
        import stepwatch.wandb
        assert Run is stepwatch.wandb.Run and sum(hasattr(one, "serves") for one in sys.meta_path) == 1
    """)


def test_the_real_one_stays_if_it_came_first(python, tmp_path):
    (tmp_path / "wandb.py").write_text("real = 1")
    warning = python("import wandb, stepwatch.wandb, wandb as again; assert again.real == 1")
    assert "the real wandb was imported first" in warning


def test_unsupported_names_serve_as_base_classes_decorators_and_annotations(python):
    warnings = python("""
        import stepwatch.wandb as wandb
        from wandb.integration.metaflow import wandb_log
        from wandb.integration.xgboost import WandbCallback

        class Mine(WandbCallback):
            def __init__(self):
                super().__init__(log_model=True)
                self.own = 1

        @wandb_log
        @wandb_log(models=True)
        def train(graph: wandb.Graph | None = None):
            return Mine().own

        assert train() == 1 and not issubclass(int, WandbCallback)
    """)
    assert warnings.count("is not supported") == 2


def test_the_callbacks_for_keras_and_stable_baselines(python, tmp_path):
    (tmp_path / "keras.py").write_text("class callbacks:\n    class Callback: pass")
    (tmp_path / "stable_baselines3/common").mkdir(parents=True)
    (tmp_path / "stable_baselines3/common/callbacks.py").write_text(
        "class BaseCallback:\n    def __init__(self, verbose): pass"
    )
    assert not python("""
        from types import SimpleNamespace
        import stepwatch.wandb as wandb
        from wandb.integration.keras import WandbMetricsLogger
        from wandb.integration.sb3 import WandbCallback
        wandb.init(id="a", config={"gamma": 1})
        keras, sb3 = WandbMetricsLogger(), WandbCallback()
        keras.model = SimpleNamespace(optimizer=SimpleNamespace(learning_rate=0.5))
        for epoch in range(2):
            keras.on_train_batch_end(0, {"loss": 9})
            keras.on_epoch_end(epoch, {"loss": 2 - epoch})
        sb3.model = SimpleNamespace(gamma=2, n_steps=8)
        sb3._init_callback()
    """)
    run = SaveFolder(tmp_path / "runs/a")
    assert (run.curves()["epoch/loss"], run.curves()["epoch/learning_rate"]) == ({0: 2, 1: 1}, {0: 0.5, 1: 0.5})
    assert run.declared("config") == {"gamma": 1, "algo": "SimpleNamespace", "n_steps": 8}
