#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "shared/flow/names.hpp"
#include "shared/flow/read/fields.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

void check_variable_name(const Field& field, const std::string& name) {
  const auto fits = [](char letter) {
    return letter != '=' && letter != ' ' && !is_control(letter);
  };
  if (name.empty() || !std::ranges::all_of(name, fits) || holds_reference(name)) {
    field.report(
        fmt::format("'{}' cannot name a variable; use letters, digits and _", excerpt(name)));
  } else if (is_step_variable(name)) {
    field.report(
        fmt::format("{} is a variable that flowd sets for steps; choose another name", name));
  }
}

/// A mapping has no order, so a value could mean either the old or the new value of another.
void refuse_sibling_reads(FlowDraft& draft, std::span<const ReferenceUse> uses,
                          std::string_view reader, const Variables& block) {
  for (const ReferenceUse& use : uses) {
    const Reference& reference = use.reference;
    if (reference.root != Reference::Root::kVariable || reference.name == reader ||
        !block.contains(reference.name)) {
      continue;
    }
    draft.source.report(
        draft.source.locate(*use.node, reference.written),
        fmt::format("{} cannot read a variable of the same 'env'; set {} in the 'env' of the flow "
                    "and read it in that of a step, or repeat its value",
                    excerpt(reference.written), excerpt(reference.name)));
  }
}

}  // namespace

Variables read_variables(const Field& field) {
  Variables variables;
  if (!field.mapping()) return variables;
  field.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& value) {
    check_variable_name(field.with(key, "env"), key.text);
    variables[key.text] = value.text;
  });
  FlowDraft& draft = field.draft();
  field.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& value) {
    const std::size_t noted = draft.references.size();
    if (value.is_null() || !field.with(value, key.text).template_text()) return;
    refuse_sibling_reads(draft, std::span(draft.references).subspan(noted), key.text, variables);
  });
  return variables;
}

std::vector<std::string> read_secrets(const Field& field) {
  std::set<std::string> names;
  for (const Field& item : field.list()) {
    const auto name = item.name();
    if (!name) continue;
    if (is_secret_name(*name)) {
      check_variable_name(item, *name);
    } else {
      item.report(
          fmt::format("'{}' cannot name a secret; use letters, digits and _", excerpt(*name)));
    }
    names.insert(*name);
  }
  return {names.begin(), names.end()};
}

RetrySettings read_retry(const Field& field) {
  if (!field.mapping(kRetryKeys)) return {};
  RetrySettings retry{.attempts = field["attempts"].integer(1)};
  const Field backoff = field["backoff_seconds"];
  if (!backoff) return retry;
  const bool several = backoff.node().is_list();
  std::vector<Duration> delays;
  for (const Field& delay : several ? backoff.list() : std::vector{backoff}) {
    delays.push_back(delay.duration().value_or(Duration()));
  }
  if (delays.empty()) backoff.report_not("one delay or more (0 retries at once)");
  retry.backoff = std::move(delays);
  return retry;
}

std::optional<ExecutorKind> read_executor(const Field& field) {
  const auto chosen = field.choice(kExecutorNames);
  return chosen ? std::optional(static_cast<ExecutorKind>(*chosen)) : std::nullopt;
}

Resources read_resources(const Field& field) {
  if (!field.mapping(kResourceKeys)) return {};
  return {.cpus = field["cpus"].integer(1),
          .memory = field["memory"].name(),
          .gpus = field["gpus"].name(),
          .partition = field["partition"].name(),
          .account = field["account"].name()};
}

std::optional<Duration> read_attempt_timeout(const Field& field) {
  const auto timeout = field.duration();
  const Duration lifetime = field.draft().flow.sandbox_lifetime;
  if (timeout && lifetime > Duration::zero() && *timeout > lifetime) {
    field.report(
        fmt::format("a timeout of {} is above the sandbox's lifetime of {}, which would "
                    "end the step first; raise sandbox_lifetime_seconds (0 is no limit)",
                    format_duration(*timeout), format_duration(lifetime)));
  }
  return timeout;
}

}  // namespace flow
