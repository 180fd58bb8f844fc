#pragma once

#include "stepwatch/model/run.h"

/// The names and units of the samples of a run's machines, such as `system/gpu/3/power_watts`.
namespace stepwatch {

enum class DeviceKind { Gpu, Node };

/// Something that is sampled on each GPU, or on each node.
struct Quantity {
    enum class Unit { None, Percent, Bytes, BytesPerSecond, Watts, Celsius, Megahertz };

    DeviceKind kind = DeviceKind::Gpu;
    std::string_view name;
    std::string_view title;
    Unit unit = Unit::None;
    std::string_view limit = {}; ///< The name of the quantity that bounds this one, if there is one.

    /// The metric's name on a device. `device` is a number, or a placeholder such as `*`.
    std::string nameOn(std::string_view device) const;
};

/// Every quantity, the most telling first.
std::span<const Quantity> allQuantities();

/// The parts of a sample's name. The views point into that name.
struct SampleName {
    const Quantity* quantity = nullptr;
    std::string_view device; ///< Such as `system/gpu/3`.
    int number = -1;         ///< Negative in a pattern.

    /// Also accepts the patterns that have `*` or `{N}` in place of the number.
    static std::optional<SampleName> of(std::string_view name);

    /// `GPU 3` or `node 0`.
    std::string deviceTitle() const;
};

/// Whether it names a known quantity on one device.
bool isSampleName(std::string_view name);

/// What the run's sources say of the device of a sample, such as its host; empty if they say nothing.
std::string deviceLabelOf(const Run& run, std::string_view metric);

/// The number of the run's metrics that are not samples of a machine.
std::size_t trainingMetricCount(const Run& run);

/// A unit to show values in: a value is divided by `size`, and followed by `suffix`.
struct DisplayUnit {
    double size = 1;
    std::string suffix = {};

    /// The unit that suits values of a metric up to `largest`. It is the plain number for anything but a sample.
    static DisplayUnit of(std::string_view metric, double largest);
};

/// A value as a person reads it: `61.2 GiB` for a sample of memory, and the plain number for an ordinary metric.
std::string valueText(std::string_view metric, double value, int digits = 5);

} // namespace stepwatch
