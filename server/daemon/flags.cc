#include "server/daemon/flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <map>

namespace bellman::daemon {
namespace {

constexpr int kBadUsage = 2;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

CLI::Validator Positive() {
  auto check = [](const std::string& text) {
    double number = 0;
    return absl::SimpleAtod(text, &number) && number > 0 ? "" : text + " is not a positive number";
  };
  return {check, ""};
}

// One line for each flag, without CLI11's notes on types and checks.
class PlainFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string type = option->get_type_name();
    return option->get_items_expected_max() == 0 ? "" : " " + type.substr(0, type.find(':'));
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    const std::string usual = option->get_default_str();
    const std::string variable = option->get_envname();
    return option->get_description() + (usual.empty() ? "" : "; " + usual + " by default") +
           (variable.empty() ? "" : " [$" + variable + "]");
  }
};

void AddAddresses(CLI::App& app, Flags& flags) {
  const auto add = [&](const char* name, std::string& address, const char* help) {
    app.add_option(name, address, help)->type_name("ADDRESS")->capture_default_str();
  };
  add("--listen", flags.listen, "HOST:PORT or unix:PATH; port 0 takes a free one");
  add("--health-listen", flags.health_listen, "Also answer health checks here, without TLS");
  add("--metrics-listen", flags.metrics_listen, "Serve Prometheus metrics at HOST:PORT/metrics");
}

void AddSecurity(CLI::App& app, Flags& flags) {
  const auto add = [&](const char* name, std::string& file, const char* help) {
    // An empty name, as from a shell variable that is not set, must not turn protection off.
    return app.add_option(name, file, help)
        ->type_name("FILE")
        ->check(CLI::ExistingFile)
        ->group("Security");
  };
  CLI::Option* certificate =
      add("--tls-cert", flags.tls_cert_file, "The certificate chain, in PEM");
  add("--tls-key", flags.tls_key_file, "Its private key, in PEM")->needs(certificate);
  certificate->needs("--tls-key");
  add("--client-ca", flags.client_ca_file, "Require client certificates signed by these")
      ->needs(certificate);
  add("--token-file", flags.token_file, "Require the token in this file");
  app.add_flag("--insecure", flags.insecure, "Allow an unprotected address beyond loopback")
      ->group("Security");
}

void AddLimits(CLI::App& app, Flags& flags) {
  const auto add = [&](const char* name, auto& limit, const char* help) {
    return app.add_option(name, limit, help)
        ->type_name(std::string_view(name).ends_with("seconds") ? "S" : "N")
        ->capture_default_str()
        ->check(Positive())
        ->group("Limits");
  };
  const auto add_size = [&](const char* name, uint64_t& limit, const char* help) {
    return add(name, limit, help)
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
        ->type_name("SIZE")
        ->default_str(std::to_string(limit >> 20) + "MiB");
  };
  add_size("--memory-limit", flags.sessions.memory_limit, "For models and work, such as 8GiB");
  add("--threads", flags.sessions.threads, "Threads that solve")->check(CLI::Range(1, 4096));
  add("--max-sessions", flags.sessions.max_sessions, "Sessions, on disk or in memory");
  add("--max-solves", flags.sessions.max_jobs, "Long calls at once");
  add("--max-calls", flags.server.max_calls, "Calls of any kind at once");
  add_size("--max-request", flags.server.max_request_bytes, "One message, up to 512MiB")
      ->check(CLI::Range(1, 512 << 20));
  add("--stall-seconds", flags.server.stall_seconds, "End a call whose client is silent this long");
  add("--idle-seconds", flags.sessions.keeper.idle_seconds,
      "Take a stored session out of memory after this long unused");
  add("--temporary-seconds", flags.sessions.keeper.temporary_seconds,
      "End a temporary session after this long unused");
}

// --max-calls can also be set by BELLMAN_MAX_CALLS.
void AddVariables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    const std::string name = absl::StrReplaceAll(option->get_lnames().front(), {{"-", "_"}});
    option->envname("BELLMAN_" + absl::AsciiStrToUpper(name));
  }
}

std::string DataDirectory(const std::string& given, bool in_memory) {
  if (in_memory) {
    // An image sets the variable, and its user may still ask for memory alone.
    if (given == Environment("BELLMAN_DATA_DIR")) return "";
    throw CLI::ValidationError("--data-dir and --in-memory exclude each other");
  }
  if (!given.empty()) return given;
  if (const std::string state = Environment("XDG_STATE_HOME"); state.starts_with('/')) {
    return state + "/bellman";
  }
  if (const std::string home = Environment("HOME"); !home.empty()) {
    return home + "/.local/state/bellman";
  }
  throw CLI::ValidationError("HOME is not set: give --data-dir, or --in-memory");
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv) {
  Flags flags;
  bool in_memory = false;
  std::string log_format = "text";
  const std::map<std::string, LogFormat> log_formats = {
      {"text", LogFormat::kText}, {"json", LogFormat::kJson}, {"none", LogFormat::kNone}};

  CLI::App app("Bellman's server: holds Markov decision processes and solves them over gRPC.",
               "bellmand");
  app.formatter(std::make_shared<PlainFormatter>());
  AddAddresses(app, flags);
  app.add_option("--data-dir", flags.sessions.data_dir,
                 "Where sessions are kept; ~/.local/state/bellman by default")
      ->type_name("DIR");
  app.add_flag("--in-memory", in_memory, "Keep nothing on disk");
  app.add_option("--log-format", log_format, "The log on standard error: text, json or none")
      ->type_name("FORMAT")
      ->check(CLI::IsMember(log_formats))
      ->capture_default_str();
  app.add_flag("--exit-with-parent", flags.exit_with_parent,
               "End when the process that started the server does");
  AddSecurity(app, flags);
  AddLimits(app, flags);
  AddVariables(app);
  app.set_version_flag("--version", "bellmand " BELLMAN_VERSION);
  try {
    app.parse(argc, argv);
    flags.sessions.data_dir = DataDirectory(flags.sessions.data_dir, in_memory);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  flags.log_format = log_formats.at(log_format);
  return flags;
}

}  // namespace bellman::daemon
