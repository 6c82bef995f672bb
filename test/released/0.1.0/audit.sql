-- The audit database after a `check` by dispatch-probe 0.1.0: the statement that created it, and every row.

DO $migrate$
DECLARE found_version integer;
BEGIN
  PERFORM pg_advisory_xact_lock(7310442901);
  IF to_regclass('audit_schema') IS NULL THEN
    IF to_regclass('audit_log') IS NOT NULL THEN
      RAISE EXCEPTION 'it has a table audit_log that belongs to another program';
    END IF;
    CREATE TABLE IF NOT EXISTS audit_schema (version integer PRIMARY KEY);
  END IF;
  SELECT coalesce(max(version), 0) INTO found_version FROM audit_schema;
  IF found_version > 1 THEN
    RAISE EXCEPTION 'its audit schema has version %, and this dispatch-probe knows up to 1', found_version;
  END IF;
  IF found_version <= 0 THEN CREATE TABLE audit_log (
     id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
     recorded_at timestamptz NOT NULL DEFAULT now(),
     run_id text NOT NULL,
     turn_id text NOT NULL,
     call_id text NOT NULL,
     agent text,
     plugin text,
     event_type text NOT NULL,
     outcome text NOT NULL CHECK (outcome IN ('success', 'failure')),
     duration_ms integer,
     arguments json,
     error text,
     UNIQUE (run_id, turn_id, call_id)
   );
   CREATE INDEX audit_log_by_run ON audit_log (run_id, id);
   CREATE TABLE audit_hooks (
     id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
     run_id text NOT NULL,
     call_id text NOT NULL,
     tool text NOT NULL,
     hook text NOT NULL CHECK (hook IN ('before', 'after'))
   );
   CREATE INDEX audit_hooks_by_run ON audit_hooks (run_id, id);
   CREATE FUNCTION audit_log_refuse_change() RETURNS trigger LANGUAGE plpgsql AS
     $refuse$ BEGIN RAISE EXCEPTION 'audit_log is append-only'; END $refuse$;
   CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log
     FOR EACH STATEMENT EXECUTE FUNCTION audit_log_refuse_change(); INSERT INTO audit_schema VALUES (1); END IF;
END $migrate$;

INSERT INTO audit_log (id, recorded_at, run_id, turn_id, call_id, agent, plugin, event_type, outcome, duration_ms, arguments, error) OVERRIDING SYSTEM VALUE VALUES
  ('1', '2026-12-29 06:26:03.708+00', '11b6590bd117', 'chatcmpl_f92b403d-dff0-4bb0-979c-8d76436aa59a', 'tool_search_code:dp11b6590bd117t1c000:dispatch_probe_control:1', 'smithers', NULL, 'tool.dispatch_probe_control', 'success', '106', '{"echo":"fee9e136-7a57-4c7d-be19-5d030b98c376"}', NULL),
  ('2', '2026-12-29 06:26:06.967+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c000:notes:1', 'smithers', 'by-action', 'tool.notes', 'success', '113', '{"action":"list","text":"probe-text","number":1}', NULL),
  ('3', '2026-12-29 06:26:06.991+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c001:throws_for_key:2', 'smithers', 'needs-key', 'tool.throws_for_key', 'failure', '103', '{"city":"probe-city"}', 'Set apiKey first'),
  ('4', '2026-12-29 06:26:07.006+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c002:asks_for_key:3', 'smithers', 'needs-key', 'tool.asks_for_key', 'success', '104', '{"city":"probe-city"}', NULL),
  ('5', '2026-12-29 06:26:07.02+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c003:declared:4', 'smithers', 'one-undeclared', 'tool.declared', 'success', '103', '{"city":"probe-city"}', NULL),
  ('6', '2026-12-29 06:26:07.035+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c004:not_a_function:5', 'smithers', 'crashes', 'tool.not_a_function', 'failure', '100', '{"city":"probe-city"}', 'city.shout is not a function'),
  ('7', '2026-12-29 06:26:07.051+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c005:reads_undefined:6', 'smithers', 'crashes', 'tool.reads_undefined', 'failure', '95', '{"city":"probe-city"}', 'Cannot read properties of undefined (reading ''street'')'),
  ('8', '2026-12-29 06:26:07.067+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c006:late_import:7', 'smithers', 'crashes', 'tool.late_import', 'failure', '98', '{"city":"probe-city"}', 'Cannot find package ''not-installed-probe-city'' imported from /temp/dispatch-probe-gwDZCY/gateway-uPlBs0/home/.openclaw/tmp/plugin-captures/cc763f49-f02b-47ae-9ac9-b2c74b4c3706/captures/openclaw-plugin-build-t29kQ5/package-0/node_modules/crashes/index.js'),
  ('9', '2026-12-29 06:26:07.086+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c007:caught_crash:8', 'smithers', 'crashes', 'tool.caught_crash', 'failure', '94', '{"city":"probe-city"}', 'error'),
  ('10', '2026-12-29 06:26:07.103+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c008:leaves_unread:9', 'smithers', 'parameters', 'tool.leaves_unread', 'success', '92', '{"city":"probe-city","days":1}', NULL),
  ('11', '2026-12-29 06:26:07.12+00', '11b6590bd117', 'chatcmpl_584f6426-5c80-4515-a5e9-fac8688e6d7a', 'tool_search_code:dp11b6590bd117t2c009:reads_undeclared:10', 'smithers', 'parameters', 'tool.reads_undeclared', 'success', '85', '{"city":"probe-city"}', NULL),
  ('12', '2026-12-29 06:26:08.437+00', '11b6590bd117', 'chatcmpl_1aa1abd2-2e34-4bc8-8424-63db9b05a36e', 'tool_search_code:dp11b6590bd117t3c000:notes:1', 'smithers', 'by-action', 'tool.notes', 'success', '14', '{"action":"add","text":"probe-text","number":1}', NULL),
  ('13', '2026-12-29 06:26:09.072+00', '11b6590bd117', 'chatcmpl_e8572fb9-8ac2-4ea8-af82-847e1099bf64', 'tool_search_code:dp11b6590bd117t4c000:notes:1', 'smithers', 'by-action', 'tool.notes', 'success', '8', '{"action":"remove","text":"probe-text","number":1}', NULL);
SELECT setval(pg_get_serial_sequence('audit_log', 'id'), (SELECT max(id) FROM audit_log));

INSERT INTO audit_hooks (id, run_id, call_id, tool, hook) OVERRIDING SYSTEM VALUE VALUES
  ('1', '11b6590bd117', 'tool_search_code:dp11b6590bd117t1c000:dispatch_probe_control:1', 'dispatch_probe_control', 'before'),
  ('2', '11b6590bd117', 'tool_search_code:dp11b6590bd117t1c000:dispatch_probe_control:1', 'dispatch_probe_control', 'after'),
  ('3', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c000:notes:1', 'notes', 'before'),
  ('4', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c001:throws_for_key:2', 'throws_for_key', 'before'),
  ('5', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c002:asks_for_key:3', 'asks_for_key', 'before'),
  ('6', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c003:declared:4', 'declared', 'before'),
  ('7', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c004:not_a_function:5', 'not_a_function', 'before'),
  ('8', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c005:reads_undefined:6', 'reads_undefined', 'before'),
  ('9', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c006:late_import:7', 'late_import', 'before'),
  ('10', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c007:caught_crash:8', 'caught_crash', 'before'),
  ('11', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c008:leaves_unread:9', 'leaves_unread', 'before'),
  ('12', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c009:reads_undeclared:10', 'reads_undeclared', 'before'),
  ('13', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c000:notes:1', 'notes', 'after'),
  ('14', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c001:throws_for_key:2', 'throws_for_key', 'after'),
  ('15', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c002:asks_for_key:3', 'asks_for_key', 'after'),
  ('16', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c003:declared:4', 'declared', 'after'),
  ('17', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c004:not_a_function:5', 'not_a_function', 'after'),
  ('18', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c005:reads_undefined:6', 'reads_undefined', 'after'),
  ('19', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c006:late_import:7', 'late_import', 'after'),
  ('20', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c007:caught_crash:8', 'caught_crash', 'after'),
  ('21', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c008:leaves_unread:9', 'leaves_unread', 'after'),
  ('22', '11b6590bd117', 'tool_search_code:dp11b6590bd117t2c009:reads_undeclared:10', 'reads_undeclared', 'after'),
  ('23', '11b6590bd117', 'tool_search_code:dp11b6590bd117t3c000:notes:1', 'notes', 'before'),
  ('24', '11b6590bd117', 'tool_search_code:dp11b6590bd117t3c000:notes:1', 'notes', 'after'),
  ('25', '11b6590bd117', 'tool_search_code:dp11b6590bd117t4c000:notes:1', 'notes', 'before'),
  ('26', '11b6590bd117', 'tool_search_code:dp11b6590bd117t4c000:notes:1', 'notes', 'after');
SELECT setval(pg_get_serial_sequence('audit_hooks', 'id'), (SELECT max(id) FROM audit_hooks));

