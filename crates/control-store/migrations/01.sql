-- An entity is its JSON body. The other columns are derived from it, for keys and indexes.

CREATE TABLE packages (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  sha256 TEXT AS (body ->> 'sha256') STORED UNIQUE
);

CREATE TABLE templates (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  name TEXT AS (body ->> 'name') STORED UNIQUE
);

CREATE TABLE template_versions (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  parent TEXT AS (body ->> 'templateId') STORED REFERENCES templates (id) ON DELETE CASCADE,
  number INTEGER AS (body ->> 'number') STORED,
  package TEXT AS (body ->> '$.settings.packageId') STORED REFERENCES packages (id),
  UNIQUE (parent, number)
);
CREATE INDEX template_versions_by_package ON template_versions (package);

CREATE TABLE pipelines (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  name TEXT AS (body ->> 'name') STORED UNIQUE
);

CREATE TABLE versions (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  parent TEXT AS (body ->> 'pipelineId') STORED REFERENCES pipelines (id) ON DELETE CASCADE,
  number INTEGER AS (body ->> 'number') STORED,
  template_version TEXT AS (body ->> '$.settings.templateVersionId') STORED
    REFERENCES template_versions (id),
  state TEXT AS (body ->> 'state') STORED,
  wake_at REAL AS (unixepoch(body ->> '$.progress.wakeAt', 'subsec')) STORED,
  UNIQUE (parent, number)
);
CREATE UNIQUE INDEX one_active_version ON versions (parent) WHERE state != 'ready';
CREATE INDEX versions_by_wake_time ON versions (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX versions_by_template ON versions (template_version);

-- The last number given under a template or a pipeline, so that none is given twice.
CREATE TABLE numbers (parent TEXT PRIMARY KEY, number INTEGER NOT NULL);

CREATE TABLE catalogs (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  name TEXT AS (body ->> 'name') STORED UNIQUE
);

CREATE TABLE bindings (
  version TEXT NOT NULL REFERENCES versions (id) ON DELETE CASCADE,
  catalog TEXT NOT NULL REFERENCES catalogs (name),
  is_input INTEGER NOT NULL,
  PRIMARY KEY (version, catalog)
);
CREATE INDEX bindings_by_catalog ON bindings (catalog);

CREATE TABLE catalog_versions (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  parent TEXT AS (body ->> 'catalog') STORED REFERENCES catalogs (name) ON DELETE CASCADE,
  number INTEGER AS (body ->> 'number') STORED,
  at REAL AS (unixepoch(body ->> 'createdAt', 'subsec')) STORED,
  UNIQUE (parent, number)
);
CREATE INDEX catalog_versions_in_order ON catalog_versions (parent, seq);

CREATE TABLE jobs (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  pipeline TEXT AS (body ->> 'pipelineId') STORED,
  parent TEXT AS (body ->> 'versionId') STORED REFERENCES versions (id) ON DELETE CASCADE,
  cause TEXT AS (body ->> 'cause') STORED,
  attempt INTEGER AS (body ->> 'attempt') STORED,
  state TEXT AS (body ->> 'state') STORED,
  at REAL AS (unixepoch(body ->> 'endedAt', 'subsec')) STORED,
  UNIQUE (parent, cause, attempt)
);
CREATE UNIQUE INDEX one_live_job ON jobs (pipeline) WHERE state IN ('starting', 'running');
CREATE INDEX jobs_by_pipeline ON jobs (pipeline, seq);
CREATE INDEX jobs_by_version ON jobs (parent, seq);
CREATE INDEX jobs_by_state ON jobs (state, seq);
CREATE INDEX jobs_by_end ON jobs (at);

-- They outlive their version, as they are the audit log.
CREATE TABLE operations (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  pipeline TEXT AS (body ->> 'pipelineId') STORED,
  parent TEXT AS (body ->> 'versionId') STORED,
  state TEXT AS (body ->> 'state') STORED
);
CREATE UNIQUE INDEX one_pending_operation ON operations (pipeline)
  WHERE state IN ('accepted', 'being_processed');
CREATE INDEX operations_by_version ON operations (parent, seq);

CREATE TABLE decisions (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  parent TEXT AS (body ->> 'versionId') STORED REFERENCES versions (id) ON DELETE CASCADE,
  at REAL AS (unixepoch(body ->> 'at', 'subsec')) STORED
);
CREATE INDEX decisions_by_version ON decisions (parent, seq);

CREATE TABLE tokens (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
  name TEXT AS (body ->> 'name') STORED UNIQUE,
  sha256 TEXT UNIQUE
);

CREATE TABLE events (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL, at REAL NOT NULL,
  awaits_webhook INTEGER NOT NULL
);
CREATE INDEX events_for_webhook ON events (seq) WHERE awaits_webhook;

CREATE TABLE answers (
  token TEXT NOT NULL, key TEXT NOT NULL, request TEXT NOT NULL, body TEXT NOT NULL,
  at REAL NOT NULL,
  PRIMARY KEY (token, key)
);

CREATE TABLE usage (
  billing_tag TEXT NOT NULL, month TEXT NOT NULL, jobs INTEGER NOT NULL,
  cpu_seconds REAL NOT NULL, rows_read INTEGER NOT NULL, rows_written INTEGER NOT NULL,
  PRIMARY KEY (billing_tag, month)
);
