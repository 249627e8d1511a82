-- Times are milliseconds since 1970, UTC, unless stated.

-- Each page that has been wanted. All from `state` on follows from its attempts.
CREATE TABLE targets (
    id         INTEGER PRIMARY KEY,
    key        BLOB NOT NULL UNIQUE,     -- 16 bytes for the URL, method and body, and 8 for the options
    sandbox    INTEGER NOT NULL,         -- 1 if its pages and credits are made up
    url        TEXT NOT NULL,
    site       TEXT NOT NULL,
    view       TEXT,                     -- the options that change what the site shows; NULL if unknown
    fragment   TEXT NOT NULL DEFAULT '', -- the URL's fragment, if a browser was asked to heed it
    is_listing INTEGER NOT NULL DEFAULT 0,  -- 1 if a crawl spares it the expectations
    state      TEXT NOT NULL DEFAULT 'pending',  -- pending, done, rejected, failed or uncertain
    error      TEXT,
    tried_at   INTEGER,
    last       INTEGER REFERENCES attempts,
    climb      INTEGER REFERENCES attempts,  -- the first attempt of its latest climb
    page       INTEGER REFERENCES attempts,  -- the attempt whose page it shows
    browser    TEXT,                     -- the browser's options, if one took the last page bought
    due        INTEGER REFERENCES runs   -- the run that last meant to fetch it again
);

-- Each send that is over. None is ever removed.
CREATE TABLE attempts (
    id         INTEGER PRIMARY KEY,
    target     INTEGER NOT NULL REFERENCES targets,
    previous   INTEGER REFERENCES attempts,  -- the one before it at the same target
    run        INTEGER NOT NULL REFERENCES runs,
    at         INTEGER NOT NULL,
    service    TEXT NOT NULL,            -- scrapedo, zenrows or direct
    tier       TEXT NOT NULL,            -- plain, render, super or render+super
    list_price INTEGER NOT NULL,
    outcome    TEXT NOT NULL,            -- good, challenge, shell, lacking, refused, declined or lost
    status     INTEGER,
    cost       INTEGER,                  -- as the reply stated it
    charged    INTEGER NOT NULL,         -- credits that were certainly spent
    estimated  INTEGER NOT NULL,         -- credits that may have been, with no figure given
    error      TEXT,
    final_url  TEXT,
    size_cap   INTEGER                   -- the cap that the reply was over
);
CREATE INDEX unpriced_attempts ON attempts (target) WHERE estimated > 0;

-- Each paid send that is under way. One that outlives its run becomes a lost attempt, unless it is
-- a task of a job.
CREATE TABLE marks (
    target     INTEGER PRIMARY KEY REFERENCES targets,
    run        INTEGER NOT NULL REFERENCES runs,
    at         INTEGER NOT NULL,
    service    TEXT NOT NULL,
    tier       TEXT NOT NULL,
    list_price INTEGER NOT NULL,
    estimated  INTEGER NOT NULL,
    job        INTEGER REFERENCES jobs,  -- this and the rest are NULL unless it is a task
    task       TEXT,                     -- the service's id for it, once that is known
    sent_url   TEXT,                     -- as the job spells it
    reserved   INTEGER,                  -- the most that it should cost, which the cap counts
    is_first   INTEGER                   -- 1 if it is the first step of its climb
);
CREATE INDEX tasks ON marks (job) WHERE job IS NOT NULL;

-- Each submission to Scrape.do's queue. None is ever removed, so that no job is adopted twice.
CREATE TABLE jobs (
    number     INTEGER PRIMARY KEY,
    run        INTEGER NOT NULL REFERENCES runs,
    at         INTEGER NOT NULL,
    account    BLOB NOT NULL,            -- 4 bytes of a hash of the token
    browser    TEXT,                     -- the browser's options, if one takes its pages
    id         TEXT                      -- the service's id for it, once that is known
);
CREATE INDEX job_ids ON jobs (id);

CREATE TABLE runs (
    id         INTEGER PRIMARY KEY,
    started_at INTEGER NOT NULL,
    sandbox    INTEGER NOT NULL
);

-- The dearest that each site has cost on each route.
CREATE TABLE prices (
    sandbox    INTEGER NOT NULL,
    site       TEXT NOT NULL,
    service    TEXT NOT NULL,
    list_price INTEGER NOT NULL,
    credits    INTEGER NOT NULL,
    PRIMARY KEY (sandbox, site, service, list_price)
) WITHOUT ROWID;

-- What the router has learnt. One that cannot be read is learnt again.
CREATE TABLE sites (
    sandbox    INTEGER NOT NULL,
    site       TEXT NOT NULL,
    learnt     TEXT NOT NULL,
    PRIMARY KEY (sandbox, site)
);

-- job_credits and sandbox_job_credits, which an agent's jobs have cost;
-- retry and retry_began, for a retry that has not got to its end;
-- max_credits; expect, a JSON array of fields; and needs_log, which is set in the main file
-- while newer rows may be in the -wal file.
CREATE TABLE settings (
    name       TEXT PRIMARY KEY,
    value
) WITHOUT ROWID;

-- The latest input.
CREATE TABLE input (
    digest     BLOB,                     -- if the next input has the same, it has the same targets
    run        INTEGER NOT NULL REFERENCES runs
);
CREATE TABLE input_rows (
    position   INTEGER PRIMARY KEY,      -- from 1
    target     INTEGER REFERENCES targets,  -- NULL if the row has no usable URL
    url        TEXT NOT NULL,
    cells      TEXT NOT NULL,            -- the other cells, as a JSON array of strings
    options    TEXT,                     -- its own options, as a JSON object
    fault      TEXT,                     -- why it has no target, or why a crawl may lack its links
    depth      INTEGER,                  -- in a crawl, how many links it is from a start
    linked_from TEXT                     -- in a crawl, the URL of the page that links to it
);
CREATE TABLE input_columns (
    cell       INTEGER PRIMARY KEY,      -- an index into cells; past its end means empty
    name       TEXT NOT NULL
);

-- The reply of each attempt that brought a page, until it is pruned.
CREATE TABLE IF NOT EXISTS pages (
    attempt    INTEGER PRIMARY KEY REFERENCES attempts,
    fetched_at INTEGER NOT NULL,         -- in seconds
    headers    BLOB NOT NULL,            -- a "name: value" line for each, as received
    body       BLOB NOT NULL             -- decompressed, then packed as one Zstandard frame
);
