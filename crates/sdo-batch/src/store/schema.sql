-- Each distinct request that any input has asked for.
CREATE TABLE requests (
    id         INTEGER PRIMARY KEY,
    key        BLOB NOT NULL UNIQUE,        -- a hash of service, method, options, body and headers
    service    TEXT NOT NULL,               -- scrapedo, zenrows or direct
    sandbox    INTEGER NOT NULL,            -- 1 if the page and its credits are made up
    url        TEXT NOT NULL,
    list_price INTEGER,                     -- NULL if the request is free
    state      TEXT NOT NULL DEFAULT 'pending',  -- pending, done, failed or uncertain
    status     INTEGER,                     -- of the last reply
    cost       INTEGER,                     -- of the last reply, if it told
    error      TEXT,
    charged    INTEGER NOT NULL DEFAULT 0,  -- credits that the service reported, over all sends
    unpriced   INTEGER NOT NULL DEFAULT 0   -- sends that may have been billed, with no figure
);

-- The reply of each request that is done.
CREATE TABLE pages (
    request    INTEGER PRIMARY KEY REFERENCES requests,
    fetched_at INTEGER NOT NULL,            -- seconds since 1970, UTC
    headers    BLOB NOT NULL,               -- a "name: value" line for each, as received
    body       BLOB NOT NULL                -- decompressed, then packed as one Zstandard frame
);

-- The latest input.
CREATE TABLE input (
    digest     BLOB NOT NULL,               -- tells whether the next input is the same
    sandbox    INTEGER NOT NULL
);
CREATE TABLE input_rows (
    position   INTEGER PRIMARY KEY,         -- from 1
    request    INTEGER NOT NULL REFERENCES requests,
    url        TEXT NOT NULL,
    cells      TEXT NOT NULL                -- the other cells, as a JSON array of strings
);
CREATE TABLE input_columns (
    cell       INTEGER PRIMARY KEY,         -- an index into cells; past its end means empty
    name       TEXT NOT NULL
);
