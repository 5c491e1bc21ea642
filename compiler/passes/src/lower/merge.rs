//! Joins neighbouring loads or stores into wide ones, where alignment and aliasing allow it.

use clinker_ir::{Access, Block, Builder, Flow, Function, Inst, Op, Space, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Job;
use super::alignment::Alignments;
use super::origins::Origins;
use super::spaces::Aliasing;

/// The most groups that are watched at a time, which keeps the pass linear.
const MOST_GROUPS: usize = 64;

/// Every access must name the one space that it touches.
pub fn merge_accesses(function: &mut Function, origins: &Origins, job: Job) {
    let aliasing = Aliasing { origins, job };
    let alignments = Alignments::new(function, job);
    for block in Flow::new(function).order {
        let groups = gather(function, block, &aliasing);
        let runs = groups.into_iter().flat_map(|group| {
            let align = alignments.of(function, group.key.base);
            runs(group, align)
        });
        let runs = runs.collect();
        join_runs(function, block, runs);
    }
    function.resolve_aliases();
}

#[derive(Clone, Copy, PartialEq)]
struct Key {
    base: Value,
    space: Space,
    ty: Type,
    stores: bool,
}

/// A load or store at a constant offset from its group's base.
#[derive(Clone, Copy)]
struct Member {
    inst: Inst,
    position: usize,
    offset: i64,
    size: i64,
    align: u32,
}

/// Accesses that may be reordered, since nothing between them touches their memory.
struct Group {
    key: Key,
    members: Vec<Member>,
}

/// Also drops the loads that repeat a member.
fn gather(function: &mut Function, block: Block, aliasing: &Aliasing) -> Vec<Group> {
    let (mut open, mut closed) = (Vec::<Group>::new(), Vec::new());
    let mut repeated = FxHashSet::default();
    for (position, inst) in function.blocks[block].insts.clone().into_iter().enumerate() {
        let data = &function.insts[inst];
        let (access, lanes) = match data.op {
            Op::Load(access) if !access.volatile => (access, &data.results[..]),
            Op::Store(access) if !access.volatile => (access, &data.operands[1..]),
            op if op.has_effect() => {
                closed.append(&mut open);
                continue;
            }
            _ => continue,
        };
        let (base, offset) = function.base_and_offset(data.operands[0]);
        let key = Key {
            base,
            space: access.space,
            ty: function.type_of(lanes[0]),
            stores: data.results.is_empty(),
        };
        let size = i64::from(key.ty.bytes()) * lanes.len() as i64;
        let member = Member {
            inst,
            position,
            offset,
            size,
            align: access.align,
        };
        closed.extend(open.extract_if(.., |group| {
            if group.key == key {
                let overlaps = |other: &Member| {
                    other.offset < member.offset + size && member.offset < other.offset + other.size
                };
                return group.members.len() >= MOST_GROUPS
                    || key.stores && group.members.iter().any(overlaps);
            }
            let classes = [group.key.base, base].map(|base| aliasing.origins.class(base));
            (group.key.stores || key.stores)
                && group.key.space == key.space
                && aliasing.may_alias(key.space, classes[0], classes[1])
        }));
        match open.iter_mut().find(|group| group.key == key) {
            Some(group) => match group
                .members
                .iter()
                .find(|other| (other.offset, other.size) == (member.offset, size))
            {
                Some(earlier) => {
                    let [old, new] =
                        [inst, earlier.inst].map(|load| function.insts[load].results.clone());
                    std::iter::zip(old, new).for_each(|(old, new)| function.replace(old, new));
                    repeated.insert(inst);
                }
                None => group.members.push(member),
            },
            None if key.space != Space::Private => open.push(Group {
                key,
                members: vec![member],
            }),
            None => {}
        }
        if open.len() > MOST_GROUPS {
            closed.push(open.remove(0));
        }
    }
    function.blocks[block]
        .insts
        .retain(|inst| !repeated.contains(inst));
    closed.append(&mut open);
    closed
}

/// Members that fill an aligned range, or just one; and the alignment of the first.
struct Run {
    key: Key,
    members: Vec<Member>,
    align: u32,
}

fn runs(Group { key, mut members }: Group, base_align: u32) -> Vec<Run> {
    members.sort_by_key(|member| member.offset);
    let mut runs = Vec::new();
    let mut rest = members.as_slice();
    while let [first, ..] = rest {
        let align = Access::new(key.space, base_align)
            .at(first.offset as u64)
            .align
            .max(first.align);
        let (mut size, mut length) = (0, 1);
        for (count, member) in (1..).zip(rest) {
            if member.offset != first.offset + size || size + member.size > align.min(16).into() {
                break;
            }
            size += member.size;
            length = if size.count_ones() == 1 {
                count
            } else {
                length
            };
        }
        runs.push(Run {
            key,
            members: rest[..length].to_vec(),
            align,
        });
        rest = &rest[length..];
    }
    runs
}

/// Puts a joined load where its first part was, and a joined store where its last was.
fn join_runs(function: &mut Function, block: Block, runs: Vec<Run>) {
    let mut replaced = FxHashMap::default();
    for run in &runs {
        let by_position = run.members.iter().max_by_key(|member| {
            if run.key.stores {
                member.position
            } else {
                !member.position
            }
        });
        replaced.extend(run.members.iter().map(|member| (member.inst, None)));
        replaced.extend(by_position.map(|member| (member.inst, Some(run))));
    }
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let mut builder = Builder::at(function, block);
    for inst in insts {
        let run = match replaced.get(&inst) {
            Some(Some(run)) => run,
            Some(None) => continue,
            None => {
                builder.blocks[block].insts.push(inst);
                continue;
            }
        };
        builder.location = builder.insts[inst].location;
        let pointer = builder.offset(run.key.base, run.members[0].offset as u64);
        let access = Access::new(run.key.space, run.align);
        let parts = run.members.iter().map(|member| &builder.insts[member.inst]);
        let lanes: Values = parts
            .flat_map(|part| part.operands[1..].iter().chain(&part.results))
            .copied()
            .collect();
        if run.key.stores {
            builder.store(pointer, &lanes, access);
        } else {
            let loaded = builder.load(pointer, run.key.ty, lanes.len(), access);
            lanes
                .into_iter()
                .zip(loaded)
                .for_each(|(old, new)| builder.replace(old, new));
        }
    }
}
