// Copies or fills a region of bytes. Each invocation takes one unit of a row at a time: a vector
// where everything is aligned for that, and otherwise a word of the target.

struct Job {
    // What a fill repeats.
    pattern: vec4<u32>,
    // The start, row pitch and slice pitch of each side, in bytes.
    source: vec3<u32>,
    width: u32,
    destination: vec3<u32>,
    height: u32,
    units_per_row: u32,
    units: u32,
    moves_vectors: u32,
    fills: u32,
}

var<immediate> job: Job;

@group(0) @binding(0) var<storage, read> source_vectors: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read_write> destination_vectors: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read> source_words: array<u32>;
@group(0) @binding(3) var<storage, read_write> destination_words: array<atomic<u32>>;

// The `count` bytes at an offset of the source, in the low bits. No other word is touched.
fn source_bytes(offset: u32, count: u32) -> u32 {
    let skipped = offset % 4;
    var bytes = source_words[offset / 4] >> (8 * skipped);
    if skipped + count > 4 {
        bytes |= source_words[offset / 4 + 1] << (32 - 8 * skipped);
    }
    return bytes;
}

// Writes the part of a row that lies in its `unit`th word. A fill is of whole words.
fn move_word(source_row: u32, row: u32, unit: u32) {
    let word = row / 4 + unit;
    let start = max(4 * word, row);
    let end = min(4 * word + 4, row + job.width);
    if start >= end {
        return;
    }
    var bytes: u32;
    if job.fills != 0 {
        let pair = select(job.pattern.xy, job.pattern.zw, unit % 4 >= 2);
        bytes = select(pair.x, pair.y, unit % 2 == 1);
    } else {
        bytes = source_bytes(source_row + start - row, end - start);
    }
    if end - start == 4 {
        atomicStore(&destination_words[word], bytes);
        return;
    }
    // The rest of the word may be another row's.
    let shift = 8 * (start % 4);
    let mask = ((1u << (8 * (end - start))) - 1) << shift;
    atomicAnd(&destination_words[word], ~mask);
    atomicOr(&destination_words[word], (bytes << shift) & mask);
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var index = id.x; index < job.units; index += 256 * groups.x) {
        let line = index / job.units_per_row;
        let unit = index % job.units_per_row;
        let position = vec3(1, line % job.height, line / job.height);
        let source_row = dot(position, job.source);
        let row = dot(position, job.destination);
        if job.moves_vectors == 0 {
            move_word(source_row, row, unit);
        } else if job.fills != 0 {
            destination_vectors[row / 16 + unit] = job.pattern;
        } else {
            destination_vectors[row / 16 + unit] = source_vectors[source_row / 16 + unit];
        }
    }
}
