"""For torchrun: `steered.py FRAMEWORK FOLDER TASK` trains until a thread of rank 0 has it stopped from outside.

Each rank writes the sum of its weights after every update of every training to `FOLDER/weights<rank>`.
"""

import json
import os
import random
import sys
import threading
import time
from pathlib import Path

import torch
from save_folder import SaveFolder, wait_until
from torch.optim.optimizer import register_optimizer_step_post_hook

ENDLESS = 1_000_000
RANK = int(os.environ["RANK"])


def fit_plain(folder, resumes):
    import stepwatch
    from stepwatch.torch import Steering

    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    with stepwatch.init(folder.path, actions=["checkpoint", "evaluate", "stop"], knobs={"lr_scale": (1, 0, 2)}) as run:
        steering = Steering(run, optimizer)
        if resumes:
            run.knobs.update(torch.load(folder.path / "saved.pt"))
        for step in range(1, ENDLESS):
            actions = steering.poll(step)
            for action in actions:
                if action == "checkpoint" and RANK == 0:
                    torch.save(run.knobs, folder.path / "saved.pt")
                if action == "evaluate":
                    run.log({"eval/loss": 1}, step)
                run.done(action)
            optimizer.zero_grad()
            model(torch.ones(1, 2)).sum().backward()
            optimizer.step()
            run.log({"loss": 1}, step)
            if "stop" in actions:
                break


def fit_lightning(folder, resumes):
    import test_lightning as made

    class Model(made.EpochModel):
        def training_step(self, batch, index):
            return super().training_step(batch, index) * 1e-3 + self.layer.bias.sum()

    logger = made.StepwatchLogger(folder.path, steer=True)
    options = {"max_steps": ENDLESS, "check_val_every_n_epoch": ENDLESS, "num_sanity_val_steps": 0}
    trainer = made.trainer_for(logger, devices=2, strategy="ddp", accumulate_grad_batches=2, **options)
    saved = next(folder.path.glob("checkpoints/asked-*")) if resumes else None
    trainer.fit(Model(), made.batches(2000), made.batches(4), ckpt_path=saved, weights_only=False)
    logger.finish()


def fit_transformers(folder, resumes):
    import test_huggingface as made

    callback = made.StepwatchCallback(steer=True)
    trainer = made.trainer_for(folder, callback, learning_rate=0.01)
    vars(trainer.args).update(max_steps=ENDLESS, eval_steps=ENDLESS, save_steps=ENDLESS)
    trainer.train(resume_from_checkpoint=resumes or None)
    callback.finish()


def fit_olmo(folder, resumes):
    import test_olmo as made
    from olmo_core.eval import Evaluator

    class Constant(Evaluator):
        def update_metrics(self, *_):
            pass

        def compute_metrics(self):
            return {"loss": torch.tensor(1.0)}

        def reset_metrics(self):
            pass

    if not torch.distributed.is_initialized():
        made.prepare_training_environment(backend="gloo")
    sys.modules["olmo_core.distributed.parallel"]._WORLD_MESH = None
    batches = [{"input_ids": torch.arange(8).reshape(1, 8)}]
    trainer = made.trainer_for(folder, ENDLESS, saver=made.MetricSaverCallback(steer=True))
    trainer.callbacks["checkpointer"].save_interval = ENDLESS
    evaluator = Constant(name="held-out", batches=batches, device=torch.device("cpu"))
    trainer.add_callback("evaluator", made.stock.EvaluatorCallback(evaluators=[evaluator], eval_interval=ENDLESS))
    trainer.fit()


def fit_composer(folder, resumes):
    import composer
    import test_composer as made
    from torchmetrics import MeanMetric

    class Model(made.Model):
        def loss(self, outputs, batch):
            return outputs.mean()

        def eval_forward(self, batch, outputs=None):
            return self(batch)

        def get_metrics(self, is_train=False):
            return {} if is_train else {"mean": MeanMetric()}

        def update_metric(self, batch, outputs, metric):
            metric.update(outputs)

    def loader(size):
        data = torch.ones(size, 2)
        return torch.utils.data.DataLoader(data, sampler=composer.utils.dist.get_sampler(data))

    os.environ["NODE_RANK"] = "0"
    composer.utils.dist.initialize_dist("cpu")
    model = Model()
    trainer = composer.Trainer(
        model=model,
        optimizers=torch.optim.SGD(model.parameters(), lr=1e-4),
        train_dataloader=loader(100_000),
        eval_dataloader=loader(4),
        eval_interval=lambda state, event: False,
        max_duration=f"{ENDLESS}ba",
        device="cpu",
        progress_bar=False,
        loggers=[made.StepwatchLogger(folder.path, steer=True)],
        save_folder=str(folder.path / "saved"),
        save_interval=lambda state, event: False,
        load_path=str(folder.path / "saved/latest-rank0.pt") if resumes else None,
    )
    trainer.fit()
    trainer.close()


def await_work(folder, sums):
    wait_until(lambda: "knob" in folder.commands()[-1] or folder.commands()[-1]["state"] != "delivered")
    updates = len(sums)
    wait_until(lambda: len(sums) >= updates + 3)


def command(folder, sums, texts, delay):
    try:
        wait_until(lambda: len(sums) >= 4)
        time.sleep(delay)
        for text in texts:
            assert folder.send(text, "--wait", "100")["exit"] == 0, folder.commands()
            if text != "stop":
                await_work(folder, sums)
    except BaseException as error:
        print("cannot steer:", repr(error), flush=True)
        os._exit(1)


def main(framework, root, task):
    trainings = []

    def note_weights(optimizer, *_):
        groups = optimizer.param_groups
        # A distributed checkpoint takes a step at rate 0 to make the optimizer's state.
        if groups[0]["lr"] > 0:
            trainings[-1].append(sum(float(p.detach().double().sum()) for group in groups for p in group["params"]))

    register_optimizer_step_post_hook(note_weights)
    # On several CPU ranks, Transformers loads its optimizer onto "cpu:0", which torch does not know.
    torch.serialization.register_package(0, lambda _: None, lambda data, place: data if "cpu" in place else None)
    chance = random.Random(1)
    plans = {
        "obey": [("run", False, ["lr_scale=0", "evaluate", "checkpoint", "stop"]), ("run", True, ["stop"])],
        "stop": [(f"run{number}", False, ["stop"]) for number in range(20)],
    }
    for name, resumes, texts in plans[task]:
        folder = SaveFolder(Path(root, name))
        trainings.append([])
        sender = threading.Thread(target=command, args=(folder, trainings[-1], texts, chance.random() * 0.3))
        if RANK == 0:
            sender.start()
        globals()[f"fit_{framework}"](folder, resumes)
        if RANK == 0:
            sender.join()
        torch.distributed.barrier()
    Path(root, f"weights{RANK}").write_text(json.dumps(trainings))
    torch.distributed.barrier()


if __name__ == "__main__":
    main(*sys.argv[1:])
