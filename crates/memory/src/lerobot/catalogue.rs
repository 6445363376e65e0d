//! The two tables of metadata: where each episode's rows are, and the instructions that rows refer to.

use std::{collections::HashMap, path::Path, sync::Arc};

use arrow_array::{
    ArrayRef, Int64Array, RecordBatch, StringArray,
    builder::{ListBuilder, StringBuilder},
};
use arrow_schema::Schema;
use parquet::arrow::ArrowWriter;
use serde_json::json;
use tutelage_core::{Result, files};

pub const FILES_PER_CHUNK: usize = 1000;

#[derive(Default)]
pub struct Catalogue {
    entries: Vec<Entry>,
    /// Each with its number.
    instructions: HashMap<String, usize>,
}

struct Entry {
    instructions: Vec<String>,
    file: usize,
    from: usize,
    to: usize,
}

pub fn integers(values: impl IntoIterator<Item = usize>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values.into_iter().map(|value| value as i64)))
}

impl Catalogue {
    pub fn episodes(&self) -> usize {
        self.entries.len()
    }

    pub fn frames(&self) -> usize {
        self.entries.last().map_or_default(|entry| entry.to)
    }

    pub fn instructions(&self) -> usize {
        self.instructions.len()
    }

    /// Takes an episode's instruction at each step, and gives their numbers.
    pub fn add(&mut self, mut instructions: Vec<String>, file: usize) -> Vec<usize> {
        let numbers = instructions.iter().map(|text| {
            let next = self.instructions.len();
            *self.instructions.entry(text.clone()).or_insert(next)
        });
        let (numbers, from): (Vec<_>, _) = (numbers.collect(), self.frames());
        instructions.dedup();
        instructions.shrink_to_fit();
        self.entries.push(Entry { instructions, file, from, to: from + numbers.len() });
        numbers
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let column = |value: fn(&Entry) -> usize| integers(self.entries.iter().map(value));
        let mut lists = ListBuilder::new(StringBuilder::new());
        lists.extend(self.entries.iter().map(|entry| Some(entry.instructions.iter().map(Some))));
        let episodes = vec![
            (super::EPISODE, integers(0..self.episodes())),
            ("tasks", Arc::new(lists.finish())),
            ("length", column(|entry| entry.to - entry.from)),
            ("data/chunk_index", column(|entry| entry.file / FILES_PER_CHUNK)),
            ("data/file_index", column(|entry| entry.file % FILES_PER_CHUNK)),
            ("dataset_from_index", column(|entry| entry.from)),
            ("dataset_to_index", column(|entry| entry.to)),
            ("meta/episodes/chunk_index", column(|_| 0)),
            ("meta/episodes/file_index", column(|_| 0)),
        ];
        write_table(&folder.join("meta/episodes/chunk-000/file-000.parquet"), episodes, HashMap::new())?;

        let mut texts: Vec<_> = self.instructions.keys().collect();
        texts.sort_by_key(|text| self.instructions[*text]);
        let tasks = vec![
            ("task_index", integers(0..texts.len())),
            ("task", Arc::new(StringArray::from_iter_values(texts))),
        ];
        // LeRobot looks the text up in pandas's index.
        let columns = [("task_index", "int64", "int64"), ("task", "unicode", "object")].map(|(name, pandas, numpy)| {
            json!({ "name": name, "field_name": name, "pandas_type": pandas, "numpy_type": numpy, "metadata": null })
        });
        let pandas = json!({ "index_columns": ["task"], "column_indexes": [], "columns": columns });
        write_table(&folder.join("meta/tasks.parquet"), tasks, [("pandas".into(), pandas.to_string())].into())
    }
}

fn write_table(path: &Path, columns: Vec<(&str, ArrayRef)>, metadata: HashMap<String, String>) -> Result<()> {
    let batch = RecordBatch::try_from_iter(columns).expect("columns are equally long");
    let schema = Schema::new_with_metadata(batch.schema().fields().clone(), metadata);
    let bytes = ArrowWriter::try_new(Vec::new(), schema.into(), None)
        .and_then(|mut writer| writer.write(&batch).and_then(|()| writer.into_inner()));
    files::create(path, &bytes.expect("writing to memory succeeds"))
}
