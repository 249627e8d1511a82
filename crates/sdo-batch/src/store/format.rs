//! Making a store, and reading or migrating one of format 1.

use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;

use crate::target::migrated_key;

/// "sdob".
pub(super) const APPLICATION_ID: i64 = 0x7364_6f62;
pub(super) const VERSION: i64 = 2;

const SCHEMA: &str = include_str!("schema.sql");
const FORMAT_1_VIEWS: &str = include_str!("format_1.sql");

/// What a migration copies. The pages stay where they are, since they are nearly all of the file.
const COPIED: [&str; 7] =
    ["targets", "attempts", "runs", "prices", "input", "input_rows", "input_columns"];

pub(super) fn create(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(&format!(
        "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; {SCHEMA}"
    ))
}

/// Makes a store of format 1 look like the current one to this connection. The file is not changed.
pub(super) fn show_format_1(db: &Connection) -> rusqlite::Result<()> {
    let pure = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    db.create_scalar_function("site", 1, pure, |call| {
        Ok(sdo_proto::machine::site(&call.get::<String>(0)?))
    })?;
    db.create_scalar_function("migrated_key", 3, pure, |call| {
        Ok(migrated_key(&call.get::<String>(0)?, call.get(1)?, &call.get::<Vec<u8>>(2)?).to_vec())
    })?;
    db.execute_batch(FORMAT_1_VIEWS)
}

/// The caller holds a transaction, so that it is all or nothing.
pub(super) fn migrate_format_1(db: &Connection) -> rusqlite::Result<()> {
    show_format_1(db)?;
    for table in COPIED {
        db.execute_batch(&format!(
            "CREATE TEMP TABLE new_{table} AS SELECT * FROM temp.{table}; DROP VIEW temp.{table}"
        ))?;
    }
    // Renaming `requests` first makes the pages refer to the table that takes its place.
    db.execute_batch(
        "DROP VIEW temp.pages; DROP TABLE temp.marks; DROP TABLE temp.settings;
         DROP TABLE old_facts; DROP TABLE old_prices;
         DROP TABLE input; DROP TABLE input_rows; DROP TABLE input_columns;
         ALTER TABLE requests RENAME TO attempts; DROP TABLE attempts;
         ALTER TABLE pages RENAME COLUMN request TO attempt",
    )?;
    create(db)?;
    for table in COPIED {
        let columns: String = db.query_row(
            "SELECT group_concat(name) FROM pragma_table_info(?)",
            [format!("new_{table}")],
            |row| row.get(0),
        )?;
        db.execute_batch(&format!(
            "INSERT INTO {table} ({columns}) SELECT * FROM new_{table}; DROP TABLE new_{table}"
        ))?;
    }
    Ok(())
}
