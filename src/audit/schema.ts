/** Migration n takes the schema from version n to n + 1. A released migration never changes. */
const migrations = [
  `CREATE TABLE audit_log (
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
     FOR EACH STATEMENT EXECUTE FUNCTION audit_log_refuse_change();`,
];

const MIGRATION_LOCK = 7_310_442_901;

/**
 * One statement, hence one transaction. The lock keeps two runs that meet an empty database from both migrating it.
 * Other programs use the same names for their tables, so ours are known by being all there, with our columns.
 */
export const migrationSql = `DO $migrate$
DECLARE found_version integer; found_tables text; are_ours boolean;
BEGIN
  PERFORM pg_advisory_xact_lock(${MIGRATION_LOCK});
  SELECT string_agg(to_regclass(name)::text, ', '),
         bool_and(columns::text[] <@ ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass(name)))
    INTO found_tables, are_ours
    FROM (VALUES ('audit_log', '{run_id,turn_id,call_id,agent,plugin,event_type,outcome,duration_ms,arguments,error}'),
                 ('audit_hooks', '{run_id,call_id,tool,hook}'),
                 ('audit_schema', '{version}')) AS ours (name, columns);
  IF found_tables IS NULL THEN
    CREATE TABLE audit_schema (version integer PRIMARY KEY);
  ELSIF NOT are_ours THEN
    RAISE EXCEPTION 'it has tables that belong to another program, or are no whole audit log of dispatch-probe: %', found_tables;
  END IF;
  SELECT coalesce(max(version), 0) INTO found_version FROM audit_schema;
  IF found_version > ${migrations.length} THEN
    RAISE EXCEPTION 'its audit schema has version %, and this dispatch-probe knows up to ${migrations.length}', found_version;
  END IF;
  ${migrations.map((sql, from) => `IF found_version <= ${from} THEN ${sql} INSERT INTO audit_schema VALUES (${from + 1}); END IF;`).join("\n")}
END $migrate$`;
