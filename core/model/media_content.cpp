#include "stepwatch/model/media_content.h"

#include <cmath>
#include <numeric>

namespace stepwatch {

double Histogram::total() const
{
    return std::accumulate(counts.begin(), counts.end(), 0.0);
}

double Histogram::quantile(double share) const
{
    double wanted = share * total();
    double reached = notANumber;
    for (std::size_t i = 0; i < counts.size(); ++i) {
        if (counts[i] > 0 && wanted <= counts[i])
            return std::lerp(edges[i], edges[i + 1], wanted / counts[i]);
        wanted -= counts[i];
        reached = counts[i] > 0 ? edges[i + 1] : reached;
    }
    return reached;
}

} // namespace stepwatch
