#include "stepwatch/formats/console/strict_grammar.h"
#include "tests/formats/followed_file.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// `isFinal` is false where a later line moves or replaces the points of an earlier one.
void logRow(const char* behaviour, const std::string& bytes, const char* points, bool isFinal = true)
{
    QTest::newRow(behaviour) << bytes << QString(points) << isFinal;
}

std::string barAt(int count, int total, const std::string& postfix = {}, const std::string& rate = "1.00")
{
    return "\r 50%|█▌ | " + std::to_string(count) + "/" + std::to_string(total) + " [00:01<00:01, " + rate + "it/s" +
           postfix + "]";
}

void addPunctuationRows()
{
    logRow("an epoch a line", "Epoch 1 | loss 3.5 | acc 10.5%\nEpoch 2 | loss 2.5 | acc 20.5%\n",
           "acc 1:10.5 2:20.5; loss 1:3.5 2:2.5");
    logRow("Marian's abbreviations", "Ep. 1 : Up. 500 : Cost 3.5 : Time 5.5s\nEp. 1 : Up. 600 : Cost 2.5 : Time 5.5s\n",
           "Cost 500:3.5 600:2.5; Time 500:5.5 600:5.5");
    logRow("a logger whose name starts as a counter does",
           "stepper.py:12 step 1: loss 2.5\nstepper.py:12 step 2: loss 1.5\n", "loss 1:2.5 2:1.5");
    logRow("a threshold in a name", "step 1 | AP: 0.25  AP .5: 0.5  AP .75: 0.125\n",
           "AP 1:0.25; AP .5 1:0.5; AP .75 1:0.125");
    logRow("results by epoch between another library's steps",
           "step=10, lr=[0.5]\nEpoch 1/3\nppl: 3.5\nstep=20, lr=[0.25]\nEpoch 2/3\nppl: 2.5\n",
           "lr 10:0.5 20:0.25; ppl 10:3.5 20:2.5", false);
    logRow("a stray step among epochs",
           "Epoch 1 | loss 3.5\nstep=20, lr=0.25\nEpoch 2 | loss 2.5\nEpoch 3 | loss 1.5\n",
           "loss 1:3.5 2:2.5 3:1.5; lr 20:0.25", false);
    logRow("every name that validation shares with training",
           "step 10 | loss 3.5 | wps 100\nvalid | step 10 | loss 4.5 | wps 900\n",
           "loss 10:3.5; val/loss 10:4.5; val/wps 10:900; wps 10:100");
    logRow("a final result replaces no point",
           "step:10 loss:3.5\nstep:12 val_loss:2.5 val_bpb:1.5\nfinal_int8 val_loss:2.75 val_bpb:1.75\n",
           "loss 10:3.5; val_bpb 12:1.5; val_loss 12:2.5");
    logRow("a checkpoint's message over a bar that was cut short",
           "Epoch 0: 100%|██| 5/5 [00:10<00:00, 1.00it/s, val_loss=0.5, trEpoch 0, global step 5: 'val_loss' reached "
           "0.50 (best 0.50), saving model to 'a.ckpt' as top 1\n",
           "val_loss 0:0.5");
    logRow("a row whose bar was cut in its percentage",
           "Epoch box_loss Size\n1/9 3.5 640:\n1/9 3 640:\n1/9 2.5 640: 1\n2/9 1.5 640:  50%\n",
           "Size 1:640 2:640; box_loss 1:2.5 2:1.5", false);
    logRow("Megatron's padded counter and its validation",
           " [2026-01-05 10:00:00] iteration    10/   60 | time per iteration (ms): 4.5 | lm loss: 3.5E+00 | number of "
           "nan iterations:   0 |\n validation loss at iteration 10 | lm loss value: 4.5E+00 | \n",
           "lm loss 10:3.5; lm loss value 10:4.5; number of nan iterations 10:0; time per iteration (ms) 10:4.5");
    logRow(
        "DeepSpeed's lines between the trainer's",
        "[2026-01-05 10:00:00,100] [INFO] [logging.py:96:log_dist] [Rank 0] step=2, lr=[0.5, 0.5], mom=[(0.9, 0.95)]\n"
        "[2026-01-05 10:00:00,120] [INFO] [timer.py:2:stop] epoch=0/micro_step=8/global_step=2, Mem=2.5GB\n"
        " iteration 2/ 6 | lm loss: 3.5 |\n",
        "Mem 2:2.5; lm loss 2:3.5; lr 2:0.5; micro_step 2:8");
    logRow("torchtitan's colours and shares",
           "[rank0]:[titan] 2026-01-05 10:00:00,250 - root - INFO - \x1b[31mstep: 10  \x1b[32mloss:  4.5  memory: "
           "12.50GiB(15.75%)  tps: 12,000\n",
           "loss 10:4.5; memory 10:12.5; tps 10:12000");
    logRow("fairseq's JSON",
           "[2026-01-05 10:00:30,500][train_inner][INFO] - {\"epoch\": 1, \"update\": 1.0, \"loss\": \"4.5\", "
           "\"num_updates\": \"1e+06\"}\n",
           "loss 1000000:4.5; update 1000000:1");
    logRow("fairseq's plain lines, summary and validation",
           "2026-01-05 10:00:30 | INFO | train_inner | epoch 001:     5 / 9 loss=4.5, num_updates=5\n"
           "2026-01-05 10:00:40 | INFO | valid | epoch 001 | valid on 'valid' subset | loss 5.5 | num_updates 9\n"
           "2026-01-05 10:00:40 | INFO | train | epoch 001 | loss 4.25 | num_updates 9\n",
           "epoch/loss 9:4.25; loss 5:4.5; val/loss 9:5.5");
    logRow("XGBoost", "[0]\ttrain-gain:0.5\theld-gain:1.5\n[1]\ttrain-gain:0.25+0.01\theld-gain:1.25\n",
           "held-gain 0:1.5 1:1.25; train-gain 0:0.5 1:0.25");
    logRow(
        "LightGBM's best round is no resume",
        "[1]\tvalid_0's l2: 0.5\n[2]\tvalid_0's l2: 0.75\nEarly stopping, best iteration is:\n[1]\tvalid_0's l2: 0.5\n",
        "valid_0's l2 1:0.5 2:0.75");
    logRow("CatBoost's durations keep their first unit",
           "0:\tlearn: 0.5\ttotal: 500ms\n1:\tlearn: 0.25\ttotal: 1.5s\n2:\tlearn: 0.125\ttotal: 1m 2s\n",
           "learn 0:0.5 1:0.25 2:0.125; total 0:500 1:1500 2:62000");
    logRow("words after numbers, and a clock", "iter: 5  eta: 1 day, 2:03:04  time: 3 seconds loss: 0.5 (0.75)\n",
           "loss 5:0.5; time 5:3");
    logRow("a number inside a name", "step: 1 | block 03 load: 2 | loss: 3\n", "block 03 load 1:2; loss 1:3");
    logRow("validation later in the line",
           "Epoch 1: train loss 3.5, acc 0.5, val loss 4.5, acc 0.25\nEpoch 2: Train: loss 2.5 | Val: loss 3.5\n",
           "acc 1:0.5; loss 2:2.5; train loss 1:3.5; val loss 1:4.5; val/acc 1:0.25; val/loss 2:3.5");
    logRow("the first word may speak for the line", "Epoch 1/9\ntrain Loss: 3.5 Acc: 0.5\nval Loss: 4.5 Acc: 0.25\n",
           "Acc 1:0.5; train Loss 1:3.5; val Loss 1:4.5; val/Acc 1:0.25");
    logRow("or a heading for those below", "Epoch 1\nloss: 3.5\nValidation:\nloss: 4.5\nEpoch 2\nloss: 2.5\n",
           "loss 1:3.5 2:2.5; val/loss 1:4.5");
    logRow("counters that touch their numbers", "Epoch1，loss：3.5\n2epoch: loss tensor(2.5, grad_fn=<A>)\n",
           "loss 1:3.5 2:2.5");
    logRow("no-break spaces", "step\u00A01:\u00A0loss\u00A03.5\nstep 2: loss 2.5\n", "loss 1:3.5 2:2.5");
    logRow("a source file that starts like a counter",
           "iterators.py:12 step 1: loss 3.5\niterators.py:12 step 2: loss 2.5\n", "loss 1:3.5 2:2.5");
    logRow("glog's prefix", "I0105 10:00:01.123456 4100 solver.cpp:218] Iteration 5 (20.1 iter/s), loss = 3.5\n",
           "loss 5:3.5");
    logRow("columns under a header",
           "  Epoch  GPU_mem  box_loss\n   1/9  2.5G  3.5: 100%|█| 8/8 [00:02<00:00, 3.1it/s]\n"
           "  Class  Box(P  mAP50): 100% ━━ 4/4 2.1it/s 1.9s\n  all  0.5  0.25\n  cat  0.9  0.9\n",
           "GPU_mem 1:2.5; P 1:0.5; box_loss 1:3.5; mAP50 1:0.25");
    logRow(
        "a remark is no point",
        "Epoch 1 loss: 3.5\nEpoch 2 loss: 4.5\nEpoch 00002: loss did not improve from 3.5\nBest epoch: 1, loss: 3.5\n"
        "best loss 3.5 at epoch 1\n",
        "loss 1:3.5 2:4.5");
    logRow("nor are settings",
           "Namespace(epochs=9, resume=None, eval=False, name='a', dice_loss=1.5)\n  val_loss = 0.5\nstep 1 loss 3.5\n",
           "loss 1:3.5");
}

void addRepeatedNameRows()
{
    logRow("headings tell one name apart",
           "step 0 lr 1 loss 9\nstep 1 G: loss 3.5 | D: loss 1.5\nstep 2 [G] loss 2.5 [D] loss 0.5\n",
           "D/loss 1:1.5 2:0.5; G/loss 1:3.5 2:2.5; loss 0:9; lr 0:1");
    logRow("or else a number does", "step 1 loss: 3.5 D(G(z)): 0.25 / 0.5 mse: 1.5/2.5 correct 90/100\n",
           "D(G(z)) 1:0.25; D(G(z)) (2) 1:0.5; correct 1:90; loss 1:3.5; mse 1:1.5; mse (2) 1:2.5");
    logRow("a GAN's brackets", "[Epoch 1/9] [Batch 2/9] [D loss: 0.5, acc: 50%] [G loss: 1.5]\n",
           "D loss 2:0.5; G loss 2:1.5; acc 2:50");
    logRow("lines about different things", "[G] step 1 loss 3.5\n[D] step 1 loss 1.5\n[G] step 2 loss 2.5\n",
           "D/loss 1:1.5; G/loss 1:3.5 2:2.5", false);
    logRow("evaluations of several sets",
           "step 5 loss 3.5\neval on wiki | loss 4.5\neval on c4 | loss 5.5\neval on code | loss 6.5\n",
           "c4/loss 5:5.5; code/loss 5:6.5; loss 5:3.5; wiki/loss 5:4.5", false);
    logRow("a test leaves validation's names alone",
           "Epoch 1 loss 3.5\nTest: acc 0.25\nVal: acc 0.5\nEpoch 2 loss 2.5\nVal: acc 0.75\nTest: acc 0.125\n",
           "acc 1:0.5 2:0.75; loss 1:3.5 2:2.5; test/acc 1:0.25 2:0.125", false);
    logRow("a rank that lags is no resume",
           "[rank0]: step 1 loss 3.5\n[rank0]: step 2 loss 2.5\n[rank1]: step 1 loss 3.5\n[rank1]: step 2 loss 2.5\n"
           "[rank1]: step 3 loss 1.5\n",
           "loss 1:3.5 2:2.5 3:1.5");
    logRow(
        "ranks that all go back are",
        "0: step 1 loss 4\n1: step 1 loss 4\n0: step 2 loss 9\n1: step 2 loss 9\n1: step 1 loss 3\n1: step 2 loss 2\n"
        "0: step 1 loss 3\n",
        "loss 1:3 2:2 (1:4 2:9)");
    logRow("units that change",
           "step 1 loss 3 mem: 500MB time: 500 ms speed: 2.0it/s tokens: 900k\n"
           "step 2 loss 2 mem: 1.5GB time: 1.5 s speed: 2.0s/it tokens: 1.5m\n",
           "loss 1:3 2:2; mem 1:500 2:1500; speed 1:2 2:0.5; time 1:500 2:1500; tokens 1:900000 2:1500000");
    logRow("units in the singular, and in any case",
           "step 1 loss 3 mem: 900 gb eta: 120 minutes\nstep 2 loss 2 mem: 1.5 TB eta: 1 hour\n",
           "eta 1:120 2:60; loss 1:3 2:2; mem 1:900 2:1500");
    logRow("a command's flags", "train.py --local_rank=0 --val_loss 0.5\nstep 1 loss 3.5\n", "loss 1:3.5");
    logRow("commas that make no table",
           "2026-01-05 10:00:01,250 INFO step 1 loss 4.5 tokens 4,096\n"
           "2026-01-05 10:00:02,250 INFO step 2 loss 3.5 tokens 8,192\n",
           "loss 1:4.5 2:3.5; tokens 1:4096 2:8192");
    logRow("empty cells and marks in columns", "epoch  loss  val_loss\n1  3.5  -\n2  2.5  4.5  *\n",
           "loss 1:3.5 2:2.5; val_loss 2:4.5");
}

void addCounterRows()
{
    logRow("a printed total is the epoch's length",
           "Epoch [1/9], Step [10/25], Loss: 3.5\nEpoch [2/9], Step [10/25], Loss: 2.5\n", "Loss 10:3.5 35:2.5");
    logRow("or else the last count, plus 1 from 0",
           "epoch: 0|step: 0|loss: 4\nepoch: 0|step: 1|loss: 3\nepoch: 1|step: 0|loss: 2\n", "loss 0:4 1:3 2:2");
    logRow("a counter that runs through the epochs is left alone", "epoch 1 step 5 loss 4\nepoch 2 step 9 loss 3\n",
           "loss 5:4 9:3");
    logRow("and its lower count is a resume, whatever the epoch",
           "epoch 0 step 3/99 loss 5\nepoch 0 step 4/99 loss 9\nepoch 1 step 3/99 loss 4\nepoch 1 step 4/99 loss 3\n"
           "epoch 2 step 6/99 loss 2\n",
           "loss 3:4 4:3 6:2 (3:5 4:9)", false);
    logRow("a first line at step 0 is no epoch",
           "Epoch 0 step 0/99 loss 9\nEpoch 1 step 0/99 loss 5\nEpoch 1 step 10/99 loss 4\n", "loss 0:5 10:4", false);
    logRow("a comma between two counters", "[1,100] loss: 3.5\n[2,100] loss: 2.5\n", "loss 100:3.5 200:2.5");
    logRow("or before a total", "epoch 1,100/300 loss: 3.5\nepoch 2,100/300 loss: 2.5\n", "loss 100:3.5 400:2.5");
    logRow("Keras, begun in the middle of an epoch",
           "4/4 [====] - 2s 45ms/step - loss: 3.5\nEpoch 50/90\n4/4 [====] - 2s 45ms/step - loss: 2.5\n",
           "loss 49:3.5 50:2.5", false);
    logRow("a bar's scaled count", "\r 15%|█ | 1.50k/10.0k [00:01<00:01, 1.00kit/s, loss=3.5]\n", "loss 1500:3.5");
    logRow("an earlier epoch is a resume",
           "[1, 5] loss: 4.5\n[2, 5] loss: 3.5\n[3, 5] loss: 9.5\n[2, 5] loss: 2.5\n[3, 5] loss: 1.5\n",
           "loss 5:4.5 10:2.5 15:1.5 (10:3.5 15:9.5)");
    logRow("a log that begins in a later epoch", "Epoch: [3][0/10] Loss 3.5\nEpoch: [4][0/10] Loss 2.5\n",
           "Loss 30:3.5 40:2.5", false);
    logRow("or in its first, whichever number that has", "Epoch: [1][0/10] Loss 3.5\nEpoch: [2][0/10] Loss 2.5\n",
           "Loss 0:3.5 10:2.5");
    logRow("a heading gives the epoch", "Epoch 1\nloss: 3.5 [ 8/20]\nEpoch 2\nloss: 2.5 [ 8/20]\n",
           "loss 8:3.5 28:2.5");
    logRow("validation batches sit at the last training step",
           "Epoch: [0][5/9]\tLoss 3.5 (3.75)\tAcc 1.5\nTest: [0/3]\tLoss 8.5 (8.5)\nTest: [2/3]\tLoss 4.5 (6.5)\n * "
           "Acc 2.5\n"
           "Epoch: [1][5/9]\tLoss 2.5 (2.75)\n",
           "Acc 5:1.5; Loss 5:3.5 14:2.5; val/Acc 5:2.5; val/Loss 5:4.5; val/Loss (mean) 5:6.5", false);
    logRow("MMEngine",
           "01/05 10:00:10 - mmengine - INFO - Epoch(train) [1][10/20]  eta: 0:06:00  time: 0.5  loss: 4.5\n"
           "01/05 10:00:20 - mmengine - INFO - Epoch(val) [1][4/4]  coco/mAP: 0.25  time: 0.125\n"
           "01/05 10:00:30 - mmengine - INFO - Epoch(train) [2][10/20]  eta: 0:05:00  time: 0.5  loss: 3.5\n",
           "coco/mAP 10:0.25; loss 10:4.5 30:3.5; time 10:0.5 30:0.5; val/time 10:0.125");
    logRow("an epoch's summary leaves the last step's loss alone",
           "Train Epoch: 1 [64/600 (11%)]\tLoss: 3.5\nEpoch 1 Loss: 3.75\nTest set: Accuracy: 96/100 (96%)\n",
           "Accuracy 64:96; Loss 64:3.5; epoch/Loss 64:3.75");
    logRow("validation before training", "Test: loss 9.5\nEpoch 1 step 5 loss 3.5\n", "loss 5:3.5; val/loss 0:9.5",
           false);
    logRow("validation and test apart", "Train 1, loss: 3.5\nTest 1, loss: 5.5\nVal 1, loss: 4.5\nTrain 2, loss: 2.5\n",
           "loss 1:3.5 2:2.5; test/loss 1:5.5; val/loss 1:4.5", false);
    logRow("lines that share an epoch go by position", "Epoch 1 loss: 4.5\nEpoch 1 loss: 3.5\nEpoch 1 loss: 2.5\n",
           "loss 0:4.5 1:3.5 2:2.5", false);
    const std::string rule = "------------------------------\n";
    logRow("Stable-Baselines3's table",
           rule + "| rollout/           |      |\n|    ep_rew_mean     | 20.5 |\n| time/              |      |\n" +
               "|    total_timesteps | 512  |\n" + rule,
           "rollout/ep_rew_mean 512:20.5; time/total_timesteps 512:512");
    logRow("its evaluation, and a warning inside a table",
           rule + "| loss | 2.5 |\nUserWarning: slow\n| total_timesteps | 512 |\n" + rule +
               "Eval num_timesteps=600, episode_reward=9.5 +/- 0.5\n",
           "episode_reward 600:9.5; loss 512:2.5; total_timesteps 512:512");
}

void addBarRows()
{
    const std::string blank = "\r     \r";
    logRow("Keras counts epochs",
           "Epoch 1/2\n4/4 [====] - 2s 45ms/step - loss: 3.5 - val_loss: 4.5\nEpoch 2/2\n4/4 - 2s - loss: 2.5\n"
           "2/2 [====] - 0s 5ms/step - loss: 5.5\n",
           "loss 1:3.5 2:2.5; val/loss 2:5.5; val_loss 1:4.5");
    logRow(
        "Keras 3 with its redraws",
        "Epoch 1/2\n\r1/4 ━━━━ 9s 2s/step - loss: 9.5\b\b\r4/4 ━━━━ 2s 45ms/step - loss: 3.5\nEpoch 2/2\n\r4/4 ━━━━ 2s "
        "45ms/step - loss: 2.5\n",
        "loss 1:3.5 2:2.5", false);
    logRow("a bar's redraws at one count are one point",
           barAt(1, 9, ", loss=4.5") + barAt(1, 9, ", loss=3.5") + barAt(2, 9, ", loss=2.5") +
               barAt(3, 9, ", loss=1.5"),
           "loss 1:3.5 2:2.5 3:1.5", false);
    logRow("a full bar that starts again runs on",
           barAt(1, 2, ", loss=4.5") + barAt(2, 2, ", loss=3.5") + barAt(1, 2, ", loss=2.5"), "loss 1:4.5 2:3.5 3:2.5");
    logRow(
        "Lightning resets its bar before it renames it",
        "\rEpoch 0: 50%|█| 1/2 [00:01<00:01, 1.0it/s, loss=4.5]\rEpoch 0: 100%|█| 2/2 [00:01<00:01, 1.0it/s, loss=3.5]"
        "\rEpoch 0: 0%| | 0/2 [00:00<?, ?it/s, loss=3.5]\rEpoch 1: 0%| | 0/2 [00:00<?, ?it/s, loss=3.5]"
        "\rEpoch 1: 50%|█| 1/2 [00:01<00:01, 1.0it/s, loss=2.5]",
        "loss 1:4.5 2:3.5 3:2.5");
    logRow("Transformers takes its step from the training's bar",
           barAt(10, 60) + blank + "{'loss': 4.5, 'epoch': 1.0}\n" + barAt(20, 60) + blank +
               "{'loss': '3.5', 'epoch': '2'}\n" + barAt(7, 7) + blank + "{'eval_loss': 5.5, 'epoch': 2.0}\n" +
               barAt(30, 60) + blank + "{'loss': 2.5, 'epoch': 3.0}\n{'train_runtime': 9.5, 'train_loss': 3.5}\n",
           "epoch 10:1 20:2 30:3; eval_loss 20:5.5; loss 10:4.5 20:3.5 30:2.5");
    const auto quick = [&](int before, int after, const std::string& loss) {
        return barAt(before, 60, "", "40.0") + blank + "{'loss': " + loss + "}\n" + barAt(after, 60, "", "40.0");
    };
    logRow("a quick bar is only right after the line",
           quick(8, 10, "4.5") + quick(17, 20, "3.5") + quick(30, 30, "2.5"), "loss 10:4.5 20:3.5 30:2.5");
    logRow("buffered lines go by position", barAt(60, 60) + "\n{'loss': 4.5}\n{'loss': 3.5}\n{'loss': 2.5}\n",
           "loss 0:4.5 1:3.5 2:2.5", false);
    logRow(
        "with no bar, an evaluation sits at the last position",
        "{'loss': 4.5, 'epoch': 0.5}\n{'loss': 3.5, 'epoch': 1.5}\n{'eval_loss': 5.5}\n{'loss': 2.5, 'epoch': 2.5}\n",
        "epoch 0:0.5 1:1.5 2:2.5; eval_loss 1:5.5; loss 0:4.5 1:3.5 2:2.5");
}

} // namespace

class ConsoleTest : public QObject {
    Q_OBJECT

private slots:

    void readsLogsAsTrainersPrintThem_data()
    {
        QTest::addColumn<std::string>("bytes");
        QTest::addColumn<QString>("points");
        QTest::addColumn<bool>("isFinal");
        addPunctuationRows();
        addRepeatedNameRows();
        addCounterRows();
        addBarRows();
    }

    void readsLogsAsTrainersPrintThem()
    {
        QFETCH(std::string, bytes);
        QFETCH(bool, isFinal);
        FollowedFile file("train.log", bytes);
        QTEST(file.read(), "points");
        QCOMPARE(file.problems(), "");
        QCOMPARE(cuttingFault("train.log", bytes, isFinal), "");
    }

    void keepsClosingResultsAsFinalValues()
    {
        FollowedFile file("train.log", "step 1 loss 3.5\n{'train_runtime': 9.5, 'train_loss': 3.25}\n"
                                       "***** eval metrics *****\n  eval_loss   =  4.5\n");
        QCOMPARE(file.read(), "loss 1:3.5");
        const RunDetails& details = file.contents().parsedRun().details();
        QVERIFY((details.finalValues ==
                 decltype(details.finalValues){{"train_runtime", 9.5}, {"train_loss", 3.25}, {"eval_loss", 4.5}}));
        QCOMPARE(details.outcome, Outcome::Finished);
    }

    void saysWhatStoodBeforeLostBytes()
    {
        FollowedFile file("train.log",
                          "step 1 loss: 3.5\nstep 2 loss: 2.5" + std::string(9, '\0') + "step 3 loss: 1.5\n");
        QCOMPARE(file.read(), "loss 1:3.5 3:1.5");
        QVERIFY(file.problems().contains("line 2: 'step 2 loss: 2.5'"));
    }

    void saysOnceWhatItPassedOver()
    {
        FollowedFile file("train.log", "step 1 loss: 3.5\nstep 2 loss: 2.5.1\nloss: 9.5\nstep 3 loss: 1.5\n");
        QCOMPARE(file.read(), "loss 1:3.5 3:1.5");
        QCOMPARE(file.problems(), "2 lines that may hold metrics were not read in full, such as line 2: 'step 2 loss: "
                                  "2.5.1'; a pattern (--pattern) can read them");
        QCOMPARE(file.contents().allProblems().at(0).kind, Problem::Kind::UnreadLines);
    }

    void saysThatRanksDiffer()
    {
        for (const std::string rank : {"[GPU%1] ", "[rank%1]:", "rank %1 | "}) {
            std::string bytes;
            for (const int line : {11, 10, 20, 30, 21, 31})
                bytes +=
                    QString((rank + "step %2 loss %3\n").c_str()).arg(line % 10).arg(line / 10).arg(line).toStdString();
            FollowedFile file("train.log", bytes);
            QCOMPARE(file.read().section(';', 0, 0), "loss 1:10 2:20 3:30");
            QVERIFY2(file.problems().contains("several ranks write the same steps"), rank.c_str());
        }
    }

    void mentionsRecurringNumbersThatItDidNotRead()
    {
        std::string bytes;
        for (int step = 1; step <= 4; ++step)
            bytes += QString("iteration %1 | loss: 3.5\ntime (ms) | forward: %1.5 | backward: 2.5\n")
                         .arg(step)
                         .toStdString();
        FollowedFile file("train.log", bytes);
        file.read();
        QVERIFY(file.problems().contains("such as line 4: 'time (ms) | forward: 2.5"));
    }

    void takesALastLineOnceTheFileHasLongBeenStill_data()
    {
        QTest::addColumn<std::string>("last");
        QTest::addColumn<bool>("counts");
        QTest::newRow("whole") << std::string("step: 2 | acc: 2 | loss: 2.75") << true;
        QTest::newRow("fewer decimals") << std::string("step: 2 | acc: 2 | loss: 2.7") << false;
        QTest::newRow("half an exponent") << std::string("step: 2 | acc: 2 | loss: 2.75e-") << false;
        QTest::newRow("fewer names") << std::string("step: 2 | acc: 2") << false;
    }

    void takesALastLineOnceTheFileHasLongBeenStill()
    {
        QFETCH(std::string, last);
        QFETCH(bool, counts);
        FollowedFile file("train.log", "step: 1 | acc: 1 | loss: 3.25\n" + last);
        file.read();
        QCOMPARE(file.read(longStillSeconds - 1), "acc 1:1; loss 1:3.25");
        QCOMPARE(file.problems(), "");
        QCOMPARE(file.read(1), counts ? "acc 1:1 2:2; loss 1:3.25 2:2.75" : "acc 1:1; loss 1:3.25");
        QVERIFY(file.problems().startsWith("line 2: the last line has no line end"));
        QVERIFY(file.problems().endsWith(counts ? "taken as it stands" : "held back"));
    }

    void undoesALastLineThatGoesOnAfterAll()
    {
        FollowedFile file("train.log", "step: 1 | loss: 3.5\nstep: 2 | loss: 2.5");
        file.read();
        QCOMPARE(file.read(longStillSeconds), "loss 1:3.5 2:2.5");
        file.append("5\n");
        QCOMPARE(file.read(), "loss 1:3.5 2:2.55");
    }

    void leavesOrdinaryTextAlone_data()
    {
        QTest::addColumn<std::string>("name");
        QTest::addColumn<std::string>("bytes");
        const auto row = [](const char* kind, const std::string& name, const std::string& bytes) {
            QTest::newRow(kind) << name << bytes;
        };
        row("a README with sample output", "README.txt", "It prints:\nstep 1 loss 3.5\nstep 2 loss 2.5\n");
        row("an image's build", "build.log",
            "Step 1/3 : FROM python:3.9\nStep 2/3 : EXPOSE 80\nStep 3/3 : ENV THREADS=4\n");
        row("a compiler's", "make.log",
            "[1/3] Building a.o in 1.5 s\n[2/3] Building loss.o in 2.5 s\n[3/3] Linking 2 files\n");
        row("a download", "pip.log", barAt(1, 3) + barAt(2, 3) + barAt(3, 3) + "\n");
        row("a ping", "net.log",
            "64 bytes: icmp_seq=1 time=0.5 ms\n64 bytes: icmp_seq=2 time=0.7 ms\n2 sent, 0% packet loss\n");
        row("settings", "opt.txt", "epochs: 100\nbatch: 32\nlr: 0.1\nloss_weight: 0.5\nval_size: 0.25\n");
    }

    void leavesOrdinaryTextAlone()
    {
        QFETCH(std::string, name);
        QFETCH(std::string, bytes);
        QCOMPARE(FollowedFile(name, bytes).format(), "");
    }

    void recordingGuessesNothing()
    {
        StrictGrammar grammar;
        QVERIFY(!grammar.read("Epoch 1 | loss 3.5"));
        QVERIFY(!grammar.read("{'loss': 3.5, 'epoch': 1.0}"));
        QCOMPARE(grammar.read("step: 7 | loss: 3.5").value().step, 7);
    }
};

STEPWATCH_TEST(ConsoleTest)
#include "console_test.moc"
