openapi: 3.1.0
info:
  title: Impel
  version: "1"
  description: >-
    Queues benchmark runs of Objective-C runtimes, executes them one at a time, and streams what they measure.
    Later versions may add keys to any response. Each GET route also answers HEAD.
security:
  - token: []
  - {}
paths:
  /v1/runs:
    post:
      operationId: startRun
      summary: Queue a run
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RunOrder" }
            example: { scenario: mixed, policy: slow-grow, duration: 200ms }
      responses: &submitted
        "202":
          description: Queued
          headers:
            Location: { required: true, schema: { type: string } }
          content:
            application/json:
              schema:
                allOf: [{ $ref: "#/components/schemas/Run" }]
                required: [ahead]
                properties:
                  ahead: { type: integer, description: Entries that come before this one }
        "400": { $ref: "#/components/responses/BadInput" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/QueueFull" }
        default: { $ref: "#/components/responses/Refused" }
    get:
      operationId: listRuns
      summary: List runs, comparisons and ramps, newest first, without their results
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 0 } }
      responses:
        "200":
          description: The list
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
        "400": { $ref: "#/components/responses/BadInput" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/comparisons:
    post:
      operationId: startComparison
      summary: Queue a comparison, as one entry, which is then read and cancelled under /v1/runs
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ComparisonOrder" }
            example:
              workloads: [{ scenario: hot }]
              options: { policies: [rehash, slow-grow], counts_only: true }
      responses: *submitted
  /v1/ramps:
    post:
      operationId: startRamp
      summary: Queue a ramp, as one entry, which is then read and cancelled under /v1/runs
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RampOrder" }
            example: { scenario: category-storm, options: { role: attach, rates: [1000, 2000], budget: 200ms } }
      responses: *submitted
  /v1/runs/{id}:
    parameters: &id
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: readRun
      summary: Read a run, with its result once there is one
      responses: &run
        "200":
          description: The run
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Run" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Refused" }
    delete:
      operationId: cancelRun
      summary: Cancel a run, waiting up to 3 seconds for it to end; one that has ended stays as it is
      responses: *run
  /v1/runs/{id}/events:
    parameters: *id
    get:
      operationId: followRun
      summary: Stream a run's events
      responses:
        "200":
          description: >-
            Server-sent events. A run sends `sample` (a Sample) ten times a second, and a comparison `progress` (a
            Progress) as its runs end. A ramp sends `step` (the Ramp so far) after each step. The last is always `result` (an Ending), and then the stream closes.
          content:
            text/event-stream:
              schema: { type: string }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/runs/{id}/timeline:
    parameters: *id
    get:
      operationId: readTimeline
      summary: Read a run's samples so far, merged down to at most 160, without histogram buckets
      responses:
        "200":
          description: The timeline
          content:
            application/json:
              schema:
                type: object
                required: [format, samples]
                properties:
                  format: { type: integer }
                  samples: { type: array, maxItems: 160, items: { $ref: "#/components/schemas/Sample" } }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/runs/{id}/report:
    parameters: *id
    get:
      operationId: readReport
      summary: Read the report of a comparison or a ramp that has a result; any other entry has none
      responses:
        "200": { description: "The page that `--html` writes", content: { text/html: {} } }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Refused" }
  /v1/traces:
    post:
      operationId: uploadTrace
      summary: Upload a recording, or a message log in Apple's format
      parameters:
        - { name: name, in: query, schema: { type: string, minLength: 1, maxLength: 200, default: upload } }
      requestBody:
        required: true
        content:
          application/octet-stream:
            example: "- NSString NSObject description\n"
      responses:
        "201":
          description: Stored
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Trace" }
        "400": { $ref: "#/components/responses/BadInput" }
        "413": { $ref: "#/components/responses/TooLarge" }
        default: { $ref: "#/components/responses/Refused" }
    get:
      operationId: listTraces
      summary: List the uploaded traces, oldest first
      responses:
        "200":
          description: The list
          content:
            application/json:
              schema:
                type: object
                required: [traces]
                properties:
                  traces: { type: array, items: { $ref: "#/components/schemas/Trace" } }
        default: { $ref: "#/components/responses/Refused" }
  /v1/catalog:
    get:
      operationId: readCatalog
      summary: List the workloads and runtimes that can be named
      responses:
        "200":
          description: The catalog. The first runtime, and the first of each list of choices, is the default.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Catalog" }
        default: { $ref: "#/components/responses/Refused" }
  /metrics:
    get:
      operationId: scrape
      summary: Metrics for Prometheus
      security: []
      responses:
        "200": { description: "The text format, version 0.0.4", content: { text/plain: {} } }
        default: { $ref: "#/components/responses/Refused" }
  /healthz:
    get:
      operationId: checkHealth
      summary: Whether the server answers
      security: []
      responses:
        "200":
          description: It does
          content:
            application/json:
              schema:
                type: object
                required: [status, version]
                properties: { status: { const: ok }, version: { type: string } }
        default: { $ref: "#/components/responses/Refused" }
  /:
    get:
      operationId: readPage
      summary: The live page
      security: []
      responses:
        "200": { description: The page, content: { text/html: {} } }
        default: { $ref: "#/components/responses/Refused" }
  /report:
    get:
      operationId: readReportViewer
      summary: A page that shows the report that `#run=ID` names, with the token that the live page has stored
      security: []
      responses:
        "200": { description: The page, content: { text/html: {} } }
        default: { $ref: "#/components/responses/Refused" }
  /assets/{file}:
    get:
      operationId: readAsset
      summary: A part of the live page
      security: []
      parameters:
        - { name: file, in: path, required: true, schema: { type: string }, example: page.css }
      responses:
        "200": { description: The file, content: { text/css: {}, text/javascript: {}, image/svg+xml: {} } }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/Refused" }
  /openapi.yaml:
    get:
      operationId: readDescription
      summary: This document
      security: []
      responses:
        "200": { description: The document, content: { application/yaml: {} } }
        default: { $ref: "#/components/responses/Refused" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: Needed if the server was given a token }
  responses:
    BadInput:
      description: The message names the place and, for an unknown name, a valid spelling if one is near
      content: &error
        application/json:
          schema:
            type: object
            required: [error]
            properties: { error: { type: string } }
    NotFound: { description: There is no such thing, content: *error }
    TooLarge: { description: The body is over its limit, content: *error }
    QueueFull:
      description: The queue is full
      headers:
        Retry-After: { required: true, schema: { type: integer } }
      content: *error
    Refused:
      description: >-
        401: the token is missing or wrong. 403: a foreign Origin, or a non-local Host on a server without a token.
        500: a stored file is damaged. 503: too many connections, or the server is stopping. 507: the disk is full.
      content: *error
  schemas:
    Workload:
      type: object
      oneOf: [{ required: [scenario] }, { required: [trace] }]
      properties:
        scenario: &scenario
          type: [string, object]
          description: A name from the catalog, or a whole scenario with the keys of a scenario file
        trace: &trace { type: string, description: An uploaded trace's id }
        set: &set { type: array, items: { type: string }, examples: [[attach.rate=5000]], description: As --set }
    RunOrder:
      allOf: [{ $ref: "#/components/schemas/Workload" }]
      additionalProperties: false
      properties:
        scenario: *scenario
        trace: *trace
        set: *set
        runtime: { type: string, description: A name from the catalog }
        policy: { type: string, examples: ["rehash:initial=8"] }
        invalidation: { type: string }
        associations: { type: string }
        rcu: { enum: [rseq, epoch] }
        threads: { type: integer, minimum: 1, description: The senders; other roles keep their counts }
        duration: { type: string, examples: [5s, 100 milliseconds] }
        passes: { type: integer, minimum: 1, description: "Instead of a duration: a trace this many times" }
        seed: { type: integer, minimum: 0 }
    ComparisonOrder:
      type: object
      required: [workloads]
      additionalProperties: false
      properties:
        workloads: { type: array, minItems: 1, maxItems: 64, items: { $ref: "#/components/schemas/Workload" } }
        runtimes: &names { type: array, items: { type: string } }
        options:
          type: object
          description: As the flags of `impel compare`
          properties:
            policies: *names
            sweep: { type: array, items: { type: string }, examples: [["rehash:initial=2,4:fill=0.5,0.75"]] }
            invalidations: *names
            associations: *names
            rcus: *names
            threads: { type: array, items: { type: integer } }
            counts_only: { type: boolean }
            scaling: { type: boolean }
            budget: { type: string, examples: [30s], description: The most time for each workload }
            needs_verdicts: { type: boolean, description: Go past the budget until a verdict is possible }
            blocks: { type: integer }
            duration: { type: string, description: Of each timed run }
            passes: { type: integer }
            seed: { type: integer }
            margin: { type: [number, string], examples: [0.05, 5%] }
            alpha: { type: [number, string] }
    RampOrder:
      allOf: [{ $ref: "#/components/schemas/Workload" }]
      required: [options]
      additionalProperties: false
      properties:
        scenario: *scenario
        trace: *trace
        set: *set
        runtimes: *names
        options:
          type: object
          description: As the flags of `impel ramp`
          required: [role]
          properties:
            role: { type: string, description: "A role of the workload, or threads" }
            rates: { type: array, maxItems: 100, items: { type: number } }
            budget: { type: string, examples: [30s] }
            fail_below: { type: number }
            policies: *names
            invalidations: *names
            associations: *names
            rcus: *names
            threads: { type: integer }
            seed: { type: integer }
    State: { enum: [queued, running, passed, failed, crashed, cancelled] }
    Run:
      type: object
      required: [format, id, number, kind, state, submitted_at, request]
      properties:
        format: { type: integer }
        id: { type: string }
        number: { type: integer, description: Counts up in order of submission }
        kind: { enum: [run, comparison, ramp] }
        state: { $ref: "#/components/schemas/State" }
        reason: { type: string, description: Why it did not pass }
        submitted_at: &time { type: string, format: date-time }
        started_at: *time
        finished_at: *time
        request: { type: object, description: What was asked for with the defaults filled in }
        headline: { type: object, additionalProperties: { type: number }, description: A few figures for lists }
        answer: { $ref: "#/components/schemas/Answers" }
        result:
          anyOf:
            - { $ref: "#/components/schemas/Result" }
            - { $ref: "#/components/schemas/Comparison" }
            - { $ref: "#/components/schemas/Ramp" }
    Ending:
      type: object
      description: If there is a result, its keys are in this object too
      required: [id, state]
      properties:
        id: { type: string }
        state: { $ref: "#/components/schemas/State" }
        reason: { type: string }
    Figures:
      type: object
      description: What was not measured is null
      required: [sends, attaches, association_ops, violations, cache, timings]
      properties:
        sends: { type: integer }
        violations: { type: integer }
        attaches: &count { type: [integer, "null"] }
        swizzles: *count
        association_ops: *count
        cache:
          type: object
          required: [misses, bytes, retired]
          properties: { misses: *count, growths: *count, bytes: *count, retired: *count, retired_bytes: *count }
        timings:
          type: object
          description: By instrument, such as cost, latency, attach or grace_period
          additionalProperties: { $ref: "#/components/schemas/Histogram" }
    Histogram:
      type: object
      required: [count, mean_ns, p50_ns, p99_ns, p999_ns, max_ns]
      properties:
        buckets:
          type: array
          description: Each is a lower edge in picoseconds and a count
          items: { type: array, items: { type: integer }, minItems: 2, maxItems: 2 }
      additionalProperties: { type: number }
    Sample:
      description: One interval. A run's samples add up to its result.
      allOf: [{ $ref: "#/components/schemas/Figures" }]
      required: [phase, elapsed_seconds, interval_seconds, progress]
      properties:
        phase: { enum: [setting_up, warming_up, measuring] }
        elapsed_seconds: { type: number }
        interval_seconds: { type: number }
        progress: { type: number, minimum: 0, maximum: 1 }
    Result:
      description: The same document as `impel run --json` writes
      allOf: [{ $ref: "#/components/schemas/Figures" }]
      required: [format, workload, runtime, policy, rcu, threads, seed, machine]
      properties:
        format: { type: integer }
        workload: { type: string }
        runtime: { type: string }
        policy: { type: string }
        rcu: { type: string }
        threads: { type: integer }
        seed: { type: integer }
        machine: { type: object }
    Progress:
      type: object
      required: [stage, runs_done, runs, seconds_left]
      properties:
        stage: { type: string }
        runs_done: { type: integer }
        runs: { type: integer }
        seconds_left: { type: number, description: An upper bound }
        so_far:
          type: object
          description: After each block, the keys of a Comparison that a chart needs
          required: [blocks, margin, answer, rows]
          properties:
            blocks: { type: integer }
            margin: { type: number }
            answer: { $ref: "#/components/schemas/Answers" }
            rows: { type: array, items: { $ref: "#/components/schemas/ComparedRow" } }
    Answers:
      type: array
      description: What a comparison says to choose on each workload and then, if there are several, on `all workloads`
      items:
        type: object
        required: [workload, recommended, text]
        properties:
          workload: { type: string }
          recommended: { type: [string, "null"], description: Null if the choice does not matter or cannot be made }
          text: { type: string }
    ComparedRow:
      type: object
      required: [workload, side]
      properties:
        workload: { type: string }
        side: { type: string }
        misses: *count
        bytes: *count
        miss_causes:
          type: [object, "null"]
          description: They add up to the misses
          required: [first_use, dropped_by_growth, evicted, invalidated, not_cacheable]
        least: { type: [object, "null"], description: "The fewest misses, probes and bytes that any policy could have" }
        best: { type: boolean }
        replayed: { type: boolean, description: Whether the workload is a trace }
        added_seconds:
          type: [number, "null"]
          description: An estimate of what this side adds to the time of a trace's program, against the first side
        did_other_work: { type: boolean, description: "It skipped a role, so it has no ratios and is not the first side" }
        limitations: { type: array, description: "The roles that it skipped, emulated or fell behind on" }
        measurements:
          type: array
          items:
            type: object
            required: [metric, ns, judgement]
            properties:
              metric: { type: string, description: One of the catalog's measures }
              ns: { type: object, required: [median, lower_quartile, upper_quartile] }
              judgement:
                type: [object, "null"]
                description: This side's time over the first side's
                required: [ratio, low, high, verdict]
                properties:
                  verdict: { enum: [inconclusive, same, faster, slower] }
                  too_few_blocks: { type: boolean, description: "If so, low and high are only the range" }
                  within_timer_steps: { type: boolean, description: "If so, the timer is too coarse for an interval" }
    Comparison:
      type: object
      description: The same document as `impel compare --json` writes
      required: [format, machine, rows]
      properties:
        format: { type: integer }
        machine: { type: object }
        rows: { type: array, items: { $ref: "#/components/schemas/ComparedRow" } }
        budget_seconds: { type: [number, "null"] }
        answer: { $ref: "#/components/schemas/Answers" }
        advice: { type: string, description: What would settle the open verdicts }
        conclusion: { type: string, description: "It starts with Passed, Undecided or Failed" }
        options: { type: [object, "null"], description: As in the order }
        scenarios: { type: object, description: "Each by its name, with every default filled in" }
    Ramp:
      type: object
      description: The same document as `impel ramp --json` writes
      required: [format, role, finished, rows, conclusion]
      properties:
        finished: { type: boolean, description: "If not, these are the steps so far" }
        rows:
          type: array
          items:
            type: object
            required: [side, steps, sustained, limit, answer]
            properties:
              sustained: { type: [number, "null"], description: The highest load that passed }
              limit: { enum: [not_reached, runtime, threshold, harness, machine, unsupported, wrong_answers] }
              steps: { type: array, items: { type: object, required: [offered, achieved, kept_up] } }
    Trace:
      type: object
      required: [id, name, classes, bytes, uploaded_at]
      properties:
        id: { type: string }
        name: { type: string }
        classes: { type: integer }
        bytes: { type: integer }
        uploaded_at: *time
    Named:
      type: object
      required: [name, summary]
      properties: { name: { type: string }, summary: { type: string } }
    Catalog:
      type: object
      required: [workloads, runtimes, options, measures]
      properties:
        options:
          type: array
          description: The options whose choices a runtime lists, the policy first
          items:
            type: object
            required: [key, plural, title]
            properties:
              key: { type: string, description: In a RunOrder }
              plural: { type: string, description: "In a runtime, and in the options of a ComparisonOrder" }
              title: { type: string }
        measures:
          type: array
          description: What a comparison can time
          items: { type: object, required: [name, title] }
        workloads:
          type: array
          items:
            allOf: [{ $ref: "#/components/schemas/Named" }]
            required: [kind]
            properties: { kind: { enum: [scenario, trace] }, roles: *names }
        runtimes:
          type: array
          items:
            allOf: [{ $ref: "#/components/schemas/Named" }]
            required: [policies, invalidations, associations]
            properties:
              error: { type: string, description: Why it cannot be loaded }
              policies: &choices { type: array, items: { $ref: "#/components/schemas/Named" } }
              invalidations: *choices
              associations: *choices
