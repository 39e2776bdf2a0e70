//! The notes below a sweep's tables.

use crate::cli::averages::LOWER_BOUND;
use crate::cli::messages::with_flags;
use crate::render::{CUT_SHORT, EARLIER_DEFAULTS};
use crate::sweep::{Outcomes, Tally};

/// Where to find the measures that are curves, and so have no place in a table.
pub fn on_curves(outcomes: &Outcomes) -> String {
    let measures = outcomes.design().and_then(|design| design.measures()).map(|plan| plan.measure);
    let curves = measures
        .iter()
        .flat_map(|measures| measures.built_in())
        .filter(|measure| !measure.is_averaged());
    let panels = Vec::from_iter(curves.map(|measure| measure.name));
    let (file, across) = (&outcomes.name, if panels == ["pairs"] { " --across step" } else { "" });
    let drawn = Vec::from_iter(
        panels.iter().copied().filter(|&name| name != "pairs" || !across.is_empty()),
    );
    match panels.is_empty() {
        true => String::new(),
        false => format!(
            "{file}.h5 has the means of {}; see them with plot {} --panel {}{across}",
            panels.join(", "),
            shell_words::quote(file),
            drawn.join(",")
        ),
    }
}

/// The notes that explain the tables, a line each.
pub fn of(outcomes: &Outcomes) -> String {
    let any = |test: &dyn Fn(&Tally) -> bool| outcomes.tallies().any(test);
    let (has_ends, is_measured) = (!outcomes.is_uneventful(), !outcomes.averages.is_empty());
    let (has_rivals, has_wins) = (outcomes.species.len() > 1, outcomes.has_wins());
    let (mut wins, mut means) = (Vec::new(), Vec::new());
    for tally in outcomes.tallies() {
        let rivals = 0..if has_rivals { outcomes.species.len() } else { 0 };
        wins.extend(rivals.filter_map(|species| Some((tally, tally.wins_of(species)?))));
        means.extend(outcomes.average_columns().filter_map(|(column, _)| tally.average(column)));
    }
    // A sweep that measures a world in which nobody ever wins is not about winning.
    let is_about_wins = !is_measured || has_wins;
    let is_unsettled = wins.iter().any(|(tally, wins)| wins.is_unsettled && tally.cut_off() > 0);
    let has_come_to_rest = |tally: &Tally| {
        outcomes.cut_short(tally).is_some_and(|short| short < tally.stopped_early())
    };
    let notes = [
        (
            !has_ends,
            "Means come with 95% intervals. Every run reached the limit, and none lost a species.",
        ),
        (
            has_ends,
            "Shares come with 95% Wilson intervals, and means with 95% intervals. Counts are taken at the end of each run.",
        ),
        (
            any(&has_come_to_rest),
            "In the time averages, a run that has come to rest counts with its last state for the remaining steps.",
        ),
        (
            any(&|tally| (0..outcomes.pooled.len()).any(|index| tally.survivors(index).runs > 0)),
            "The survivors' figures pool all averaged steps at which a run had not been absorbed.",
        ),
        (outcomes.has_runs_cut_short(), CUT_SHORT),
        (outcomes.may_need_redoing(), EARLIER_DEFAULTS),
        (
            means.iter().any(|mean| mean.left_out.is_some()),
            "Some runs have no value of a measure, and its mean is over the others; left_out in the JSON counts them.",
        ),
        (means.iter().any(|mean| mean.is_lower_bound == Some(true)), LOWER_BOUND),
        (
            has_ends && outcomes.has_stop_by_default() && (is_measured || outcomes.varies_death()),
            "A run's length is the time until its outcome and its measures are settled, which can be long after a win.",
        ),
        (has_rivals && has_wins, "Wins are shares of all runs."),
        (
            any(&|tally| tally.first_extinction().is_some()),
            "The time of an extinction or a win is the mean over the runs that had one.",
        ),
        (
            has_rivals && any(&Tally::has_untimed_wins),
            "Runs went on after their wins, so the times of those are unknown; --stop winner gives them.",
        ),
        (
            has_wins && wins.iter().any(|(_, wins)| wins.undecided > 0),
            "A species' interval reaches up to include the undecided runs that it could still win.",
        ),
        (
            is_about_wins && !has_wins && is_unsettled,
            "No run has a winner yet; more --steps would settle them.",
        ),
        (
            has_wins && is_unsettled,
            "Undecided runs make some of those intervals wide; more --steps would settle them.",
        ),
        (
            has_ends && any(&|tally| tally.cut_off() > 0),
            "Runs that were cut off at the limit count as longer than all others, and make a mean length a lower bound.",
        ),
        (
            any(&|tally| tally.groups().is_some()),
            "The runs of a group share a clock, and the intervals allow for that.",
        ),
        (
            any(&Tally::has_too_few_groups),
            "There are too few groups to tell how alike their runs are, so intervals are wide or missing; use --runs 512 or more.",
        ),
    ];
    let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned());
    let aliasing = outcomes
        .aliasing()
        .map(|cause| format!("Where a mean is missing, {}.", with_flags(&cause)));
    Vec::from_iter(notes.chain(aliasing)).join("\n")
}
