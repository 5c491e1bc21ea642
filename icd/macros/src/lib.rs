//! The `entry_point` attribute of `clinker-icd`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{FnArg, Ident, ItemFn, Token, Type, parse_macro_input};

/// The types that stand for several consecutive C parameters, with the kind of each of those.
/// Each has an `unsafe fn join` that takes them.
const COMPOUNDS: &[(&str, &[Part])] = {
    use Part::{Count, Pointer, Size};
    &[
        ("List", &[Count, Pointer]),
        ("ListOut", &[Count, Pointer, Pointer]),
        ("Bytes", &[Size, Pointer]),
        ("PatternBytes", &[Pointer, Size]),
        ("Answer", &[Size, Pointer, Pointer]),
        ("Events", &[Count, Pointer, Pointer]),
        ("Grid", &[Count, Pointer, Pointer, Pointer]),
        ("Destination", &[Pointer, Pointer, Pointer]),
        ("SyncPoints", &[Count, Pointer, Pointer, Pointer]),
    ]
};

enum Part {
    Count,
    Size,
    Pointer,
}

fn outer_name(of: &Type) -> String {
    match of {
        Type::Path(path) => path.path.segments[0].ident.to_string(),
        _ => String::new(),
    }
}

/// `#[entry_point(clName)]` exports a function under that name, behind the panic barrier, and
/// defines a constant `clName` for the tables of entry points.
///
/// A function that returns `Result<()>` gives the error code. Any other gives a pointer, and gets
/// an `errcode_ret` as its last parameter, unless the attribute says `(clName, without_code)`.
#[proc_macro_attribute]
pub fn entry_point(
    attribute: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let words = parse_macro_input!(attribute with Punctuated<Ident, Token![,]>::parse_terminated);
    let function = parse_macro_input!(item as ItemFn);
    let (name, without_code) = (&words[0], words.len() > 1);
    let (text, implementation) = (name.to_string(), &function.sig.ident);
    let Shim {
        mut parameters,
        arguments,
        context,
    } = Shim::new(&function);

    let call = quote! {
        crate::boundary::guard(#text, #context, || #implementation(#(#arguments),*))
    };
    let output = function.sig.output.to_token_stream().to_string();
    let returns_code = output.replace(char::is_whitespace, "") == "->Result<()>";
    let (output, body) = if returns_code {
        (quote!(i32), quote!(#call.err().unwrap_or(0)))
    } else if without_code {
        (quote!(usize), quote!(crate::boundary::pointer(#call).0))
    } else {
        parameters.push(quote!(code: crate::pointers::Out<i32>));
        let body = quote! {
            let (pointer, status) = crate::boundary::pointer(#call);
            code.set(status);
            pointer
        };
        (quote!(usize), body)
    };
    quote! {
        #[allow(clippy::too_many_arguments)]
        #function

        #[allow(non_upper_case_globals)]
        pub const #name: crate::dispatch::EntryPoint = {
            #[unsafe(export_name = #text)]
            unsafe extern "system" fn shim(#(#parameters),*) -> #output { #body }
            crate::dispatch::EntryPoint::new(#text, shim as *const ())
        };
    }
    .into()
}

struct Shim {
    /// The C parameters.
    parameters: Vec<TokenStream>,
    /// What the Rust function is given.
    arguments: Vec<TokenStream>,
    /// A closure that finds the context which hears of a failure.
    context: TokenStream,
}

impl Shim {
    fn new(function: &ItemFn) -> Self {
        let mut shim = Self {
            parameters: Vec::new(),
            arguments: Vec::new(),
            context: quote!(|| None),
        };
        for (index, input) in function.sig.inputs.iter().enumerate() {
            let FnArg::Typed(input) = input else { continue };
            let (declared, name) = (&input.ty, format_ident!("a{index}"));
            let outer = outer_name(declared);
            if index == 0 && outer == "Handle" {
                shim.context = quote!(|| #name.context());
            }
            let Some((_, parts)) = COMPOUNDS.iter().find(|(known, _)| *known == outer) else {
                shim.parameters.push(quote!(#name: #declared));
                shim.arguments.push(quote!(#name));
                continue;
            };
            let names: Vec<_> = (0..parts.len())
                .map(|part| format_ident!("{name}_{part}"))
                .collect();
            for (name, part) in names.iter().zip(*parts) {
                shim.parameters.push(match part {
                    Part::Count => quote!(#name: u32),
                    Part::Size => quote!(#name: usize),
                    Part::Pointer => quote!(#name: *mut std::ffi::c_void),
                });
            }
            // The caller's promise to follow the specification is all that `join` needs.
            shim.arguments
                .push(quote!(unsafe { <#declared>::join(#(#names),*) }));
        }
        shim
    }
}
