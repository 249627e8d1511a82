-- Format 1 as the tables of format 2. Each request is a target with at most one attempt, and both
-- have its id. A reader uses these as they are, and a migration copies them.

CREATE TEMP TABLE old_facts AS SELECT
    coalesce((SELECT max(fetched_at) FROM main.pages), unixepoch()) * 1000 AS last_time,
    coalesce((SELECT min(fetched_at) FROM main.pages), unixepoch()) * 1000 AS first_time;

-- Format 1 counted a send with no figure at the dearest price of its kind.
CREATE TEMP TABLE old_prices AS
    SELECT sandbox, service, list_price, max(list_price, coalesce(max(cost), 0)) AS credits
    FROM main.requests WHERE list_price IS NOT NULL GROUP BY 1, 2, 3;

CREATE TEMP VIEW targets AS SELECT
    id, migrated_key(url, sandbox, key) AS key, sandbox, url, site(url) AS site,
    NULL AS view, '' AS fragment, 0 AS is_listing, state, error,
    iif(state = 'pending', NULL, coalesce(
        (SELECT fetched_at * 1000 FROM main.pages WHERE request = id),
        (SELECT last_time FROM old_facts))) AS tried_at,
    iif(state = 'pending', NULL, id) AS last, iif(state = 'pending', NULL, id) AS climb,
    iif(state = 'done', id, NULL) AS page, NULL AS browser, NULL AS due
    FROM main.requests;

CREATE TEMP VIEW attempts AS SELECT
    id, id AS target, NULL AS previous, 1 + sandbox AS run,
    coalesce(
        (SELECT fetched_at * 1000 FROM main.pages WHERE request = id),
        (SELECT last_time FROM old_facts)) AS at,
    service,
    CASE list_price WHEN 5 THEN 'render' WHEN 10 THEN 'super' WHEN 25 THEN 'render+super'
        ELSE 'plain' END AS tier,
    coalesce(list_price, 0) AS list_price,
    CASE state WHEN 'done' THEN 'good' WHEN 'failed' THEN 'refused' ELSE 'lost' END AS outcome,
    status, cost, charged,
    iif(unpriced = 0, 0, unpriced * coalesce((SELECT credits FROM old_prices AS it
        WHERE (it.sandbox, it.service, it.list_price)
            = (requests.sandbox, requests.service, requests.list_price)), 0)) AS estimated,
    error, NULL AS final_url, NULL AS size_cap
    FROM main.requests WHERE state != 'pending';

CREATE TEMP TABLE marks (target INTEGER PRIMARY KEY, run, at, service, tier, list_price, estimated, job);

CREATE TEMP VIEW runs AS
    SELECT 1 + sandbox AS id, (SELECT first_time FROM old_facts) AS started_at, sandbox
    FROM (SELECT sandbox FROM main.requests UNION SELECT sandbox FROM main.input);

CREATE TEMP VIEW prices AS
    SELECT sandbox, site(url) AS site, service, list_price, max(cost) AS credits
    FROM main.requests WHERE list_price IS NOT NULL AND cost > 0 GROUP BY 1, 2, 3, 4;

CREATE TEMP TABLE settings (name TEXT PRIMARY KEY, value);

CREATE TEMP VIEW input AS SELECT NULL AS digest, 1 + sandbox AS run FROM main.input;

CREATE TEMP VIEW input_rows AS
    SELECT position, request AS target, url, cells, NULL AS options, NULL AS fault,
        NULL AS depth, NULL AS linked_from
    FROM main.input_rows;

CREATE TEMP VIEW input_columns AS SELECT cell, name FROM main.input_columns;

CREATE TEMP VIEW pages AS SELECT request AS attempt, fetched_at, headers, body FROM main.pages;
