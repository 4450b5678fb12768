fn main() -> std::process::ExitCode {
    belay_cli::run()
}
