//! A message is a map of plain data. A NumPy array in it is a map too, whose keys are bytes and not text.

use rmpv::Value;

/// rmpv counts two for each level of nesting.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message(Vec<(Value, Value)>);

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub shape: Vec<usize>,
    /// As NumPy writes it, such as `<f4`.
    dtype: String,
    data: Vec<u8>,
}

fn entry<'a>(map: &'a [(Value, Value)], key: &str) -> Option<&'a Value> {
    map.iter().find(|(own, _)| own.as_slice() == Some(key.as_bytes())).map(|(_, value)| value)
}

impl Message {
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.push((key.into(), value.into()));
        self
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        entry(&self.0, key)
    }

    pub fn is_set(&self, key: &str) -> bool {
        // NumPy's own `True` is a map, with the value under `data`.
        let flag =
            self.get(key).map(|value| value.as_map().and_then(|map| entry(map, "data")).unwrap_or(value));
        flag.and_then(Value::as_bool) == Some(true)
    }

    /// A NumPy array, a list of numbers, or a list of such lists.
    pub fn array(&self, key: &str) -> Result<Array, String> {
        let value = self.get(key).ok_or_else(|| {
            let keys: Vec<_> = self.0.iter().take(20).filter_map(|(key, _)| key.as_str()).collect();
            format!("the key {key} is missing among {:.400}", format!("{keys:?}"))
        })?;
        let array = match value {
            Value::Map(map) => Array::of_numpy(map),
            Value::Array(items) => Array::of_list(items),
            _ => None,
        };
        array.ok_or_else(|| format!("{key} is not a whole array of numbers"))
    }

    pub(crate) fn encode(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        rmpv::encode::write_value(&mut bytes, &self.into()).expect("writing to memory succeeds");
        bytes
    }

    pub(crate) fn decode(mut bytes: &[u8]) -> Result<Self, String> {
        match rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH) {
            Ok(Value::Map(map)) if bytes.is_empty() => Ok(Self(map)),
            _ => Err("a message that is not one MessagePack map".into()),
        }
    }
}

impl From<Message> for Value {
    fn from(message: Message) -> Self {
        Self::Map(message.0)
    }
}

impl From<Array> for Value {
    fn from(Array { shape, dtype, data }: Array) -> Self {
        let fields = [
            ("__ndarray__", true.into()),
            ("data", Self::Binary(data)),
            ("dtype", dtype.into()),
            ("shape", Self::Array(shape.into_iter().map(Self::from).collect())),
        ];
        Self::Map(fields.into_iter().map(|(key, value)| (Self::Binary(key.into()), value)).collect())
    }
}

impl Array {
    pub fn of_floats(shape: &[usize], values: &[f32]) -> Self {
        let data = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self { shape: shape.into(), dtype: "<f4".into(), data }
    }

    pub fn of_bytes(shape: &[usize], data: Vec<u8>) -> Self {
        Self { shape: shape.into(), dtype: "|u1".into(), data }
    }

    fn of_numpy(map: &[(Value, Value)]) -> Option<Self> {
        entry(map, "__ndarray__")?;
        let (dtype, data) = (entry(map, "dtype")?.as_str()?, entry(map, "data")?.as_slice()?);
        let sides = entry(map, "shape")?.as_array()?.iter().map(|side| side.as_u64()?.try_into().ok());
        let shape: Vec<usize> = sides.collect::<Option<_>>().filter(|shape: &Vec<_>| shape.len() <= 8)?;
        let item_bytes: usize = dtype.get(2..).filter(|digits| digits.len() == 1)?.parse().ok()?;
        let bytes = shape.iter().try_fold(item_bytes, |bytes, &side| bytes.checked_mul(side))?;
        (bytes == data.len()).then(|| Self { shape, dtype: dtype.into(), data: data.into() })
    }

    fn of_list(items: &[Value]) -> Option<Self> {
        let numbers = |items: &[Value]| {
            items.iter().map(|item| Some(item.as_f64()? as f32)).collect::<Option<Vec<_>>>()
        };
        let Some(first) = items.first().and_then(Value::as_array) else {
            return Some(Self::of_floats(&[items.len()], &numbers(items)?));
        };
        let rows = items.iter().map(|row| numbers(row.as_array().filter(|row| row.len() == first.len())?));
        Some(Self::of_floats(&[items.len(), first.len()], &rows.collect::<Option<Vec<_>>>()?.concat()))
    }

    /// Every value is finite.
    pub fn floats(&self) -> Result<Vec<f32>, String> {
        fn each<const N: usize>(data: &[u8], number: impl Fn([u8; N]) -> f32) -> Vec<f32> {
            data.as_chunks().0.iter().copied().map(number).collect()
        }
        let values = match self.dtype.as_str() {
            "<f4" => each(&self.data, f32::from_le_bytes),
            "<f8" => each(&self.data, |bytes| f64::from_le_bytes(bytes) as f32),
            "<i4" => each(&self.data, |bytes| i32::from_le_bytes(bytes) as f32),
            "<i8" => each(&self.data, |bytes| i64::from_le_bytes(bytes) as f32),
            other => return Err(format!("has the type {other:?}, not float32 or float64")),
        };
        let is_finite = values.iter().all(|value| value.is_finite());
        is_finite.then_some(values).ok_or_else(|| "holds a value that is not a finite number".into())
    }

    /// `None` unless it is of `uint8`.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        (self.dtype == "|u1").then_some(self.data)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn actions(value: impl Into<Value>) -> Result<Vec<f32>, String> {
        Message::decode(&Message::default().with("actions", value).encode())?.array("actions")?.floats()
    }

    #[test]
    fn an_array_whose_shape_or_type_belies_its_data_is_refused() {
        for (shape, dtype) in
            [(vec![3], "<f4"), (vec![usize::MAX, 4], "<f4"), (vec![1], "|O8"), (vec![2], "é")]
        {
            assert!(actions(Array { shape, dtype: dtype.into(), data: vec![0; 8] }).is_err());
        }
        assert!(actions(Array::of_floats(&[1], &[f32::NAN])).unwrap_err().contains("finite"));
    }

    #[test]
    fn lists_are_arrays_if_their_rows_are_equally_long() {
        let list =
            |rows: &[&[f64]]| Value::from_iter(rows.iter().map(|row| Value::from_iter(row.iter().copied())));
        assert_eq!(actions(list(&[&[1.0, 2.0], &[3.0, 4.0]])).unwrap(), [1.0, 2.0, 3.0, 4.0]);
        assert!(actions(list(&[&[1.0, 2.0], &[3.0]])).is_err());
    }

    #[test]
    fn deep_nesting_and_claims_of_huge_sizes_are_refused() {
        assert!(Message::decode(&[0x81, 0xc0].repeat(100_000)).is_err());
        assert!(Message::decode(&[0xdf, 0xff, 0xff, 0xff, 0xff]).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn floats_come_back_and_a_cut_is_noticed(values in prop::collection::vec(-1e6f32..1e6, 0..99), at: prop::sample::Index) {
            let array = Array::of_floats(&[values.len()], &values);
            prop_assert_eq!(actions(array.clone()).unwrap(), values);
            let bytes = Message::default().with("actions", array).encode();
            prop_assert!(Message::decode(&bytes[..at.index(bytes.len())]).is_err());
        }
    }
}
