// All that Stepwatch knows about how particular tools print. To add a tool, add its rules and a sample.

#include "stepwatch/formats/console/dialects.h"

namespace stepwatch {
namespace dialects {
namespace {

using enum DialectRule::Action;

LogDialect olmoCore()
{
    return {"OLMo-core",
            {{Heading, "[step=", R"(.*\[step=<step>(?:/<total>)?.*\] *$)", "", "olmo", "step"},
             {Value, "=", R"(    +<name>=(?P<value>[^=]*)$)", "olmo"},
             {Skip, "", "    ", "olmo"},
             // The block leaves out what the trainer's other loggers put before these names.
             {Group, ". Metrics:", R"(.*Finished <name> evals.*\. Metrics: *$)", "", "olmo evaluation", "eval/"},
             {.action = Result,
              .hint = "=",
              .pattern = R"(    +<name>=(?P<value>[^=]*)$)",
              .in = "olmo evaluation",
              .label = Split::Validation},
             {Skip, "Evaluation speed:", ".*Evaluation speed: *$", "", "indented"},
             {Skip, "", "    ", "indented"}},
            {{"INFO [step=5/40,epoch=1]\n    train/CE loss=2.5\n    a note\nINFO Finished lm evals in 0.4 seconds. "
              "Metrics:\n"
              "    c4/CE loss=3.5\nINFO Evaluation speed:\n    c4/CE loss (+variants): 0.1 sec (2 batches)\n",
              "eval/lm/c4/CE loss 5:3.5; train/CE loss 5:2.5"}}};
}

LogDialect composer()
{
    return {"Composer",
            {{Heading, "]:", R"((?:\[epoch=<epoch>\])?\[(?:batch|token|sample)=<step>(?:/<total>)?\]:\s*$)", "",
              "composer", "step"},
             // An evaluation counts its own batches, so its block keeps the last training step.
             {Skip, "[Eval batch=", R"(\[Eval batch=)", "", "composer"},
             {Value, ":", R"(\s*(?:Train|Eval) <name>:(?P<value>[^:]*)$)", "composer"},
             {Value, "[metric]", R"(\[metric\]\[batch=<step>\]: <name>:(?P<value>[^:]*)$)", "", "", "step"},
             {Setting, "[hyperparameter]", R"(\[hyperparameter\]: <name> *$)"},
             {Skip, "]", R"(\[(?:stdout|stderr|trace|table)\])"},
             {Skip, "******", R"(\*{30}$)", "", "stars"},
             {Skip, "Config:", "Config:$", "stars", "composer config"},
             {Setting, "", R"((?P<name>(?: |- |[\w/.-]+:(?: |$))[^|]*)$)", "composer config"}},
            {{"[epoch=1][batch=1]:\n\t Train loss: 4\n[epoch=1][batch=2]:\n\t Train loss: 3\n"
              "[Eval batch=1/1] Eval on eval data:\n\t Eval acc: 0.5\n[epoch=2][batch=1]:\n\t Train loss: 2\n",
              "acc 2:0.5; loss 1:4 2:3 3:2"},
             {"******************************\nConfig:\nwidth: 12\n******************************\n"
              "[hyperparameter]: lr: 0.5\n[metric][batch=0]: loss/train: 4.5\n[stdout]: step 7 loss 9\n",
              "loss/train 0:4.5"}}};
}

LogDialect transformers()
{
    return {"Transformers",
            {{Closing, "train_runtime",
              R"((?P<rest>\{(?:.train_runtime|.*train_loss.*train_runtime|.*train_runtime.*train_loss).*))"},
             {Skip, " metrics *****", R"(.* metrics \*{5} *$)", "", "metrics"},
             {Final, " = ", " *<name> += <value>", "metrics"}},
            {{"step 1 loss 3.5\n{'train_runtime': 9.5, 'train_loss': 3.25}\n***** eval metrics *****\n"
              "  eval_loss   =  4.5\n  eval_runtime = 0:00:01.50\n",
              "loss 1:3.5", "train_runtime=9.5 train_loss=3.25 eval_loss=4.5"}}};
}

LogDialect keras()
{
    return {"Keras",
            {{.hint = "/",
              .pattern = R"(<step>/(?:<total>|Unknown) +(?:<bar>|- )(?: - ETA: \S+)?<rest>)",
              .style = LineStyle::RunningMeans}},
            {{"Epoch 1/2\n1/4 [>...] - ETA: 3s - loss: 9.5\n4/4 [====] - 2s 45ms/step - loss: 3.5 - val_loss: 4.5\n"
              "Epoch 2/2\n4/4 - 2s - loss: 2.5\n2/2 [====] - 0s 5ms/step - loss: 5.5\n",
              "loss 1:3.5 2:2.5; val/loss 2:5.5; val_loss 1:4.5"}}};
}

LogDialect buildNanoGpt()
{
    return {"build-nanogpt",
            {{Line, " train ", "<step> (?P<rest>train <n>) *$", "", "", "step"},
             {Line, " val ", "<step> (?P<rest>val <n>) *$", "", "", "step"},
             {Line, " hella ", "<step> (?P<rest>hella <n>) *$", "", "", "step"}},
            {{"0 val 10.5\n0 hella 0.25\n0 train 10.75\n1 train 9.5\n2 train 8.5\n2 val 8.75\n",
              "hella 0:0.25; train 0:10.75 1:9.5 2:8.5; val 0:10.5 2:8.75"}}};
}

LogDialect boosters()
{
    return {
        "XGBoost, LightGBM and CatBoost",
        {{.hint = "]\t", .pattern = R"(\[<step>\]\t<rest>)", .style = LineStyle::Rounds},
         {.hint = ":\t", .pattern = R"(<step>:\t<rest>)", .style = LineStyle::Rounds},
         {Line, "est iteration", "(?P<rest>.*est iteration.*:) *$", "", "best round"},
         {Final, "]\t", R"(\[<n>\]\t<rest>)", "best round", "none"}},
        {{"[1]\tvalid_0's l2: 0.5\n[2]\tvalid_0's l2: 0.75\nEarly stopping, best iteration is:\n"
          "[1]\tvalid_0's l2: 0.5\n",
          "valid_0's l2 1:0.5 2:0.75", "valid_0's l2=0.5"},
         {"0:\tlearn: 0.5\ttotal: 500ms\n1:\tlearn: 0.25\ttotal: 1m 2s\n", "learn 0:0.5 1:0.25; total 0:500 1:62000"}}};
}

LogDialect stableBaselines()
{
    return {"Stable-Baselines3 and Spinning Up",
            {{Close, "--------", " *-{8,} *$", "", "box"},
             {Group, "/", R"(\| *<name>/ *\| *\| *$)", "box"},
             {Collect, "|", R"(\| *(?P<name>[^|: ][^|:]*?) *\|(?P<value>[^|]*)\| *$)", "box"}},
            {{"--------\n| rollout/       |      |\n|    ep_rew_mean | 20.5 |\nUserWarning: slow\n"
              "| time/          |      |\n|    total_timesteps | 512 |\n| loss | 2.5 |\n--------\n",
              "loss 512:2.5; rollout/ep_rew_mean 512:20.5; time/total_timesteps 512:512"}},
            {"total_timesteps", "total timesteps", "totalenvinteracts", "timestepssofar", "steps", "step", "iteration",
             "iterations", "epoch"},
            "box"};
}

LogDialect ray()
{
    return {"Ray Tune and RLlib",
            {{Label, "Result for ", "Result for <name>: *$", "", "ray", "trial"},
             {Close, "training_iteration", "  (?P<name>training_iteration):<value>", "ray", "indented"},
             {Skip, "", " +(?:- |(?:pid|timestamp|date|node_ip|hostname|experiment_id):)", "ray"},
             {Group, ":", " +<name>: *$", "ray"},
             {Collect, ":", " +<name>: (?P<value><n>) *$", "ray"},
             {Skip, "", " ", "ray"}},
            {{"Result for a_0:\n  episode_reward_mean: 1.5\n  info:\n    loss: 4.5\n  pid: 7\n  done: false\n  "
              "training_iteration: 1\n"
              "Result for a_0:\n  episode_reward_mean: 2.5\n  training_iteration: 2\n  trial_id: a_0\n",
              "episode_reward_mean 1:1.5 2:2.5; info/loss 1:4.5; training_iteration 1:1 2:2"}},
            {"training_iteration"}};
}

LogDialect rslRl()
{
    return {"rsl_rl",
            {{Heading, "Learning iteration", " *Learning iteration <step>/<total> *$", "", "rsl_rl", "iteration"},
             {Close, "", " *(?:ETA:|#+ *$)", "rsl_rl"},
             {Skip, "", " *(?:-+$|Time elapsed:|Run name:)", "rsl_rl"},
             {Collect, ":", " *<name>: <value>", "rsl_rl"}},
            {{"########\n    \x1b[1m Learning iteration 0/800 \x1b[0m\n\n"
              "    Computation: 9000 steps/s (collection: 0.5s, learning 0.1s)\n    Mean reward: 1.25\n"
              "Episode_Reward/track: 0.5\n--------\n    Total timesteps: 6144\n    ETA: 00:07:56\n",
              "Computation 0:9000; Episode_Reward/track 0:0.5; Mean reward 0:1.25; Total timesteps 0:6144"}}};
}

LogDialect nnUnet()
{
    return {"nnU-Net",
            {{Result, "ice", "(?P<name>Pseudo dice|Average global foreground Dice):? <value>"},
             {Result, "Current learning rate", "Current (?P<name>learning rate): <value>"},
             {Result, "Epoch time", "(?P<name>Epoch time): <value>"}},
            {{"2026-01-05 10:00:00.5: Epoch 0\n2026-01-05 10:00:00.5: Current learning rate: 0.01\n"
              "2026-01-05 10:01:00.5: train_loss -0.25\n2026-01-05 10:01:00.5: val_loss -0.5\n"
              "2026-01-05 10:01:00.5: Pseudo dice [np.float32(0.5), np.float32(0.75)]\n"
              "2026-01-05 10:01:00.5: Epoch time: 60.5 s\n"
              "2026-01-05 10:01:00.5: Yayy! New best EMA pseudo Dice: 0.625\n",
              "Epoch time 0:60.5; Pseudo dice/0 0:0.5; Pseudo dice/1 0:0.75; learning rate 0:0.01; train_loss 0:-0.25; "
              "val_loss 0:-0.5"}}};
}

LogDialect ultralytics()
{
    return {"Ultralytics",
            {{Columns, "Class", " *Class +<rest>"},
             {.action = Cells, .hint = "all", .pattern = " *all <rest>", .label = Split::Validation},
             {Skip, "best.pt", R"(Validating \S*best\.pt)", "", "best weights"},
             {FinalCells, "all", " *all <rest>", "best weights", "none"}},
            {{"  Epoch  box_loss\n   1/1  3.5: 100%|█| 8/8 [00:02<00:00, 3.1it/s]\n"
              "  Class  Box(P  mAP50): 100% ━━ 4/4 2.1it/s 1.9s\n  all  0.5  0.25\n  cat  0.9  0.9\n"
              "Validating runs/best.pt...\nFusing layers...\n  all  0.75  0.5\n",
              "P 1:0.5; box_loss 1:3.5; mAP50 1:0.25", "P=0.75 mAP50=0.5"}},
            {},
            "best weights"};
}

LogDialect visionScripts()
{
    return {
        "PyTorch's ImageNet example, timm and DGCNN",
        {{.hint = "Epoch: [", .pattern = R"(Epoch: \[ ?<epoch>\]<rest>)", .firstEpoch = 0},
         {.hint = "Train: ", .pattern = R"(Train: <epoch> (?P<rest>\[.*))", .label = Split::Training, .firstEpoch = 0},
         {.hint = "Train ", .pattern = R"(Train <epoch>, (?P<rest>[A-Za-z].*))", .label = Split::Training},
         {.hint = "Val", .pattern = R"(Val(?:id)? <epoch>, (?P<rest>[A-Za-z].*))", .label = Split::Validation},
         {.hint = "Test ", .pattern = R"(Test <epoch>, (?P<rest>[A-Za-z].*))", .label = Split::Test}},
        {{"Epoch: [3][0/10] Loss 3.5\nEpoch: [4][0/10] Loss 2.5\n", "Loss 30:3.5 40:2.5"},
         {"Train: 0 [  5/10 ( 50%)]  Loss: 3.5\nTrain: 1 [  5/10 ( 50%)]  Loss: 2.5\n", "Loss 5:3.5 15:2.5"},
         {"Train 1, loss: 3.5\nVal 1, loss: 4.5\nTest 1, loss: 5.5\n", "loss 1:3.5; test/loss 1:5.5; val/loss 1:4.5"}}};
}

LogDialect evaluators()
{
    return {"pycocotools and BasicSR",
            {{.action = Result,
              .hint = "maxDets",
              .pattern = R"( *Average \w+ +(?P<name>\(A[PR]\) @\[.*\]) = <value>)",
              .label = Split::Validation},
             {.action = Result, .hint = "\t # ", .pattern = R"(\t # <name>: <value>)", .label = Split::Validation}},
            {{"step 5 loss 3.5\n Average Precision  (AP) @[ IoU=0.50:0.95 | area=   all | maxDets=100 ] = 0.25\n"
              "\t # psnr: 30.5\tBest: 31.5 @ 2 iter\n",
              "(AP) @[ IoU=0.50:0.95 | area=  all | maxDets=100 ] 5:0.25; loss 5:3.5; psnr 5:30.5"}}};
}

LogDialect nanoGpt()
{
    return {"modded-nanogpt",
            {{.hint = "s:", .pattern = "s:<step> <rest>", .name = "s", .style = LineStyle::Punctuated}},
            {{"s:12 trl:9.5\ns:13 trl:8.5\n", "trl 12:9.5 13:8.5"}}};
}

LogDialect sweeps()
{
    return {"W&B, Optuna and hand-written sweeps",
            {{Skip, "Run summary:", "wandb: Run summary:", "", "wandb summary"},
             {Final, "", "wandb: +<name> (?P<value><n>) *$", "wandb summary"},
             {Skip, "", "wandb: ", "wandb summary"},
             {Skip, "wandb: ", "wandb: "},
             {Skip, " finished with value", ".*Trial <n> finished with value"},
             {Label, "raining ", R"(\W*(?:[Tt]raining|Now training) (?:with|model):? (?P<name>[^:]+?)[-=*#. ]*$)", "",
              "", "model"}},
            {{"Training with lr=0.5\nstep 1 loss 3.5\nstep 2 loss 2.5\nTrial 0 finished with value: 2.5\n"
              "Training with lr=0.25\nstep 1 loss 4.5\nwandb: Run summary:\nwandb:  losses/value_loss 0.25\nwandb: "
              "Synced 5 files\n",
              "loss 1:3.5 2:2.5 | loss 1:4.5", "losses/value_loss=0.25"}}};
}

} // namespace
} // namespace dialects

std::span<const LogDialect> allDialects()
{
    using namespace dialects;
    static const std::vector<LogDialect> all{
        olmoCore(), composer(), transformers(), keras(),         buildNanoGpt(), boosters(), stableBaselines(), ray(),
        rslRl(),    nnUnet(),   ultralytics(),  visionScripts(), evaluators(),   nanoGpt(),  sweeps()};
    return all;
}

} // namespace stepwatch
