#include "daemon/tester/case_player.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "daemon/api/flow_body.hpp"
#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/steps/approval.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/testing/test_file.hpp"

namespace flow {
namespace {

/// The attempts and turns of one step, beyond which its loop counts as endless.
constexpr std::int64_t kMostMockedTurns = 1'000;

std::string placeholder_for(const std::string& secret) { return "test-secret-" + secret; }

/// The caller's own secrets are replaced, so that no test can use or show them.
void set_case_environment(Caller& caller, const TestedFlows& flows, const TestCase& test) {
  auto changes = test.env;
  for (const FlowPtr& flow : flows.all()) {
    for (const std::string& name : flow->secrets) changes.try_emplace(name, placeholder_for(name));
  }
  std::erase_if(caller.environment, [&](const std::string& entry) {
    return changes.contains(entry.substr(0, entry.find('=')));
  });
  for (const auto& [name, value] : changes) {
    if (value) caller.environment.push_back(name + '=' + *value);
  }
}

Json with_secret_inputs(Json input, const Flow& flow) {
  if (!flow.inputs) return input;
  for (const auto& [name, declared] : *flow.inputs) {
    const bool needs_one = declared.secret && declared.required && !input.contains(name);
    if (needs_one && declared.type == InputType::kString) input[name] = placeholder_for(name);
  }
  return input;
}

Director::Pretence pretence_of(const Mock* mock, bool stands_in) {
  Director::Pretence pretence;
  Json output = mock != nullptr && mock->output ? *mock->output : Json();
  if (stands_in) output = {{"value", std::move(output)}};
  if (!output.is_null()) pretence.result.output = dump_json(output);
  if (mock == nullptr) return pretence;
  pretence.takes = mock->takes;
  pretence.result.code = mock->exit_code;
  if (mock->directive) pretence.result.directive = mock->directive->encode();
  return pretence;
}

}  // namespace

CasePlayer::CasePlayer(VirtualWorld& world, const TestedFlows& flows, const TestCase& test,
                       Caller caller, std::string org)
    : world_(world),
      db_(world.engine().database()),
      flows_(flows),
      test_(test),
      caller_(std::move(caller)),
      org_(std::move(org)) {
  set_case_environment(caller_, flows, test);
}

CaseHistory CasePlayer::play() {
  world_.begin_case(*this);
  make_pools();
  for (auto next = test_.starts.begin(); history_.faults.empty();) {
    plan_answers();
    if (world_.work()) continue;
    const auto due = next != test_.starts.end() ? std::optional(next->at) : std::nullopt;
    // Last, so that a run which ends at this very time has freed its slot.
    if (due == world_.elapsed()) {
      start_run(*next++);
    } else if (!world_.pass_time(due)) {
      break;
    }
  }
  history_.read_rows(db_, world_.engine().vault());
  return std::move(history_);
}

void CasePlayer::make_pools() {
  auto sizes = test_.pools;
  for (const FlowPtr& flow : flows_.all()) {
    for (const std::string& name : flow->pools) sizes.try_emplace(name, kLargestPool);
  }
  for (const auto& [name, size] : sizes) {
    world_.commit([&](Transaction& tx) { set_pool(tx, org_, name, size); });
  }
}

void CasePlayer::start_run(const TestStart& start) {
  StartHistory& noted = history_.starts.emplace_back(start.at);
  try {
    RunRequest request{.org = org_,
                       .trigger = "cli",
                       .input = with_secret_inputs(*start.input, *test_.tested.flow),
                       .caller = caller_};
    request.options.arguments = test_.arguments;
    request.slot.text = test_.scheduled_at;
    with_dotenv_files(request.caller, [&] {
      world_.commit([&](Transaction& tx) {
        request.target = store_tested(tx, test_.tested);
        noted.id = create_run(tx, request).id;
      });
    });
  } catch (const Error& error) {
    noted.refusal = {error.code(), error.what()};
  }
}

const Place& CasePlayer::place_of(const std::string& file) {
  const std::string folder = Source{file}.directory();
  const auto known = places_.find(folder);
  return known != places_.end() ? known->second : places_[folder] = Place::of(folder);
}

Target CasePlayer::store_tested(Transaction& tx, const TestedFlow& tested) {
  std::vector<const FlowFile*> files{tested.file.get()};
  for (const auto& [path, file] : flows_.by_path()) files.push_back(file.get());
  ParsedFiles parsed;
  for (const auto& [file, flow, address] : reach_flows(files, tested.flow->name)) {
    parsed.push_back(tx.state.catalog.adopt(flows_.by_path().at(file->path), flow, address.text()));
    parsed.back().place = place_of(file->path);
  }
  return store_files(tx, org_, parsed, caller_);
}

/// A flow of one command, which takes the original's inputs, so that those are still checked.
Target CasePlayer::store_stand_in(Transaction& tx, const std::string& folder,
                                  const std::string& name, const Flow* original) {
  Json definition{{"step_timeout_seconds", 0},
                  {"sandbox_lifetime_seconds", 0},
                  {"retry", {{"attempts", 1}}},
                  {"steps", Json::array({{{"name", "mock"}, {"run", "true"}}})},
                  {"output", "${{ steps.mock.output.value }}"}};
  if (original != nullptr && original->inputs) {
    definition["inputs"] = Json::parse(original->canonical).value("inputs", Json::object());
  }
  const std::string path =
      fmt::format("{}/mock of {}.json", folder, name.substr(name.rfind('/') + 1));
  ParsedFile file = tx.state.catalog.parse(dump_json(definition), path);
  file.place = place_of(path);
  Target target = store_files(tx, org_, {file}, caller_);
  history_.stand_ins.insert(target.version.key);
  return target;
}

std::optional<Target> CasePlayer::child_instead(Transaction& tx, const ActiveStep& step) {
  const auto& action = std::get<ChildAction>(step.spec.action);
  const Source& source = tx.context(step.run).source;
  const auto child = flows_.child_of(source.path, action);
  const std::string path = step.run.label + step.row.name;
  const Mock* mock = latest_mock_[step.row.key] = take_mock(step.row, path);
  const bool is_mocked = mock != nullptr && !mock->only_condition;
  if (child && !is_mocked) {
    return action.file.empty() ? std::optional(store_tested(tx, *child)) : std::nullopt;
  }
  if (!is_mocked) {
    history_.faults.push_back({fmt::format(
        "'{}' runs the stored flow '{}', which has no file here: mock it, as with {{exit: 0}}",
        path, action.name)});
  }
  return store_stand_in(tx, source.directory(), child ? child->flow->name : action.name,
                        child ? child->flow.get() : nullptr);
}

const Mock* CasePlayer::next_mock(const StepRecord& step, const std::string& path) {
  const std::pair<const std::string, std::vector<Mock>>* closest = nullptr;
  for (const auto& entry : test_.mocks) {
    if (closest != nullptr && entry.first.size() <= closest->first.size()) continue;
    if (path_matches(entry.first, path)) closest = &entry;
  }
  if (closest == nullptr) return nullptr;
  return &closest->second[std::min(turns_[{step.root, path}], closest->second.size() - 1)];
}

const Mock* CasePlayer::take_mock(const StepRecord& step, const std::string& path) {
  const Mock* mock = next_mock(step, path);
  if (++turns_[{step.root, path}] == kMostMockedTurns + 1) {
    history_.faults.push_back({fmt::format(
        "'{}' has run {} times, so the loop was stopped as endless. The last mock of a list "
        "repeats: make it one that leaves the loop",
        path, kMostMockedTurns)});
  }
  return mock;
}

std::optional<Director::Pretence> CasePlayer::pretend(const AttemptSpec& spec) {
  const AttemptRecord attempt = store::get_attempt(db_, spec.id.key);
  const StepRecord step = store::get_step(db_, attempt.step);
  const RunRecord run = store::get_run(db_, step.run);
  if (history_.stand_ins.contains(run.version)) {
    return pretence_of(latest_mock_[run.parent_step], true);
  }
  const std::string path = run.label + step.name;
  if (attempt.is_condition()) {
    const Mock* mock = next_mock(step, path);
    if (mock == nullptr || !mock->condition) return std::nullopt;
    if (!*mock->condition) take_mock(step, path);
    return Pretence{.result = {.code = *mock->condition ? 0 : 1}};
  }
  if (step.is_server()) {
    const bool real = is_real(run.label + store::get_step(db_, step.parent).name);
    return real ? std::nullopt : std::optional(Pretence{.takes = Pretence::kForEver});
  }
  note_gifts(step, path, spec);
  const Mock* mock = latest_mock_[step.key] = take_mock(step, path);
  return is_real(path) ? std::nullopt : std::optional(pretence_of(mock, false));
}

bool CasePlayer::is_real(const std::string& path) const {
  return std::ranges::any_of(
      test_.real, [&](const std::string& written) { return path_matches(written, path); });
}

bool CasePlayer::is_server(const AttemptId& id) const {
  return store::get_step(db_, store::get_attempt(db_, id.key).step).is_server();
}

void CasePlayer::really_ended(const AttemptId& id, const std::string& output) {
  history_.real_output[id.key] = output;
}

void CasePlayer::note_gifts(const StepRecord& step, const std::string& path,
                            const AttemptSpec& spec) {
  const auto names_it = [&](const ExpectedGift& gift) { return path_matches(gift.step, path); };
  if (std::ranges::none_of(test_.expect.gifts, names_it)) return;
  if (store::get_run(db_, step.root).id != history_.starts.front().id) return;
  Json& gifts = history_.gifts[path] = {{"stdin", spec.stdin_text}};
  gifts["args"] = spec.script ? spec.script_arguments : spec.arguments;
  for (std::string_view entry : spec.environment) {
    const std::string_view name = take_until(entry, '=');
    gifts["env"][name] = entry;
  }
}

void CasePlayer::plan_answers() {
  const std::size_t all = std::numeric_limits<std::int64_t>::max();
  for (const StepRecord& step :
       store::waiting_steps(db_, org_, std::nullopt, all) | std::views::reverse) {
    if (!seen_waits_.insert(step.key).second) continue;
    const auto of_command = latest_mock_.find(step.key);
    const Mock* mock = of_command != latest_mock_.end()
                           ? of_command->second
                           : take_mock(step, store::get_run(db_, step.run).label + step.name);
    if (mock == nullptr || !mock->answers()) continue;
    history_.answered.insert(step.key);
    world_.after(mock->after, [this, key = step.key, mock] { answer(key, *mock); });
  }
}

void CasePlayer::answer(StepKey key, const Mock& mock) {
  const StepRecord step = store::get_step(db_, key);
  if (has_ended(step.phase)) return;
  try {
    world_.commit([&](Transaction& tx) {
      if (mock.approve) {
        decide_approval(tx, tx.run(step.run),
                        {.approved = *mock.approve,
                         .by = "test",
                         .comment = mock.comment,
                         .question = question_id(key),
                         .input_text = mock.input});
        return;
      }
      const Json awaited = Json::parse(step.waiting);
      send_signal(tx, {org_, awaited.at("signal"), awaited.at("correlation"), mock.payload});
    });
  } catch (const Error& error) {
    history_.faults.push_back(
        {fmt::format("The answer to '{}' was refused: {}", step.name, error.what())});
  }
}

}  // namespace flow
