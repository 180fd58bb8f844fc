// Shares fixed batches among the ranks and records the reduced metrics. The recorder is not told its rank, and each
// rank logs its own, so that a test can see who wrote.

#include "stepwatch/metrics/token_metrics.h"
#include "stepwatch/record/recorder.h"

#include <mpi.h>

#include <random>

using namespace stepwatch;

int main(int argc, char** argv)
{
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    constexpr std::size_t vocabulary = 5;
    Accuracy accuracy;
    Loss loss;
    BitsPerByte bits;
    std::mt19937 random(1);
    // The batches differ in size, so a mean of the ranks' means would be wrong.
    for (int batch = 0; batch < 7; ++batch) {
        std::vector<std::int64_t> targets(3 + 5 * batch);
        std::vector<float> logits(targets.size() * vocabulary);
        for (std::int64_t& target : targets)
            target = random() % 4 == 0 ? defaultIgnoreIndex : static_cast<std::int64_t>(random() % vocabulary);
        for (float& logit : logits)
            logit = static_cast<float>(random() % 100) / 16;
        if (batch % ranks != rank)
            continue;
        if (!accuracy.update(logits, targets, vocabulary) || !loss.update(logits, targets, vocabulary) ||
            !bits.update(logits, targets, vocabulary, 10 + 20 * batch))
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (MetricSums* const sums : {&accuracy.sums(), &loss.sums(), &bits.sums()}) {
        MPI_Allreduce(MPI_IN_PLACE, &sums->sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, &sums->count, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    }

    const auto recorder = Recorder::open(argv[1]).value();
    recorder->log({{"accuracy", accuracy.compute()},
                   {"loss", loss.compute()},
                   {"bits", bits.compute()},
                   {"ranks", ranks},
                   {"rank", rank}},
                  1);
    recorder->checkpointSaved(1);
    recorder->finish();
    return MPI_Finalize();
}
