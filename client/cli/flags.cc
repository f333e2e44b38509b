#include "client/cli/flags.h"

#include <absl/strings/cord.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "client/formats/numbers.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

constexpr const char* kUsageMark = "bellman/usage";
constexpr size_t kHelpColumn = 32;

absl::Status Expected(const std::string& rule, const std::string& text) {
  return UsageError(absl::StrCat("must be ", rule, ", not \"", text, "\""));
}

// Help without CLI11's notes on types and counts.
class PlainFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string value = option->get_type_name();
    return option->get_items_expected_max() == 0 || value.empty() ? "" : " " + value;
  }

  std::string make_option(const CLI::Option* option, bool positional) const override {
    // An argument that may be given either way is listed once, by position.
    if (option->get_positional()) {
      return positional ? fmt::format("  {:<{}}{}\n", option->get_name(true), kHelpColumn - 2,
                                      option->get_description())
                        : "";
    }
    return CLI::Formatter::make_option(option, false);
  }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    return absl::StrReplaceAll(CLI::Formatter::make_help(app, name, mode), {{"\n\n\n", "\n\n"}});
  }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = CLI::Formatter::make_usage(app, name);
    return "\n" + usage.insert(usage.size() - 1, rest);
  }

  std::string rest;
};

}  // namespace

absl::Status UsageError(const std::string& message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kUsageMark, absl::Cord());
  return status;
}

bool IsUsageError(const absl::Status& status) { return status.GetPayload(kUsageMark).has_value(); }

absl::StatusOr<double> ParseNumber(const std::string& text) {
  if (const std::optional<double> number = formats::ParseNumber(text)) {
    return *number;
  }
  return Expected("a number, such as 0.25 or 1/4", text);
}

absl::StatusOr<uint64_t> ParseCount(const std::string& text, uint64_t low, uint64_t high) {
  uint64_t count = 0;
  bool whole = absl::SimpleAtoi(text, &count);
  if (double number = 0; !whole && absl::SimpleAtod(text, &number) && number >= 0 &&
                         number <= 0x1p53 && number == std::floor(number)) {
    count = static_cast<uint64_t>(number);
    whole = true;
  }
  if (!whole || count < low || count > high) {
    return Expected(absl::StrCat("a whole number from ", low,
                                 high == UINT64_MAX ? "" : absl::StrCat(" to ", high)),
                    text);
  }
  return count;
}

struct Flags::Parser {
  CLI::App app;
  std::shared_ptr<PlainFormatter> formatter = std::make_shared<PlainFormatter>();
};

Flags::Flags(const std::string& command, const std::string& summary)
    : parser_(std::make_unique<Parser>()) {
  parser_->formatter->column_width(kHelpColumn);
  parser_->formatter->label("Positionals", "Arguments");
  parser_->app.name(command)->description(summary)->formatter(parser_->formatter)->allow_extras();
  parser_->app.get_help_ptr()->description("Print this help");
}

Flags::~Flags() = default;

void Flags::Section(const std::string& title) { section_ = title; }

void Flags::Examples(const std::vector<std::string>& lines) {
  parser_->app.footer("Examples:\n  " + absl::StrJoin(lines, "\n  "));
}

void Flags::Switch(const std::string& name, const std::string& help, bool& target,
                   const std::string& variable) {
  parser_->app.add_flag(name, target, variable.empty() ? help : help + " [$" + variable + "]")
      ->envname(variable)
      ->group(section_);
}

void Flags::Text(const Flag& flag, std::optional<std::string>& target) {
  Add(flag, false, [&target](std::span<const std::string> values) {
    target = values[0];
    return values[0].empty() ? UsageError("must not be empty") : absl::OkStatus();
  });
}

void Flags::Choice(const Flag& flag, const std::vector<std::string>& allowed,
                   std::optional<std::string>& target) {
  Flag listed = flag;
  listed.help += ": " + absl::StrJoin(allowed, ", ");
  Add(listed, false, [allowed, &target](std::span<const std::string> values) {
    target = values[0];
    return std::ranges::count(allowed, values[0]) > 0
               ? absl::OkStatus()
               : Expected("one of " + absl::StrJoin(allowed, ", "), values[0]);
  });
}

void Flags::Number(const Flag& flag, const Interval& allowed, std::optional<double>& target) {
  Add(flag, false, [allowed, &target](std::span<const std::string> values) {
    BELLMAN_ASSIGN_OR_RETURN(target, ParseNumber(values[0]));
    return std::isfinite(*target) && *target >= allowed.low && *target <= allowed.high
               ? absl::OkStatus()
               : Expected(allowed.rule, values[0]);
  });
}

void Flags::Count(const Flag& flag, uint64_t low, uint64_t high, std::optional<uint64_t>& target) {
  Add(flag, false, [low, high, &target](std::span<const std::string> values) {
    BELLMAN_ASSIGN_OR_RETURN(target, ParseCount(values[0], low, high));
    return absl::OkStatus();
  });
}

void Flags::Texts(const Flag& flag, std::vector<std::string>& target) {
  Each(flag, [&target](std::span<const std::string> values) {
    target.push_back(values[0]);
    return absl::OkStatus();
  });
}

void Flags::Each(const Flag& flag, const Setter& set) { Add(flag, true, set); }

void Flags::Rest(const std::string& name, std::vector<std::string>& target) {
  parser_->formatter->rest = " " + name + "...";
  rest_ = &target;
}

void Flags::Add(const Flag& flag, bool repeated, const Setter& set) {
  const auto arity = static_cast<size_t>(std::ranges::count(flag.value, ' ') + 1);
  const auto take = [flag, arity, set](const CLI::results_t& values) {
    for (size_t first = 0; first < values.size(); first += arity) {
      const absl::Status status = first + arity <= values.size()
                                      ? set(std::span(values).subspan(first, arity))
                                      : UsageError("needs " + flag.value);
      if (!status.ok()) {
        throw CLI::ValidationError(absl::StrCat(flag.name, " ", status.message()));
      }
    }
    return true;
  };
  const std::string help =
      flag.variable.empty() ? flag.help : flag.help + " [$" + flag.variable + "]";
  parser_->app.add_option(flag.name, CLI::callback_t(take), help)
      ->type_name(flag.value)
      ->type_size(static_cast<int>(arity))
      ->multi_option_policy(repeated ? CLI::MultiOptionPolicy::TakeAll
                                     : CLI::MultiOptionPolicy::TakeLast)
      ->allow_extra_args(false)
      ->envname(flag.variable)
      ->required(flag.required)
      ->group(section_);
}

// Done here because CLI11 would read a state named "[1,2]" as a list.
absl::Status Flags::TakeRest() {
  bool literal = false;
  for (const std::string& word : parser_->app.remaining()) {
    if (!literal && word == "--") {
      literal = true;
    } else if (!literal && word.starts_with('-') && !ParseNumber(word).ok()) {
      return UsageError("there is no flag " + word + " in this command");
    } else if (rest_ == nullptr) {
      return UsageError("unexpected argument \"" + word + "\"");
    } else {
      rest_->push_back(word);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<std::string>> Flags::Parse(std::span<const std::string> arguments) {
  try {
    parser_->app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return parser_->app.help();
  } catch (const CLI::ParseError& error) {
    return UsageError(error.what());
  }
  BELLMAN_RETURN_IF_ERROR(TakeRest());
  return std::nullopt;
}

}  // namespace bellman::cli
