#include "server/daemon/metrics.h"

#include <absl/strings/str_cat.h>
#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

namespace bellman::daemon {
namespace {

// Read from the sessions at each scrape.
class Gauges final : public prometheus::Collectable {
 public:
  explicit Gauges(Sessions& sessions) : sessions_(sessions) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    return {Gauge("bellman_sessions", "Sessions, on disk or in memory", sessions_.count()),
            Gauge("bellman_solves", "Long calls running or waiting", sessions_.job_count()),
            Gauge("bellman_memory_reserved_bytes", "Memory held or promised",
                  sessions_.budget().used()),
            Gauge("bellman_memory_limit_bytes", "The memory limit", sessions_.budget().limit())};
  }

 private:
  static prometheus::MetricFamily Gauge(const char* name, const char* help, uint64_t value) {
    prometheus::ClientMetric metric;
    metric.gauge.value = static_cast<double>(value);
    return {name, help, prometheus::MetricType::Gauge, {metric}};
  }

  Sessions& sessions_;
};

class Exposed final : public Metrics {
 public:
  Exposed(const Address& address, Sessions& sessions)
      : gauges_(std::make_shared<Gauges>(sessions)), exposer_(address.ToString()) {
    exposer_.RegisterCollectable(registry_);
    exposer_.RegisterCollectable(gauges_);
  }

  int port() const override { return exposer_.GetListeningPorts().at(0); }

  void Count(const rpc::CallRecord& call) override {
    const std::string method(call.method);
    const prometheus::Histogram::BucketBoundaries bounds = {1e-4, 1e-3, 0.01, 0.1, 1, 10, 100};
    calls_.Add({{"method", method}, {"code", absl::StatusCodeToString(call.status.code())}})
        .Increment();
    seconds_.Add({{"method", method}}, bounds).Observe(call.seconds);
  }

 private:
  std::shared_ptr<prometheus::Registry> registry_ = std::make_shared<prometheus::Registry>();
  prometheus::Family<prometheus::Counter>& calls_ =
      prometheus::BuildCounter().Name("bellman_calls_total").Help("Calls").Register(*registry_);
  prometheus::Family<prometheus::Histogram>& seconds_ = prometheus::BuildHistogram()
                                                            .Name("bellman_call_seconds")
                                                            .Help("Time in calls")
                                                            .Register(*registry_);
  std::shared_ptr<Gauges> gauges_;
  prometheus::Exposer exposer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Metrics>> Metrics::Start(const Address& address,
                                                        Sessions& sessions) {
  try {
    return std::make_unique<Exposed>(address, sessions);
  } catch (const std::runtime_error&) {
    return absl::UnavailableError(absl::StrCat("cannot serve metrics on ", address.ToString(),
                                               ": it must be a free HOST:PORT of this machine"));
  }
}

}  // namespace bellman::daemon
