//! The `statusfold` program.

fn main() -> std::process::ExitCode {
    statusfold::main(std::env::args_os())
}
