//! Makes a program from a seed.
//!
//! Its kernel writes one hash per work-item, of all that the work-item computed. Each statement is
//! a line, or a block from a line that ends in `{` to one that starts with `}`. Removing any that
//! has no `KEEP` comment leaves a program that is still well defined, if it compiles.

mod expressions;
mod statements;
mod types;

use self::statements::{DEEPEST, Position};
use self::types::{Object, Record, Type};

pub const WORK_ITEMS: usize = 32;
pub const GROUP_SIZE: u32 = 16;
pub const INPUT_WORDS: u32 = 64;
/// More than the largest record of each work-item takes.
pub const SCRATCH_BYTES: usize = WORK_ITEMS << 16;
pub const KEEP: &str = "// keep";
/// From this seed on, programs also have generic pointers, atomics and a large private array.
const FIRST_WIDER_SEED: u64 = 100_000;
/// Where there is no generic address space, the oracle is taken to have one flat memory.
const GENERIC: &str = "#ifdef __opencl_c_generic_address_space
#define GENERIC(pointer) ((void *)(pointer))
#else
#define GENERIC(pointer) ((void *)(size_t)(pointer))
#endif";
const TABLE_LENGTH: u32 = 7;

#[derive(Clone)]
struct Function {
    name: String,
    result: Type,
    /// With the address space, for those passed as pointers.
    parameters: Vec<(Type, Option<&'static str>)>,
}

struct Generator {
    random: fastrand::Rng,
    is_wider: bool,
    lines: Vec<String>,
    records: Vec<Record>,
    functions: Vec<Function>,
    /// What the current function can read and write.
    objects: Vec<Object>,
    /// Statements left before nesting stops.
    budget: u32,
    regions: u32,
    placed_labels: u32,
}

/// The address of an object, for a pointer into `space`.
fn address_in(space: &str, object: &str) -> String {
    if space.is_empty() {
        format!("GENERIC(&{object})")
    } else {
        format!("&{object}")
    }
}

pub fn generate(seed: u64) -> Vec<String> {
    let mut generator = Generator {
        random: fastrand::Rng::with_seed(seed),
        is_wider: seed >= FIRST_WIDER_SEED,
        lines: Vec::new(),
        records: Vec::new(),
        functions: Vec::new(),
        objects: Vec::new(),
        budget: 0,
        regions: 0,
        placed_labels: 0,
    };
    generator.program();
    generator.lines
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn line(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    fn program(&mut self) {
        self.line("#define MIX(value) (hash = hash * 31 + (ulong)(value))");
        self.line(GENERIC);
        for _ in 0..self.random.u32(1..4) {
            self.add_record();
        }
        let table = Type::Array(Box::new(Type::Number(self.scalar_type())), TABLE_LENGTH);
        let values = self.initializer(&table, true);
        self.line(format!("constant {} = {values};", table.declare("table")));
        let shared = Type::Record(self.random.usize(..self.records.len().min(2)));
        for _ in 0..self.random.u32(..3) {
            self.function(&shared);
        }
        self.kernel(shared);
    }

    /// The space for a pointer to an object in `space`. The generic one has no name.
    fn pointer_space(&mut self, space: &'static str) -> &'static str {
        if self.is_wider && self.chance(70) {
            ""
        } else {
            space
        }
    }

    fn declare(&mut self, name: String, ty: Type) {
        let value = self.initializer(&ty, false);
        self.line(format!("{} = {value};", ty.declare(&name)));
        self.objects.push(Object::new(name, ty, "private"));
    }

    fn body(&mut self, variables: u32, statements: u32, position: Position) {
        let counters: String = (0..DEEPEST)
            .map(|level| format!(", i{level} = 0"))
            .collect();
        self.line(format!("int fuel = 12{counters};"));
        self.line("ulong hash = 0;");
        for index in 0..variables {
            let ty = self.any_type();
            self.declare(format!("v{index}"), ty);
        }
        let owned = self.objects.clone();
        for index in 0..self.random.u32(..4) {
            if let (
                Object {
                    text,
                    ty,
                    space,
                    is_addressable: true,
                },
                _,
            ) = self.leaf(0)
            {
                let declaration = ty.declare(&format!("*p{index}"));
                let space = self.pointer_space(space);
                self.line(format!(
                    "{space} {declaration} = {};",
                    address_in(space, &text)
                ));
                self.objects
                    .push(Object::new(format!("(*p{index})"), ty, space));
            }
        }
        self.budget = statements * 3;
        self.statements(statements, position);
        for object in owned {
            let digest = self.digest(&object.text, &object.ty, 0);
            self.line(digest);
        }
    }

    fn function(&mut self, shared: &Type) {
        let passable = |this: &mut Self| match this.any_type() {
            Type::Array(..) => Type::Number(this.scalar_type()),
            other => other,
        };
        let (name, result) = (format!("function{}", self.functions.len()), passable(self));
        let mut list = String::from("global const uint *in, ulong noise");
        let mut parameters = Vec::new();
        self.objects.clear();
        for index in 0..self.random.u32(1..4) {
            let space = self.pick(&[None, None, Some("private"), Some("local"), Some("global")]);
            let space = space.map(|space| self.pointer_space(space));
            let ty = if space.is_some() && self.chance(80) {
                shared.clone()
            } else {
                passable(self)
            };
            let text = if space.is_some() {
                format!("(*a{index})")
            } else {
                format!("a{index}")
            };
            list += &format!(", {} {}", space.unwrap_or(""), ty.declare(&text));
            self.objects
                .push(Object::new(text, ty.clone(), space.unwrap_or("private")));
            parameters.push((ty, space));
        }
        self.line(format!("{}({list}) {{", result.declare(&name)));
        self.declare("result".into(), result.clone());
        self.body(
            2,
            4,
            Position {
                level: 2,
                may_return: true,
                ..Position::default()
            },
        );
        self.objects = vec![Object::new("result", result.clone(), "private")];
        let (object, ty) = self.leaf(0);
        self.line(format!(
            "{} ^= ({})(hash % 251);",
            object.text,
            ty.with_lanes(1)
        ));
        self.line(format!("return result; {KEEP}"));
        self.line("}");
        self.functions.push(Function {
            name,
            result,
            parameters,
        });
    }

    fn kernel(&mut self, shared: Type) {
        self.objects.clear();
        self.line(
            "kernel void test(global ulong *out, global const uint *in, global char *scratch) {",
        );
        self.line("size_t id = get_global_id(0), lane = get_local_id(0);");
        self.line("ulong noise = upsample(in[id], in[id + 32]);");
        self.line(format!(
            "local {};",
            shared.declare(&format!("shared[{GROUP_SIZE}]"))
        ));
        self.line(format!(
            "global {} = (global void *)scratch;",
            shared.declare("*ours")
        ));
        self.line(format!("ours += id - lane; {KEEP}"));
        self.declare("copy".into(), shared.clone());
        self.line(format!("shared[lane] = copy; ours[lane] = copy; {KEEP}"));
        self.objects
            .push(Object::new("shared[lane]", shared.clone(), "local"));
        self.objects
            .push(Object::new("ours[lane]", shared, "global"));
        if self.is_wider {
            self.line("local uint totals[4];");
            self.line(format!(
                "if (lane < 4) totals[lane] = 0; barrier(CLK_LOCAL_MEM_FENCE); {KEEP}"
            ));
            if self.chance(20) {
                let element = Box::new(Type::Number(self.scalar_type()));
                let large = Type::Array(element, self.pick(&[100, 5000]));
                self.line(format!("{} = {{ 1 }};", large.declare("large")));
                self.objects.push(Object::new("large", large, "private"));
            }
        }
        let statements = self.random.u32(4..14);
        self.body(
            6,
            statements,
            Position {
                is_uniform: true,
                ..Position::default()
            },
        );
        if self.is_wider {
            self.line("barrier(CLK_LOCAL_MEM_FENCE); MIX(totals[lane % 4]);");
        }
        self.line(format!("out[id] = hash; {KEEP}"));
        self.line("}");
    }
}
