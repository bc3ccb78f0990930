#pragma once

// The values of `error.type`.
namespace flow::failure {

inline constexpr const char* kStepFailed = "StepFailedError";
inline constexpr const char* kStepTimeout = "StepTimeoutError";
inline constexpr const char* kStepSetup = "StepSetupError";
inline constexpr const char* kStepOutput = "StepOutputError";
inline constexpr const char* kSandboxExpired = "SandboxExpiredError";
inline constexpr const char* kAttemptLost = "AttemptLostError";
inline constexpr const char* kLogLimit = "LogLimitError";
inline constexpr const char* kPauseTimeout = "PauseTimeoutError";
inline constexpr const char* kApprovalRejected = "ApprovalRejectedError";
inline constexpr const char* kChildRunFailed = "ChildRunFailedError";
inline constexpr const char* kRunSetup = "RunSetupError";
inline constexpr const char* kServiceDied = "ServiceDiedError";
inline constexpr const char* kInternal = "InternalError";
inline constexpr const char* kCancelled = "CancelledError";

}  // namespace flow::failure
