//! Refusing a run that cannot fit, before the system has to kill it.

use std::fs;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

use super::Team;
use crate::error::{Result, refuse};
use crate::text;

/// Checks that each node can hold the `bytes` that each of its ranks is about to allocate.
/// If not, the user is told to lower `flags`.
///
/// # Collective
pub fn check(team: &Team, bytes: u64, flags: &str) -> Result<()> {
    // Kibibytes, so that the sums cannot overflow.
    let total_over = |team: &Team| {
        let mut sum = [bytes.div_ceil(1024)];
        team.sum(&mut sum);
        sum[0].saturating_mul(1024)
    };
    let (in_all, on_node) = (total_over(team), total_over(&team.on_this_node()));
    let needs = |share: u64, place: &str| match text::bytes(share) {
        share if share == text::bytes(in_all) => format!("this run needs {share} of memory"),
        share => format!("this run needs {} of memory, {share} of it {place}", text::bytes(in_all)),
    };
    let verdict = || {
        if let Some(free) = free_on_node().filter(|&free| on_node > free) {
            refuse!(
                "{}, but the node has {} available; lower {flags}, or use more nodes",
                needs(on_node, "on one node"),
                text::bytes(free)
            );
        }
        if let Some(free) = free_to_process().filter(|&free| bytes > free) {
            refuse!(
                "{}, but ulimit leaves a process {}; raise it, lower {flags}, or use \
                 more ranks",
                needs(bytes, "on one rank"),
                text::bytes(free)
            );
        }
        Ok(())
    };
    team.agree(verdict())
}

/// The least of what the node has free and what its control groups, such as SLURM's, allow.
fn free_on_node() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = control_group_limit(Path::new("/sys/fs/cgroup"), &groups);
    kibibyte_field("/proc/meminfo", "MemAvailable:").into_iter().chain(limit).min()
}

fn free_to_process() -> Option<u64> {
    let left = |(resource, field)| {
        let used = kibibyte_field("/proc/self/status", field).unwrap_or(0);
        Some(getrlimit(resource).current?.saturating_sub(used))
    };
    [(Resource::As, "VmSize:"), (Resource::Data, "VmData:")].into_iter().filter_map(left).min()
}

fn kibibyte_field(file: &str, field: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(field))?;
    Some(value.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// The tightest memory limit on the listed `groups` and their ancestors, in either cgroup version.
fn control_group_limit(root: &Path, groups: &str) -> Option<u64> {
    let files =
        groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(":/")? {
            ("", group) => Some((root.to_owned(), group, "memory.max")),
            ("memory", group) => Some((root.join("memory"), group, "memory.limit_in_bytes")),
            _ => None,
        });
    files
        .flat_map(|(root, group, file)| {
            Path::new(group).ancestors().map(move |group| root.join(group).join(file))
        })
        .filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok())
        .min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_on_a_parent_group_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "4000\n"),
            ("memory/old/memory.limit_in_bytes", "3000\n"),
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        assert_eq!(control_group_limit(root.path(), "0::/job/step\n"), Some(4000));
        assert_eq!(control_group_limit(root.path(), "5:cpu:/job\n4:memory:/old\n"), Some(3000));
        assert_eq!(control_group_limit(root.path(), "0::/\n"), None);
    }
}
