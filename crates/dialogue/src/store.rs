//! The event store: one SQLite file with what people have taught, and the adapters tuned on it.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use image::{ImageFormat, RgbImage};
use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction, TransactionBehavior, params};
use serde::Serialize;
use tutelage_core::{Error, Result};

use crate::{
    photo,
    sight::{Bounds, Subject},
};

const FILE: &str = "events.sqlite";
const FORMAT: i64 = 1;
/// "TUTE", which tells this file from another program's database.
const APPLICATION: i64 = 0x5455_5445;
const LOCK_WAIT: Duration = Duration::from_secs(20);
pub(crate) const MAX_TEXT_CHARS: usize = 1000;
const EVENT: &str = "SELECT id, created, question, answer, box_left, box_top, box_right, box_bottom, object, replaced_by FROM events";

pub struct Store {
    folder: PathBuf,
    /// In memory until there is something to keep, so that only teaching makes a file.
    connection: Connection,
    is_on_disk: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    pub id: i64,
    /// In UTC.
    pub created: String,
    pub question: String,
    pub answer: String,
    #[serde(rename = "box")]
    pub bounds: Bounds,
    /// What the pouring policy's detector took the subject for.
    pub object: Option<String>,
    /// The later correction that took its place. It is then neither recalled nor trained on.
    pub replaced_by: Option<i64>,
}

/// An event's two embeddings.
#[derive(Clone)]
pub struct Vectors {
    pub image: Vec<f32>,
    pub question: Vec<f32>,
}

/// A person's answer, to be kept.
pub struct Teaching<'a> {
    pub picture: &'a RgbImage,
    pub subject: &'a Subject,
    pub question: &'a str,
    pub answer: &'a str,
    pub replaces: &'a [i64],
}

/// One model update.
#[derive(Clone, Debug, Serialize)]
pub struct Tuning {
    pub number: i64,
    /// The newest event at the time.
    pub up_to: i64,
    pub tunes_vision: bool,
    pub trained_on: i64,
    /// How many events were held out, and how many of them the model in use and this one got right.
    pub held_out: i64,
    pub right_before: i64,
    pub right_after: i64,
    /// The newest that is adopted is in use.
    pub is_adopted: bool,
}

fn event(row: &Row) -> rusqlite::Result<Event> {
    let (id, created, question, answer, left, top, right, bottom, object, replaced_by) = row.try_into()?;
    Ok(Event {
        id,
        created,
        question,
        answer,
        bounds: Bounds { left, top, right, bottom },
        object,
        replaced_by,
    })
}

fn bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn floats(row: &Row, column: usize) -> rusqlite::Result<Vec<f32>> {
    Ok(row.get_ref(column)?.as_blob()?.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        if folder.exists() && !folder.is_dir() {
            return Err(Error::input(folder.display(), "is a file; name a folder for the memory"));
        }
        Self::connect(folder, folder.join(FILE).exists())
    }

    fn connect(folder: &Path, is_on_disk: bool) -> Result<Self> {
        let path = folder.join(FILE);
        let connection = if is_on_disk { Connection::open(&path) } else { Connection::open_in_memory() };
        let store = Self {
            connection: connection.map_err(|cause| failure(&path, cause))?,
            folder: folder.into(),
            is_on_disk,
        };
        let prepared = store.connection.busy_timeout(LOCK_WAIT).and_then(|()| {
            store.connection.execute_batch(
                "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
            )
        });
        prepared.map_err(|cause| failure(&path, cause))?;
        let stamp = |connection: &Connection| -> rusqlite::Result<(i64, i64, i64)> {
            let query = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
            connection.query_row(query, [], |row| row.try_into())
        };
        match stamp(&store.connection).map_err(|cause| failure(&path, cause))? {
            (APPLICATION, FORMAT, _) => {}
            (0, 0, 0) => store.transact(|change| {
                change.execute_batch(include_str!("schema.sql"))?;
                change.pragma_update(None, "application_id", APPLICATION)?;
                change.pragma_update(None, "user_version", FORMAT)
            })?,
            (APPLICATION, format, _) => {
                return Err(Error::input(
                    path.display(),
                    format_args!(
                        "has format {format} and this Tutelage reads up to {FORMAT}; upgrade Tutelage"
                    ),
                ));
            }
            _ => {
                return Err(Error::input(
                    path.display(),
                    "is another program's database; choose another --memory",
                ));
            }
        }
        Ok(store)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Changes whenever another connection has written.
    pub(crate) fn version(&mut self) -> Result<(bool, i64)> {
        if !self.is_on_disk && self.folder.join(FILE).exists() {
            *self = Self::connect(&self.folder, true)?;
        }
        Ok((self.is_on_disk, self.one("PRAGMA data_version", [], |row| row.get(0))?.unwrap_or(0)))
    }

    /// It is on disk when this returns.
    fn transact<T>(&self, change: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate);
        let done = transaction.and_then(|transaction| {
            change(&transaction).and_then(|result| transaction.commit().map(|()| result))
        });
        done.map_err(|cause| failure(&self.folder.join(FILE), cause))
    }

    fn all<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows = self
            .connection
            .prepare_cached(query)
            .and_then(|mut query| query.query_map(values, read)?.collect());
        rows.map_err(|cause| failure(&self.folder.join(FILE), cause))
    }

    fn one<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.connection
            .query_row(query, values, read)
            .optional()
            .map_err(|cause| failure(&self.folder.join(FILE), cause))
    }

    fn missing(&self, id: i64) -> Error {
        Error::input(
            self.folder.display(),
            format_args!("has no event {id}; `tutelage memory list` shows those that it has"),
        )
    }

    pub fn add(
        &mut self,
        Teaching { picture, subject, question, answer, replaces }: Teaching,
    ) -> Result<i64> {
        if !self.is_on_disk {
            fs::create_dir_all(&self.folder).map_err(|cause| Error::writing(&self.folder, cause))?;
            *self = Self::connect(&self.folder, true)?;
        }
        let (Bounds { left, top, right, bottom }, object) =
            (subject.bounds, subject.object.map(|object| object.to_string()));
        // The crop is kept exactly, so that it embeds again to the same vector.
        let (image, crop) = (photo::encode(picture, ImageFormat::Jpeg), photo::png(&subject.crop));
        self.transact(|change| {
            change.execute(
                "INSERT INTO events (question, answer, box_left, box_top, box_right, box_bottom, object) VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![question, answer, left, top, right, bottom, object],
            )?;
            let id = change.last_insert_rowid();
            change.execute("INSERT INTO pictures VALUES (?, ?, ?)", params![id, image, crop])?;
            for old in replaces {
                change.execute("UPDATE events SET replaced_by = ? WHERE id = ?", [id, *old])?;
            }
            Ok(id)
        })
    }

    /// The newest first.
    pub fn events(&self, most: usize) -> Result<Vec<Event>> {
        self.all(&format!("{EVENT} ORDER BY id DESC LIMIT ?"), [i64::try_from(most).unwrap_or(-1)], event)
    }

    pub fn event(&self, id: i64) -> Result<Event> {
        self.one(&format!("{EVENT} WHERE id = ?"), [id], event)?.ok_or_else(|| self.missing(id))
    }

    /// Those in force that are about the pouring scene's objects, the newest first.
    pub(crate) fn about_objects(&self, question: &str) -> Result<Vec<Event>> {
        self.all(
            &format!(
                "{EVENT} WHERE object IS NOT NULL AND replaced_by IS NULL AND question = ? ORDER BY id DESC"
            ),
            [question],
            event,
        )
    }

    /// The newest in force, the newest first.
    pub(crate) fn in_force(&self, most: usize) -> Result<Vec<Event>> {
        self.all(&format!("{EVENT} WHERE replaced_by IS NULL ORDER BY id DESC LIMIT ?"), [most as i64], event)
    }

    pub fn crop(&self, id: i64) -> Result<RgbImage> {
        let bytes: Option<Vec<u8>> =
            self.one("SELECT crop FROM pictures WHERE event = ?", [id], |row| row.get(0))?;
        photo::decode(&bytes.ok_or_else(|| self.missing(id))?).map_err(|cause| {
            Error::input(
                self.folder.display(),
                format_args!(
                    "event {id}'s picture is damaged ({cause}); `tutelage memory delete {id}` removes it"
                ),
            )
        })
    }

    /// Gives an event another answer, which makes it the newest correction. Tells its new number.
    pub fn fix(&self, id: i64, answer: &str) -> Result<i64> {
        if answer.trim().is_empty() || answer.chars().count() > MAX_TEXT_CHARS {
            return Err(Error::Input(format!(
                "give an answer of 1 to {MAX_TEXT_CHARS} characters, or delete the event"
            )));
        }
        self.event(id)?;
        self.transact(|change| {
            let next: i64 = change.query_row(
                "UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'events' RETURNING seq",
                [],
                |row| row.get(0),
            )?;
            change.execute(
                "UPDATE events SET id = ?, answer = ?, replaced_by = NULL, created = datetime() WHERE id = ?",
                params![next, answer.trim(), id],
            )?;
            Ok(next)
        })
    }

    /// Deletes all of them or none. Whatever they had replaced is in force again.
    pub fn delete(&self, ids: &[i64]) -> Result<()> {
        ids.iter().try_for_each(|&id| self.event(id).map(drop))?;
        self.transact(|change| {
            ids.iter().try_for_each(|id| change.execute("DELETE FROM events WHERE id = ?", [id]).map(drop))
        })
    }

    /// Those with no vectors from these encoders.
    pub(crate) fn unembedded(&self, encoders: &str) -> Result<Vec<Event>> {
        self.all(
            &format!("{EVENT} WHERE id NOT IN (SELECT event FROM vectors WHERE encoders = ?)"),
            [encoders],
            event,
        )
    }

    pub fn set_vectors(&self, id: i64, encoders: &str, vectors: &Vectors) -> Result<()> {
        let values = params![encoders, bytes(&vectors.image), bytes(&vectors.question), id];
        self.transact(|change| {
            change
                .execute("INSERT OR REPLACE INTO vectors SELECT id, ?, ?, ? FROM events WHERE id = ?", values)
                .map(drop)
        })
    }

    /// Gives each event in force to `take`, the oldest first: its number, question, object and vectors.
    pub(crate) fn each_embedded(
        &self,
        encoders: &str,
        mut take: impl FnMut(i64, String, Option<String>, Vectors),
    ) -> Result<()> {
        let query = "SELECT id, events.question, object, image, vectors.question FROM events JOIN vectors ON event = id \
                     WHERE replaced_by IS NULL AND encoders = ? ORDER BY id";
        let read = |row: &Row| {
            take(
                row.get(0)?,
                row.get(1)?,
                row.get(2)?,
                Vectors { image: floats(row, 3)?, question: floats(row, 4)? },
            );
            Ok(())
        };
        self.all(query, [encoders], read).map(drop)
    }

    /// The oldest first.
    pub fn tunings(&self) -> Result<Vec<Tuning>> {
        let query = "SELECT number, up_to, tunes_vision, trained_on, held_out, right_before, right_after, is_adopted FROM tunings ORDER BY number";
        self.all(query, [], |row| {
            let (number, up_to, tunes_vision, trained_on, held_out, right_before, right_after, is_adopted) =
                row.try_into()?;
            Ok(Tuning {
                number,
                up_to,
                tunes_vision,
                trained_on,
                held_out,
                right_before,
                right_after,
                is_adopted,
            })
        })
    }

    pub fn tuning_in_use(&self) -> Result<Option<Tuning>> {
        Ok(self.tunings()?.into_iter().rfind(|tuning| tuning.is_adopted))
    }

    pub(crate) fn events_since_tuning(&self) -> Result<i64> {
        let query = "SELECT count(*) FROM events WHERE replaced_by IS NULL AND id > (SELECT coalesce(max(up_to), 0) FROM tunings)";
        Ok(self.one(query, [], |row| row.get(0))?.unwrap_or(0))
    }

    pub(crate) fn adapter(&self, number: i64) -> Result<Vec<u8>> {
        Ok(self
            .one("SELECT adapter FROM tunings WHERE number = ?", [number], |row| row.get(0))?
            .unwrap_or_default())
    }

    /// Tells its number.
    pub(crate) fn add_tuning(&self, own: &Tuning, adapter: &[u8]) -> Result<i64> {
        let values = params![
            own.up_to,
            own.tunes_vision,
            own.trained_on,
            own.held_out,
            own.right_before,
            own.right_after,
            own.is_adopted,
            adapter
        ];
        self.transact(|change| {
            change
                .execute("INSERT INTO tunings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", values)
                .map(|_| change.last_insert_rowid())
        })
    }

    /// Goes back to the model that was in use before the last adopted update.
    pub fn roll_back(&self) -> Result<()> {
        let none = || {
            Error::input(
                self.folder.display(),
                "has no update to go back from; the model is as it was published",
            )
        };
        let number = self.tuning_in_use()?.ok_or_else(none)?.number;
        self.transact(|change| {
            change.execute("UPDATE tunings SET is_adopted = 0 WHERE number = ?", [number]).map(drop)
        })
    }
}

fn failure(path: &Path, cause: rusqlite::Error) -> Error {
    use rusqlite::ErrorCode::*;
    let path = path.display();
    match cause.sqlite_error_code() {
        Some(NotADatabase | DatabaseCorrupt) => Error::input(
            path,
            format_args!("is damaged ({cause}); restore it from a copy, or choose another --memory"),
        ),
        Some(DiskFull) => {
            Error::Failed(format!("{path}: {cause}; free some space; every event noted so far is intact"))
        }
        Some(DatabaseBusy) => {
            Error::Failed(format!("{path}: {cause}; close the other program that has it open"))
        }
        _ => Error::Failed(format!(
            "{path}: {cause}; check that you can write there, or choose another --memory"
        )),
    }
}
