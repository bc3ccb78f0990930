PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE timeline (
  key INTEGER PRIMARY KEY CHECK (key = 1), boot_id TEXT, boot INTEGER, epoch INTEGER,
  latest INTEGER);
INSERT INTO timeline VALUES(1,'an earlier boot',1799034815674,0,1799041270318);
CREATE TABLE flows (
  key INTEGER PRIMARY KEY, org TEXT NOT NULL, name TEXT NOT NULL, current_version INTEGER,
  applied INTEGER, deleted INTEGER, source TEXT, baseline BLOB,
  UNIQUE (org, name));
INSERT INTO flows VALUES(1,'default','finished',1,1,0,'{"path":"/finished.json"}',X'');
INSERT INTO flows VALUES(2,'default','failed',2,1,0,'{"path":"/failed.json"}',X'');
INSERT INTO flows VALUES(3,'default','kid',3,1,0,'{"path":"/kid.json"}',X'');
INSERT INTO flows VALUES(4,'default','paused',4,1,0,'{"path":"/paused.json"}',X'');
INSERT INTO flows VALUES(5,'default','scheduled',5,1,0,'{"path":"/scheduled.json"}',X'');
CREATE TABLE versions (
  key INTEGER PRIMARY KEY, flow INTEGER NOT NULL REFERENCES flows, number INTEGER NOT NULL,
  digest BLOB NOT NULL, created_at INTEGER, source TEXT, definition_json TEXT,
  UNIQUE (flow, number), UNIQUE (flow, digest));
INSERT INTO versions VALUES(1,1,1,X'a072338270559e9cb029a2ef93e5b630bb0df761415568356033c73c738edca4',1799041270347,'{"path":"/finished.json"}','{"inputs":{"who":{"type":"string"}},"name":"finished","output":"${{ steps.small.output }}","run_limits":{"cooldown_seconds":0,"max_concurrent_runs":0,"max_runs_per_window":1,"window_seconds":3153600000},"steps":[{"name":"small","run":"echo \"hello $INPUT_WHO\"; echo n=1 > \"$FLOW_OUTPUT\""},{"name":"large","run":"seq 4000"}]}');
INSERT INTO versions VALUES(2,2,1,X'c8b21580e22f6a8e97ec43ef22939a66e4114a29764c75f83f501f6c32e139ac',1799041270356,'{"path":"/failed.json"}','{"name":"failed","retry":{"attempts":1},"run_limits":{"cooldown_seconds":0,"max_concurrent_runs":0,"max_runs_per_window":0,"window_seconds":3600},"steps":[{"name":"once","run":"echo once"},{"name":"check","run":"test -n \"${FIXED-}\""}]}');
INSERT INTO versions VALUES(3,3,1,X'e7622e231e6b16f0f452a013c51d683ef92a382b9fda635cce09dc15a47b4e32',1799041270368,'{"path":"/kid.json"}','{"name":"kid","run_limits":{"cooldown_seconds":0,"max_concurrent_runs":0,"max_runs_per_window":0,"window_seconds":3600},"steps":[{"approval":{"message":"Go on?"},"name":"step1"}]}');
INSERT INTO versions VALUES(4,4,1,X'bab26389db80ff61dd8291d1aa9d0d606aab9430965c2f18c7cac11c3e14f471',1799041270376,'{"path":"/paused.json"}','{"name":"paused","run_limits":{"cooldown_seconds":0,"max_concurrent_runs":0,"max_runs_per_window":0,"window_seconds":3600},"secrets":["TOKEN"],"steps":[{"name":"a","run":"echo \"t=$TOKEN\" > \"$FLOW_OUTPUT\""},{"name":"step2","parallel":[{"name":"step3","pause":{"signal":"go"}},{"flow":"kid","name":"step4"}]},{"name":"early","pause":{"signal":"early"}},{"env":{"T":"${{ steps.a.output.t }}"},"name":"step6","run":"test \"$T\" = kept-secret && echo \"$TOKEN\""}]}');
INSERT INTO versions VALUES(5,5,1,X'15ee7010b67f140487afe91933c546c27bd20b96408a234a7d52b585f6a68608',1799041270386,'{"path":"/scheduled.json"}','{"name":"scheduled","run_limits":{"cooldown_seconds":0,"max_concurrent_runs":0,"max_runs_per_window":0,"window_seconds":3600},"steps":[{"name":"step1","run":"true"}],"triggers":[{"cron":"0 0 1 1 *","name":"yearly","timezone":"UTC"},{"at":"2200-01-01T00:00:00Z","name":"later"},{"event":"ping","name":"ping"}]}');
CREATE TABLE secrets (
  org TEXT, name TEXT, updated_at INTEGER, sealed BLOB, PRIMARY KEY (org, name)) WITHOUT ROWID;
INSERT INTO secrets VALUES('default','TOKEN',1799041270318,X'4c7f599919a7bbcda821100044bea8ccb2f5d4c266283023838f4d5f7184c1947dd7bd502550c01d8712f1a22fe2359d1d0da3');
CREATE TABLE tokens (
  key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, org TEXT NOT NULL, name TEXT NOT NULL,
  scopes TEXT NOT NULL, digest BLOB NOT NULL, created_at INTEGER, UNIQUE (org, name));
INSERT INTO tokens VALUES(1,'b3jzpn9fkanp','default','ci','read,run',X'fa2edb77bf83745ce604380264c764b2c9c72e263bab2ce4cb6bac56a9d1d475',1799041270569);
CREATE TABLE budgets (
  key INTEGER PRIMARY KEY, flow INTEGER NOT NULL, org TEXT NOT NULL, split TEXT);
INSERT INTO budgets VALUES(1,1,'default',NULL);
INSERT INTO budgets VALUES(2,2,'default',NULL);
INSERT INTO budgets VALUES(3,4,'default',NULL);
INSERT INTO budgets VALUES(4,5,'default',NULL);
CREATE TABLE admissions (
  budget INTEGER, number INTEGER, at INTEGER NOT NULL, PRIMARY KEY (budget, number)) WITHOUT ROWID;
INSERT INTO admissions VALUES(1,1,1799041270393);
INSERT INTO admissions VALUES(2,1,1799041270462);
INSERT INTO admissions VALUES(3,1,1799041270498);
INSERT INTO admissions VALUES(4,1,1799041270539);
CREATE TABLE runs (
  key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, org TEXT NOT NULL,
  flow INTEGER NOT NULL, flow_name TEXT, version INTEGER, version_number INTEGER, trigger TEXT,
  created_at INTEGER, budget INTEGER, split_budget INTEGER, parent INTEGER, parent_id TEXT,
  parent_step INTEGER, label TEXT, concurrent INTEGER, calling_run INTEGER, retry_of TEXT,
  event_depth INTEGER, no_retry INTEGER, executor INTEGER,
  status INTEGER NOT NULL, stage INTEGER, outcome INTEGER, cancel_level INTEGER, finishing INTEGER,
  error_type TEXT, error_message TEXT, error_step TEXT, started_at INTEGER, finished_at INTEGER,
  sandbox_state INTEGER, sandbox_generation INTEGER, sandbox_ends INTEGER, sandbox_occupied INTEGER,
  notices TEXT);
INSERT INTO runs VALUES(1,'fhd8a1q7errr2z','default',1,'finished',1,1,'api',1799041270393,1,0,0,NULL,0,'',0,0,NULL,0,0,0,4,2,4,0,0,'','','',1799041270393,1799041270446,0,1,NULL,0,'');
INSERT INTO runs VALUES(2,'pd6q5qx13a0g9h','default',2,'failed',2,1,'api',1799041270462,2,0,0,NULL,0,'',0,0,NULL,0,0,0,5,2,5,0,0,'StepFailedError','The command exited with code 1','check',1799041270462,1799041270487,0,1,NULL,0,'');
INSERT INTO runs VALUES(3,'5maha3zvfh0r5s','default',4,'paused',4,1,'api',1799041270499,3,0,0,NULL,0,'',0,0,NULL,0,0,0,3,0,NULL,0,0,'','','',1799041270499,NULL,0,1,NULL,0,'');
INSERT INTO runs VALUES(4,'52z4xcmb8150wk','default',3,'kid',3,1,'child',1799041270512,0,0,3,'5maha3zvfh0r5s',8,'step4/',1,0,NULL,0,0,0,3,0,NULL,0,0,'','','',1799041270512,NULL,0,0,NULL,0,'');
INSERT INTO runs VALUES(5,'50634560wry6x2','default',5,'scheduled',5,1,'event',1799041270539,4,0,0,NULL,0,'',0,0,NULL,0,0,0,4,2,4,0,0,'','','',1799041270539,1799041270558,0,1,NULL,0,'');
CREATE TABLE run_data (
  run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, source TEXT,
  input TEXT, sealed_input BLOB, output TEXT, sealed_output BLOB);
INSERT INTO run_data VALUES(1,'{"path":"/finished.json"}','{"who":"world"}',X'','{"n":"1"}',X'');
INSERT INTO run_data VALUES(2,'{"path":"/failed.json"}','{}',X'',NULL,NULL);
INSERT INTO run_data VALUES(3,'{"path":"/paused.json"}','{}',X'',NULL,NULL);
INSERT INTO run_data VALUES(4,'{"path":"/kid.json"}','{}',X'',NULL,NULL);
INSERT INTO run_data VALUES(5,'{"path":"/scheduled.json"}','{}',X'',NULL,NULL);
CREATE TABLE run_environments (
  run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, caller BLOB, secrets BLOB);
INSERT INTO run_environments VALUES(3,X'e9672cac43307b45e19fa95fd28727f17d329dcf005f30214f2b7d15c1182e93cfd6dbc5e6c6f426a864ab6943a86fc9a987101f77ccb56212c2cdf039ce16d056d66a85fc55565a8553059335435332f903d9',X'a69ad00831007c7e0a286dc8f66eddccd6ce0826ac6bb77613470fa3e31a0dfe1f8612b0a2ca8d6ae20bb4b3199f33fcb069cf4112662904c2e6');
INSERT INTO run_environments VALUES(4,X'35abd9e92fbf85a971297b6a67c41af3394647a16b1726e4d5941adc5910951c3dd2b3cac163a111579edb96509f77cd72c6cc8c1def9115ac5c42e425dabd1773c5588c6e7da9414dc40265bfd29054a3e558',X'9a94ae1c8a03eb9cfa268a10f2e6115f032541cae30ca8cc611c0cca3a5aebb02291bde3f0be53c654af40e3965f312eb52ea4c446');
CREATE TABLE steps (
  key INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, org TEXT,
  node INTEGER, parent INTEGER, scope INTEGER, name TEXT, kind TEXT, visit INTEGER, is_item INTEGER,
  phase INTEGER NOT NULL, condition_passed INTEGER, attempts_used INTEGER, max_attempts INTEGER,
  attempt INTEGER, cancel_level INTEGER, unmet_needs INTEGER, first_member INTEGER,
  members INTEGER, members_active INTEGER, members_done INTEGER, due INTEGER, due_at INTEGER,
  wait_key BLOB, waiting TEXT, child INTEGER, child_id TEXT, next_step TEXT, finishes_run INTEGER,
  left_processes INTEGER, reused INTEGER, started_at INTEGER, finished_at INTEGER,
  error_type TEXT, error_message TEXT, error_step TEXT, item TEXT, sealed_item BLOB,
  output TEXT, sealed_output BLOB);
INSERT INTO steps VALUES(1,1,'default',0,0,0,'small','run',1,0,20,0,1,3,1,0,0,0,0,0,0,NULL,NULL,NULL,'',0,NULL,'',0,0,0,1799041270393,1799041270430,'','','','',X'','{"n":"1"}',X'');
INSERT INTO steps VALUES(2,1,'default',1,0,0,'large','run',1,0,20,0,1,3,2,0,0,0,0,0,0,NULL,NULL,NULL,'',0,NULL,'',0,0,0,1799041270430,1799041270446,'','','','',X'','{}',X'');
INSERT INTO steps VALUES(3,2,'default',0,0,0,'once','run',1,0,20,0,1,1,3,0,0,0,0,0,0,NULL,NULL,NULL,'',0,NULL,'',0,0,0,1799041270462,1799041270476,'','','','',X'','{}',X'');
INSERT INTO steps VALUES(4,2,'default',1,0,0,'check','run',1,0,21,0,1,1,4,0,0,0,0,0,0,NULL,NULL,NULL,'',0,NULL,'',0,0,0,1799041270476,1799041270487,'StepFailedError','The command exited with code 1','check','',X'','',X'');
INSERT INTO steps VALUES(5,3,'default',0,0,0,'a','run',1,0,20,0,1,3,5,0,0,0,0,0,0,NULL,NULL,NULL,'',0,NULL,'',0,0,0,1799041270499,1799041270512,'','','','',X'','{"t":"***"}',X'e8d8ed38e9f70e1325ea2a5d44b77660e06a336cfc9f5780e0c3cd4b9c5fe2185b8c065e69482fa1500f0bf952600ac5294ac6d491d9e30c8c653c0c99507a97f552307692f5e2');
INSERT INTO steps VALUES(6,3,'default',1,0,0,'step2','parallel',1,0,10,0,0,1,0,0,0,7,2,2,0,NULL,NULL,NULL,'',0,NULL,'',0,0,0,1799041270512,NULL,'','','','',X'','',X'');
INSERT INTO steps VALUES(7,3,'default',2,6,0,'step3','pause',1,0,8,0,0,1,0,0,0,0,0,0,0,NULL,NULL,X'f5f810ccfaf4277750049864235b09caf2cd58ba107ce3ea487198aa2a7219ca','{"correlation":"5maha3zvfh0r5s","signal":"go"}',0,NULL,'',0,0,0,1799041270512,NULL,'','','','',X'','',X'');
INSERT INTO steps VALUES(8,3,'default',3,6,0,'step4','flow',1,0,7,0,1,1,6,0,0,0,0,0,0,NULL,NULL,NULL,'',4,'52z4xcmb8150wk','',0,0,0,1799041270512,NULL,'','','','',X'','',X'');
INSERT INTO steps VALUES(9,4,'default',0,0,0,'step1','approval',1,0,6,0,0,1,0,0,0,0,0,0,0,NULL,NULL,NULL,'{"message":"Go on?"}',0,NULL,'',0,0,0,1799041270512,NULL,'','','','',X'','',X'');
INSERT INTO steps VALUES(10,5,'default',0,0,0,'step1','run',1,0,20,0,1,3,7,0,0,0,0,0,0,NULL,NULL,NULL,'',0,NULL,'',0,0,0,1799041270539,1799041270558,'','','','',X'','{}',X'');
CREATE TABLE attempts (
  key INTEGER PRIMARY KEY, step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE, run_id TEXT,
  number INTEGER, executor INTEGER, sandbox_generation INTEGER, child_id TEXT, started_at INTEGER,
  status INTEGER NOT NULL, boot_id TEXT, holds_worker INTEGER, job_id TEXT, job_node TEXT,
  job_reason TEXT, exit_code INTEGER, error_type TEXT, error_message TEXT, finished_at INTEGER,
  log_in_file INTEGER, log_inline INTEGER, log BLOB);
INSERT INTO attempts VALUES(1,1,'fhd8a1q7errr2z',1,0,1,NULL,1799041270393,1,'',0,'','','',0,'','',1799041270426,0,1,X'4f0c00000068656c6c6f20776f726c640a');
INSERT INTO attempts VALUES(2,2,'fhd8a1q7errr2z',1,0,1,NULL,1799041270430,1,'',0,'','','',0,'','',1799041270444,1,0,NULL);
INSERT INTO attempts VALUES(3,3,'pd6q5qx13a0g9h',1,0,1,NULL,1799041270462,1,'',0,'','','',0,'','',1799041270476,0,1,X'4f050000006f6e63650a');
INSERT INTO attempts VALUES(4,4,'pd6q5qx13a0g9h',1,0,1,NULL,1799041270476,2,'',0,'','','',1,'StepFailedError','The command exited with code 1',1799041270487,0,0,NULL);
INSERT INTO attempts VALUES(5,5,'5maha3zvfh0r5s',1,0,1,NULL,1799041270499,1,'',0,'','','',0,'','',1799041270511,0,0,NULL);
INSERT INTO attempts VALUES(6,8,'5maha3zvfh0r5s',1,NULL,0,'52z4xcmb8150wk',1799041270512,0,'',0,'','','',NULL,'','',NULL,0,0,NULL);
INSERT INTO attempts VALUES(7,10,'50634560wry6x2',1,0,1,NULL,1799041270539,1,'',0,'','','',0,'','',1799041270554,0,0,NULL);
CREATE TABLE reusable_steps (
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, name TEXT, visit INTEGER,
  step_name TEXT, item_digest BLOB, next_step TEXT, finishes_run INTEGER,
  output TEXT, sealed_output BLOB, failed_child TEXT,
  UNIQUE (run, name, visit));
CREATE TABLE idempotency_keys (
  org TEXT, flow INTEGER, name TEXT, run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  input_digest BLOB, expires INTEGER, PRIMARY KEY (org, flow, name)) WITHOUT ROWID;
CREATE TABLE requests (id TEXT PRIMARY KEY, at INTEGER, reply BLOB) WITHOUT ROWID;
CREATE TABLE signals (
  key INTEGER PRIMARY KEY, org TEXT, wait_key BLOB, newest_run INTEGER, sealed_payload BLOB);
INSERT INTO signals VALUES(1,'default',X'4a54b830786ffafaabb79c3aa5bd8587203ecc178d46146a0f0479bfe941ad0f',4,X'5d91e2a46c87e71ded816bba95803d03f91f5c2b3d9763ecdec7212fb1e716ffd9c8463437e07383d3b9978bbb400a');
CREATE TABLE signals_taken (
  signal INTEGER REFERENCES signals ON DELETE CASCADE, root INTEGER, run INTEGER,
  newest_run INTEGER, PRIMARY KEY (signal, root, run)) WITHOUT ROWID;
CREATE TABLE signal_ids (org TEXT, id TEXT, at INTEGER, PRIMARY KEY (org, id)) WITHOUT ROWID;
CREATE TABLE triggers (
  key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, org TEXT NOT NULL, flow INTEGER NOT NULL,
  flow_name TEXT, name TEXT, created_at INTEGER, declared INTEGER, paused INTEGER, event TEXT,
  next_run_at INTEGER, planned_at INTEGER, last_run_at INTEGER, last_run_id TEXT, secret BLOB,
  old_secret BLOB, old_secret_until INTEGER, spec TEXT,
  UNIQUE (flow, org, name));
INSERT INTO triggers VALUES(1,'trg_y4ve24bbkrac9n0e','default',5,'scheduled','yearly',1799041270386,1,0,NULL,1830297600000,1799041270386,NULL,NULL,NULL,NULL,0,'{"cron":"0 0 1 1 *","name":"yearly","timezone":"UTC"}');
INSERT INTO triggers VALUES(2,'trg_d0xxa3x8jsgee3hf','default',5,'scheduled','later',1799041270386,1,0,NULL,7258118400000,NULL,NULL,NULL,NULL,NULL,0,'{"at":"2200-01-01T00:00:00Z","name":"later"}');
INSERT INTO triggers VALUES(3,'trg_2t1150zgnxg8k97x','default',5,'scheduled','ping',1799041270386,1,0,'ping',NULL,NULL,1799041270539,'50634560wry6x2',NULL,NULL,0,'{"event":"ping","name":"ping"}');
CREATE TABLE payloads (key INTEGER PRIMARY KEY, json TEXT);
INSERT INTO payloads VALUES(1,'{}');
CREATE TABLE deliveries (
  key INTEGER PRIMARY KEY AUTOINCREMENT, org TEXT NOT NULL, created_at INTEGER, kind TEXT,
  trigger_id TEXT, trigger_name TEXT, flow INTEGER, flow_name TEXT, event TEXT, event_id TEXT,
  receipt_id TEXT, scheduled_at INTEGER, replay_of INTEGER, event_depth INTEGER, payload INTEGER,
  outcome INTEGER NOT NULL, status INTEGER, run_id TEXT, message TEXT, retry_at INTEGER);
INSERT INTO deliveries VALUES(1,'default',1799041270539,'event','trg_2t1150zgnxg8k97x','ping',5,'scheduled','ping','rcpt_dka8f1w04c16aj6waw5j','rcpt_dka8f1w04c16aj6waw5j',NULL,NULL,0,1,0,201,'50634560wry6x2','Started run 50634560wry6x2',NULL);
CREATE TABLE receipts (
  key INTEGER PRIMARY KEY, org TEXT NOT NULL, hook TEXT NOT NULL, event_id TEXT NOT NULL, id TEXT,
  at INTEGER, accepted INTEGER, matched INTEGER, started TEXT,
  UNIQUE (org, hook, event_id));
INSERT INTO receipts VALUES(1,'default','','rcpt_dka8f1w04c16aj6waw5j','rcpt_dka8f1w04c16aj6waw5j',1799041270539,1,1,'{"trg_2t1150zgnxg8k97x":"50634560wry6x2"}');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('runs',5);
INSERT INTO sqlite_sequence VALUES('deliveries',1);
CREATE UNIQUE INDEX budgets_by_owner ON budgets (flow, org, split);
CREATE INDEX runs_by_status ON runs (org, status);
CREATE INDEX runs_by_flow ON runs (org, flow, status);
CREATE INDEX runs_by_parent ON runs (org, parent);
CREATE INDEX runs_in_flight ON runs (budget, split_budget) WHERE status < 4;
CREATE INDEX runs_by_end ON runs (finished_at) WHERE parent = 0 AND status >= 4;
CREATE INDEX steps_by_node ON steps (run, node, scope);
CREATE INDEX steps_open ON steps (run, phase, parent) WHERE finished_at IS NULL;
CREATE INDEX steps_queued ON steps (org) WHERE phase = 1;
CREATE INDEX steps_waiting ON steps (org) WHERE phase IN (6, 8);
CREATE INDEX steps_by_due ON steps (due) WHERE due IS NOT NULL;
CREATE INDEX steps_by_wait_key ON steps (wait_key) WHERE wait_key IS NOT NULL;
CREATE INDEX attempts_by_step ON attempts (step);
CREATE INDEX attempts_running ON attempts (holds_worker) WHERE status = 0;
CREATE INDEX idempotency_keys_by_run ON idempotency_keys (run);
CREATE INDEX signals_by_wait_key ON signals (wait_key, newest_run);
CREATE INDEX signals_by_age ON signals (org, newest_run);
CREATE INDEX signal_ids_by_age ON signal_ids (at);
CREATE INDEX triggers_by_event ON triggers (org, event) WHERE event IS NOT NULL;
CREATE INDEX triggers_by_due ON triggers (next_run_at) WHERE next_run_at IS NOT NULL AND NOT paused;
CREATE INDEX triggers_by_plan ON triggers (planned_at) WHERE planned_at IS NOT NULL;
CREATE INDEX deliveries_by_outcome ON deliveries (org, outcome);
CREATE INDEX deliveries_by_flow ON deliveries (org, flow, outcome);
CREATE INDEX deliveries_by_trigger ON deliveries (org, trigger_id, outcome);
CREATE INDEX deliveries_by_payload ON deliveries (payload) WHERE payload IS NOT NULL;
CREATE INDEX deliveries_by_age ON deliveries (created_at) WHERE retry_at IS NULL;
CREATE INDEX deliveries_by_retry ON deliveries (retry_at) WHERE retry_at IS NOT NULL;
CREATE INDEX requests_by_age ON requests (at);
CREATE INDEX receipts_by_age ON receipts (at);
COMMIT;
PRAGMA user_version = 1;
