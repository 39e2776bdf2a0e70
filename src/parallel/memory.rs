//! Refusing a run that cannot fit, before the system has to kill it.

use std::fs;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

use super::Comm;
use crate::error::{Error, Result};
use crate::text;

/// The bytes that any rank needs beside its model: messages, and pieces of a start in transit.
const BUFFERS: u64 = 16_000_000;

/// The bytes that writing a run file adds: HDF5's index cache, buffered rows, and chunks in transit.
pub const FILE_BUFFERS: u64 = 32_000_000;

/// Checks that each node can hold its ranks, once each has allocated `bytes` more.
/// If not, the user is told to lower some `settings`. Each rank is counted as a process of its own.
///
/// # Collective
pub fn check(comm: &Comm, bytes: u64, settings: &str) -> Result<()> {
    // Kibibytes, so that the sums cannot overflow.
    let total_over = |comm: &Comm, bytes: u64| {
        let mut sum = [bytes.div_ceil(1024)];
        comm.all_reduce(&mut sum);
        sum[0].saturating_mul(1024)
    };
    let [resident, private] =
        ["VmRSS:", "RssAnon:"].map(|field| kibibyte_field("/proc/self/status", field).unwrap_or(0));
    let (node, peak) = (comm.split_by_node(), bytes.saturating_add(resident + BUFFERS));
    // Threads are one process, whose memory counts once.
    let [peak, private] = match comm.has_threads() && !comm.is_root() {
        true => [bytes.saturating_add(BUFFERS), 0],
        false => [peak, private],
    };
    let (in_all, on_node) = (total_over(comm, peak), total_over(&node, peak));
    let peak = if comm.has_threads() { on_node } else { peak };
    // The memory that the ranks already hold is part of their peak, so it counts as available.
    let held = total_over(&node, private);
    let needs = |share: u64, place: &str| match text::bytes(share) {
        share if share == text::bytes(in_all) => format!("this run needs {share} of memory"),
        share => format!("this run needs {} of memory, {share} of it {place}", text::bytes(in_all)),
    };
    let verdict = || {
        if let Some(free) = free_on_node().map(|free| free + held).filter(|&free| on_node > free) {
            let (needs, free) = (needs(on_node, "on one node"), text::bytes(free));
            let message = format!("{needs}, but the node has {free} available; lower {settings}");
            return Err(Error::no_memory(message, ", or use more nodes"));
        }
        if let Some(free) = free_to_process(resident).filter(|&free| peak > free) {
            let (needs, free) = (needs(peak, "on one rank"), text::bytes(free));
            let message =
                format!("{needs}, but ulimit leaves a process {free}; raise it, lower {settings}");
            let advice =
                if comm.has_threads() { ", or use fewer threads" } else { ", or use more ranks" };
            return Err(Error::no_memory(message, advice));
        }
        Ok(())
    };
    comm.agree(verdict())
}

/// Checks that one process can allocate `bytes` more. Small amounts pass unchecked, because asking
/// the system would take longer than filling them.
pub fn check_alone(bytes: u64, settings: &str) -> Result<()> {
    if bytes < 4_000_000 { Ok(()) } else { check(&Comm::single(), bytes, settings) }
}

/// The bytes that are free on the node, or left in its control groups (such as SLURM's) if that is less.
fn free_on_node() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let left = left_in_control_groups(Path::new("/sys/fs/cgroup"), &groups);
    kibibyte_field("/proc/meminfo", "MemAvailable:").into_iter().chain(left).min()
}

/// The bytes that `ulimit` leaves this process, including those that it already has `resident`.
fn free_to_process(resident: u64) -> Option<u64> {
    let left = |(resource, field)| {
        let used = kibibyte_field("/proc/self/status", field).unwrap_or(0);
        Some(getrlimit(resource).current?.saturating_sub(used).saturating_add(resident))
    };
    [(Resource::As, "VmSize:"), (Resource::Data, "VmData:")].into_iter().filter_map(left).min()
}

/// Reads a field that a file in `/proc` gives in kibibytes, and returns it in bytes.
fn kibibyte_field(file: &str, field: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(field))?;
    Some(value.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// The least room in the listed `groups` and their ancestors, in either cgroup version.
fn left_in_control_groups(root: &Path, groups: &str) -> Option<u64> {
    let left_in_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let groups = Path::new(group).ancestors();
        if controllers.is_empty() {
            return groups.filter_map(|group| left_in_version_2(&root.join(group))).min();
        }
        controllers.split(',').find(|&name| name == "memory")?;
        groups.filter_map(|group| left_in_version_1(&root.join("memory").join(group))).min()
    };
    groups.lines().filter_map(left_in_line).min()
}

/// The bytes left in a group of cgroup v2. `memory.high` counts as a limit: above it nothing is killed,
/// but the group is slowed to a crawl.
fn left_in_version_2(group: &Path) -> Option<u64> {
    let limit =
        ["memory.max", "memory.high"].iter().filter_map(|file| number(group, file)).min()?;
    let reclaimable = statistics(group, &["active_file", "inactive_file", "slab_reclaimable"]);
    let used = number(group, "memory.current").unwrap_or(0).saturating_sub(reclaimable);
    Some(limit.saturating_sub(used))
}

/// The bytes left in a group of cgroup v1. That version does not say how much of the kernel's memory
/// is caches. Most of it usually is, so all counts as reclaimable.
fn left_in_version_1(group: &Path) -> Option<u64> {
    let limit = number(group, "memory.limit_in_bytes")?;
    let reclaimable = statistics(group, &["total_active_file", "total_inactive_file"])
        + number(group, "memory.kmem.usage_in_bytes").unwrap_or(0);
    let used = number(group, "memory.usage_in_bytes").unwrap_or(0).saturating_sub(reclaimable);
    Some(limit.saturating_sub(used))
}

fn number(group: &Path, file: &str) -> Option<u64> {
    fs::read_to_string(group.join(file)).ok()?.trim().parse().ok()
}

/// The sum of these entries of `memory.stat`. The entries for file pages leave out shared memory and
/// `tmpfs`, which cannot be dropped.
fn statistics(group: &Path, names: &[&str]) -> u64 {
    let text = fs::read_to_string(group.join("memory.stat")).unwrap_or_default();
    let entries = text.lines().filter_map(|line| line.split_once(' '));
    let wanted = entries.filter(|(name, _)| names.contains(name));
    wanted.filter_map(|(_, bytes)| bytes.parse::<u64>().ok()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(groups: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in files {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, format!("{text}\n")).unwrap();
        }
        left_in_control_groups(root.path(), groups)
    }

    #[test]
    fn a_limit_on_a_parent_group_counts() {
        let files = [
            ("job/step/memory.max", "max"),
            ("job/memory.max", "4000"),
            ("memory/old/memory.limit_in_bytes", "3000"),
        ];
        assert_eq!(left("0::/job/step\n", &files), Some(4000));
        assert_eq!(left("5:cpu:/job\n4:memory:/old\n", &files), Some(3000));
        assert_eq!(left("4:cpu,memory:/old/step\n", &files), Some(3000));
        assert_eq!(left("0::/\n", &files), None);
    }

    #[test]
    fn what_a_group_uses_is_not_left_but_its_caches_are() {
        let stat = "anon 900\nfile 2000\nshmem 500\nactive_file 600\ninactive_file 900\n\
                    slab_reclaimable 100";
        let mut files = vec![
            ("job/memory.max", "4000"),
            ("job/memory.high", "max"),
            ("job/memory.current", "3000"),
            ("job/memory.stat", stat),
            // The step's limit is tighter, but other steps have used more of the job's.
            ("job/step/memory.max", "3000"),
            ("job/step/memory.current", "100"),
        ];
        assert_eq!(left("0::/job/step\n", &files), Some(2600));
        files.push(("job/memory.high", "3500"));
        assert_eq!(left("0::/job/step\n", &files), Some(2100));
        files.push(("job/memory.high", "1000"));
        assert_eq!(left("0::/job/step\n", &files), Some(0));

        let stat = "inactive_file 1\ntotal_cache 2000\ntotal_active_file 600\n\
                    total_inactive_file 900";
        let files = [
            ("memory/job/memory.limit_in_bytes", "4000"),
            ("memory/job/memory.usage_in_bytes", "3000"),
            ("memory/job/memory.kmem.usage_in_bytes", "100"),
            ("memory/job/memory.stat", stat),
        ];
        assert_eq!(left("4:memory:/job\n", &files), Some(2600));
    }
}
