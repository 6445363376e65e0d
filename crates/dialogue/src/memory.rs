//! The store and its index, kept in step.

use std::path::Path;

use image::RgbImage;
use tutelage_core::Result;
use tutelage_language::{ENCODER, Encoder};

use crate::{
    index::{Found, Index},
    likeness,
    sight::Subject,
    store::{Store, Teaching, Vectors},
    vlm::{VLM, Vlm},
};

pub struct Memory {
    pub store: Store,
    /// With the store's version when it was read.
    index: Option<((bool, i64), Index)>,
    /// A correction comes straight after a question about the same crop.
    latest: Option<(RgbImage, Vec<f32>)>,
}

pub fn encoders() -> String {
    format!("{} {}; {}", Vlm::IDENTITY, likeness::IDENTITY, Encoder::IDENTITY)
}

impl Memory {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { store: Store::open(folder)?, index: None, latest: None })
    }

    fn embed(&mut self, crop: &RgbImage, question: &str) -> Result<Vectors> {
        let image = match self.latest.take().filter(|(latest, _)| latest == crop) {
            Some((_, image)) => image,
            None => likeness::embed(VLM.get()?, crop),
        };
        self.latest = Some((crop.clone(), image.clone()));
        Ok(Vectors { image, question: ENCODER.get()?.embed(&[question]).concat() })
    }

    /// Reads the store again if it has changed, and embeds whatever other encoders, or none, had embedded.
    pub fn refresh(&mut self, mut progress: impl FnMut(usize, usize)) -> Result<&Index> {
        let (version, encoders) = (self.store.version()?, encoders());
        if self.index.as_ref().is_none_or(|(read, _)| *read != version) {
            let unembedded = self.store.unembedded(&encoders)?;
            for (done, event) in unembedded.iter().enumerate() {
                progress(done, unembedded.len());
                let vectors = self.embed(&self.store.crop(event.id)?, &event.question)?;
                self.store.set_vectors(event.id, &encoders, &vectors)?;
            }
            let mut index = Index::default();
            self.store.each_embedded(&encoders, |event, question, object, vectors| {
                index.add(event, question, object, vectors)
            })?;
            self.index = Some((version, index));
        }
        Ok(&self.index.as_ref().expect("it was just read").1)
    }

    pub fn recall(&mut self, subject: &Subject, question: &str) -> Result<Found> {
        let probe = self.embed(&subject.crop, question)?;
        Ok(self
            .refresh(|_, _| ())?
            .search(&probe, subject.object.map(|object| object.to_string()).as_deref()))
    }

    /// Keeps an answer in place of any other that would have been recalled. It is on disk when this returns.
    pub fn teach(
        &mut self,
        picture: &RgbImage,
        subject: &Subject,
        question: &str,
        answer: &str,
    ) -> Result<i64> {
        let object = subject.object.map(|object| object.to_string());
        // An object is known without the vision-language model, which `tell` then never has to load.
        let needs_vectors = object.is_none() || self.index.is_some();
        let vectors = needs_vectors.then(|| self.embed(&subject.crop, question)).transpose()?;
        let rivals = if let Some(vectors) = &vectors {
            self.refresh(|_, _| ())?
                .search(vectors, object.as_deref())
                .matches
                .iter()
                .map(|found| self.store.event(found.event))
                .collect::<Result<_>>()?
        } else {
            self.store
                .about_objects(question)?
                .into_iter()
                .filter(|event| event.object == object)
                .collect::<Vec<_>>()
        };
        let replaces: Vec<_> = rivals
            .iter()
            .filter(|event| !crate::words::agree(&event.answer, answer))
            .map(|event| event.id)
            .collect();
        let id = self.store.add(Teaching { picture, subject, question, answer, replaces: &replaces })?;
        if let Some(vectors) = vectors {
            self.store.set_vectors(id, &encoders(), &vectors)?;
            if let Some((_, index)) = &mut self.index {
                index.remove(&replaces);
                index.add(id, question.into(), object, vectors);
            }
        }
        Ok(id)
    }

    pub fn fix(&mut self, event: i64, answer: &str) -> Result<()> {
        self.index = None;
        self.store.fix(event, answer).map(drop)
    }

    pub fn forget(&mut self, event: i64) -> Result<()> {
        self.index = None;
        self.store.delete(&[event])
    }
}
