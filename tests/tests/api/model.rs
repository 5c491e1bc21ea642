//! Random graphs of commands over several queues and threads, against a sequential model.
//!
//! Each command waits for just the earlier ones that it conflicts with, so the implementation has
//! all the freedom that the specification gives it. `MODEL_SEEDS` sets how many graphs are run.

use std::ops::Range;

use clinker_tests::Launch;
use fastrand::Rng;

use crate::images::image;
use crate::raw::*;

/// The memory is one buffer, and after it in the model one image of a single row.
const BUFFER_BYTES: usize = 1 << 20;
const IMAGE_BYTES: usize = 2048;
const COMMANDS: usize = 80;

/// A command that has been enqueued.
struct Past {
    event: Event,
    read: Range<usize>,
    written: Range<usize>,
    /// It depends on a user event that will fail.
    doomed: bool,
}

struct Graph {
    random: Rng,
    queues: Vec<Session>,
    buffer: clinker_tests::Buffer<u8>,
    image: Memory,
    mix: Launch,
    model: Vec<u8>,
    past: Vec<Past>,
    gates: Vec<(Event, cl_int)>,
    /// Host memory that commands use, each with what it must hold in the end.
    host: Vec<(Vec<u8>, Vec<u8>)>,
}

fn overlap(first: &Range<usize>, second: &Range<usize>) -> bool {
    first.start < second.end && second.start < first.end
}

impl Graph {
    /// Two ranges of one size that are apart, and start where sub-buffers may.
    fn ranges(&mut self) -> [Range<usize>; 2] {
        let most = [16, IMAGE_BYTES, IMAGE_BYTES, BUFFER_BYTES / 3][self.random.usize(..4)];
        let size = self.random.usize(1..=most);
        let lower = 128 * self.random.usize(..16);
        let upper = (lower + size).next_multiple_of(128) + 128 * self.random.usize(..8);
        let mut ranges = [lower..lower + size, upper..upper + size];
        self.random.shuffle(&mut ranges);
        ranges
    }

    fn add_command(&mut self) {
        let ([mut read, mut written], choice) = (self.ranges(), self.random.u8(..8));
        let (size, pixels) = (read.len(), read.len().min(IMAGE_BYTES) / 4 + 1);
        let in_image = BUFFER_BYTES..BUFFER_BYTES + 4 * pixels;
        match choice {
            0 | 1 => read = 0..0,
            2 => written = 0..0,
            3 => (read.end, written) = (read.start + 4 * pixels, in_image),
            4 => (read, written.end) = (in_image, written.start + 4 * pixels),
            _ => {}
        }
        let conflicts = |it: &&Past| {
            overlap(&it.written, &read)
                || overlap(&it.written, &written)
                || overlap(&it.read, &written)
        };
        let conflicting = self.past.iter().filter(conflicts);
        let mut after: Vec<_> = conflicting
            .filter(|it| !it.doomed)
            .map(|it| &it.event)
            .collect();

        // Doomed commands go to the out-of-order queue, where they take no others with them.
        let doomed = self.random.u8(..12) == 0;
        let cl = &self.queues[if doomed {
            0
        } else {
            self.random.usize(..self.queues.len())
        }];
        let gate = (doomed || self.random.u8(..12) == 0).then(|| Event::user(cl));
        after.extend(&gate);

        let (queue, buffer) = (cl.queue.get(), self.buffer.raw.get());
        let (origin, region) = ([0_usize; 3], [pixels, 1, 1]);
        let mut result = self.model[read.clone()].to_vec();
        let event = match choice {
            0 => {
                result = vec![self.random.u8(..); size];
                enqueue!(
                    clEnqueueFillBuffer(queue, buffer, result.as_ptr(), 1, written.start, size),
                    after
                )
            }
            1 => {
                result = noise(size, self.random.u64(..));
                let source = &self.host.push_mut((result.clone(), result.clone())).0;
                enqueue!(
                    clEnqueueWriteBuffer(
                        queue,
                        buffer,
                        CL_FALSE,
                        written.start,
                        size,
                        source.as_ptr()
                    ),
                    after
                )
            }
            2 => {
                let expected = if doomed {
                    vec![0; size]
                } else {
                    result.clone()
                };
                let target = self.host.push_mut((vec![0; size], expected)).0.as_mut_ptr();
                enqueue!(
                    clEnqueueReadBuffer(queue, buffer, CL_FALSE, read.start, size, target),
                    after
                )
            }
            3 => enqueue!(
                clEnqueueCopyBufferToImage(
                    queue,
                    buffer,
                    self.image.0,
                    read.start,
                    origin.as_ptr(),
                    region.as_ptr()
                ),
                after
            ),
            4 => enqueue!(
                clEnqueueCopyImageToBuffer(
                    queue,
                    self.image.0,
                    buffer,
                    origin.as_ptr(),
                    region.as_ptr(),
                    written.start
                ),
                after
            ),
            5 => enqueue!(
                clEnqueueCopyBuffer(queue, buffer, buffer, read.start, written.start, size),
                after
            ),
            6 => {
                // The source is mapped, written from, and unmapped, all without waiting.
                let mut mapped = Event(null_mut());
                let handles: Vec<_> = after.iter().map(|it| it.0).collect();
                let first = if handles.is_empty() {
                    null()
                } else {
                    handles.as_ptr()
                };
                let pointer = create!(clEnqueueMapBuffer(
                    queue,
                    buffer,
                    CL_FALSE,
                    CL_MAP_READ,
                    read.start,
                    size,
                    handles.len(),
                    first,
                    &raw mut mapped.0
                ))
                .unwrap();
                let target = Memory::sub_buffer(buffer, 0, written.start, size).unwrap();
                let write = enqueue!(
                    clEnqueueWriteBuffer(queue, target.0, CL_FALSE, 0, size, pointer),
                    [&mapped]
                );
                enqueue!(
                    clEnqueueUnmapMemObject(queue, buffer, pointer),
                    [&write.unwrap()]
                )
            }
            _ => {
                let parts = [&written, &read]
                    .map(|it| Memory::sub_buffer(buffer, 0, it.start, size).unwrap());
                for (index, part) in parts.iter().enumerate() {
                    must!(clSetKernelArg(
                        self.mix.kernel.get(),
                        index,
                        8,
                        &raw const part.0
                    ));
                }
                for (new, old) in result.iter_mut().zip(&self.model[written.clone()]) {
                    *new = old.wrapping_mul(3).wrapping_add(*new);
                }
                enqueue!(
                    clEnqueueNDRangeKernel(
                        queue,
                        self.mix.kernel.get(),
                        1,
                        NULL,
                        &raw const size,
                        NULL
                    ),
                    after
                )
            }
        };
        if !doomed {
            self.model[written.clone()].copy_from_slice(&result[..written.len()]);
        }
        self.gates
            .extend(gate.map(|gate| (gate, -i32::from(doomed))));
        let event = event.unwrap();
        self.past.push(Past {
            event,
            read,
            written,
            doomed,
        });
    }

    fn run(mut self, seed: u64) {
        std::thread::scope(|scope| {
            for count in 1..=COMMANDS {
                self.add_command();
                if count % 20 == 0 {
                    let mut gates = std::mem::take(&mut self.gates);
                    self.random.shuffle(&mut gates);
                    scope.spawn(move || {
                        gates
                            .into_iter()
                            .for_each(|(gate, status)| gate.set(status))
                    });
                }
            }
        });
        self.queues.iter().for_each(Session::finish);
        for (index, past) in self.past.iter().enumerate() {
            assert_eq!(
                past.event.status().signum(),
                -i32::from(past.doomed),
                "seed {seed}, command {index}"
            );
        }
        assert!(
            self.host
                .iter()
                .all(|(actual, expected)| actual == expected),
            "seed {seed}"
        );
        assert!(
            self.buffer.read() == self.model[..BUFFER_BYTES],
            "seed {seed}"
        );
    }
}

fn run_seeds(seeds: impl Iterator<Item = u64>) {
    let cl = Session::new();
    let program = cl.build(
        "kernel void mix(global uchar *a, global uchar *b) {
             size_t i = get_global_id(0);
             a[i] = a[i] * 3 + b[i];
         }",
    );
    for seed in seeds {
        let (size, zero) = ([IMAGE_BYTES / 4 + 1, 1, 1], [0_usize; 3]);
        let image = image(
            &cl,
            CL_MEM_OBJECT_IMAGE2D,
            [CL_R, CL_UNSIGNED_INT32],
            size,
            (null_mut(), 0),
        )
        .unwrap();
        enqueue!(clEnqueueFillImage(
            cl.queue.get(),
            image.0,
            zero.as_ptr(),
            zero.as_ptr(),
            size.as_ptr()
        ))
        .unwrap()
        .wait();
        let contents = noise(BUFFER_BYTES, seed);
        let kinds = [
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
            0,
            CL_QUEUE_PROFILING_ENABLE,
        ];
        let graph = Graph {
            random: Rng::with_seed(seed),
            queues: kinds.map(|properties| with_queue(&cl, properties)).into(),
            buffer: cl.buffer(&contents),
            image,
            mix: program.kernel("mix"),
            model: [contents, vec![0; 4 * size[0]]].concat(),
            past: Vec::new(),
            gates: Vec::new(),
            host: Vec::new(),
        };
        graph.run(seed);
    }
}

#[test]
fn random_graphs_match_the_sequential_model() {
    let seeds = std::env::var("MODEL_SEEDS").map_or(10, |it| it.parse().unwrap());
    std::thread::scope(|scope| {
        for first in 0..2 {
            scope.spawn(move || run_seeds((first..seeds).step_by(2)));
        }
    });
}
