//! An evaluation as JUnit XML: a test for each episode, and one for the least success allowed.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use tutelage_core::episode::Outcome;

use crate::{
    evaluate::{EpisodeResult, Evaluation},
    percent,
};

/// Failed episodes that `min_success` allows are marked as skipped, so that a passing job has a passing report.
pub fn report(evaluation: &Evaluation, min_success: Option<f64>) -> String {
    let is_met = min_success.map(|least| evaluation.success_rate >= least);
    let class = format!("tutelage.{}", evaluation.task);
    let mut suite = TestSuite::new(class.as_str());
    suite.add_property(("digest", evaluation.digest.as_str()));
    let mut add = |name: String, status| {
        let mut case = TestCase::new(name, status);
        case.set_classname(class.as_str());
        suite.add_test_case(case);
    };
    let with_message = |mut status: TestCaseStatus, message: String| {
        status.set_message(message);
        status
    };
    if let Some(least) = min_success {
        let status = if is_met == Some(true) {
            TestCaseStatus::success()
        } else {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        };
        let found = format!("{} of {} episodes succeeded", evaluation.successes, evaluation.episodes);
        add(format!("success of at least {}", percent(least)), with_message(status, found));
    }
    for result in &evaluation.results {
        let status = match result.outcome {
            Outcome::Success => TestCaseStatus::success(),
            _ if is_met == Some(true) => TestCaseStatus::skipped(),
            Outcome::PhysicsFault => TestCaseStatus::non_success(NonSuccessKind::Error),
            _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        add(format!("seed {}", result.seed), with_message(status, account(result)));
    }
    let mut report = Report::new("tutelage");
    report.add_test_suite(suite).to_string().expect("writing to memory succeeds")
}

fn account(result: &EpisodeResult) -> String {
    let EpisodeResult { outcome, steps, stage, unmet_terms, video, .. } = result;
    let unmet = unmet_terms.iter().map(|term| format!("; {term} is unmet"));
    let details: String =
        unmet.chain(video.iter().map(|path| format!("; video: {}", path.display()))).collect();
    format!("{outcome:?} after {steps} steps, at the stage {stage}{details}")
}
