openapi: 3.1.0
info:
  title: flowd
  version: 2.0.0
  description: >-
    The HTTP API of flowd, the same on its Unix socket and on --listen. api.md and triggers.md explain
    it. Each operation's `security` names the scope that a token needs; `admin` holds all the others,
    and the socket needs no token. Times are RFC 3339 in UTC with milliseconds.
servers:
  - url: http://127.0.0.1:8080

paths:
  /v1/runs:
    post:
      summary: Start a run
      security: [token: [run]]
      parameters:
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/stream"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewRun"}}}
      responses:
        "200":
          description: With dry_run, what the run would do
          content:
            application/json:
              schema: {required: [flow, admission, reason, notices, steps, complete]}
        "201": {$ref: "#/components/responses/Run"}
        "202": {$ref: "#/components/responses/Run", description: "The request, which is QUEUED"}
        "403": {$ref: "#/components/responses/Error", description: "Also for an exec: flow"}
        "409":
          $ref: "#/components/responses/Error"
          description: ambiguous_flow, not_applied or idempotency_conflict
        "429": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: List runs, newest first
      security: [token: [read]]
      parameters:
        - {name: flow, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
        - {name: status, in: query, description: Several with commas, schema: {type: string}}
        - {name: parent, in: query, schema: {type: string}}
        - {name: since, in: query, description: A duration, schema: {type: string}}
        - {name: brief, in: query, description: Without input and output, schema: {type: boolean}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/before"
      responses:
        "200":
          description: A page of runs, without steps
          content: {application/json: {schema: {$ref: "#/components/schemas/RunList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}:
    parameters: [$ref: "#/components/parameters/run"]
    get:
      summary: Show a run
      security: [token: [read]]
      parameters:
        - $ref: "#/components/parameters/wait"
        - name: step_outputs
          in: query
          description: With false, only an approval has its `output`
          schema: {type: boolean, default: true}
        - name: folder
          in: query
          description: On the socket, refuses `last` unless flowctl started it in this folder's checkout
          schema: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/stream:
    parameters: [$ref: "#/components/parameters/run"]
    get:
      summary: Stream a run's progress and output from its start
      security: [token: [read]]
      parameters:
        - {name: follow, in: query, schema: {type: boolean, default: true}}
        - {name: output, in: query, schema: {type: boolean, default: true}}
        - {name: brief, in: query, schema: {type: boolean}}
        - {name: step, in: query, schema: {type: string}}
        - {name: mask_lines, in: query, schema: {type: boolean}}
        - {name: at_once, in: query, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/attempts/{attempt}/log:
    parameters:
      - $ref: "#/components/parameters/run"
      - {name: attempt, in: path, required: true, schema: {type: integer}}
    get:
      summary: Stream the end of an attempt's log, or the part at an offset
      security: [token: [read]]
      parameters:
        - {name: bytes, in: query, schema: {type: integer, default: 65536, minimum: 1, maximum: 1048576}}
        - {name: from, in: query, schema: {type: integer, minimum: 0}}
        - {name: follow, in: query, schema: {type: boolean}}
        - {name: times, in: query, schema: {type: boolean}}
        - {name: whole, in: query, description: All of the log as text/plain, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/cancel:
    parameters: [$ref: "#/components/parameters/runToChange"]
    post:
      summary: Cancel a run; a second time, its finally steps too
      security: [token: [run]]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                force: {type: boolean, description: Whether to stop its finally steps too}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/end-backoff:
    parameters: [$ref: "#/components/parameters/runToChange"]
    post:
      summary: Retry a step now, or give it up, while it waits after a failed attempt
      security: [token: [run]]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                attempt: {type: integer, description: Only the wait after this attempt}
                give_up: {type: boolean, default: false}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/retry:
    parameters: [$ref: "#/components/parameters/runToChange"]
    post:
      summary: Start a new run that reuses those of this one's results that still hold
      security: [token: [run]]
      parameters:
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/stream"
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/RunOptions"
              properties:
                from: {type: string, description: The step to run again from}
      responses:
        "201":
          $ref: "#/components/responses/Run"
          description: >-
            The new run. Its `notices` say which steps it reuses, whether the file or the current
            version has changed since, and which variables differ.
        "202": {$ref: "#/components/responses/Run", description: "The request, which is QUEUED"}
        "409":
          $ref: "#/components/responses/Error"
          description: retry_needs_shell where a local flowctl started the run, or it has not ended
        "429": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/approve:
    parameters: [$ref: "#/components/parameters/runToChange"]
    post:
      summary: Approve what a run waits for
      security: [token: [approve]]
      requestBody: {$ref: "#/components/requestBodies/Decision"}
      responses:
        "200": {$ref: "#/components/responses/Answered"}
        "409":
          $ref: "#/components/responses/Error"
          description: already_answered, confirm_question, or nothing waits
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{run}/reject:
    parameters: [$ref: "#/components/parameters/runToChange"]
    post:
      summary: Reject what a run waits for
      security: [token: [approve]]
      requestBody: {$ref: "#/components/requestBodies/Decision"}
      responses:
        "200": {$ref: "#/components/responses/Answered"}
        "409":
          $ref: "#/components/responses/Error"
          description: already_answered, confirm_question, or nothing waits
        default: {$ref: "#/components/responses/Error"}
  /v1/signals:
    post:
      summary: Resume the runs that are paused on a signal
      security: [token: [signal]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [name]
              oneOf: [required: [correlation], required: [run]]
              properties:
                name: {type: string}
                correlation: {type: string}
                run: {type: string, description: An id or a unique prefix}
                payload: {}
                id: {type: string, description: A repeat is ignored}
      responses:
        "200":
          description: How many runs took it
          content:
            application/json:
              schema:
                required: [matched]
                properties:
                  matched: {type: integer}
                  kept: {type: boolean}
                  duplicate: {type: boolean}
        default: {$ref: "#/components/responses/Error"}
  /v1/waiting:
    get:
      summary: List the steps that wait for a signal or an approval
      security: [token: [read]]
      parameters:
        - {name: run, in: query, description: Only this run and those below it, schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/before"
      responses:
        "200":
          description: A page of steps, each with its flow
          content: {application/json: {schema: {$ref: "#/components/schemas/WaitingList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/queue:
    get:
      summary: List the requests that wait for a slot, oldest first
      security: [token: [read]]
      parameters:
        - {name: flow, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
        - $ref: "#/components/parameters/limit"
        - {name: after, in: query, description: The last page's next, schema: {type: integer}}
      responses:
        "200":
          description: A page of requests
          content:
            application/json:
              schema:
                required: [requests, next]
                properties:
                  requests: {type: array, items: {$ref: "#/components/schemas/Queued"}}
                  next: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}
  /v1/pools:
    get:
      summary: List the pools
      security: [token: [read]]
      responses:
        "200":
          description: The pools, by name
          content:
            application/json:
              schema:
                required: [pools]
                properties: {pools: {type: array, items: {$ref: "#/components/schemas/Pool"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pools/{pool}:
    parameters: [{name: pool, in: path, required: true, schema: {type: string}}]
    get:
      summary: Show a pool
      security: [token: [read]]
      responses:
        "200": {$ref: "#/components/responses/Pool"}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Make a pool, or change its size
      security: [token: [admin]]
      requestBody:
        required: true
        content:
          application/json:
            schema: {required: [size], properties: {size: {type: integer, minimum: 1, maximum: 10000}}}
      responses:
        "200": {$ref: "#/components/responses/Pool"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a pool that nobody is using
      security: [token: [admin]]
      responses:
        "200": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/leases:
    get:
      summary: List the leases that runners hold, oldest first
      security: [token: [read]]
      responses:
        "200":
          description: The leases
          content:
            application/json:
              schema:
                required: [leases]
                properties: {leases: {type: array, items: {$ref: "#/components/schemas/Lease"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Start a run whose command the caller runs itself, under a lease for each attempt
      security: [token: [run]]
      parameters:
        - $ref: "#/components/parameters/stream"
        - {name: run, in: query, description: Stream this run of the same holder again, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [name, program, host, holder]
              properties:
                name: {type: string, description: "Of the flow, less its exec: prefix"}
                program: {type: string}
                arguments_digest: {type: string, description: Tells two commands with one idempotency key apart}
                host: {type: string}
                holder: {type: string, description: A random secret that each later request repeats}
                lease_seconds: {$ref: "#/components/schemas/Duration"}
                exec_limits: {$ref: "#/components/schemas/StatedLimits"}
                pool: {type: string}
                retry: {type: object}
                timeout_seconds: {$ref: "#/components/schemas/Duration"}
                idempotency_key: {type: string}
                wait_for_slot: {type: [boolean, number, string]}
      responses:
        "201": {$ref: "#/components/responses/Run"}
        "202": {$ref: "#/components/responses/Run", description: "The request, which is QUEUED"}
        "429": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}
  /v1/leases/{lease}/renew:
    parameters: [$ref: "#/components/parameters/lease"]
    post:
      summary: Renew a lease, or take it up before the command starts
      security: [token: [run]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [holder]
              properties:
                holder: {type: string}
      responses:
        "200":
          description: It is renewed
          content:
            application/json:
              schema:
                required: [fence, cancelled, forced]
                properties: {fence: {type: integer}, cancelled: {type: boolean}, forced: {type: boolean}}
        "404": {$ref: "#/components/responses/Error", description: lease_lost}
        default: {$ref: "#/components/responses/Error"}
  /v1/leases/{lease}/log:
    parameters: [$ref: "#/components/parameters/lease"]
    post:
      summary: Store a piece of the attempt's log
      security: [token: [run]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [holder, bytes]
              properties:
                holder: {type: string}
                offset: {type: integer, minimum: 0}
                bytes: {type: string, description: "Records as in an attempt's file, in base64"}
      responses:
        "200":
          description: It is stored
          content: {application/json: {schema: {type: object}}}
        "404": {$ref: "#/components/responses/Error", description: lease_lost}
        default: {$ref: "#/components/responses/Error"}
  /v1/leases/{lease}/end:
    parameters: [$ref: "#/components/parameters/lease"]
    post:
      summary: Report how the attempt ended, once nothing of it runs
      security: [token: [run]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [holder, ending]
              properties:
                holder: {type: string}
                ending: {type: string, examples: [exited, signalled, timed_out, cancelled, lost]}
                code: {type: integer, minimum: 0, maximum: 255}
                detail: {type: string}
                interrupted: {type: boolean, description: Cancels the run}
                last: {type: boolean, description: No attempt is to follow}
      responses:
        "200":
          description: It is stored
          content: {application/json: {schema: {type: object}}}
        "404": {$ref: "#/components/responses/Error", description: lease_lost}
        default: {$ref: "#/components/responses/Error"}
  /v1/changes:
    get:
      summary: Stream the ids of the organization's runs as they change
      security: [token: [read]]
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        default: {$ref: "#/components/responses/Error"}

  /v1/orgs:
    get:
      summary: List the organizations that have a flow, a trigger or a run
      security: [token: [admin]]
      responses:
        "200":
          description: Their names
          content: {application/json: {schema: {required: [orgs]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/flows:
    get:
      summary: List the stored flows
      security: [token: [read]]
      parameters:
        - {name: recent, in: query, schema: {type: integer, minimum: 0, maximum: 100}}
      responses:
        "200":
          description: The flows
          content: {application/json: {schema: {$ref: "#/components/schemas/FlowList"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Store a flow and make it current
      security: [token: [admin]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [files]
              properties:
                files: {$ref: "#/components/schemas/Files"}
                force:
                  type: boolean
                  description: Take the name over from another file, or rename a flow while changing it
      responses:
        "200":
          description: What was stored
          content:
            application/json:
              schema: {required: [name, project, version, changed, pinned, notices, triggers]}
        default: {$ref: "#/components/responses/Error"}
  /v1/flows/{flow}:
    parameters:
      - $ref: "#/components/parameters/flow"
      - $ref: "#/components/parameters/project"
      - $ref: "#/components/parameters/folder"
    get:
      summary: Show a version of a flow, by default the current one
      security: [token: [read]]
      parameters:
        - {name: version, in: query, schema: {type: integer}}
        - {name: yaml, in: query, schema: {type: boolean}}
      responses:
        "200":
          description: The version
          content: {application/json: {schema: {$ref: "#/components/schemas/StoredFlow"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete a flow; its history stays
      security: [token: [admin]]
      responses:
        "200": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/flows/{flow}/versions:
    parameters:
      - $ref: "#/components/parameters/flow"
      - $ref: "#/components/parameters/project"
      - $ref: "#/components/parameters/folder"
    get:
      summary: List a flow's versions
      security: [token: [read]]
      responses:
        "200":
          description: The versions
          content: {application/json: {schema: {$ref: "#/components/schemas/VersionList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/flows/{flow}/limits:
    parameters:
      - $ref: "#/components/parameters/flow"
      - $ref: "#/components/parameters/project"
      - $ref: "#/components/parameters/folder"
    get:
      summary: Show a flow's run limits and their use
      security: [token: [read]]
      responses:
        "200": {$ref: "#/components/responses/Limits"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      summary: Pin run limits on every run of the flow, which makes a new current version
      security: [token: [admin]]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/StatedLimits"}}}
      responses:
        "200": {$ref: "#/components/responses/Limits"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Lift the pinned limits, so that each definition's own apply
      security: [token: [admin]]
      responses:
        "200": {$ref: "#/components/responses/Limits"}
        default: {$ref: "#/components/responses/Error"}

  /v1/workflows/events:
    post:
      summary: Send an event
      security: [token: [run]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [type]
              properties:
                type: {type: string}
                payload: {type: object}
                id: {type: string, description: A repeat within 7 days starts nothing}
      responses:
        "202": {$ref: "#/components/responses/Receipt"}
        "429": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}
  /v1/workflows/hooks/{trigger}:
    parameters: [$ref: "#/components/parameters/trigger"]
    post:
      summary: Deliver a webhook, signed by its trigger's scheme
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {type: object}}}
      responses:
        "202": {$ref: "#/components/responses/Receipt"}
        "401": {$ref: "#/components/responses/Error", description: A bad signature or an unknown hook}
        "429": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}
  /v1/triggers:
    get:
      summary: List triggers
      security: [token: [read]]
      parameters:
        - {name: flow, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
      responses:
        "200":
          description: The triggers
          content:
            application/json:
              schema:
                required: [triggers]
                properties:
                  triggers: {type: array, items: {$ref: "#/components/schemas/Trigger"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Add a trigger
      security: [token: [admin]]
      parameters:
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/TriggerSettings"
              required: [flow]
              oneOf: [required: [cron], required: [at], required: [event], required: [webhook]]
      responses:
        "201": {$ref: "#/components/responses/Trigger"}
        default: {$ref: "#/components/responses/Error"}
  /v1/triggers/{trigger}:
    parameters: [$ref: "#/components/parameters/trigger"]
    get:
      summary: Show a trigger
      security: [token: [read]]
      responses:
        "200": {$ref: "#/components/responses/Trigger"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete a trigger; its deliveries stay
      security: [token: [admin]]
      responses:
        "200": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/triggers/{trigger}/pause:
    parameters: [$ref: "#/components/parameters/trigger"]
    post:
      summary: Stop a trigger from starting runs
      security: [token: [admin]]
      responses:
        "200": {$ref: "#/components/responses/Trigger"}
        default: {$ref: "#/components/responses/Error"}
  /v1/triggers/{trigger}/resume:
    parameters: [$ref: "#/components/parameters/trigger"]
    post:
      summary: Undo a pause
      security: [token: [admin]]
      responses:
        "200": {$ref: "#/components/responses/Trigger"}
        default: {$ref: "#/components/responses/Error"}
  /v1/triggers/{trigger}/rotate:
    parameters: [$ref: "#/components/parameters/trigger"]
    post:
      summary: Give a hook a new secret; the old one lasts 24 hours
      security: [token: [admin]]
      requestBody:
        content:
          application/json:
            schema: {properties: {secret: {type: string, description: One that the sender made}}}
      responses:
        "200": {$ref: "#/components/responses/Trigger"}
        default: {$ref: "#/components/responses/Error"}
  /v1/deliveries:
    get:
      summary: List the firings of triggers, newest first
      security: [token: [read]]
      parameters:
        - {name: flow, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
        - {name: trigger, in: query, schema: {type: string}}
        - {name: outcome, in: query, schema: {type: string}}
        - {name: since, in: query, description: A duration, schema: {type: string}}
        - {name: owed, in: query, description: "Only those that have had no run since, oldest first, in one page", schema: {type: boolean}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/before"
      responses:
        "200":
          description: A page of deliveries, without payload
          content:
            application/json:
              schema:
                required: [deliveries, next]
                properties:
                  deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
                  next: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}
  /v1/deliveries/{delivery}:
    parameters: [$ref: "#/components/parameters/delivery"]
    get:
      summary: Show a delivery
      security: [token: [read]]
      responses:
        "200": {$ref: "#/components/responses/Delivery"}
        default: {$ref: "#/components/responses/Error"}
  /v1/deliveries/{delivery}/replay:
    parameters: [$ref: "#/components/parameters/delivery"]
    post:
      summary: Fire a delivery's trigger again, with the same payload
      parameters:
        - {name: owed, in: query, description: Only if it has had no run since, schema: {type: boolean}}
      security: [token: [run]]
      responses:
        "201": {$ref: "#/components/responses/Delivery"}
        "429": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}

  /v1/secrets:
    get:
      summary: List the organization's secrets, without their values
      security: [token: [admin]]
      responses:
        "200":
          description: The secrets
          content:
            application/json:
              schema:
                required: [secrets]
                properties:
                  secrets: {type: array, items: {required: [name, updated_at]}}
        default: {$ref: "#/components/responses/Error"}
  /v1/secrets/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    put:
      summary: Set a secret
      security: [token: [admin]]
      requestBody:
        required: true
        content:
          application/json:
            schema: {required: [value], properties: {value: {type: string}}}
      responses:
        "200":
          description: It is set
          content: {application/json: {schema: {required: [name]}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Delete a secret
      security: [token: [admin]]
      responses:
        "200": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/checkpoints/{key}:
    parameters:
      - {name: key, in: path, required: true, schema: {type: string}}
      - name: folder
        in: query
        description: Its checkout shares the key, unless X-Flow-Attempt names a step's attempt
        schema: {type: string}
      - {name: command, in: query, description: A hash of the arguments, schema: {type: string}}
      - {name: for, in: query, description: How long a success counts, schema: {type: string}}
    get:
      summary: Look up a checkpoint of flowctl once
      security: [token: [admin]]
      x-socket-only: true
      responses:
        "200":
          description: What the key means to this caller
          content:
            application/json:
              schema:
                required: [id, stdout_base64]
                properties: {id: {type: string}, stdout_base64: {type: [string, "null"]}}
        "409": {$ref: "#/components/responses/Error", description: checkpoint_conflict}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Store a success, with the body as its stdout
      security: [token: [admin]]
      x-socket-only: true
      requestBody: {content: {application/octet-stream: {}}}
      responses:
        "200":
          description: It is stored
          content: {application/json: {schema: {required: [stored]}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Forget a checkpoint
      security: [token: [admin]]
      x-socket-only: true
      responses:
        "200": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens:
    get:
      summary: List tokens
      security: [token: [admin]]
      parameters:
        - {name: all, in: query, description: Of every organization, schema: {type: boolean}}
      responses:
        "200":
          description: The tokens
          content:
            application/json:
              schema:
                required: [tokens]
                properties:
                  tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Make a token; only this reply holds its text
      security: [token: [admin]]
      requestBody:
        content:
          application/json:
            schema:
              properties:
                name: {type: string}
                scopes: {$ref: "#/components/schemas/Scopes", default: [read, run]}
      responses:
        "201": {$ref: "#/components/responses/Token"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens/{token}:
    parameters:
      - {name: token, in: path, required: true, description: Its id or name or itself, schema: {type: string}}
    delete:
      summary: Revoke a token
      security: [token: [admin]]
      responses:
        "200": {$ref: "#/components/responses/Token"}
        default: {$ref: "#/components/responses/Error"}

  /v1/logs:
    get:
      summary: Search logs, the newest run first
      security: [token: [read]]
      parameters:
        - {name: grep, in: query, required: true, description: In RE2's syntax, schema: {type: string}}
        - {name: fixed, in: query, schema: {type: boolean}}
        - {name: ignore_case, in: query, schema: {type: boolean}}
        - {name: flow, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
        - {name: since, in: query, description: A duration, schema: {type: string}}
        - {name: run, in: query, description: With its children, schema: {type: string}}
        - {name: step, in: query, schema: {type: string}}
        - {name: attempt, in: query, description: An id in that run, schema: {type: integer}}
        - {name: from, in: query, description: An offset in that attempt's log, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer, default: 1000, maximum: 100000}}
      responses:
        "200":
          description: The lines that match
          content:
            application/json:
              schema:
                required: [matches, more]
                properties:
                  matches: {type: array, items: {$ref: "#/components/schemas/LogMatch"}}
                  more: {type: boolean}
        default: {$ref: "#/components/responses/Error"}
  /v1/ps:
    get:
      summary: List what runs and what waits
      security: [token: [read]]
      responses:
        "200":
          description: As it is now
          content: {application/json: {schema: {$ref: "#/components/schemas/Activity"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/stats:
    get:
      summary: Show how flows and their steps have fared
      security: [token: [read]]
      parameters:
        - {name: flow, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
        - {name: since, in: query, description: A duration; 7d by default, schema: {type: string}}
        - {name: brief, in: query, description: Without steps, schema: {type: boolean}}
      responses:
        "200":
          description: As it is now
          content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/flows/{flow}/slots:
    parameters: [$ref: "#/components/parameters/flow"]
    get:
      summary: List a schedule's past slots
      security: [token: [read]]
      parameters:
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
        - {name: from, in: query, required: true, schema: {type: string}}
        - {name: to, in: query, required: true, schema: {type: string}}
        - {name: trigger, in: query, schema: {type: string}}
      responses:
        "200":
          description: As it is now
          content: {application/json: {schema: {$ref: "#/components/schemas/SlotList"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Run a past slot, unless it is in flight or has succeeded
      security: [token: [run]]
      parameters:
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
      requestBody:
        content:
          application/json:
            schema:
              required: [scheduled_at]
              properties:
                scheduled_at: {type: string}
                trigger: {type: string}
                again: {type: boolean, description: Also if it has succeeded}
      responses:
        "200":
          description: As it is now
          content: {application/json: {schema: {$ref: "#/components/schemas/Slot"}}}
        "201":
          description: Started
          content: {application/json: {schema: {$ref: "#/components/schemas/Slot"}}}
        "429": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}
  /v1/drains:
    get:
      summary: List the drains in force
      security: [token: [read]]
      responses:
        "200":
          description: As it is now
          content: {application/json: {schema: {$ref: "#/components/schemas/DrainList"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Refuse new runs
      security: [token: [admin]]
      parameters:
        - {name: flow, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
        - {name: all_orgs, in: query, schema: {type: boolean}}
      requestBody:
        content:
          application/json:
            schema:
              properties: {reason: {type: string}}
      responses:
        "200":
          description: As it is now
          content: {application/json: {schema: {$ref: "#/components/schemas/Drain"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: End a drain
      security: [token: [admin]]
      parameters:
        - {name: flow, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/project"
        - $ref: "#/components/parameters/folder"
        - {name: all_orgs, in: query, schema: {type: boolean}}
      responses:
        "200":
          description: As it is now
          content: {application/json: {schema: {$ref: "#/components/schemas/DrainList"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/drains/{drain}:
    parameters: [{name: drain, in: path, required: true, schema: {type: integer}}]
    get:
      summary: Show a drain
      security: [token: [read]]
      parameters:
        - {name: wait, in: query, description: Until no run is in flight, schema: {type: boolean}}
      responses:
        "200":
          description: As it is now
          content: {application/json: {schema: {$ref: "#/components/schemas/Drain"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/prune:
    post:
      summary: Delete the runs that ended before a time
      security: [token: [admin]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [older_than]
              properties:
                older_than: {$ref: "#/components/schemas/Duration"}
                all_orgs: {type: boolean}
                force: {type: boolean, description: Also what a flow's own keep_days keeps}
      responses:
        "200":
          description: How many went
          content: {application/json: {schema: {required: [runs]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/backup:
    post:
      summary: Write a backup
      security: [token: [admin]]
      x-socket-only: true
      requestBody:
        required: true
        content:
          application/json:
            schema: {required: [path], properties: {path: {type: string}}}
      responses:
        "200":
          description: It is written
          content: {application/json: {schema: {required: [path, bytes, missing_logs]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/daemon:
    get:
      summary: Show the daemon's state
      security: [token: [admin]]
      responses:
        "200":
          description: The state
          content:
            application/json:
              schema:
                required:
                  [pid, version, home, started_at, on_demand, listen, workers, runs_in_flight, disk_bytes]
        default: {$ref: "#/components/responses/Error"}
  /v1/daemon/stop:
    post:
      summary: Stop the daemon, and no step
      security: [token: [admin]]
      x-socket-only: true
      requestBody:
        content:
          application/json:
            schema:
              properties:
                reason: {enum: [stop, restart, upgrade], default: stop}
      responses:
        "200":
          description: What the daemon does next
          content: {application/json: {schema: {required: [stopping, restarts_itself]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/ui:
    post:
      summary: Serve the dashboard on loopback, and make a private link to it
      security: [token: [admin]]
      x-socket-only: true
      requestBody:
        content:
          application/json:
            schema:
              properties:
                expires_in: {type: [string, number], default: 12h}
                port: {type: integer, minimum: 0, maximum: 65535}
                user: {type: string}
      responses:
        "201":
          description: The link
          content: {application/json: {schema: {required: [url, launch_url, expires_at]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1:
    get:
      summary: List the routes, each with its scope and body limit
      security: [token: [read]]
      responses:
        "200":
          description: The routes
          content: {application/json: {schema: {required: [version, routes]}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      summary: The organization's metrics
      security: [token: [read]]
      responses:
        "200":
          description: Prometheus's text format
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      summary: Whether the daemon answers
      security: []
      responses:
        "200":
          description: It does
          content: {application/json: {schema: {required: [status]}}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    run:
      {name: run, in: path, required: true, description: "An id, a unique prefix or last", schema: {type: string}}
    runToChange:
      name: run
      in: path
      required: true
      description: An id or a unique prefix. `last` gets 409.
      schema: {type: string}
    project:
      name: project
      in: query
      description: Whose flow the name means; empty for one with no project
      schema: {type: string}
    folder:
      name: folder
      in: query
      description: On the socket, prefers the flow of this folder's project
      schema: {type: string}
    flow: {name: flow, in: path, required: true, description: NAME or shared/NAME, schema: {type: string}}
    trigger: {name: trigger, in: path, required: true, schema: {type: string}}
    lease: {name: lease, in: path, required: true, description: "RUN-ATTEMPT, by their ids", schema: {type: string}}
    delivery: {name: delivery, in: path, required: true, schema: {type: integer}}
    wait: {name: wait, in: query, description: Reply when the run ends, schema: {type: boolean}}
    stream: {name: stream, in: query, description: Reply with a stream, schema: {type: boolean}}
    limit: {name: limit, in: query, schema: {type: integer, default: 20, minimum: 1, maximum: 1000}}
    before: {name: before, in: query, description: The last page's next, schema: {type: integer}}

  requestBodies:
    Decision:
      content:
        application/json:
          schema:
            properties:
              question:
                type: string
                description: A step's waiting.question. Without it or `step`, only a run's first is answered.
              step: {type: string, description: Answer only what this step asks}
              comment: {type: string}
              input: {type: object, description: For an approval's inputs}
              input_text: {type: object, description: "The same as text, read as their types"}
              by: {type: string}

  responses:
    Error:
      description: An error. A 503 has Retry-After.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    Refusal:
      description: A run limit or a rate refuses it for now
      headers: {Retry-After: {description: Seconds, schema: {type: integer}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    Stream:
      description: JSON lines, each with `event`. Raw bytes follow an `output` line.
      content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/EventLine"}}}
    Run:
      description: The run
      content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
    Answered:
      description: The run, and the question that was answered
      content: {application/json: {schema: {$ref: "#/components/schemas/AnsweredRun"}}}
    Trigger:
      description: The trigger
      content: {application/json: {schema: {$ref: "#/components/schemas/Trigger"}}}
    Delivery:
      description: The delivery
      content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}
    Token:
      description: The token
      content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
    Pool:
      description: The pool
      content: {application/json: {schema: {$ref: "#/components/schemas/Pool"}}}
    Deleted:
      description: It is deleted
      content: {application/json: {schema: {required: [deleted]}}}
    Receipt:
      description: It is accepted
      content:
        application/json:
          schema:
            required: [receipt_id, duplicate, run_ids]
            properties:
              receipt_id: {type: string}
              outcome: {enum: [matched, unmatched], description: For an event}
              duplicate: {type: boolean}
              run_ids: {type: array, items: {type: string}}
              queued_ids: {type: array, items: {type: string}, description: Those of run_ids that wait}
              earlier_run_ids: {type: array, items: {type: string}}
              errors: {type: array, items: {required: [flow, status, message]}}
    Limits:
      description: The limits and their use
      content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}

  schemas:
    Time: {type: string, format: date-time}
    TimeOrNull: {type: [string, "null"], format: date-time}
    Duration: {type: [number, string], description: "Seconds, or text such as 1h30m"}
    Scopes: {type: array, items: {enum: [read, run, signal, approve, admin]}}
    Project:
      type: [string, "null"]
      description: A flow's `project`, its origin as host/path, or its repository's path; null if unknown
    ErrorReply:
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/ErrorBody"}
    ErrorBody:
      description: An error may have further details, which depend on its code
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        limit:
          type: string
          description: >-
            With run_limit: max_concurrent_runs, max_runs_per_window, cooldown_seconds, queue_full,
            drain, or waiting_line where earlier callers wait for a slot. With rate_limit: the rate's name.
        retry_after_seconds: {type: number}
        blocking_runs: {type: array, items: {type: string}}
        allowed_at: {$ref: "#/components/schemas/Time"}
        fields: {additionalProperties: {type: string}, description: A message for each bad input or limit}
        file: {type: string, description: "With not_applied: the file that the name means"}
        command: {type: string, description: "With retry_needs_shell: what to run there"}
        question: {type: string, description: "With confirm_question: the one that is open now"}
        step: {type: string, description: "With confirm_question: the step that asks it"}
        run_id: {type: string}
    Files:
      description: A flow's file and then its child files, with absolute paths
      type: array
      items:
        required: [path, text]
        properties:
          path: {type: string}
          text: {type: string}
          flow: {type: string, description: "In the first: which of the flows that it lists"}
    StatedLimits:
      description: Zero means no limit
      properties:
        max_concurrent_runs: {type: integer, minimum: 0}
        max_runs_per_window: {type: integer, minimum: 0}
        window_seconds: {$ref: "#/components/schemas/Duration"}
        cooldown_seconds: {$ref: "#/components/schemas/Duration"}
        key: {type: [string, "null"]}
        on_limit: {enum: [refuse, queue, latest, cancel_older]}
    Queued:
      required: [id, flow, key, position, trigger, attached, limit, queued_at]
      properties:
        id: {type: string, description: That its run will have}
        flow: {type: string}
        project: {$ref: "#/components/schemas/Project"}
        key: {type: [string, "null"], description: Its value of run_limits.key}
        position: {type: integer, description: "In its line, from 1"}
        trigger: {type: string}
        asked_by: {type: [string, "null"], description: "A trigger, a token or a caller's folder"}
        attached: {type: boolean, description: It leaves the line when its caller goes}
        limit: {type: string, description: "What holds its line back: a limit, or debounce_seconds"}
        allowed_at: {$ref: "#/components/schemas/TimeOrNull"}
        queued_at: {$ref: "#/components/schemas/Time"}
    Pool:
      required: [name, size, in_use, waiting, holders, waiters]
      properties:
        name: {type: string}
        size: {type: integer}
        in_use: {type: integer}
        waiting: {type: integer}
        holders: {$ref: "#/components/schemas/Places"}
        waiters: {$ref: "#/components/schemas/Places"}
    Places:
      description: The first 100, in order of arrival
      type: array
      items:
        required: [run_id, flow, step, since]
        properties:
          run_id: {type: string}
          flow: {type: string}
          step: {type: string}
          since: {$ref: "#/components/schemas/Time"}
    Lease:
      required: [id, run_id, flow, host, fence, lease_seconds, granted_at, renewed_at, expires_at]
      properties:
        id: {type: string}
        run_id: {type: string}
        flow: {type: string}
        host: {type: string}
        fence: {type: integer}
        lease_seconds: {type: number}
        granted_at: {$ref: "#/components/schemas/Time"}
        renewed_at: {$ref: "#/components/schemas/TimeOrNull"}
        expires_at: {$ref: "#/components/schemas/Time", description: Unless it is renewed}
    RunOptions:
      properties:
        files: {$ref: "#/components/schemas/Files", description: Instead of a stored flow; needs admin}
        idempotency_key: {type: string}
        wait_for_slot: {type: [boolean, number, string], description: "true, or the longest wait; 0 never waits"}
        no_retry: {type: boolean}
        executor: {enum: [local, slurm]}
    NewRun:
      allOf: [$ref: "#/components/schemas/RunOptions"]
      properties:
        flow:
          type: string
          description: >-
            With `files`, which are then the caller's own of that name: the applied flow if it is from
            the same place, the files if none is applied, and else ambiguous_flow.
        project: {type: string, description: Whose flow the name means; empty for one with no project}
        version: {type: integer}
        applied_only: {type: boolean, description: Refuse a flow that was only ever run from a file}
        exec_limits:
          $ref: "#/components/schemas/StatedLimits"
          description: From flowctl exec alone, laid over the limits last stated for its name
        input: {type: object}
        input_text: {type: object, additionalProperties: {type: string}}
        arguments: {type: array, items: {type: string}, description: Read as $@; needs admin}
        only: {type: array, items: {type: string}, description: The steps to run; needs admin}
        from: {type: string, description: The step to start at; needs admin}
        force: {type: boolean, description: Run steps that are up to date}
        dry_run: {type: boolean, description: "Reply with the steps and the admission, and keep nothing"}
    Failure:
      type: [object, "null"]
      required: [type, message]
      properties:
        type: {type: string}
        message: {type: string}
        step: {type: [string, "null"]}
    RunSummary:
      required:
        [id, flow, project, folder, version, org, status, trigger, parent_id, error, created_at, started_at,
         finished_at, retry_of, notices]
      properties:
        id: {type: string}
        flow: {type: string}
        project: {$ref: "#/components/schemas/Project"}
        folder: {type: [string, "null"], description: That of its flow's file}
        version: {type: integer}
        org: {type: string}
        status:
          description: QUEUED, SUPERSEDED and REFUSED are of a request that is no run, and is not listed
          enum:
            [PENDING, RUNNING, PAUSED, WAITING_APPROVAL, SUCCEEDED, FAILED, CANCELLED, QUEUED, SUPERSEDED, REFUSED]
        queued_at: {$ref: "#/components/schemas/TimeOrNull", description: When it began to wait for a slot}
        host: {type: [string, "null"], description: "The runner, where its command ran on another machine"}
        trigger: {enum: [cli, api, retry, child, schedule, backfill, event, webhook]}
        scheduled_at: {type: [string, "null"], description: "Its slot, in the schedule's zone"}
        passed_on_retry: {type: boolean, description: A step succeeded only at a later attempt}
        parent_id: {type: [string, "null"]}
        retry_of: {type: [string, "null"]}
        error: {$ref: "#/components/schemas/Failure"}
        created_at: {$ref: "#/components/schemas/Time"}
        started_at: {$ref: "#/components/schemas/TimeOrNull"}
        finished_at: {$ref: "#/components/schemas/TimeOrNull"}
        notices: {type: array, items: {type: string}}
        cancel_requested: {enum: [graceful, forced, null], description: "Forced also stops `finally`"}
        retried_by: {type: array, items: {type: string}, description: Its retries; not with `brief`}
    Step:
      required:
        [id, name, kind, status, parent, run_id, visit, error, started_at, finished_at, reused,
         item, cached, why_it_ran,
         next_attempt_at, max_attempts, waiting, progress, child_run_id, attempts]
      properties:
        id: {type: [integer, "null"]}
        parent: {type: [integer, "null"]}
        name: {type: string}
        kind: {enum: [run, parallel, for_each, flow, approval, pause, sleep, need, service, server]}
        status:
          enum:
            [PENDING, RUNNING, RETRYING, SLEEPING, PAUSED, WAITING_APPROVAL, SUCCEEDED, FAILED, SKIPPED, CANCELLED]
        output: {}
        error: {$ref: "#/components/schemas/Failure"}
        next_attempt_at: {$ref: "#/components/schemas/TimeOrNull"}
        item: {type: [string, "null"], description: "The values of an item, in short"}
        reused: {type: boolean}
        continue_on_error: {type: boolean, description: "In a whole run, for a step that may fail."}
        cached: {type: boolean, description: No command ran as it was up to date}
        why_it_ran: {type: [string, "null"], description: For a step with sources}
        waiting:
          type: [object, "null"]
          required: [until]
          properties:
            question: {type: string, description: The id of this wait for an approval}
            inputs: {type: object, description: What the answer must hold}
            message: {type: string}
            signal: {type: string}
            correlation: {type: string}
            pool: {type: string, description: The pool in which it waits for a place}
            holders: {type: array, items: {type: string}, description: The runs that hold its places}
            until: {$ref: "#/components/schemas/TimeOrNull"}
        attempts: {type: array, items: {$ref: "#/components/schemas/Attempt"}}
        condition: {$ref: "#/components/schemas/Attempt", description: "Its `if` command, once that has run"}
        asked: {type: string, description: "An approval's question, also after it has ended"}
        run_id: {type: string}
        visit: {type: integer}
        max_attempts: {type: integer}
        started_at: {$ref: "#/components/schemas/TimeOrNull"}
        finished_at: {$ref: "#/components/schemas/TimeOrNull"}
        child_run_id: {type: [string, "null"]}
        progress: {type: [object, "null"], required: [done, total], properties: {done: {type: integer}, total: {type: integer}}}
    Attempt:
      required:
        [number, status, exit_code, error, started_at, finished_at, id, child_run_id]
      properties:
        number: {type: integer}
        status: {enum: [RUNNING, SUCCEEDED, FAILED, CANCELLED]}
        exit_code: {type: [integer, "null"]}
        cpu_ms: {type: [integer, "null"]}
        peak_memory_bytes: {type: [integer, "null"]}
        error: {$ref: "#/components/schemas/Failure"}
        started_at: {$ref: "#/components/schemas/TimeOrNull"}
        finished_at: {$ref: "#/components/schemas/TimeOrNull"}
        id: {type: integer}
        child_run_id: {type: [string, "null"]}
        job: {description: On Slurm, required: [id, node, reason], properties: {id: {type: [string, "null"]}, node: {type: [string, "null"]}, reason: {type: [string, "null"]}}}
    TriggerSettings:
      properties:
        flow: {type: string}
        name: {type: [string, "null"]}
        cron: {type: string}
        timezone: {type: string}
        catch_up: {enum: [all, latest, none]}
        at: {$ref: "#/components/schemas/Time"}
        event: {type: string}
        webhook: {enum: [standard, github, sapiom]}
        events: {type: array, items: {type: string}}
        match: {type: object}
        debounce_seconds: {$ref: "#/components/schemas/Duration"}
        input: {type: object}
    Trigger:
      allOf: [$ref: "#/components/schemas/TriggerSettings"]
      required:
        [id, name, flow, project, org, kind, status, declared, last_run_at, next_run_at, created_at,
         last_run_id]
      properties:
        id: {type: string}
        kind: {enum: [cron, at, event, webhook]}
        status: {enum: [active, paused, done]}
        last_run_at: {$ref: "#/components/schemas/TimeOrNull"}
        next_run_at: {$ref: "#/components/schemas/TimeOrNull"}
        path: {type: string, description: Where to POST a hook}
        behind_since: {$ref: "#/components/schemas/TimeOrNull"}
        secret: {type: string, description: "A hook's, when it is made or rotated"}
        project: {$ref: "#/components/schemas/Project"}
        flow: {type: string}
        name: {type: [string, "null"]}
        org: {type: string}
        declared: {type: boolean}
        created_at: {$ref: "#/components/schemas/Time"}
        last_run_id: {type: [string, "null"]}
        notices: {type: array, items: {type: string}}
    Delivery:
      required:
        [id, created_at, trigger_id, kind, flow, project, outcome, status, message, run_id, trigger_name,
         event, event_id, receipt_id, scheduled_at, retry_at, replay_of]
      properties:
        id: {type: integer}
        outcome: {enum: [started, queued, superseded, cancelled, refused, failed, missed, ignored, unmatched]}
        status: {type: integer, description: An HTTP status}
        run_id: {type: [string, "null"]}
        payload: {}
        project: {$ref: "#/components/schemas/Project"}
        created_at: {$ref: "#/components/schemas/Time"}
        kind: {type: string}
        trigger_id: {type: [string, "null"]}
        trigger_name: {type: [string, "null"]}
        flow: {type: [string, "null"]}
        message: {type: string}
        event: {type: [string, "null"]}
        event_id: {type: [string, "null"]}
        receipt_id: {type: [string, "null"]}
        scheduled_at: {$ref: "#/components/schemas/TimeOrNull"}
        retry_at: {$ref: "#/components/schemas/TimeOrNull"}
        replay_of: {type: [integer, "null"]}
        other_run_ids:
          description: The runs of the same firing, from its original and its replays. Not in a replay's reply.
          type: array
          items: {type: string}
    Token:
      required: [id, name, org, scopes, created_at]
      properties:
        id: {type: string}
        name: {type: string}
        org: {type: string}
        scopes: {$ref: "#/components/schemas/Scopes"}
        created_at: {$ref: "#/components/schemas/Time"}
        token: {type: string, description: Only when it is made}
        revoked: {type: boolean}
    ListedRun:
      description: With `brief`, it has neither input nor output
      allOf: [$ref: "#/components/schemas/RunSummary"]
      properties:
        input: {type: object, description: "An exec's arguments show only on the socket"}
        output: {}
    Run:
      allOf: [$ref: "#/components/schemas/RunSummary"]
      required: [input, output, steps]
      properties:
        input: {type: object}
        output: {}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        checkpoints:
          description: Those of the run and its retries, where there are any
          type: array
          items:
            required: [key, step, created_at, stdout_bytes]
            properties:
              key: {type: string}
              step: {type: string}
              created_at: {type: string}
              stdout_bytes: {type: integer}
    AnsweredRun:
      allOf: [$ref: "#/components/schemas/Run"]
      required: [answered]
      properties:
        answered: {required: [question, step, message], properties: {question: {type: string}, step: {type: string}, message: {type: string}}}
    RunList:
      required: [runs, next]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/ListedRun"}}
        next: {type: [integer, "null"]}
    LogMatch:
      type: object
      required: [run_id, flow, project, step, attempt, attempt_id, stream, time, line_offset, offset, length, text]
      properties:
        run_id: {type: string}
        flow: {type: string}
        project: {type: [string, "null"]}
        step: {type: string}
        attempt: {type: integer, description: Its number}
        attempt_id: {type: integer}
        stream: {enum: [stdout, stderr]}
        time: {type: [string, "null"]}
        line_offset: {type: integer, description: Of the line in the attempt's log}
        offset: {type: integer, description: Of the line's first match}
        length: {type: integer}
        text: {type: string}
    Tally:
      required: [succeeded, failed, cancelled, passed_on_retry, success_rate, median_ms, p95_ms]
      properties:
        succeeded: {type: integer}
        failed: {type: integer}
        cancelled: {type: integer}
        passed_on_retry: {type: integer}
        success_rate: {type: [number, "null"]}
        median_ms: {type: [integer, "null"]}
        p95_ms: {type: [integer, "null"]}
    StatsPoint:
      allOf: [$ref: "#/components/schemas/Tally"]
      required: [start]
      properties:
        start: {$ref: "#/components/schemas/Time"}
    StepStats:
      allOf: [$ref: "#/components/schemas/Tally"]
      required: [step, kind, points]
      properties:
        step: {type: string}
        kind: {type: string}
        points: {type: array, items: {$ref: "#/components/schemas/StatsPoint"}}
    FlowStats:
      allOf: [$ref: "#/components/schemas/Tally"]
      required: [flow, project, points]
      properties:
        flow: {type: string}
        project: {$ref: "#/components/schemas/Project"}
        points: {type: array, items: {$ref: "#/components/schemas/StatsPoint"}}
        steps: {type: array, items: {$ref: "#/components/schemas/StepStats"}}
    Stats:
      required: [from, to, interval_seconds, flows]
      properties:
        from: {$ref: "#/components/schemas/Time"}
        to: {$ref: "#/components/schemas/Time"}
        interval_seconds: {type: integer}
        flows: {type: array, items: {$ref: "#/components/schemas/FlowStats"}}
    Work:
      required: [run_id, flow, project, step, since]
      properties:
        run_id: {type: string}
        flow: {type: string}
        project: {$ref: "#/components/schemas/Project"}
        step: {type: [string, "null"]}
        since: {$ref: "#/components/schemas/Time"}
    LiveAttempt:
      allOf: [$ref: "#/components/schemas/Work"]
      required: [attempt, pid, cpu_ms, memory_bytes]
      properties:
        attempt: {type: integer}
        pid: {type: [integer, "null"]}
        cpu_ms: {type: [integer, "null"]}
        memory_bytes: {type: [integer, "null"]}
        job: {type: object, description: On Slurm}
    LiveWait:
      allOf: [$ref: "#/components/schemas/Work"]
      required: [kind, reason, until]
      properties:
        kind: {enum: [approval, signal, sleep, retry, worker, pool, slot, sandbox]}
        reason: {type: string}
        until: {$ref: "#/components/schemas/TimeOrNull"}
    Activity:
      required: [attempts, waits, more, drains]
      properties:
        attempts: {type: array, items: {$ref: "#/components/schemas/LiveAttempt"}}
        waits: {type: array, items: {$ref: "#/components/schemas/LiveWait"}}
        more: {type: boolean}
        drains: {type: array, items: {$ref: "#/components/schemas/Drain"}}
    Drain:
      required: [id, org, flow, project, since, reason, in_flight, runs]
      properties:
        id: {type: integer}
        org: {type: [string, "null"]}
        flow: {type: [string, "null"]}
        project: {$ref: "#/components/schemas/Project"}
        since: {$ref: "#/components/schemas/Time"}
        reason: {type: [string, "null"]}
        in_flight: {type: integer}
        runs: {type: array, items: {$ref: "#/components/schemas/RunSummary"}}
    DrainList:
      required: [drains]
      properties:
        drains: {type: array, items: {$ref: "#/components/schemas/Drain"}}
        resumed: {type: boolean}
    Slot:
      required: [scheduled_at, run_id, status, started]
      properties:
        scheduled_at: {type: string}
        run_id: {type: [string, "null"]}
        status: {type: [string, "null"]}
        started: {type: boolean}
    SlotList:
      required: [flow, trigger_id, slots]
      properties:
        flow: {type: string}
        trigger_id: {type: string}
        slots: {type: array, items: {$ref: "#/components/schemas/Slot"}}
    WaitingStep:
      allOf: [$ref: "#/components/schemas/Step"]
      required: [flow]
      properties:
        flow: {type: string}
        project: {$ref: "#/components/schemas/Project"}
    WaitingList:
      required: [steps, next]
      properties:
        steps: {type: array, items: {$ref: "#/components/schemas/WaitingStep"}}
        next: {type: [integer, "null"]}
    EventLine:
      description: A line of a stream. api.md says which keys each event has.
      required: [event]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        times: {type: array, items: {required: [offset, time], properties: {offset: {type: integer}, time: {type: string}}}}
        event: {enum: [waiting, heartbeat, joined, run, attempt_started, output, attempt_ended, step, changed, end, error]}
        run: {anyOf: [{$ref: "#/components/schemas/Run"}, {$ref: "#/components/schemas/RunSummary"}]}
        step: {anyOf: [{$ref: "#/components/schemas/Step"}, {type: string}]}
        attempt: {type: integer}
        number: {type: integer}
        max_attempts: {type: integer}
        run_id: {type: string}
        step_id: {type: integer}
        prefixed: {type: boolean}
        item: {type: [string, "null"]}
        stream: {enum: [stdout, stderr]}
        offset: {type: integer}
        line: {type: integer}
        bytes: {type: integer}
        result: {$ref: "#/components/schemas/Attempt"}
        runs: {type: array, items: {type: string}}
        status: {type: integer}
        error: {$ref: "#/components/schemas/ErrorBody"}
    RunLimits:
      description: Zero means no limit
      required: [max_concurrent_runs, max_runs_per_window, window_seconds, cooldown_seconds, key, on_limit]
      properties:
        max_concurrent_runs: {type: integer}
        max_runs_per_window: {type: integer}
        window_seconds: {type: number}
        cooldown_seconds: {type: number}
        on_limit: {enum: [refuse, queue, latest, cancel_older]}
        key: {type: [string, "null"]}
    Budget:
      required:
        [key, in_progress, holders, started_in_window, window_slides_at, last_started_at, allowed, allowed_at,
         refusal, waiting]
      properties:
        key: {type: [string, "null"]}
        in_progress: {type: integer}
        holders: {type: array, items: {type: string}}
        waiting: {type: integer, description: The requests in its line}
        started_in_window: {type: integer}
        window_slides_at: {$ref: "#/components/schemas/TimeOrNull"}
        last_started_at: {$ref: "#/components/schemas/TimeOrNull"}
        allowed: {type: boolean}
        allowed_at: {$ref: "#/components/schemas/TimeOrNull"}
        refusal: {type: [string, "null"]}
    Limits:
      description: It also has the keys of its first budget
      allOf: [$ref: "#/components/schemas/Budget"]
      required: [flow, project, version, run_limits, pinned, budgets]
      properties:
        flow: {type: string}
        project: {$ref: "#/components/schemas/Project"}
        version: {type: integer}
        run_limits: {$ref: "#/components/schemas/RunLimits"}
        pinned: {$ref: "#/components/schemas/StatedLimits", description: Only those that are pinned}
        budgets: {type: array, items: {$ref: "#/components/schemas/Budget"}}
    FlowSummary:
      required: [name, project, description, version, applied, path, run_limits, pinned, in_flight, last_run]
      properties:
        name: {type: string}
        project: {$ref: "#/components/schemas/Project"}
        description: {type: string}
        version: {type: integer}
        applied: {type: boolean}
        path: {type: string}
        run_limits: {$ref: "#/components/schemas/RunLimits"}
        pinned: {$ref: "#/components/schemas/StatedLimits", description: Only those that are pinned}
        in_flight: {type: integer}
        last_run: {anyOf: [{$ref: "#/components/schemas/RunSummary"}, type: "null"]}
        stated_version: {type: integer, description: The current version before any limit was pinned}
        recent_runs:
          description: With `recent`; newest first
          type: array
          items:
            required: [id, status, created_at, started_at, finished_at]
            properties:
              id: {type: string}
              status: {type: string}
              created_at: {$ref: "#/components/schemas/Time"}
              started_at: {$ref: "#/components/schemas/TimeOrNull"}
              finished_at: {$ref: "#/components/schemas/TimeOrNull"}
    FlowList:
      required: [flows]
      properties:
        flows: {type: array, items: {$ref: "#/components/schemas/FlowSummary"}}
    Version:
      required: [version, current, created_at, path, run_limits]
      properties:
        version: {type: integer}
        current: {type: boolean}
        created_at: {$ref: "#/components/schemas/Time"}
        path: {type: string}
        run_limits: {$ref: "#/components/schemas/RunLimits"}
    VersionList:
      required: [versions]
      properties:
        versions: {type: array, items: {$ref: "#/components/schemas/Version"}}
    StoredFlow:
      required: [name, project, version, current, created_at, path, pinned, definition]
      properties:
        name: {type: string}
        project: {$ref: "#/components/schemas/Project"}
        version: {type: integer}
        current: {type: boolean}
        created_at: {$ref: "#/components/schemas/Time"}
        path: {type: string}
        pinned: {$ref: "#/components/schemas/StatedLimits", description: Only those that are pinned}
        definition: {type: object, description: As schema/flow.schema.json describes}
        yaml: {type: string}
