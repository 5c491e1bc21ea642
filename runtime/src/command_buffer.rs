//! `cl_khr_command_buffer`, with mutable dispatch.
//!
//! The commands are recorded into one Vulkan command buffer, which each enqueue replays. They keep
//! their order, with barriers at hazards, so synchronisation points only need to be checked. An
//! update makes a new recording, and leaves the old one to the enqueues that use it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;

use crate::command::MemoryVisitor;
use crate::stream::{Epilogue, Recorder};
use crate::vulkan::Level;
use crate::{Arguments, Command, Event, Header, Kernel, Memory, NdRange, Queue, Request};
use crate::{Result, bail, ensure};

pub struct CommandBuffer {
    pub header: Header,
    pub queue: Arc<Queue>,
    pub flags: cl_command_buffer_flags_khr,
    /// The list that the buffer was created with.
    pub property_list: Vec<cl_properties>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// A launch is absent while some of its arguments are not set.
    commands: Vec<Option<Command>>,
    launches: Vec<Arc<MutableCommand>>,
    finalized: bool,
    /// Absent until the buffer is finalized and has all its arguments.
    recording: Option<Arc<Recording>>,
}

/// A launch in a command buffer.
pub struct MutableCommand {
    pub header: Header,
    pub buffer: Weak<CommandBuffer>,
    pub kernel: Arc<Kernel>,
    /// What may be updated.
    pub fields: cl_mutable_dispatch_fields_khr,
    /// The list that the command was recorded with.
    pub property_list: Vec<cl_properties>,
    position: usize,
    configuration: Mutex<Configuration>,
}

/// All of a launch that can change.
#[derive(Clone)]
pub struct Configuration {
    pub arguments: Arguments,
    pub range: NdRange,
}

/// The commands of a buffer as they were at one time.
pub struct Recording {
    /// Absent if the host has a part in some command.
    recorder: Option<Recorder>,
    commands: Vec<Command>,
    /// The objects that they use, each once, and whether it is written.
    objects: Vec<(Arc<Memory>, bool)>,
}

impl MutableCommand {
    pub fn configuration(&self) -> Configuration {
        self.configuration.lock().clone()
    }
}

impl Configuration {
    /// The launch, unless it lacks arguments that may be set later.
    fn launch(&mut self, kernel: &Kernel, queue: &Queue, fields: u64) -> Result<Option<Command>> {
        match kernel.launch(queue, &mut self.arguments, &self.range) {
            Err(failure)
                if failure.code == CL_INVALID_KERNEL_ARGS
                    && fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0 =>
            {
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl State {
    /// Checks that a command may be added after these synchronisation points.
    fn check_open(&self, prerequisites: &[cl_sync_point_khr]) -> Result<()> {
        ensure!(
            !self.finalized,
            CL_INVALID_OPERATION,
            "the command buffer is finalized"
        );
        let known = 1..=self.commands.len();
        ensure!(
            prerequisites
                .iter()
                .all(|&point| known.contains(&(point as usize))),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "not all of {prerequisites:?} are synchronisation points of the command buffer"
        );
        Ok(())
    }

    fn push(&mut self, command: Option<Command>) -> cl_sync_point_khr {
        self.commands.push(command);
        self.commands.len() as cl_sync_point_khr
    }
}

impl CommandBuffer {
    pub fn new(queue: Arc<Queue>, flags: u64, property_list: Vec<cl_properties>) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            queue,
            flags,
            property_list,
            state: Mutex::default(),
        })
    }

    /// `CL_COMMAND_BUFFER_STATE_KHR`.
    pub fn state(&self) -> cl_command_buffer_state_khr {
        let state = self.state.lock();
        match (state.finalized, &state.recording) {
            (false, _) => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            (true, None) => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
            (true, Some(_)) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
        }
    }

    /// Adds a command, and gives its synchronisation point.
    pub fn add(&self, command: Command, after: &[cl_sync_point_khr]) -> Result<cl_sync_point_khr> {
        let mut state = self.state.lock();
        state.check_open(after)?;
        Ok(state.push(Some(command)))
    }

    /// Adds a launch with the kernel's present arguments.
    pub fn add_launch(
        self: &Arc<Self>,
        (kernel, range): (Arc<Kernel>, NdRange),
        (fields, property_list): (cl_mutable_dispatch_fields_khr, Vec<cl_properties>),
        after: &[cl_sync_point_khr],
    ) -> Result<(cl_sync_point_khr, Arc<MutableCommand>)> {
        let arguments = kernel.arguments.lock().clone();
        let mut configuration = Configuration { arguments, range };
        let mut state = self.state.lock();
        state.check_open(after)?;
        let updatable = if self.is_mutable() { fields } else { 0 };
        let launch = configuration.launch(&kernel, &self.queue, updatable)?;
        let command = Arc::new(MutableCommand {
            header: Header::default(),
            buffer: Arc::downgrade(self),
            kernel,
            fields,
            property_list,
            position: state.commands.len(),
            configuration: Mutex::new(configuration),
        });
        state.launches.push(command.clone());
        Ok((state.push(launch), command))
    }

    fn is_mutable(&self) -> bool {
        self.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0
    }

    pub fn finalize(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.check_open(&[])?;
        state.recording = Recording::new(&self.queue, &state.commands)?;
        state.finalized = true;
        Ok(())
    }

    pub fn check_updatable(&self) -> Result<()> {
        let finalized = self.state.lock().finalized;
        ensure!(
            finalized,
            CL_INVALID_OPERATION,
            "the command buffer is not finalized"
        );
        ensure!(
            self.is_mutable(),
            CL_INVALID_OPERATION,
            "the command buffer is not mutable"
        );
        Ok(())
    }

    /// Changes some launches of a buffer that is updatable: all of them, or on failure none.
    pub fn update(&self, mut changes: Vec<(Arc<MutableCommand>, Configuration)>) -> Result<()> {
        let mut state = self.state.lock();
        let mut commands = state.commands.clone();
        for (command, configuration) in &mut changes {
            let own = std::ptr::eq(command.buffer.as_ptr(), self);
            ensure!(
                own,
                CL_INVALID_MUTABLE_COMMAND_KHR,
                "a command is of another buffer"
            );
            commands[command.position] =
                configuration.launch(&command.kernel, &self.queue, command.fields)?;
        }
        let recording = Recording::new(&self.queue, &commands)?;
        for (command, configuration) in changes {
            *command.configuration.lock() = configuration;
        }
        let former = (
            std::mem::replace(&mut state.commands, commands),
            std::mem::replace(&mut state.recording, recording),
        );
        // Dropping the former commands may run destructor callbacks.
        drop((state, former));
        Ok(())
    }

    /// Enqueues the commands on the buffer's queue, or on one like it.
    pub fn enqueue(&self, queue: &Arc<Queue>, request: Request<'_>) -> Result<Option<Arc<Event>>> {
        let shared = Arc::ptr_eq(&queue.context, &self.queue.context);
        ensure!(
            shared,
            CL_INVALID_CONTEXT,
            "the queue is of another context"
        );
        let same = queue.device.index == self.queue.device.index;
        ensure!(same, CL_INVALID_DEVICE, "the queue is of another device");
        let Some(recording) = self.state.lock().recording.clone() else {
            bail!(
                CL_INVALID_OPERATION,
                "the command buffer is not finalized, or lacks arguments"
            );
        };
        if recording.recorder.is_some() {
            return queue.enqueue(&Command::Replay(recording), request);
        }
        let mut prerequisites = request.wait_list.to_vec();
        for command in &recording.commands {
            let request = Request {
                wait_list: &prerequisites,
                wants_event: true,
                ..request
            };
            prerequisites = Vec::from_iter(queue.enqueue(command, request)?);
        }
        Ok(prerequisites.pop().filter(|_| request.wants_event))
    }
}

impl Recording {
    /// Records the commands, unless one is absent.
    fn new(queue: &Arc<Queue>, commands: &[Option<Command>]) -> Result<Option<Arc<Self>>> {
        let Some(commands) = commands.iter().cloned().collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let (mut objects, mut replayable) = (HashMap::new(), true);
        for command in &commands {
            replayable &= command.is_replayable(queue.engine)?;
            command.for_each_memory(&mut |memory, writes| {
                objects
                    .entry(Arc::as_ptr(memory))
                    .or_insert((memory.clone(), false))
                    .1 |= writes;
                Ok(())
            })?;
        }
        let record = || -> Result<Recorder> {
            let mut recorder = Recorder::new(
                queue.engine.vulkan,
                queue.engine.stream.mover,
                Level::Replay,
            )?;
            recorder.commands.begin()?;
            for command in &commands {
                command.record(queue, &mut recorder, 0)?;
            }
            recorder.commands.end()?;
            Ok(recorder)
        };
        Ok(Some(Arc::new(Self {
            recorder: replayable.then(record).transpose()?,
            objects: objects.into_values().collect(),
            commands,
        })))
    }

    pub(crate) fn for_each_memory(&self, visit: &mut MemoryVisitor<'_>) -> Result<()> {
        let mut objects = self.objects.iter();
        objects.try_for_each(|(memory, writes)| visit(memory, *writes))
    }

    pub(crate) fn replay(self: &Arc<Self>, batch: &mut Recorder) {
        if let Some(recorder) = &self.recorder {
            batch.replay(&recorder.commands);
            batch.epilogues.push(Epilogue::Keep(self.clone()));
        }
    }
}
